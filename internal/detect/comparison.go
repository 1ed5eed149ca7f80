package detect

import (
	"cmp"
	"math"
	"slices"
)

// A comparison is the change of a benchmark's value, and the limit it is held to.
type comparison struct {
	effect
	// unit is what a difference is divided by to make it relative. It is 0 if
	// the effect is a log ratio.
	unit   float64
	limit  float64
	reason string // for a change that reaches the limit
}

func compare(summaries []PairSummary, rule Rule, before float64, at look) comparison {
	c := comparison{limit: rule.Threshold, reason: "the interval excludes zero and the estimate reaches the threshold"}
	wobble, rounding := jitter(summaries), roundingSpread(summaries)
	if rule.Exact {
		// A count that varies is held to the threshold or to its own range.
		c.limit = min(c.limit, wobble/magnitude(before))
		c.reason = "the count moved by more than it varies"
	}
	hasRatio := !slices.ContainsFunc(summaries, func(r PairSummary) bool { return r.Base <= 0 || r.Head <= 0 })
	if hasRatio && (wobble > 0 || slices.ContainsFunc(summaries, hasTail)) {
		c.effect = estimateLogRatio(summaries, rule.Threshold, rounding/before)
		return c
	}
	c.effect = estimateEffect(summaries, func(r PairSummary) float64 { return r.Difference }, rounding)
	c.unit = magnitude(before)
	if before == 0 && c.centre != 0 && !rule.Exact {
		c.unit = min(1, math.Abs(c.centre)) // However small the unit, something from nothing counts.
	}
	// Two values that come up at random fall to the same sides in n pairs with
	// a chance of at most 2/4^n.
	if wobble == 0 && (at.trustSteady || 2*math.Pow(4, -float64(len(summaries))) <= at.alpha) {
		c.effect = effect{centre: summaries[0].Head - summaries[0].Base, freedom: len(summaries)}
		c.reason = "every process of each side gave one value, and the two differ"
	}
	return c
}

// change returns head/base - 1 with an interval at alpha.
func (c comparison) change(alpha float64) Estimate {
	if c.unit == 0 {
		return c.interval(alpha).apply(math.Expm1)
	}
	relative := effect{c.centre / c.unit, c.stdErr / c.unit, c.freedom}
	return relative.interval(alpha).apply(clamp)
}

func (c comparison) after(before Estimate) Estimate {
	if c.unit == 0 {
		return before.times(math.Exp(c.centre))
	}
	return before.plus(c.centre)
}

func (c comparison) stdErrOfLog() float64 {
	if c.freedom == 0 {
		return unknownError
	}
	return clamp(c.stdErr / cmp.Or(c.unit, 1))
}
