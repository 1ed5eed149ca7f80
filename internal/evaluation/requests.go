package evaluation

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/planner"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// runComparison compares the run's two commits, and bisects if its kind asks for it.
func (e *evaluation) runComparison(ctx context.Context) error {
	if e.Run.Kind != bench.Bisect {
		e.planner.Policy = planner.ComparePolicy
	}
	if err := e.compareOnce(ctx, e.Base); err != nil {
		return err
	}
	if e.addReport(); e.Run.Kind == bench.Bisect {
		e.addCauses()
	}
	return nil
}

// compareOnce tests base against the head, with no stored evidence before or after.
func (e *evaluation) compareOnce(ctx context.Context, base string) error {
	m, err := e.measureSurvey(ctx, base, detect.NextLook(0))
	if err == nil {
		err = e.addSurveyedSeries(m, func(*series) {})
	}
	if err != nil {
		return err
	}
	e.startScreen(m)
	for _, s := range e.series {
		if s.exclusionReason == "" && len(s.survey.Pairs) > 0 {
			s.current = s.addSegment(timeline.Segment{Base: base, Head: e.Head.SHA})
		}
		if s.SkipsBisection = e.Run.Kind != bench.Bisect; !s.SkipsBisection {
			s.Head = e.Head.SHA
		}
	}
	if err := e.runLoop(ctx); err != nil {
		return err
	}
	for _, s := range e.series {
		if s.hasRequest(timeline.ClassBisect) {
			s.timeline.Finalize()
			s.isStale = true
			s.derive()
		}
	}
	return nil
}

// runBackfill measures a past commit's levels.
func (e *evaluation) runBackfill(ctx context.Context) error {
	m, err := e.measureSurvey(ctx, "", levelPairs)
	if err == nil {
		err = e.addSurveyedSeries(m, func(*series) {})
	}
	if err != nil {
		return err
	}
	e.addReport()
	// Commits are dated to the second, and a rebase gives many the same date.
	depth := len(e.Repository.ListFirstParents("", e.Head.SHA))
	e.result.LevelsAt = e.Head.Time.Add(time.Duration(depth%1000) * time.Millisecond)
	for _, s := range e.series {
		if level, _ := s.getLevel(); len(s.levels) > 0 {
			e.result.Levels = append(e.result.Levels, store.Level{Series: store.Series{Suite: e.Suite.Name, Metric: s.Metric, Hardware: s.Hardware}, Estimate: level})
		}
	}
	return nil
}

// A self-test stops at whichever limit comes first. Forty pairs estimate the noise
// to about a tenth of itself.
const (
	selftestTrials = 10
	selftestTime   = 5 * time.Minute
)

// Sensitivity is what a host can detect in one benchmark.
type Sensitivity struct {
	bench.Key
	Hardware string `json:"hardware"`
	// Pairs were measured, in Trials of the nightly procedure.
	Pairs       int `json:"pairs"`
	Trials      int `json:"trials"`
	FalseAlarms int `json:"false_alarms"`
	// Noise is the standard deviation of one pair's change, as a fraction.
	Noise float64 `json:"noise"`
	// Smallest is the least slowdown that is confirmed 19 times in 20 within the
	// budget, when injected into the measured pairs. It is nil if none is.
	Smallest *float64 `json:"smallest"`
}

// runSelftest compares the head with itself, in other link orders, several times.
func (e *evaluation) runSelftest(ctx context.Context) error {
	results, pairs, rules := map[bench.Key]Sensitivity{}, map[bench.Key][]detect.PairSummary{}, map[bench.Key]detect.Rule{}
	remaining := min(e.Suite.Budget, selftestTime)
	e.executor.Relink = true
	for trial := 0; trial < selftestTrials && remaining > 0; trial++ {
		// No trial may take the time of all the others.
		budget := min(remaining, max(remaining/2, selftestTime/selftestTrials))
		*e.planner, e.series, e.confirmationCount = *planner.New(budget), nil, 0
		if err := e.compareOnce(ctx, e.Head.SHA); err != nil {
			return err
		}
		remaining -= budget - e.planner.GetRemaining()
		for _, s := range e.series {
			if s.current < 0 {
				continue
			}
			key := s.Metric.Key
			result := results[key]
			if result.Trials++; len(s.derived.Steps) > 0 {
				result.FalseAlarms++
			}
			results[key], rules[key] = result, s.GetRule()
			for _, purpose := range []timeline.Purpose{timeline.Screen, timeline.Confirm} {
				pairs[key] = append(pairs[key], s.timeline.GetComparison(timeline.ComparisonKey{Base: e.Head.SHA, Head: e.Head.SHA, Purpose: purpose}).Test.Pairs...)
			}
		}
	}
	if e.result.Base = ""; len(results) == 0 {
		return ErrNoResults
	}
	// As if every pair cost as much as one of the whole suite.
	affordable := int(e.Suite.Budget / max(e.pairTime, time.Millisecond))
	random := rand.New(rand.NewPCG(1, 1))
	for _, key := range slices.SortedFunc(maps.Keys(results), bench.Key.Compare) {
		result := results[key]
		result.Key, result.Hardware, result.Pairs = key, e.getHardware(), len(pairs[key])
		if !rules[key].Exact {
			estimate := detect.Sensitivity(pairs[key], rules[key], affordable, random)
			if result.Noise = estimate.Noise; estimate.Found {
				result.Smallest = &estimate.Smallest
			}
		} else if result.FalseAlarms == 0 {
			continue
		}
		e.result.Sensitivities = append(e.result.Sensitivities, result)
	}
	return ctx.Err()
}
