package timeline

import (
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/detect"
)

const (
	// maxSizeWidth is the width of a size's interval, relative to the size, below
	// which it is not measured again.
	maxSizeWidth = 0.5
	sizeAlpha    = 0.02
	minSizePairs = 20
)

// replicateSteps measures each imprecise step again on new pairs, because a test that
// stops as soon as it sees a change overstates it. It removes the steps that the new
// pairs do not show, which is where most false alarms end.
func (d *derivation) replicateSteps(result *SegmentResult) {
	// The only step of a longer, changed range has been measured twice already.
	class, isExpected := ClassBisect, len(result.Steps) == 1 && result.Evidence.Verdict.Changed()
	if d.SkipsBisection || isExpected && result.Steps[0].Range != result.Range {
		class = ClassRefine
	}
	var steps []Step
	for _, step := range result.Steps {
		rough := step.Comparison
		isPrecise := rough.Change.High-rough.Change.Low <= maxSizeWidth*math.Abs(rough.Change.Value)
		if step.Unfinished && !isPrecise && !isExpected {
			continue // Its search goes on, and will test it again.
		}
		if isPrecise || step.Unfinished || rough.Intermittent || d.isPublished(step) || !d.canMeasure(step.Range) {
			steps = append(steps, step)
			continue
		}
		e := d.getEvidence(d.newQuery(Size, rough, 1), step.Range)
		interval := e.GetInterval(sizeAlpha)
		isReplicated := interval.Low*rough.Change.Value > 0 && interval.High*rough.Change.Value > 0 &&
			math.Abs(interval.Value) >= stepShare*e.rule.Threshold
		minPairs := min(2*rough.Pairs+1, minSizePairs)
		switch {
		case e.Pairs < minPairs:
			d.addRequest(e, class).PairCount = minPairs - e.Pairs
		case !isReplicated:
			if !e.IsDecided() {
				d.addRequest(e, ClassBisect)
				result.IsPending = true
			}
			if len(result.Steps) == 1 {
				result.Evidence, result.IsSuspected = e, !e.IsDecided() && step.Size > 0
			}
			if len(result.Steps) == 1 && (e.Verdict.Changed() || step.Range != result.Range) {
				result.Evidence.Verdict, result.Evidence.Reason = detect.Undecided, "further pairs did not show the change"
			}
			continue
		case e.Pairs < detect.MaxScreenPairs && interval.High-interval.Low > maxSizeWidth*math.Abs(interval.Value):
			d.addRequest(e, ClassRefine)
		}
		if e.Pairs >= max(minPairs, rough.Pairs/2) {
			e.Verdict, e.Reason, e.Change = detect.Verdict(rough.Verdict), rough.Reason, interval
			e.ByOverhead = rough.Overhead != nil && rough.Overhead.Decisive
			step.Comparison = e.GetComparison()
		}
		steps = append(steps, step)
	}
	result.Steps = steps
}

func (d *derivation) isPublished(step Step) bool {
	return slices.ContainsFunc(d.Regressions, func(regression Regression) bool { return regression.Range == step.Range })
}
