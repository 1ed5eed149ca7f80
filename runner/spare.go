package runner

import (
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// sparePairs were measured beyond a job's request, to fill a pool of processes.
// No verdict has seen them, so they can answer the job that continues it.
type sparePairs struct {
	// job has the range of the spare pairs.
	job         Job
	measurement bench.Measurement
}

// canAnswer reports whether j continues the job that left the pairs.
func (s sparePairs) canAnswer(j Job) bool {
	identify := func(j Job) string {
		return digest(j.Base, j.Head, j.Pin, j.From, j.Screen, j.FreshLayouts, j.Relink, j.Sandbox)
	}
	isSubset := s.job.Only == nil || j.Only != nil && !slices.ContainsFunc(j.Only, func(name string) bool { return !slices.Contains(s.job.Only, name) })
	return s.measurement.Pairs > 0 && identify(s.job) == identify(j) && isSubset
}

// splitMeasurement returns the pairs that j asks for, and those after them. The
// first part has all of the elapsed time.
func splitMeasurement(m bench.Measurement, j Job) (requested bench.Measurement, spare sparePairs) {
	requested, spare = m, sparePairs{j, m}
	requested.Pairs = min(m.Pairs, j.To-j.From)
	spare.job.From, spare.measurement.Pairs, spare.measurement.Elapsed = j.To, m.Pairs-requested.Pairs, 0
	requested.Samples = filterSamples(m.Samples, j.Only, func(p bench.Pair) bool { return p.Index < j.To })
	spare.measurement.Samples = filterSamples(m.Samples, j.Only, func(p bench.Pair) bool { return p.Index >= j.To })
	return requested, spare
}

// filterSamples keeps some pairs of the benchmarks in only, or of all if that is
// nil, and of their twins.
func filterSamples(all []bench.Samples, only []string, keep func(bench.Pair) bool) (kept []bench.Samples) {
	selected, twins := map[string]bool{}, map[string]bool{}
	for _, name := range only {
		selected[name] = true
	}
	for _, samples := range all {
		twins[samples.Twin] = twins[samples.Twin] || selected[samples.Name]
	}
	for _, samples := range all {
		samples.Pairs = slices.DeleteFunc(slices.Clone(samples.Pairs), func(p bench.Pair) bool { return !keep(p) })
		if len(samples.Pairs) > 0 && (only == nil || selected[samples.Name] || twins[samples.Name]) {
			kept = append(kept, samples)
		}
	}
	return kept
}

// prependPairs adds the pairs of earlier to a later measurement.
func prependPairs(earlier, later bench.Measurement) bench.Measurement {
	indexes := map[bench.Key]int{}
	for i, samples := range later.Samples {
		indexes[samples.Key] = i
	}
	for _, samples := range earlier.Samples {
		if i, found := indexes[samples.Key]; found {
			later.Samples[i].Pairs = slices.Concat(samples.Pairs, later.Samples[i].Pairs)
		} else {
			later.Samples = append(later.Samples, samples)
		}
	}
	later.Pairs += earlier.Pairs
	return later
}
