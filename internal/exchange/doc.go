// Package exchange moves data between perfbot and other programs: results come
// in from files, and series, findings and verdicts go out as JSON Lines.
package exchange
