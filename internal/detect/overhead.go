package detect

import (
	"cmp"
	"slices"
)

// DefaultOverheadFloor is the smallest change of overhead reported, in nanoseconds.
const DefaultOverheadFloor = 50.0

// overhead is the change in what a call costs beyond its twin. The binding's
// part of a slow call can grow by half while the whole stays under the threshold.
type overhead struct {
	effect
	before  Estimate
	present bool    // the pairs have twins
	judged  bool    // limit is stricter than the threshold on the whole time
	limit   float64 // in nanoseconds
	time    float64 // of the base
}

func compareOverhead(summaries []PairSummary, rule Rule, time float64) overhead {
	untwinned := func(r PairSummary) bool { return !r.Twinned }
	if rule.Exact || rule.HigherIsBetter || !slices.ContainsFunc(summaries, func(r PairSummary) bool { return r.Twinned }) {
		return overhead{}
	}
	pairCount := len(summaries)
	summaries = slices.DeleteFunc(slices.Clone(summaries), untwinned)
	floor := cmp.Or(rule.OverheadFloor, DefaultOverheadFloor)
	before, _ := levelOf(column(summaries, func(r PairSummary) float64 { return r.Overhead }))
	return overhead{
		effect:  estimateEffect(summaries, func(r PairSummary) float64 { return r.OverheadDifference }, 0),
		before:  before,
		present: true,
		// A twin that ran in few of the pairs gives the overhead's level, but not its change.
		judged: floor < rule.Threshold*time && 2*len(summaries) > pairCount,
		// A fixed floor would be a vanishing share of a long call.
		limit: max(floor, rule.Threshold*time/3),
		time:  time,
	}
}

// reaches reports whether the overhead and the time both moved, the same way,
// by share of the limit. A twin that moves alone costs the user nothing.
func (o overhead) reaches(alpha float64, change Estimate, share float64) bool {
	return reaches(change.times(o.time), o.limit*share) &&
		(o.centre > 0) == (change.Value > 0) &&
		reaches(o.interval(alpha), o.limit*share)
}

// settled reports whether, in each direction, the overhead or the time is
// known to stay short of the limit.
func (o overhead) settled(change Estimate) bool {
	own, time := o.interval(sameAlpha), change.times(o.time)
	if o.freedom == 0 {
		own = time
	}
	return inside(Estimate{Low: max(own.Low, time.Low), High: min(own.High, time.High)}, o.limit)
}

func (o overhead) report(j *Judgement, alpha float64) {
	if !o.present {
		return
	}
	after, change := o.before.plus(o.centre), o.interval(alpha).apply(clamp)
	j.OverheadBefore, j.OverheadAfter, j.OverheadChange = &o.before, &after, &change
}
