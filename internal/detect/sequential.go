package detect

import (
	"math"
	"slices"
)

const (
	// MaxPairs ends a test whose noise no pair count overcomes.
	MaxPairs = 10_000
	// minConstantPairs is the pair count after which a time counts as never varying.
	minConstantPairs = 9
	// halfAlphaPairs is the pair count at which a test has spent half of its alpha.
	halfAlphaPairs = 30
)

// A SequentialTest accumulates the pairs of one comparison. Each call of Add is
// an interim analysis that spends part of Alpha, by a spending function of the
// pair count whose limit is 1. So the test may stop after any batch, be stored,
// and resume in a later run, and the chance of a false change stays below Alpha.
type SequentialTest struct {
	Pairs []PairSummary
	Alpha float64
	// SpentShare is the fraction of Alpha that all analyses so far have spent, and
	// LatestShare the fraction that the latest one has.
	SpentShare, LatestShare float64
}

// Add appends a batch of pairs, and returns how many of them were usable.
func (t *SequentialTest) Add(pairs []Pair) int {
	summaries := read(pairs)
	if len(summaries) > 0 {
		t.Pairs = append(t.Pairs, summaries...)
		spent := float64(len(t.Pairs)) / float64(len(t.Pairs)+halfAlphaPairs)
		t.SpentShare, t.LatestShare = spent, spent-t.SpentShare
	}
	return len(summaries)
}

// Finalize gives the latest analysis all unspent alpha. No pair may follow.
func (t *SequentialTest) Finalize() {
	t.SpentShare, t.LatestShare = 1, t.LatestShare+1-t.SpentShare
}

// Restart discards the pairs, and keeps only the unspent alpha.
func (t *SequentialTest) Restart() { *t = SequentialTest{Alpha: t.Alpha * (1 - t.SpentShare)} }

// GetBatchSize returns how many pairs to add next: about half as many again, so
// that few pairs are wasted and few analyses spend alpha.
func (t SequentialTest) GetBatchSize() int {
	if count := len(t.Pairs); count < MaxConfirmPairs {
		return max(NextLook(count)-count, count/4)
	}
	return len(t.Pairs) / 2
}

// Evaluate returns the result of the latest analysis. It ignores rule.Alpha.
func (t SequentialTest) Evaluate(rule Rule) Judgement {
	count := len(t.Pairs)
	at := look{alpha: t.Alpha * t.LatestShare}
	at.trustSteady = rule.AssumeConstant || t.SpentShare == 1 && count >= minSteadyPairs
	j := judge(t.Pairs, rule, at)
	if count == 0 {
		return j
	}
	applyOutliers(&j, t.Pairs, rule, at.alpha)
	j.Constant = jitter(t.Pairs) == 0 && !slices.ContainsFunc(t.Pairs, hasTail)
	switch {
	case j.Constant && rule.IsTiming && math.Abs(j.Change.Value) >= rule.Threshold*slack:
		j.Verdict, j.Leaning, j.Inconclusive = Undecided, true, count >= minConstantPairs
		j.Reason = "every process reported the identical time, which repeating cannot confirm; look for a cached result or a coarse clock"
	case j.Verdict == Same && count < rule.MinPairs:
		j.Verdict, j.Reason = Undecided, "too few pairs to rule out a change in some processes"
	case j.Verdict == Undecided:
		// A change at the threshold is neither above nor below it, however precise.
		interval := j.GetInterval(sameAlpha)
		isPrecise := count >= halfAlphaPairs && !rule.Exact && interval.High-interval.Low < rule.Threshold/4
		j.Inconclusive = j.WithinLayoutNoise || isPrecise || count >= MaxPairs
	}
	return j
}
