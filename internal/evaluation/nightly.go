package evaluation

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/bisect"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/measure"
	"github.com/perfbot/perfbot/internal/timeline"
)

// runNightly compares the tracked head with the baseline, continues the stored
// timelines, and checks the open findings.
func (e *evaluation) runNightly(ctx context.Context) error {
	m, err := e.surveyBaseline(ctx)
	if err != nil {
		return err
	}
	e.applyRenames(m)
	if err := e.addSurveyedSeries(m, e.loadSeries); err != nil {
		return err
	}
	e.addAbsentSeries()
	if e.result.Base != "" && e.result.Base != e.Head.SHA {
		e.startScreen(m)
	}
	for _, s := range e.series {
		e.addCurrentSegment(s)
		s.needsDriftDecision = len(s.levels) > 0 && s.exclusionReason == ""
	}
	e.loadFindings()
	if err := e.loadHistory(ctx); err != nil {
		return err
	}
	if err := e.runLoop(ctx); err != nil {
		return err
	}
	e.addReport()
	e.addCauses()
	e.addChecks()
	e.addRemoved()
	e.result.Timelines = map[finding.SeriesKey]*timeline.Timeline{}
	for _, s := range e.series {
		next := s.timeline
		if s.exclusionReason == "" {
			next = s.derived.GetNextTimeline()
		}
		if len(s.levels) > 0 {
			e.addLevel(s, next)
		}
		if !next.IsEmpty() || e.Timelines[s.getKey()] != nil {
			e.result.Timelines[s.getKey()] = next
		}
	}
	e.addMachineShift()
	return e.addHistorySuspects(ctx)
}

func (e *evaluation) surveyBaseline(ctx context.Context) (bench.Measurement, error) {
	baseline, pairCount := e.Host.Baseline, detect.NextLook(0)
	if baseline == "" || !e.Repository.HasCommit(baseline) {
		return e.measureSurvey(ctx, "", levelPairs)
	}
	if baseline == e.Head.SHA {
		pairCount = levelPairs
	}
	m, err := e.measureSurvey(ctx, baseline, pairCount)
	if commit, _ := measure.GetUnusableCommit(err); commit != baseline || baseline == e.Head.SHA {
		return m, err
	}
	e.addNote("The baseline %s no longer builds or runs, so the head is compared with the oldest later commit that does.", bench.ShortSHA(baseline))
	return e.measureSurvey(ctx, "", levelPairs)
}

// loadSeries gives a series its stored state, without what refers to lost commits.
func (e *evaluation) loadSeries(s *series) {
	s.stored = e.Series[s.getKey()]
	if stored := e.Timelines[s.getKey()]; stored != nil {
		s.timeline = stored
	}
	isLost := func(commit string) bool { return !e.Repository.HasCommit(commit) }
	t := s.timeline
	t.Segments = slices.DeleteFunc(t.Segments, func(segment timeline.Segment) bool { return isLost(segment.Base) || isLost(segment.Head) })
	t.Improvements = slices.DeleteFunc(t.Improvements, func(step timeline.Step) bool { return isLost(step.Good) || isLost(step.Bad) })
	for commit, head := range t.PendingChecks {
		if isLost(head) {
			delete(t.PendingChecks, commit)
		}
	}
}

// addAbsentSeries adds the stored series that the survey lacks, if the previous run
// measured them or something about them is still open.
func (e *evaluation) addAbsentSeries() {
	isPresent, hasFinding := map[finding.SeriesKey]bool{}, map[finding.SeriesKey]bool{}
	for _, s := range e.series {
		isPresent[s.getKey()] = true
	}
	for _, f := range e.Findings {
		for _, change := range f.Changes {
			hasFinding[change.GetSeriesKey()] = hasFinding[change.GetSeriesKey()] || f.Live()
		}
	}
	included := regexp.MustCompile(bench.JoinPatterns(e.Suite.Include))
	isIncluded := func(name string) bool {
		return included.MatchString(strings.TrimSuffix(strings.TrimSuffix(name, bench.TwinSuffix), " (cpu)"))
	}
	for key, stored := range e.Series {
		isRecent := stored.Baseline != "" && stored.Baseline == e.Host.Baseline && stored.Baseline != e.Head.SHA
		if !isPresent[key] && key.Hardware == e.getHardware() && isIncluded(key.Name) && (isRecent || hasFinding[key] || e.Timelines[key] != nil) {
			s := e.addSeries(stored.Metric)
			e.loadSeries(s)
			s.exclusionReason = e.getExclusionReason(s, nil)
		}
	}
	e.sortSeries()
}

