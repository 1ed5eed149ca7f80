package job

import (
	"maps"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/harness"
)

const unalignedReason = "the two sides run their benchmarks in different orders"

// repeatUnaligned handles the benchmarks that both sides of a pair offered, but not
// in the same step. Go's sub-benchmarks often come from a map, and a test binary
// starts quickly, so each is repeated in processes that run nothing else.
func (m *measurementJob) repeatUnaligned(outcomes []pairOutcome) error {
	if !harness.CanInterleave(m.Suite) {
		return nil
	}
	if m.Suite.Harness.Name == bench.HarnessGo {
		startupTime := m.StartupTime
		defer func() { m.StartupTime = startupTime }()
		unaligned := map[string][]pairOutcome{}
		for _, outcome := range outcomes {
			for _, name := range outcome.findUnaligned() {
				unaligned[name] = append(unaligned[name], outcome)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(unaligned)) {
			selected := newNames(m.Suite, []string{name})
			for _, outcome := range unaligned[name] {
				outcome.remove(selected)
			}
			if err := m.runConcurrently(unaligned[name], selected); err != nil {
				return err
			}
		}
	}
	for _, outcome := range outcomes {
		for _, name := range outcome.findUnaligned() {
			outcome.head.methodReasons[bench.Key{Name: name, Unit: bench.Nanoseconds}] = unalignedReason
		}
	}
	return nil
}

// findUnaligned returns the benchmarks that both sides timed, not interleaved and
// with no reason for that.
func (o pairOutcome) findUnaligned() (names []string) {
	for key, isInterleaved := range o.head.interleaved {
		_, isInBase := o.base.interleaved[key]
		if key.Unit == bench.Nanoseconds && key.Name == removeQualifier(key.Name) && isInBase && !isInterleaved && o.head.methodReasons[key] == "" {
			names = append(names, key.Name)
		}
	}
	return names
}
