package detect

import (
	"math"
	"slices"
)

// A Pair is what one process of the old build and one of the new measured.
type Pair struct {
	// Layout names the link order; 0 means none was chosen. Pairs that share a
	// layout share its luck, so together they make one observation.
	// That takes four layouts or more; fewer count as none.
	Layout int
	// FixedLayout says that compiled code differs between the sides and could not
	// be relinked, so every pair shares one layout's bias.
	FixedLayout bool
	// InTurns says that element i of each slice comes from the same round.
	InTurns bool
	// Slow says that the pair would have cost far less without this benchmark.
	Slow bool
	// The twins, which may be nil, time the same work without the binding.
	Base, Head, BaseTwin, HeadTwin []float64
}

// A PairSummary is a pair reduced to the numbers that are compared across pairs.
// It is stored, so that a test can resume in a later run.
type PairSummary struct {
	Layout     int
	Slow       bool
	Base, Head float64 // the median of each process
	LogRatio   float64 // meaningful if Base and Head are positive
	Difference float64

	Interleaved, FixedLayout bool
	// MeanLogRatio compares the sums of interleaved blocks, so that a cost in few
	// of them counts. For whole processes it equals LogRatio.
	MeanLogRatio float64
	// BaseMean is the mean of the base's interleaved blocks, or else equals Base.
	BaseMean float64

	Twinned            bool
	Overhead           float64 // of the base
	OverheadDifference float64
}

// read reduces each pair, leaving out those with nothing usable on one side.
//
// Rounds are reduced by their median: on recorded pairs that left less spread
// in the final estimate than their mean, trimmed mean or Hodges-Lehmann centre.
func read(pairs []Pair) []PairSummary {
	summaries := make([]PairSummary, 0, len(pairs))
	for _, p := range pairs {
		r := PairSummary{Layout: p.Layout, Slow: p.Slow, Base: median(p.Base), Head: median(p.Head)}
		if math.IsNaN(r.Base) || math.IsNaN(r.Head) {
			continue
		}
		r.LogRatio = p.contrast(p.Base, p.Head, logRatio)
		r.Difference = p.contrast(p.Base, p.Head, difference)
		r.Interleaved, r.FixedLayout = p.InTurns, p.FixedLayout
		r.BaseMean, r.MeanLogRatio = compareMeans(p, r)
		r.Overhead = p.contrast(p.BaseTwin, p.Base, difference)
		r.OverheadDifference = p.contrast(p.HeadTwin, p.Head, difference) - r.Overhead
		r.Twinned = isFinite(r.OverheadDifference)
		summaries = append(summaries, r)
	}
	return summaries
}

// contrast sets b against a: round by round where every round allows it, so
// that what the machine did to both cancels, and otherwise median to median.
func (p Pair) contrast(a, b []float64, compare func(a, b float64) float64) float64 {
	if p.InTurns && len(a) == len(b) {
		rounds := make([]float64, len(a))
		for i := range a {
			rounds[i] = compare(a[i], b[i])
		}
		if !slices.ContainsFunc(rounds, notFinite) {
			return median(rounds)
		}
	}
	return compare(median(a), median(b))
}

func logRatio(a, b float64) float64   { return math.Log(b) - math.Log(a) }
func difference(a, b float64) float64 { return b - a }

func column(summaries []PairSummary, field func(PairSummary) float64) []float64 {
	values := make([]float64, len(summaries))
	for i, r := range summaries {
		values[i] = field(r)
	}
	return values
}

func baseOf(r PairSummary) float64 { return r.Base }
func headOf(r PairSummary) float64 { return r.Head }
