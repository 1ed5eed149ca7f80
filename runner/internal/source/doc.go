// Package source finds a benchmark's own function in the source of Go, pytest
// and Google Benchmark suites, to tell whether a commit edited it.
package source
