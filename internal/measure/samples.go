package measure

import (
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
)

// slowCall is the time of one call from which a benchmark outweighs starting its processes.
const slowCall = 250 * time.Millisecond

// A SampleSet indexes one job's samples by metric.
type SampleSet struct {
	byKey map[bench.Key]bench.Samples
	facts bench.Facts
}

// Series are one metric's samples, joined with those of its twin.
type Series struct {
	// Pairs have both sides. In HeadOnly the base gave no value, and is a copy of the head.
	Pairs, HeadOnly []detect.Pair
	// IsEdited says that the harness reports different versions of the benchmark.
	IsEdited     bool
	MethodReason string
}

// NewSampleSet indexes a measurement.
func NewSampleSet(m bench.Measurement) SampleSet {
	set := SampleSet{byKey: make(map[bench.Key]bench.Samples, len(m.Samples)), facts: m.Facts}
	for _, samples := range m.Samples {
		set.byKey[samples.Key] = samples
	}
	return set
}

// Get returns a metric's samples. Either side may report it under one of formerNames.
func (s SampleSet) Get(key bench.Key, formerNames []string) Series {
	samples := s.byKey[key]
	for _, name := range formerNames {
		samples.Pairs = mergePairs(samples.Pairs, s.byKey[bench.Key{Name: name, Unit: key.Unit}].Pairs)
	}
	var twins []bench.Pair
	if samples.Twin != "" && key.Unit == bench.Nanoseconds {
		twins = s.byKey[bench.Key{Name: samples.Twin, Unit: key.Unit}].Pairs
	}
	series := Series{IsEdited: samples.BaseVersion != "" && samples.BaseVersion != samples.Version, MethodReason: samples.MethodReason}
	series.Pairs = make([]detect.Pair, 0, len(samples.Pairs))
	for _, p := range samples.Pairs {
		pair := detect.Pair{Layout: p.Layout, FixedLayout: p.FixedLayout, InTurns: p.InTurns, Base: p.Base, Head: p.Head}
		if index := findPair(twins, p.Index); index >= 0 {
			pair.BaseTwin, pair.HeadTwin = twins[index].Base, twins[index].Head
		}
		if len(p.Head) > 0 && len(p.Base) > 0 {
			pair.Slow = p.InTurns && key.Unit == bench.Nanoseconds && p.Head[0] >= float64(slowCall)
			series.Pairs = append(series.Pairs, pair)
		} else if len(p.Head) > 0 {
			pair.Base, pair.BaseTwin = pair.Head, pair.HeadTwin
			series.HeadOnly = append(series.HeadOnly, pair)
		}
	}
	return series
}

func findPair(pairs []bench.Pair, index int) int {
	return slices.IndexFunc(pairs, func(pair bench.Pair) bool { return pair.Index == index })
}

// mergePairs fills the missing sides of pairs from others.
func mergePairs(pairs, others []bench.Pair) []bench.Pair {
	pairs = slices.Clone(pairs)
	for _, other := range others {
		switch index := findPair(pairs, other.Index); {
		case index < 0:
			pairs = append(pairs, other)
		case len(pairs[index].Base) == 0:
			pairs[index].Base, pairs[index].InTurns = other.Base, false
		case len(pairs[index].Head) == 0:
			pairs[index].Head, pairs[index].InTurns = other.Head, false
		}
	}
	return pairs
}
