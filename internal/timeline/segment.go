package timeline

import (
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
)

const (
	// A screen that shows no change continues to refinePairs if pairs are cheap, and
	// a drift test needs driftPairs, so that a change in some processes shows.
	refinePairs = 9
	driftPairs  = 30
	// stepShare is the part of a range's change that makes a commit its culprit even
	// below the threshold.
	stepShare = 2.0 / 3
)

// deriveSegment screens, confirms, bisects and sizes one segment, as far as the
// stored comparisons allow.
func (d *derivation) deriveSegment(segment Segment) SegmentResult {
	result := SegmentResult{Segment: segment, Range: bisect.Range{Good: segment.Base, Bad: segment.Head}}
	result.Evidence = Evidence{Verdict: detect.Undecided, subject: d.Subject, comparison: &Comparison{}}
	result.IsSuspected = segment.Prior != nil && !segment.Prior.Verdict.Changed()
	if isPending := d.shrinkToUsable(&result.Range); isPending || result.Range.Good == result.Range.Bad && segment.Base != segment.Head {
		result.IsPending = isPending
		return result
	}
	requestCount, canBisect := len(d.Requests), !d.SkipsBisection && result.Range.Good != result.Range.Bad
	d.testRange(&result)
	if !result.Evidence.IsDecided() {
		if canBisect {
			d.searchEarly(&result, requestCount)
		}
	} else if canBisect {
		d.searchRange(&result)
	} else if result.Evidence.Verdict.Changed() {
		result.Steps = []Step{{Range: result.Range, Size: d.getLoss(result.Evidence.Change.Value), Comparison: result.Evidence.GetComparison(), IsEdited: result.Evidence.IsEdited}}
	}
	d.replicateSteps(&result)
	return result
}

// shrinkToUsable moves each unusable end of r inward to the nearest commit that
// gives a value. It reports whether that waits for a measurement.
func (d *derivation) shrinkToUsable(r *bisect.Range) (isPending bool) {
	if d.canMeasure(*r) {
		return false
	}
	path, q := bisect.FindPath(d.Repository, r.Good, r.Bad), query{purpose: Screen, rule: d.GetRule()}
	anchor, isReversed := r.Bad, d.timeline.IsUsable(r.Good)
	if isReversed {
		slices.Reverse(path)
		anchor = r.Good
	}
	index := findFirst(path, func(commit string) bool {
		if isPending || commit == anchor || !d.timeline.IsUsable(commit) || !d.timeline.IsUsable(anchor) {
			return isPending || d.timeline.IsUsable(commit) && d.timeline.IsUsable(anchor)
		}
		probe := bisect.Range{Good: commit, Bad: anchor}
		if isReversed {
			probe = bisect.Range{Good: anchor, Bad: commit}
		}
		if e := d.getEvidence(q, probe); e.Pairs == 0 {
			d.addRequest(e, ClassBisect)
			isPending = true
		}
		return true
	})
	if usable := path[min(index, len(path)-1)]; isReversed {
		r.Bad = usable
	} else {
		r.Good = usable
	}
	return isPending
}

// testRange screens a range, and confirms on new pairs what the screen suspects.
func (d *derivation) testRange(result *SegmentResult) {
	q := query{purpose: Screen, rule: d.GetRule()}
	if result.IsDrift {
		q.rule.MinPairs = driftPairs
	}
	screen := d.getEvidence(q, result.Range)
	suspicion := screen.GetComparison()
	if result.Prior != nil {
		suspicion = *result.Prior
	}
	if result.Prior != nil && suspicion.Verdict.Changed() && result.Range == (bisect.Range{Good: result.Base, Bad: result.Head}) {
		result.Evidence = screen
		result.Evidence.Verdict, result.Evidence.Change, result.Evidence.prior = detect.Verdict(suspicion.Verdict), detect.Estimate(suspicion.Change), result.Prior
		return
	}
	q = d.newQuery(Confirm, suspicion, math.Inf(1))
	q.rule.AssumeConstant = false
	confirmation := d.getEvidence(q, result.Range)
	isConfirming := confirmation.Pairs > 0 || confirmation.IsDecided() || screen.Verdict.Changed() || screen.Inconclusive && screen.Leaning || result.Prior != nil
	if !isConfirming {
		d.requestScreen(result, screen)
		if result.Evidence = screen; !screen.Leaning {
			return
		}
	}
	// A cost that needs an earlier benchmark shows in the first pairs of a screen,
	// which run the whole suite, and in no others.
	if confirmation.Verdict == detect.Same && screen.Verdict.Changed() && !result.IsDrift && confirmation.Pairs > 0 && areDisjoint(screen.Change, confirmation.Change) {
		q.wholeSuite = true
		confirmation = d.getEvidence(q, result.Range)
	}
	if !confirmation.IsDecided() {
		// Once new pairs show little, what remains is to rule a change out.
		class := ClassConfirm
		if confirmation.Pairs >= refinePairs && math.Abs(confirmation.Change.Value) < d.Policy.Threshold/2 && !confirmation.Leaning {
			if class = ClassScreen; result.Age > 0 || result.IsDrift {
				class = ClassDrift
			}
		}
		if result.IsDrift && !isConfirming {
			class = ClassDrift // The screen finishes first, so that its suspects share jobs.
		}
		d.addRequest(confirmation, class)
		result.IsPending = true
	}
	if result.Evidence = confirmation; confirmation.Pairs == 0 && !confirmation.IsDecided() {
		result.Evidence = screen
		result.Evidence.Verdict, result.Evidence.ByOverhead, result.Evidence.Inconclusive = detect.Undecided, false, false
		result.Evidence.Reason = "the screen saw a change, but no new pairs were measured to confirm it"
	}
	if e := result.Evidence; e.Pairs > 0 || e.IsDecided() {
		isNearThreshold := e.Inconclusive && !e.WithinLayoutNoise && !e.Constant
		result.IsSuspected = e.Verdict == detect.Undecided && !isNearThreshold && suspicion.Loss() > 0 && e.GetComparison().Loss() >= d.Policy.Threshold/2
	}
}

func (d *derivation) requestScreen(result *SegmentResult, screen Evidence) {
	switch {
	case !screen.IsDecided() && result.IsDrift:
		d.addRequest(screen, ClassDrift).IsPassive = screen.Leaning
		result.IsPending = screen.Pairs > 0
	case !screen.IsDecided():
		d.addRequest(screen, ClassScreen).IsPassive = screen.Leaning
	case screen.Pairs < refinePairs && !d.Metric.Exact && !d.SkipsBisection:
		d.addRequest(screen, ClassRefine).PairCount = refinePairs - screen.Pairs
	}
}

func areDisjoint(a, b detect.Estimate) bool { return a.Low > b.High || b.Low > a.High }
