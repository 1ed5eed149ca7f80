// Package proc starts child processes that cannot outlive perfbot, see its
// secrets or fill its memory.
package proc
