package evaluation

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/timeline"
)

const (
	// minBudgetPairs can screen and confirm a clear change; ampleBudgetPairs bisect it too.
	minBudgetPairs   = 12
	ampleBudgetPairs = 40
)

// addReport gives a row to every metric that either side or the previous run knows.
func (e *evaluation) addReport() {
	processCounts := map[string]int{}
	for _, s := range e.series {
		name := s.Metric.Name
		processCounts[name] = max(processCounts[name], len(s.levels))
		_, isMissing := e.missing[name]
		isExpected := s.exclusionReason == "" && (e.Run.Kind != bench.Night || s.stored.Baseline == e.Host.Baseline || s.stored.Baseline == "")
		switch {
		case s.mirrorsTime:
		case len(s.levels) > 0:
			e.result.Comparisons = append(e.result.Comparisons, e.getRow(s))
		case isExpected && !isMissing:
			e.result.Comparisons = append(e.result.Comparisons, bench.Comparison{Metric: s.Metric, Hardware: s.Hardware, Verdict: bench.Removed})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.missing)) {
		missing := e.missing[name]
		row := bench.Comparison{Name: name, Hardware: e.getHardware(), Verdict: bench.Skipped, Reason: missing.Reason}
		// A short job can fail by chance what the others measured well enough.
		if missing.Failed && processCounts[name] >= detect.NextLook(0) {
			e.flaky = append(e.flaky, name)
		} else if missing.Failed && !e.Suite.PolicyFor(row.Key).Ignore && !e.isMuted(name) {
			row.Verdict = bench.Failed
		}
		if row.Verdict == bench.Failed || processCounts[name] == 0 {
			e.result.Comparisons = append(e.result.Comparisons, row)
		}
	}
	e.addLimitNotes()
	e.addUnusedSettingNotes()
}

// getRow returns the row of a series that the head gave a value for.
func (e *evaluation) getRow(s *series) bench.Comparison {
	if s.current >= 0 && s.derived.Segments[s.current].Evidence.Pairs > 0 {
		return getSegmentRow(s.derived.Segments[s.current])
	}
	pairs := s.survey.Pairs
	if len(pairs) == 0 {
		pairs = s.survey.HeadOnly
	}
	row := s.NewComparison(detect.Judge(pairs, s.GetRule()))
	if row.Method == bench.WholeProcess {
		row.MethodReason = s.survey.MethodReason
	}
	switch {
	case s.exclusionReason != "":
		row.Verdict, row.Reason = bench.Unjudged, s.exclusionReason
	case s.current >= 0 && s.derived.Segments[s.current].Evidence.IsDecided():
		row.Verdict, row.Reason = bench.Same, s.derived.Segments[s.current].Evidence.Reason
	case s.current >= 0 && len(s.survey.Pairs) > 0:
		row.Verdict, row.Reason = bench.Undecided, "the budget ran out before its own baseline was measured"
	case s.current >= 0:
		row.Verdict, row.Reason = bench.Undecided, "the baseline gave no value"
	case len(s.survey.Pairs) > 0:
		row.Verdict, row.Reason = bench.Unjudged, "no new commit"
	default:
		row.Verdict, row.Reason, row.Method, row.MethodReason = bench.New, "", "", ""
	}
	return row
}

func getSegmentRow(segment timeline.SegmentResult) bench.Comparison {
	row := segment.Evidence.GetComparison()
	if len(segment.Steps) == 1 {
		// One step that explains the whole change may have been measured more precisely.
		step := segment.Steps[0]
		isNarrower := step.Comparison.Change.High-step.Comparison.Change.Low <= row.Change.High-row.Change.Low
		if step.Range == segment.Range || step.Comparison.Verdict == row.Verdict && isNarrower && math.Abs(step.Comparison.Change.Value/row.Change.Value-1) < 0.1 {
			row = step.Comparison
		}
	}
	areAllEdited := !slices.ContainsFunc(segment.Steps, func(step timeline.Step) bool { return !step.IsEdited })
	switch {
	case row.Verdict.Changed() && segment.Evidence.IsEdited && areAllEdited:
		row.Verdict, row.Reason = bench.Edited, timeline.EditedReason
	case row.Verdict == bench.Same && segment.Range.Good != segment.Base:
		row.Verdict, row.Reason = bench.Undecided, "the baseline gave no value; unchanged since "+bench.ShortSHA(segment.Range.Good)
	}
	return row
}

// addLimitNotes says what limited the run, and what to change.
func (e *evaluation) addLimitNotes() {
	if e.pairTime*minBudgetPairs > e.Suite.Budget {
		e.addNote("The suite is too slow for its budget: a pair of processes takes %s, and confirming a change takes %d pairs or more. "+
			"Raise `budget` to %s to bisect as well, shorten the benchmarks, or make `run` measure only those named in $PERFBOT_ONLY.",
			e.pairTime.Round(time.Millisecond), minBudgetPairs, (e.pairTime*ampleBudgetPairs).Truncate(time.Second)+time.Second)
	}
	if c := e.executor.Host.Conditions; len(c.Throttled) > 0 || c.OtherUsers > 0 {
		e.addNote("The GPU was not at its best (throttled by %v; other processes: %d). That hits both sides of a pair, but widens the intervals.", c.Throttled, c.OtherUsers)
	}
	noisyCount := 0
	for _, row := range e.result.Comparisons {
		if row.Verdict == bench.Undecided && row.Pairs >= detect.MaxScreenPairs {
			noisyCount++
		}
	}
	if 4*noisyCount > len(e.result.Comparisons) {
		e.addNote("%d of %d metrics are too noisy for their threshold: %d pairs or more left them undecided. "+
			"`perfbot selftest` shows what this host can see; raise `threshold` to that, and runs get shorter.", noisyCount, len(e.result.Comparisons), detect.MaxScreenPairs)
	}
	if flaky := slices.Compact(slices.Sorted(slices.Values(e.flaky))); len(flaky) > 0 {
		e.addNote("Benchmarks that failed in some processes, and were judged on the others: %d, such as %q. The run's log says why.", len(flaky), flaky[0])
	}
}

// addUnusedSettingNotes names the settings that have no effect, as after a typing error.
func (e *evaluation) addUnusedSettingNotes() {
	if e.Suite.Defaults.OverheadBudget > 0 && !slices.ContainsFunc(e.series, func(s *series) bool { return s.Metric.Twin != "" }) {
		e.addNote("`overhead_budget` has no effect, since no benchmark has a twin.")
	}
	var names []string
	for _, s := range e.series {
		names = append(names, s.Metric.Name)
	}
	names = slices.AppendSeq(names, maps.Keys(e.missing))
	for _, override := range e.Suite.Overrides {
		if override.Pattern != "" && !slices.ContainsFunc(names, override.Match.MatchString) {
			e.addNote("The pattern %q fits no benchmark. It must fit a whole name, such as %q.", override.Pattern, names[0])
		}
		if override.Twin != "" && !slices.Contains(names, override.Twin) {
			e.addNote("No benchmark has the name of the twin %q, so no overhead is measured against it.", override.Twin)
		}
	}
}
