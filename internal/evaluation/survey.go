package evaluation

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/detect"
	"github.com/perfbot/perfbot/internal/measure"
	"github.com/perfbot/perfbot/internal/planner"
	"github.com/perfbot/perfbot/internal/timeline"
)

// levelPairs is enough to estimate a level when there is nothing to decide.
const levelPairs = 6

// measureSurvey runs every benchmark, which is how a run learns what there is.
// With an empty base it measures the head alone.
func (e *evaluation) measureSurvey(ctx context.Context, base string, pairCount int) (bench.Measurement, error) {
	job := planner.Job{Base: base, Head: e.Head.SHA, Purpose: timeline.Screen, PairCount: pairCount, Budget: e.planner.GetClassBudget(timeline.ClassScreen)}
	m, err := e.executor.Measure(ctx, job, nil)
	if err != nil {
		return m, err
	}
	e.result.Base, e.pairTime = base, m.Elapsed/max(1, time.Duration(m.Pairs))
	if base == "" {
		e.pairTime *= 2
	}
	if m.Facts[bench.FactGPU] == bench.NullDriver {
		e.planner.RoutineShare = planner.NullDriverPolicy.RoutineShare
	}
	e.addMissing(m)
	return m, nil
}

// addSurveyedSeries adds a series for each metric of a survey. It fails if the head
// gave no value at all.
func (e *evaluation) addSurveyedSeries(m bench.Measurement, prepare func(*series)) error {
	samples, twins, hasValues := measure.NewSampleSet(m), map[string]bool{}, false
	for _, metric := range m.Samples {
		twins[metric.Twin] = true
	}
	for _, metric := range m.Samples {
		if e.result.Renames[metric.Name] != "" {
			continue
		}
		s := e.addSeries(metric.Metric)
		prepare(s)
		s.survey = samples.Get(metric.Key, s.timeline.FormerNames)
		s.addLevels(s.survey)
		s.exclusionReason, hasValues = e.getExclusionReason(s, twins), hasValues || len(s.levels) > 0
		if s.Metric.Better == bench.HigherIsBetter && s.exclusionReason == "" {
			timeKey := bench.Key{Name: metric.Name, Unit: bench.Nanoseconds}
			if s.mirrorsTime = !e.Suite.PolicyFor(timeKey).Ignore && isReciprocal(s.survey, samples.Get(timeKey, s.timeline.FormerNames)); s.mirrorsTime {
				s.exclusionReason = "it restates the time"
			}
		}
	}
	if e.sortSeries(); !hasValues {
		return e.explainNoResults()
	}
	return nil
}

// startScreen gives the survey's pairs to the screen of each series that is judged.
func (e *evaluation) startScreen(m bench.Measurement) {
	var members []measure.Member
	for _, s := range e.series {
		if s.exclusionReason == "" && len(s.survey.Pairs) > 0 {
			members = append(members, s.getMember())
		}
	}
	e.executor.AddPairs(timeline.ComparisonKey{Base: e.result.Base, Head: e.Head.SHA, Purpose: timeline.Screen}, measure.NewSampleSet(m), members)
}

func (e *evaluation) getExclusionReason(s *series, twins map[string]bool) string {
	switch {
	case twins[s.Metric.Name]:
		return "a twin"
	case s.Policy.Ignore:
		return "ignored"
	case e.isMuted(s.Metric.Name):
		return "muted"
	case s.Metric.Better == bench.UnknownDirection:
		return "its unit does not say which way is better; set `better`"
	}
	return ""
}

func (e *evaluation) isMuted(name string) bool {
	return slices.ContainsFunc(e.Mutes, func(mute *regexp.Regexp) bool { return mute.MatchString(name) })
}

// isReciprocal reports whether rate times time is the same in every process of both
// sides, to within the rounding of printed values.
func isReciprocal(rate, timing measure.Series) bool {
	const tolerance = 0.005
	rates, times := slices.Concat(rate.Pairs, rate.HeadOnly), slices.Concat(timing.Pairs, timing.HeadOnly)
	if len(rates) != len(times) || len(rates) == 0 {
		return false
	}
	expected := rates[0].Head[0] * times[0].Head[0]
	for index, pair := range rates {
		for _, product := range []float64{pair.Base[0] * times[index].Base[0], pair.Head[0] * times[index].Head[0]} {
			if !(math.Abs(product/expected-1) <= tolerance) {
				return false
			}
		}
	}
	return true
}

// explainNoResults quotes one benchmark, a failed one if there is any. When all
// fail, as after a sticky CUDA error, their reasons are mostly equal.
func (e *evaluation) explainNoResults() error {
	var quoted bench.Missing
	for _, name := range slices.Sorted(maps.Keys(e.missing)) {
		if missing := e.missing[name]; quoted.Name == "" || missing.Failed && !quoted.Failed {
			quoted = missing
		}
	}
	if quoted.Reason == "" {
		return ErrNoResults
	}
	return fmt.Errorf("%w; %s: %s", ErrNoResults, quoted.Name, quoted.Reason)
}

// getLevel returns the head's level over all its processes.
func (s *series) getLevel() (level bench.Estimate, stdErr float64) {
	processes := make([][]float64, len(s.levels))
	for index := range processes {
		processes[index] = s.levels[index : index+1]
	}
	estimate, stdErr := detect.Level(processes)
	return bench.Estimate(estimate), stdErr
}
