package evaluation

import (
	"cmp"
	"context"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/measure"
	"github.com/perfbot/perfbot/internal/planner"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// A series is one metric's state during a run.
type series struct {
	timeline.Input
	stored   store.Series
	timeline *timeline.Timeline
	derived  timeline.Result
	// isStale says that derived predates a change of its inputs.
	isStale bool

	// survey has the samples of the first job, and levels the level of each head process.
	survey measure.Series
	levels []float64
	// exclusionReason says why the series is not judged, if it is not.
	exclusionReason string
	// mirrorsTime marks a rate that only restates the benchmark's time.
	mirrorsTime bool
	// current is the index of the segment that ends at this run's head, or -1.
	current int
	// needsDriftDecision says that the run has yet to decide on a drift test.
	needsDriftDecision bool
	// nights are the stored points, oldest first.
	nights []store.Night
}

func (s *series) getKey() finding.SeriesKey {
	return finding.SeriesKey{Key: s.Metric.Key, Hardware: s.Hardware}
}

func (s *series) getMember() measure.Member {
	return measure.Member{Key: s.Metric.Key, Timeline: s.timeline}
}

func (s *series) addSegment(segment timeline.Segment) (index int) {
	s.timeline.Segments, s.isStale = append(s.timeline.Segments, segment), true
	return len(s.timeline.Segments) - 1
}

// hasRequest reports whether the series waits for a job of class or a more urgent one.
func (s *series) hasRequest(class timeline.Class) bool {
	return slices.ContainsFunc(s.derived.Requests, func(r timeline.Request) bool { return r.Class <= class })
}

func (e *evaluation) addSeries(metric bench.Metric) *series {
	policy := e.Suite.PolicyFor(metric.Key)
	metric.Better = cmp.Or(policy.Better, metric.Better)
	s := &series{timeline: &timeline.Timeline{}, current: -1}
	s.Input = timeline.Input{Subject: timeline.Subject{Metric: metric, Hardware: e.getHardware(), Policy: policy}, Repository: e.Repository}
	e.series = append(e.series, s)
	return s
}

func (e *evaluation) sortSeries() {
	slices.SortFunc(e.series, func(a, b *series) int { return a.Metric.Compare(b.Metric.Key) })
}

// runLoop measures until no series needs anything, or the budget is spent.
func (e *evaluation) runLoop(ctx context.Context) error {
	for {
		requests := e.deriveAll()
		if err := cmp.Or(e.Repository.Err(), ctx.Err()); err != nil {
			return err
		}
		job, ok := e.planner.GetNextJob(requests)
		if !ok {
			return nil
		}
		if job.Purpose == timeline.Confirm {
			e.assignAlpha(requests)
		}
		if err := e.execute(ctx, job); err != nil {
			return err
		}
	}
}

// deriveAll updates the stale series, and returns the requests of all.
func (e *evaluation) deriveAll() (requests []planner.Request) {
	for _, s := range e.series {
		s.derive()
		if s.needsDriftDecision && !s.hasRequest(timeline.ClassBisect) {
			e.addDriftSegment(s)
			s.derive()
		}
	}
	e.shareFixes()
	for index, s := range e.series {
		isWaiting := e.shareHints(index)
		s.derive()
		for _, request := range s.derived.Requests {
			if !isWaiting || request.Purpose != timeline.Bisect {
				requests = append(requests, planner.Request{Request: request, Series: index})
			}
		}
	}
	return requests
}

func (s *series) derive() {
	if s.isStale {
		s.derived, s.isStale = timeline.Derive(s.timeline, s.Input), false
	}
}

// shareHints gives a series the commits that changed an exact count of its
// benchmark. It reports whether the search for those is still running.
func (e *evaluation) shareHints(index int) (isWaiting bool) {
	s := e.series[index]
	if s.Metric.Exact || len(s.derived.Requests) == 0 && len(s.derived.Steps) == 0 {
		return false
	}
	for index > 0 && e.series[index-1].Metric.Name == s.Metric.Name {
		index--
	}
	for _, other := range e.series[index:] {
		if other.Metric.Name != s.Metric.Name {
			break
		}
		for _, segment := range other.derived.Segments {
			if !other.Metric.Exact || !segment.Evidence.Constant {
				continue
			}
			isWaiting = isWaiting || other.hasRequest(timeline.ClassBisect)
			for _, step := range segment.Steps {
				if commit := step.GetEffectiveRange().Bad; !step.Unfinished && !slices.Contains(s.Hints, commit) {
					s.Hints, s.isStale = append(s.Hints, step.Bad, commit), true
				}
			}
		}
	}
	return isWaiting
}

// shareFixes tells each series of a finding which commits fixed its other series.
func (e *evaluation) shareFixes() {
	fixes := map[int64][]string{}
	for _, s := range e.series {
		for _, check := range s.derived.Checks {
			if check.IsFixed && check.Finding != 0 {
				fixes[check.Finding] = append(fixes[check.Finding], check.FixCommits...)
			}
		}
	}
	for _, s := range e.series {
		for _, regression := range s.Regressions {
			if len(fixes[regression.Finding]) > len(s.FixedElsewhere[regression.Finding]) {
				s.FixedElsewhere, s.isStale = fixes, true
			}
		}
	}
}

// assignAlpha divides a share of the run's false-alarm budget among the suspects
// that have none. Batch n gets 1/(n(n+1)), and those shares sum to 1.
func (e *evaluation) assignAlpha(requests []planner.Request) {
	var suspects []*timeline.Comparison
	for _, request := range requests {
		if request.Purpose != timeline.Confirm {
			continue
		}
		if comparison := e.series[request.Series].timeline.GetComparison(request.ComparisonKey); comparison.Test.Alpha == 0 {
			suspects = append(suspects, comparison)
		}
	}
	if len(suspects) > 0 {
		e.confirmationCount++
	}
	for _, comparison := range suspects {
		comparison.Test.Alpha = detect.NightAlpha / float64(e.confirmationCount*(e.confirmationCount+1)*len(suspects))
	}
}

// execute runs a job. A commit that fails is only recorded, unless it is a side of
// the run's own comparison.
func (e *evaluation) execute(ctx context.Context, job planner.Job) error {
	var members []measure.Member
	for _, index := range job.Series {
		members, e.series[index].isStale = append(members, e.series[index].getMember()), true
	}
	m, err := e.executor.Execute(ctx, job, members)
	isOwn := job.Base == e.result.Base && job.Head == e.Head.SHA && (job.Purpose == timeline.Screen || job.Purpose == timeline.Confirm)
	if commit, isUnusable := measure.GetUnusableCommit(err); isUnusable && (!isOwn || commit != job.Head && e.Run.Kind == bench.Night) {
		return nil
	} else if err != nil || !isOwn {
		return err
	}
	samples := measure.NewSampleSet(m)
	for _, index := range job.Series {
		e.series[index].addLevels(samples.Get(e.series[index].Metric.Key, e.series[index].timeline.FormerNames))
	}
	e.addMissing(m)
	return nil
}

func (s *series) addLevels(samples measure.Series) {
	for _, pair := range slices.Concat(samples.Pairs, samples.HeadOnly) {
		s.levels = append(s.levels, pair.GetHeadLevel())
	}
}

func (e *evaluation) addMissing(m bench.Measurement) {
	e.flaky = append(e.flaky, m.HeadFlaky...)
	for _, missing := range m.HeadMissing {
		if !e.missing[missing.Name].Failed {
			e.missing[missing.Name] = missing
		}
	}
}
