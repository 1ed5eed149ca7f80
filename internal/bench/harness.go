package bench

import (
	"fmt"
	"strings"
)

// The benchmark harnesses for which perfbot has an adapter.
const (
	HarnessGo              = "go"
	HarnessPytestBenchmark = "pytest-benchmark"
	HarnessPyperf          = "pyperf"
	HarnessASV             = "asv"
	HarnessGoogleBenchmark = "google-benchmark"
	HarnessNVBench         = "nvbench"
	HarnessCriterion       = "criterion"
	HarnessCatch2          = "catch2"
)

// HarnessNames are the values of a suite's `harness` key.
var HarnessNames = []string{
	HarnessGo, HarnessPytestBenchmark, HarnessPyperf, HarnessASV, HarnessGoogleBenchmark, HarnessNVBench, HarnessCriterion, HarnessCatch2,
}

// Harness selects the adapter that builds and runs a suite. The zero value is a
// suite with its own `run` command.
type Harness struct {
	Name string
	// Benchmarks are the packages, paths, scripts or programs to run.
	Benchmarks []string
	// Args are passed to the harness, and BuildArgs to the build tool.
	Args, BuildArgs []string
	// Twins is the CMake project of the C++ reference programs, if there is one.
	Twins string
}

// Method is how the two processes of a pair were timed.
type Method string

const (
	// Interleaved processes alternate short blocks on one CPU.
	Interleaved Method = "interleaved"
	// WholeProcess measures a benchmark to its end on one side, then on the other.
	WholeProcess Method = "whole process"
)

// SummarizeMethods says how many of the timings each method measured, or "" if
// none was paired.
func SummarizeMethods(comparisons []Comparison) string {
	counts := map[Method]int{}
	for _, c := range comparisons {
		if c.Unit == Nanoseconds {
			counts[c.Method]++
		}
	}
	var parts []string
	for _, method := range []Method{Interleaved, WholeProcess} {
		if counts[method] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[method], method))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "Timings by method: " + strings.Join(parts, ", ") + "."
}

// JoinPatterns returns a regular expression, valid in Go and Python, that
// matches the benchmark names that any of the patterns matches, or all if there is none.
func JoinPatterns(patterns []string) string {
	var alternatives []string
	for _, pattern := range patterns {
		alternatives = append(alternatives, strings.TrimPrefix(Glob(pattern).String(), "(?s)"))
	}
	return "(?s)" + strings.Join(alternatives, "|")
}
