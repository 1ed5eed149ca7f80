package bench

import (
	"strings"
	"time"
)

// Nanoseconds is the unit of every time.
const Nanoseconds = "ns"

// TwinSuffix ends the name of a C twin.
const TwinSuffix = " [C]"

// Direction says which way a value improves.
type Direction string

// A metric of unknown direction is stored and shown, but never judged.
const (
	UnknownDirection Direction = ""
	LowerIsBetter    Direction = "lower"
	HigherIsBetter   Direction = "higher"
)

// Key identifies a metric within one suite and kind of hardware.
type Key struct {
	// Name is the whole identity in the tool's own spelling: package, name,
	// parameters and device.
	Name string `json:"name"`
	Unit string `json:"unit"`
}

// Compare orders keys by name, then unit.
func (k Key) Compare(other Key) int {
	if byName := strings.Compare(k.Name, other.Name); byName != 0 {
		return byName
	}
	return strings.Compare(k.Unit, other.Unit)
}

// Metric is one quantity that a benchmark reports.
type Metric struct {
	Key
	Better Direction `json:"better,omitempty"`
	// Exact marks a count, which needs no statistics.
	Exact bool `json:"exact,omitempty"`
	// Twin names the benchmark that does the same work in plain C.
	Twin string `json:"twin,omitempty"`
	// Version is the tool's own hash of the benchmark's source, if it has one.
	Version string `json:"version,omitempty"`
}

// Result is what was reported for one metric.
type Result struct {
	Metric
	// Values are finite and never empty. They come from one process, so they
	// are not independent evidence.
	Values []float64
}

// Missing is a benchmark that gave no value.
type Missing struct {
	Name string `json:"name"`
	// Failed tells an error from a skip.
	Failed bool   `json:"failed,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Output is everything that one run of a benchmark tool reported.
type Output struct {
	Results []Result
	Missing []Missing
	Facts   Facts
	// Commit and Time are set only when the format records them.
	Commit string
	Time   time.Time
	// CommitTime is the committer date of Commit, if the format records it.
	CommitTime time.Time
	// Program is the executable's name, if the format records it but leaves it
	// out of the benchmarks' names.
	Program string
}
