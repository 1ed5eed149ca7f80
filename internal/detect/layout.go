package detect

import (
	"math"
	"slices"
)

// Link order alone has moved calls of tens of nanoseconds by 7%, and one of 4 ns
// by 18%.
const (
	layoutNoise          = 0.10
	shortCallLayoutNoise = 0.20
	shortCallNanoseconds = 10
)

// applyLayoutNoise withdraws a change that a fixed link order could explain.
func applyLayoutNoise(j *Judgement, summaries []PairSummary, rule Rule) {
	if !j.Verdict.Changed() || rule.Exact || !slices.ContainsFunc(summaries, func(r PairSummary) bool { return r.FixedLayout }) {
		return
	}
	limit := layoutNoise
	if !rule.HigherIsBetter && j.Before.Value < shortCallNanoseconds {
		limit = shortCallLayoutNoise
	}
	if math.Abs(j.Change.Value) < limit {
		j.Verdict, j.ByOverhead, j.Leaning, j.WithinLayoutNoise = Undecided, false, true, true
		j.Reason = "link order alone could cause this change, and the build cannot be relinked; set `harness`, or use $PERFBOT_LAYOUT in `build`"
	}
}
