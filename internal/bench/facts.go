package bench

import (
	"maps"
	"slices"
)

// Facts describe where a measurement was made. They hold nothing that varies
// on an unchanged host, and no host name or path, since they are posted.
type Facts map[string]string

// The facts that perfbot itself reads. Tools go by their own names ("go",
// "gcc", "python").
const (
	FactGPU    = "gpu"
	FactDriver = "driver"
	FactCPU    = "cpu"
	FactKernel = "kernel"
	// FactMethod names the adapter that timed the benchmarks. Levels measured
	// with different methods are not comparable.
	FactMethod = "method"
	// DependencyPrefix starts the fact for each of a build's dependencies.
	DependencyPrefix = "dependency/"
)

// NullDriver is the GPU fact of the built-in suite on a host with no NVIDIA
// driver, where it measures the binding's own cost.
const NullDriver = "null driver (no GPU)"

// HasGPU reports whether a real GPU was present.
func (f Facts) HasGPU() bool {
	return f[FactGPU] != "" && f[FactGPU] != NullDriver
}

// Hardware names the kind of hardware. Series of different kinds never mix.
func (f Facts) Hardware() string {
	if f[FactGPU] == "" || f[FactCPU] == "" {
		return f[FactGPU] + f[FactCPU]
	}
	return f[FactGPU] + ", " + f[FactCPU]
}

// FactChange is one fact that differs between two measurements.
type FactChange struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// ChangesSince lists the facts that differ from before, by name.
func (f Facts) ChangesSince(before Facts) []FactChange {
	both := Facts{}
	maps.Copy(both, before)
	maps.Copy(both, f)
	var changes []FactChange
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if before[name] != f[name] {
			changes = append(changes, FactChange{name, before[name], f[name]})
		}
	}
	return changes
}

// Conditions are the GPU's passing state around a measurement.
type Conditions struct {
	SMClockMHz     int `json:"sm_clock_mhz,omitempty"`
	MemoryClockMHz int `json:"memory_clock_mhz,omitempty"`
	// Throttled names the reasons why the clocks were held down.
	Throttled []string `json:"throttled,omitempty"`
	// OtherUsers counts the processes that still held the GPU after the wait.
	OtherUsers int `json:"other_users,omitempty"`
}
