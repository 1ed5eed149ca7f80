// Package timeline derives conclusions about one series from stored comparisons.
//
// A [Timeline] holds the ranges of commits that are still under investigation,
// and the pairs measured for them. [Derive] reads it and returns the confirmed
// steps, the state of each known regression, and the comparisons that are
// missing. The caller measures one of those and derives again, in the same run or
// a later one, so resuming needs no code.
//
// The package does no I/O. It reads git through the [Repository] interface.
package timeline
