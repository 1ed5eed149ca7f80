// Package history reads a benchmark's past values, oldest first, one a run.
//
// [Changes] looks back over a whole series and marks where its level moved.
// [Alerts] sees one value at a time, as a nightly service does, and proposes
// regressions for a rerun to confirm. Neither depends on the unit of the
// values, which must be finite. docs/history.md has the method and its scores.
package history
