// Package terminal writes tables and progress for a person at a terminal.
package terminal
