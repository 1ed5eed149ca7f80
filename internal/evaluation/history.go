package evaluation

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/detect/history"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// machineRuns is enough to know a host's usual spread, and recent enough to
// describe today's host.
const machineRuns = 30

// loadHistory reads the points that are comparable with this run's: those since the
// method of measuring last changed.
func (e *evaluation) loadHistory(ctx context.Context) error {
	e.result.MethodSince = e.Host.MethodSince
	if e.Host.Facts[bench.FactMethod] != e.executor.Host.Facts[bench.FactMethod] {
		e.result.MethodSince = e.Run.ID
	}
	var ids []int64
	for _, s := range e.series {
		if s.needsDriftDecision && !s.Metric.Exact {
			ids = append(ids, s.stored.ID)
		}
	}
	nights, err := e.History.Nights(ctx, ids, history.Window-1)
	for _, s := range e.series {
		s.nights = slices.DeleteFunc(nights[s.stored.ID], func(night store.Night) bool { return night.Run < e.result.MethodSince })
	}
	return err
}

// getAlert returns the regression that the history alone first suspects in this run.
func (e *evaluation) getAlert(s *series) (history.Alert, bool) {
	if len(s.nights) == 0 {
		return history.Alert{}, false
	}
	values := make([]float64, 0, len(s.nights)+1)
	for _, night := range s.nights {
		values = append(values, night.Value)
	}
	level, _ := s.getLevel()
	alerts := history.Alerts(append(values, level.Value), s.Metric.Better == bench.LowerIsBetter, s.Policy.Threshold)
	if last := len(alerts) - 1; last >= 0 && alerts[last].At == len(values) {
		return alerts[last], true
	}
	return history.Alert{}, false
}

// addHistorySuspects lists the steps that began in a run whose baseline did not run.
// Any other step was measured in pairs, which overrules the history.
func (e *evaluation) addHistorySuspects(ctx context.Context) error {
	steps := map[[2]int64][]finding.Change{}
	for _, s := range e.series {
		if len(s.nights) == 0 || len(s.derived.Steps) > 0 {
			continue
		}
		nights := append(s.nights, e.getNight(s))
		if !slices.ContainsFunc(nights[1:], func(night store.Night) bool { return night.Base == 0 }) {
			continue
		}
		alert, hasAlert := e.getAlert(s)
		before, after := nights[:alert.Index], nights[alert.Index:]
		if !hasAlert || len(before) == 0 || after[0].Base != 0 || e.hasFindingSince(s, after[0].Run) {
			continue
		}
		c := bench.Comparison{Metric: s.Metric, Hardware: s.Hardware, Verdict: bench.Undecided, Reason: "seen in the history alone",
			Before: estimateLevel(before[max(0, len(before)-7):]), After: estimateLevel(after)}
		if c.Before.Low > 0 {
			c.Change = bench.Estimate{Value: c.After.Value/c.Before.Value - 1, Low: c.After.Low/c.Before.High - 1, High: c.After.High/c.Before.Low - 1}
			runs := [2]int64{before[len(before)-1].Run, after[0].Run}
			steps[runs] = append(steps[runs], finding.Change{Comparison: c, Target: e.Target})
		}
	}
	for _, runs := range slices.SortedFunc(maps.Keys(steps), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }) {
		var commits [2]string
		for index, id := range runs {
			run, err := e.History.Run(ctx, id)
			if err != nil {
				return err
			}
			commits[index] = cmp.Or(run.Commit, e.Head.SHA) // This run's commit is not stored yet.
		}
		if commits[0] != commits[1] && e.Repository.HasCommit(commits[0]) && e.Repository.HasCommit(commits[1]) {
			cause := e.newCause(causeKey{finding.Regression, finding.Suspected, commits[0], commits[1], false}, e.Repository.ListFirstParents(commits[0], commits[1]))
			cause.Changes, cause.Notes = steps[runs], []string{"Only the history shows this: the old commit did not run beside the new."}
			e.result.Causes = append(e.result.Causes, cause)
		}
	}
	return nil
}

func (e *evaluation) hasFindingSince(s *series, run int64) bool {
	return slices.ContainsFunc(e.Findings, func(f finding.Finding) bool { return f.Run >= run && f.HasSeries(s.getKey()) })
}

func estimateLevel(nights []store.Night) bench.Estimate {
	s := series{}
	for _, night := range nights {
		s.levels = append(s.levels, night.Value)
	}
	level, _ := s.getLevel()
	return level
}

// addMachineShift reports the series in which the old commit's own level has moved.
func (e *evaluation) addMachineShift() {
	var judged []*series
	var levels []detect.MachineSeries
	for _, s := range e.series {
		if len(s.levels) > 0 && s.exclusionReason == "" && !s.Metric.Exact {
			judged, levels = append(judged, s), append(levels, e.getMachineSeries(s))
		}
	}
	cause := e.newCause(causeKey{kind: finding.Environment, state: finding.Open}, nil)
	cause.FactChanges = cause.Facts.ChangesSince(e.Host.Facts)
	for _, shift := range detect.MachineShift(levels, len(cause.FactChanges) > 0, e.Suite.Defaults.Threshold) {
		cause.Changes = append(cause.Changes, finding.Change{Comparison: describeShift(judged[shift.Series], shift), Target: e.Target})
	}
	if finding.SortChanges(cause.Changes); len(cause.Changes) > 0 {
		e.result.Causes = append(e.result.Causes, cause)
	}
}

// getMachineSeries returns the latest runs of which each paired its head with the
// head of the run before. They start with the last reported shift, which must
// neither be found again nor count as the host's usual spread.
func (e *evaluation) getMachineSeries(s *series) (levels detect.MachineSeries) {
	nights, start := append(s.nights, e.getNight(s)), 0
	for _, f := range e.Findings {
		// With changed facts, a shift is found in its first run, and for every series.
		if f.Kind == finding.Environment && (len(f.FactChanges) > 0 || f.HasSeries(s.getKey())) {
			start, _ = slices.BinarySearchFunc(nights, f.Run, func(night store.Night, run int64) int { return cmp.Compare(night.Run, run) })
			if len(f.FactChanges) == 0 {
				start -= detect.LastingNights - 1
			}
		}
	}
	for _, night := range nights[max(0, len(nights)-machineRuns, start):] {
		if night.Base == 0 {
			levels, night.Base = levels[:0], night.Value
		}
		levels = append(levels, detect.Night{Base: night.Base, Head: night.Value, StdErr: night.StdErr})
	}
	return levels
}

func describeShift(s *series, shift detect.Shift) bench.Comparison {
	_, stdErr := s.getLevel()
	getEstimate := func(value, errorCount float64) bench.Estimate {
		factor := math.Exp(errorCount * stdErr)
		return bench.Estimate{Value: value, Low: value / factor, High: value * factor}
	}
	// The ratio of two levels, each known to about two standard errors.
	ratio := getEstimate(1+shift.Change, 2*math.Sqrt2)
	c := bench.Comparison{
		Metric: s.Metric, Hardware: s.Hardware, Verdict: bench.Faster, Pairs: len(s.levels), Before: getEstimate(shift.Before, 2), After: getEstimate(shift.After, 2),
		Change: bench.Estimate{Value: shift.Change, Low: ratio.Low - 1, High: ratio.High - 1},
	}
	if timeline.GetLoss(c.Better, shift.Change) > 0 {
		c.Verdict = bench.Slower
	}
	return c
}
