package evaluation

import (
	"cmp"
	"slices"

	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// unknownChange makes a series due for a comparison with its reference commit.
var unknownChange = detect.Distance{Variance: 1}

// A reference is what a series is tested for drift against.
type reference struct {
	commit string
	// driftBase replaces commit while a regression is open.
	driftBase string
	// cumulative is the sum of the changes since, none of which was confirmed.
	cumulative detect.Distance
}

// getReference returns the series' reference as the evidence so far leaves it.
func (e *evaluation) getReference(s *series) reference {
	r := reference{s.stored.Anchor, s.timeline.DriftBase, detect.Distance{Log: s.stored.Distance, Variance: s.stored.DistanceVariance}}
	if r.commit == "" && s.current >= 0 {
		r.commit = s.timeline.Segments[s.current].Base
	}
	if r.commit == "" || !e.Repository.HasCommit(r.commit) {
		r = reference{commit: e.Head.SHA}
	}
	if s.current < 0 && s.stored.Baseline != "" && s.stored.Baseline != e.Head.SHA {
		r.cumulative = unknownChange
	}
	hasStep, hasImprovement := false, false
	for _, segment := range s.derived.Segments {
		for _, step := range segment.Steps {
			hasStep, hasImprovement = true, hasImprovement || step.Size < 0
		}
		if !segment.IsPending && segment.Prior == nil && len(segment.Steps) == 0 {
			r.addSegment(segment)
		}
	}
	isOpen, isFixed, isStale := e.summarizeFindings(s, r.commit)
	if isStale || hasImprovement && !isFixed && !isOpen {
		r = reference{commit: e.Head.SHA}
	} else if isFixed && !isOpen {
		// The regression may not have been the only change since the reference.
		r.cumulative = unknownChange
	}
	if !isOpen {
		r.driftBase = ""
	} else if hasStep || isFixed || r.driftBase == "" || !e.Repository.HasCommit(r.driftBase) {
		r.driftBase, r.cumulative = e.Head.SHA, detect.Distance{}
	}
	return r
}

// summarizeFindings reports whether a regression of the series stays open, whether
// one was fixed, and whether the level of commit is no longer the one to keep.
func (e *evaluation) summarizeFindings(s *series, commit string) (isOpen, isFixed, isStale bool) {
	for _, regression := range s.Regressions {
		if slices.ContainsFunc(s.derived.Checks, func(c timeline.Check) bool { return c.IsFixed && c.Finding == regression.Finding }) {
			isFixed, isStale = true, isStale || !bisect.IsAncestor(e.Repository, commit, regression.GetEffectiveRange().Good)
		} else if !regression.IsAccepted {
			isOpen = true
		}
	}
	for _, step := range s.derived.Steps {
		isOpen, isStale = isOpen || step.Size > 0 && !step.IsEdited, isStale || step.Size < 0 || step.IsEdited
	}
	return isOpen, isFixed, isStale
}

// addSegment folds a finished segment without a confirmed step into the cumulative change.
func (r *reference) addSegment(segment timeline.SegmentResult) {
	evidence, isShortened := segment.Evidence, segment.Range.Good != segment.Base
	switch {
	case segment.IsDrift && isShortened:
		r.commit, r.driftBase, r.cumulative = segment.Range.Good, "", detect.Distance{}.Add(evidence.Judgement)
	case segment.IsDrift && (evidence.Pairs > 0 || evidence.IsDecided()):
		rest := detect.Distance{Log: r.cumulative.Log - segment.Covered.Log, Variance: max(0, r.cumulative.Variance-segment.Covered.Variance)}
		r.cumulative = rest.Add(evidence.Judgement)
	case segment.IsDrift:
	case isShortened || evidence.Pairs == 0 && !evidence.IsDecided():
		r.cumulative = unknownChange
	default:
		r.cumulative = r.cumulative.Add(evidence.Judgement)
	}
}

// addDriftSegment compares the head with the reference commit, if the cumulative
// change or the history no longer rules out a change of the threshold.
func (e *evaluation) addDriftSegment(s *series) {
	s.needsDriftDecision = false
	isBusy := slices.ContainsFunc(s.derived.Segments, func(segment timeline.SegmentResult) bool {
		return segment.IsPending || segment.IsDrift || len(segment.Steps) > 0
	})
	if isBusy || slices.ContainsFunc(s.Regressions, func(regression timeline.Regression) bool { return regression.IsDrift }) {
		return
	}
	r := e.getReference(s)
	base := cmp.Or(r.driftBase, r.commit)
	if base == e.Head.SHA || s.current >= 0 && base == s.timeline.Segments[s.current].Base {
		return
	}
	if _, hasAlert := e.getAlert(s); hasAlert || r.cumulative.Due(s.Policy.Threshold) {
		s.addSegment(timeline.Segment{Base: base, Head: e.Head.SHA, IsDrift: true, Covered: r.cumulative})
	}
}

// addLevel moves a measured series on to the head.
func (e *evaluation) addLevel(s *series, next *timeline.Timeline) {
	r, updated := e.getReference(s), s.stored
	updated.Suite, updated.Metric, updated.Hardware, updated.Baseline = e.Suite.Name, s.Metric, s.Hardware, e.Head.SHA
	updated.Anchor, updated.Distance, updated.DistanceVariance, next.DriftBase = r.commit, r.cumulative.Log, r.cumulative.Variance, r.driftBase
	night := e.getNight(s)
	level := store.Level{Series: updated, StdErr: &night.StdErr}
	if level.Estimate, _ = s.getLevel(); night.Base != 0 {
		level.Base = &night.Base
	}
	e.result.Levels = append(e.result.Levels, level)
}

// getNight returns this run's point. It has a base level only if the survey's base
// is the commit at which the series was last measured.
func (e *evaluation) getNight(s *series) store.Night {
	level, stdErr := s.getLevel()
	night := store.Night{Run: e.Run.ID, Value: level.Value, StdErr: stdErr}
	if len(s.survey.Pairs) == 0 || s.stored.Baseline != e.result.Base {
		return night
	}
	change := 0.0
	// The evidence on an edited benchmark leaves out the edit, which the levels include.
	if s.current >= 0 && !e.Repository.IsEdited(e.result.Base, e.Head.SHA, s.Metric.Name) {
		change = s.derived.Segments[s.current].Evidence.Change.Value
	} else if e.result.Base != e.Head.SHA {
		change = detect.Judge(s.survey.Pairs, s.GetRule()).Change.Value
	}
	if change > -1 {
		night.Base = level.Value / (1 + change)
	}
	return night
}
