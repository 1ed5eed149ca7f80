package detect

import (
	"cmp"
	"fmt"
	"math"
)

// A Rule says what counts as a change in one benchmark.
type Rule struct {
	// Threshold is the smallest change worth reporting; 0.03 is 3%.
	Threshold float64
	// OverheadFloor is the smallest change of overhead worth reporting, in
	// nanoseconds. Zero means DefaultOverheadFloor.
	OverheadFloor  float64
	HigherIsBetter bool
	// Exact marks a count, of which any change is worth reporting.
	Exact bool
	// Alpha is the chance, over all looks, of calling an unchanged benchmark
	// slower or faster. Zero means NightAlpha.
	Alpha float64
	// MinPairs is the pair count below which a [SequentialTest] does not give Same.
	MinPairs int
	// IsTiming marks a time. Identical times in every process are one observation
	// of a cache or a coarse clock, so a [SequentialTest] does not confirm them.
	IsTiming bool
	// AssumeConstant treats an exact count as free of variance from the first pair.
	AssumeConstant bool
}

// A Verdict is what the pairs say of a benchmark.
type Verdict string

const (
	// Slower means worse: the interval excludes zero and the estimate reaches
	// the threshold.
	Slower Verdict = "slower"
	// Faster is the mirror of Slower.
	Faster Verdict = "faster"
	// Same means that the interval lies inside the threshold.
	Same Verdict = "same"
	// Undecided is anything else. It is never an all clear.
	Undecided Verdict = "undecided"
)

// Changed reports whether the verdict is Slower or Faster.
func (v Verdict) Changed() bool { return v == Slower || v == Faster }

// A Judgement is a verdict with its evidence. All its numbers are finite.
type Judgement struct {
	Verdict Verdict
	Reason  string
	Pairs   int
	// Before is the level of the base. After is Before moved by the paired
	// change, so that the three agree however the machine wandered.
	Before, After Estimate
	// Change is head/base - 1, whichever direction is better. From zero, the
	// base counts as 1. Its interval is the one that the verdict rests on.
	Change Estimate
	// StdErr is the standard error of log(1 + Change).
	StdErr float64
	// The overhead is the time less the twin's, in nanoseconds; nil without twins.
	OverheadBefore, OverheadAfter, OverheadChange *Estimate
	// ByOverhead says that the overhead reached its limit, though the time as a
	// whole stayed under the threshold.
	ByOverhead bool
	// Leaning says that the verdict is Undecided, but worth confirming.
	Leaning bool
	// Interleaved says that most pairs were interleaved, not whole processes.
	Interleaved bool
	// WithinLayoutNoise says that the verdict is Undecided because a fixed link
	// order could explain the measured change. More pairs cannot decide it.
	WithinLayoutNoise bool
	// Constant says that every process of each side gave the same value.
	Constant bool
	// Intermittent says that the estimate is the mean over all pairs, because only
	// some processes of one side are affected.
	Intermittent bool
	// Inconclusive says that the verdict is Undecided and more pairs cannot help.
	Inconclusive bool

	slow     bool
	contrast comparison
}

// GetInterval returns Change with an interval at alpha, uncorrected for earlier
// looks. It may guide a search, but confirms nothing.
func (j Judgement) GetInterval(alpha float64) Estimate { return j.contrast.change(alpha) }

const (
	// sameAlpha is the level of the interval behind Same. It can be loose: a
	// change that slips through still stands between the head and the anchor.
	sameAlpha = 0.02
	// A benchmark leans if its interval at leanAlpha excludes zero and its
	// estimate reaches leanShare of the limit.
	leanAlpha = 0.1
	leanShare = 2.0 / 3
	// slack lets 100 to 103 reach 3% in floating point.
	slack = 1 - 1e-9
)

// A look is one occasion on which the pairs so far are judged.
type look struct {
	alpha float64 // the chance of a false alarm on this occasion
	// trustSteady takes values that have not varied yet at their word.
	trustSteady bool
}

// Judge gives the verdict on the pairs so far. Rule.Alpha holds if it is called
// at each size that [NextLook] names, up to MaxConfirmPairs, and at one other.
//
// An exact count that has not varied is believed at once, even from one pair;
// [Decide] first makes sure that it does not vary.
func Judge(pairs []Pair, rule Rule) Judgement {
	alpha := cmp.Or(rule.Alpha, NightAlpha)
	return judge(read(pairs), rule, look{alpha: alpha * lookShare, trustSteady: rule.Exact})
}

func judge(summaries []PairSummary, rule Rule, at look) Judgement {
	if len(summaries) == 0 {
		return Judgement{Verdict: Undecided, Reason: "nothing was measured", StdErr: unknownError}
	}
	j := Judgement{Verdict: Undecided, Pairs: len(summaries), slow: summaries[0].Slow}
	j.Interleaved = 2*countInterleaved(summaries) > len(summaries)
	j.Before, _ = levelOf(column(summaries, func(r PairSummary) float64 { return r.BaseMean }))
	c := compare(summaries, rule, j.Before.Value, at)
	j.contrast = c
	j.After, j.StdErr = c.after(j.Before), c.stdErrOfLog()
	o := compareOverhead(summaries, rule, j.Before.Value)

	alpha := min(at.alpha, sameAlpha)
	j.Change = c.change(alpha)
	switch {
	case reaches(j.Change, c.limit):
		j.Verdict = direction(j.Change.Value, rule)
		j.Reason = c.reason
	case o.judged && o.reaches(alpha, j.Change, 1):
		j.Verdict, j.ByOverhead = direction(j.Change.Value, rule), true
		j.Reason = fmt.Sprintf("the overhead moved by %.0f ns or more, and the time with it", o.limit)
	default:
		if loose := c.change(sameAlpha); inside(loose, c.limit) && (!o.judged || o.settled(loose)) {
			j.Verdict, j.Change, alpha = Same, loose, sameAlpha
			j.Reason = "the interval lies inside the threshold"
			break
		}
		j.Leaning = leans(c, o)
		j.Reason = "these pairs neither show nor rule out a change worth reporting"
	}
	o.report(&j, alpha)
	applyLayoutNoise(&j, summaries, rule)
	return j
}

func leans(c comparison, o overhead) bool {
	change := c.change(leanAlpha)
	if c.freedom < 2 { // Too few pairs for an interval worth the name.
		change.Low, change.High = change.Value, change.Value
	}
	return reaches(change, c.limit*leanShare) || o.judged && o.reaches(leanAlpha, change, leanShare)
}

// reaches reports whether the interval excludes zero and the value reaches limit.
func reaches(e Estimate, limit float64) bool {
	return (e.Low > 0 || e.High < 0) && math.Abs(e.Value) >= limit*slack
}

func inside(e Estimate, limit float64) bool {
	return e.Low >= -limit*slack && e.High <= limit*slack
}

func direction(change float64, rule Rule) Verdict {
	if (change > 0) == rule.HigherIsBetter {
		return Faster
	}
	return Slower
}
