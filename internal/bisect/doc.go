// Package bisect finds the commits that changed one series, in either direction.
//
// [Search] is a pure function of the comparisons measured so far. It returns the
// culprits that they confirm and the comparisons that are still missing, so a
// caller measures those and calls it again. Differences between comparisons guide
// the search, but only a direct comparison makes a culprit.
package bisect
