package job

import (
	"maps"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// pairOutcome is what the sides of one pair reported.
type pairOutcome struct {
	Pair
	// base is empty for a head alone.
	base, head *sideOutcome
}

// sideOutcome is what one side reported, in one process or in two.
type sideOutcome struct {
	bench.Output
	// isPartial says that a process may have stopped before its last benchmark.
	isPartial bool
	// interleaved has the metrics whose values are rounds shared with the other side.
	interleaved map[bench.Key]bool
	// methodReasons says why other metrics were not interleaved.
	methodReasons map[bench.Key]string
}

func newPairOutcome(pair Pair) pairOutcome {
	return pairOutcome{pair, newSideOutcome(), newSideOutcome()}
}

func newSideOutcome() *sideOutcome {
	return &sideOutcome{Facts: bench.Facts{}, interleaved: map[bench.Key]bool{}, methodReasons: map[bench.Key]string{}}
}

// getSides is in the order of [Pair.getBuilds].
func (o pairOutcome) getSides() []*sideOutcome {
	return []*sideOutcome{o.head, o.base}[:len(o.getBuilds())]
}

// remove drops what both sides reported of the selected benchmarks.
func (o pairOutcome) remove(selected names) {
	for _, side := range o.getSides() {
		side.Results = slices.DeleteFunc(side.Results, func(r bench.Result) bool { return selected.isRun(r.Name) })
		side.Missing = slices.DeleteFunc(side.Missing, func(m bench.Missing) bool { return selected.isRun(m.Name) })
		maps.DeleteFunc(side.interleaved, func(key bench.Key, _ bool) bool { return selected.isRun(key.Name) })
	}
}

// merge adds other's reports. A metric that o already has keeps its values,
// since a program may run more than it was asked for.
func (o *sideOutcome) merge(other *sideOutcome) {
	present := make(map[bench.Key]bool, len(o.Results))
	for _, result := range o.Results {
		present[result.Key] = true
	}
	for _, result := range other.Results {
		if !present[result.Key] {
			o.Results = append(o.Results, result)
			o.interleaved[result.Key], o.methodReasons[result.Key] = other.interleaved[result.Key], other.methodReasons[result.Key]
		}
	}
	o.Missing, o.isPartial = append(o.Missing, other.Missing...), o.isPartial || other.isPartial
	maps.Copy(o.Facts, other.Facts)
}

// dropFailedResults handles a benchmark that fails after it was measured, as a
// test does that then checks its result.
func (o *sideOutcome) dropFailedResults() {
	failed := map[string]bool{}
	for _, missing := range o.Missing {
		failed[missing.Name] = failed[missing.Name] || missing.Failed
	}
	o.Results = slices.DeleteFunc(o.Results, func(r bench.Result) bool { return failed[r.Name] || failed[removeQualifier(r.Name)] })
}