// addCurrentSegment adds the commits since the series was last measured.
func (e *evaluation) addCurrentSegment(s *series) {
	if len(s.levels) == 0 {
		s.timeline.MarkUnusable(e.Head.SHA)
	}
	if e.result.Base == "" || len(s.survey.Pairs) == 0 && len(s.levels) > 0 {
		s.timeline.MarkUnusable(e.Host.Baseline)
	}
	base := s.stored.Baseline
	if len(s.survey.Pairs) > 0 {
		base = cmp.Or(base, e.result.Base)
	}
	// A failing benchmark keeps its baseline. A removed one is judged up to its removal.
	isFailing := len(s.levels) == 0 && (e.missing[s.Metric.Name].Failed || base != e.Host.Baseline)
	if s.exclusionReason == "" && base != "" && base != e.Head.SHA && !isFailing && e.Repository.HasCommit(base) {
		s.current = s.addSegment(timeline.Segment{Base: base, Head: e.Head.SHA})
	}
}

// loadFindings gives each series its regressions, and a segment for each finding
// that asks for a confirmation or a bisection.
func (e *evaluation) loadFindings() {
	byKey := map[finding.SeriesKey]*series{}
	for _, s := range e.series {
		byKey[s.getKey()] = s
	}
	for _, f := range e.Findings {
		for _, change := range f.Changes {
			s := byKey[change.GetSeriesKey()]
			if s == nil || f.Kind == finding.Environment || change.Target != e.Target {
				continue
			}
			if s.KnownFixes = append(s.KnownFixes, change.FixedBy...); f.Kind == finding.Regression && (change.Fixed || f.State == finding.Fixed) {
				s.FixedCulprits = append(s.FixedCulprits, f.Bad)
			}
			good := cmp.Or(change.Since, f.Good)
			isOpen := f.State == finding.Open || f.Kind == finding.Improvement
			needsSegment := f.State == finding.Suspected || f.Narrowing && isOpen
			isRegression := f.Kind != finding.Improvement && !change.Fixed && (isOpen || f.State == finding.Accepted && f.Kind == finding.Regression)
			if !needsSegment && !isRegression || !e.Repository.HasCommit(good) || !e.Repository.HasCommit(f.Bad) {
				continue
			}
			if needsSegment {
				e.result.Resumed = append(e.result.Resumed, f.ID)
			}
			if needsSegment && !e.isCovered(s, f.Bad) {
				s.addSegment(timeline.Segment{Base: good, Head: f.Bad, Prior: &change.Comparison})
			}
			if isRegression {
				s.Regressions = append(s.Regressions, e.newRegression(f, change))
			}
		}
	}
	for _, s := range e.series {
		s.Head, s.isStale = e.Head.SHA, s.exclusionReason == "" || len(s.Regressions) > 0
	}
}

// isCovered reports whether one of the series' segments contains commit.
func (e *evaluation) isCovered(s *series, commit string) bool {
	return slices.ContainsFunc(s.timeline.Segments, func(segment timeline.Segment) bool {
		return bisect.IsAncestor(e.Repository, commit, segment.Head) && !bisect.IsAncestor(e.Repository, commit, segment.Base)
	})
}

func (e *evaluation) newRegression(f finding.Finding, change finding.Change) timeline.Regression {
	step := timeline.Step{
		Good: cmp.Or(change.Since, f.Good), Bad: f.Bad, Commits: f.Commits(), Size: timeline.GetLoss(change.Better, change.Change.Value),
		Comparison: change.Comparison, IsDrift: f.Kind == finding.Drift, IsEdited: f.Edited,
	}
	if change.Against != "" && e.Repository.HasCommit(change.Against) {
		step.Merge = bisect.Range{Good: change.Against, Bad: cmp.Or(change.Merge, f.Bad)}
	}
	lastSeen := step.GetEffectiveRange().Bad
	if f.SlowAt != "" && f.Live() && e.Repository.HasCommit(f.SlowAt) {
		lastSeen = f.SlowAt
	}
	return timeline.Regression{Step: step, Finding: f.ID, IsAccepted: f.State == finding.Accepted, IsChecked: f.CheckedAt == e.Head.SHA, LastSeen: lastSeen}
}

// runRecheck looks at the series of the stored findings alone. It moves no baseline,
// so the next nightly run searches the new commits again and it stores no timeline.
func (e *evaluation) runRecheck(ctx context.Context) error {
	isAdded := map[finding.SeriesKey]bool{}
	for _, f := range e.Findings {
		for _, change := range f.Changes {
			key := change.GetSeriesKey()
			if isAdded[key] || !f.Live() && !f.Narrowing || f.Kind == finding.Environment || change.Target != e.Target || key.Hardware != e.getHardware() {
				continue
			}
			s := e.addSeries(change.Metric)
			e.loadSeries(s)
			s.timeline, isAdded[key] = &timeline.Timeline{Improvements: s.timeline.Improvements, FormerNames: s.timeline.FormerNames}, true
			if base := s.stored.Baseline; base != "" && base != e.Head.SHA && e.Repository.HasCommit(base) {
				s.addSegment(timeline.Segment{Base: base, Head: e.Head.SHA})
			}
		}
	}
	e.sortSeries()
	e.loadFindings()
	if err := e.runLoop(ctx); err != nil {
		return err
	}
	e.addCauses()
	e.addChecks()
	for _, s := range e.series {
		if len(s.derived.Checks) > 0 {
			e.result.Comparisons = append(e.result.Comparisons, s.derived.Checks[0].Now)
		}
	}
	return nil
}
