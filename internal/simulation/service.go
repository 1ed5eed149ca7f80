package simulation

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// A Service is what package engine and the store do for nightly runs, in memory.
type Service struct {
	*Repository
	Machine  *Machine
	Suite    bench.Suite
	Findings []*finding.Finding

	host      store.Host
	series    map[finding.SeriesKey]store.Series
	timelines map[finding.SeriesKey]*timeline.Timeline
	nights    map[int64][]store.Night
	heads     []string
}

// NewService returns a service with the default threshold and budget.
func NewService(repository *Repository, seed uint64, benchmarks ...Benchmark) *Service {
	return &Service{
		Repository: repository, Suite: bench.Suite{Name: "suite", Budget: 30 * time.Minute, Defaults: bench.Policy{Threshold: 0.03}},
		Machine: &Machine{Repository: repository, Benchmarks: benchmarks, Random: rand.New(rand.NewPCG(seed, 1)), Speed: 1, Facts: bench.Facts{bench.FactCPU: "simulated"}},
		series:  map[finding.SeriesKey]store.Series{}, timelines: map[finding.SeriesKey]*timeline.Timeline{}, nights: map[int64][]store.Night{},
	}
}

// RunNightly runs one nightly run at the repository's head.
func (s *Service) RunNightly(ctx context.Context) (evaluation.Result, error) {
	s.heads = append(s.heads, s.Head)
	run := bench.Run{ID: int64(len(s.heads)), Kind: bench.Night}
	input := evaluation.Input{
		Run: run, Suite: s.Suite, Head: bench.Commit{SHA: s.Head}, Repository: s.Repository, Measurer: s.Machine, History: s,
		Host: s.host, Series: s.series, Timelines: s.timelines,
	}
	for _, f := range s.Findings {
		input.Findings = append(input.Findings, *f)
	}
	result, err := evaluation.Evaluate(ctx, input)
	if err != nil {
		return result, err
	}
	s.host = store.Host{Baseline: s.Head, Facts: result.Host.Facts, MethodSince: result.MethodSince}
	for _, level := range result.Levels {
		s.addLevel(run.ID, level)
	}
	for key, next := range result.Timelines {
		if s.timelines[key] = next; next.IsEmpty() {
			delete(s.timelines, key)
		}
	}
	reconciler := finding.Reconciler{Suite: s.Suite, Findings: s.Findings, Now: time.Unix(run.ID*24*3600, 0), Run: run.ID, Head: s.Head}
	reconciler.Reconcile(result.Evidence)
	s.Findings = reconciler.Findings
	for index, f := range s.Findings {
		f.ID = int64(index + 1)
	}
	return result, nil
}

func (s *Service) addLevel(run int64, level store.Level) {
	if level.Series.ID == 0 {
		level.Series.ID = int64(len(s.series) + 1)
	}
	night := store.Night{Run: run, Value: level.Value, StdErr: *level.StdErr}
	if level.Base != nil {
		night.Base = *level.Base
	}
	s.series[finding.SeriesKey{Key: level.Series.Key, Hardware: level.Series.Hardware}] = level.Series
	s.nights[level.Series.ID] = append(s.nights[level.Series.ID], night)
}

// CountStoredPairs returns the number of pair summaries that the next run would load.
func (s *Service) CountStoredPairs() (count int) {
	for _, t := range s.timelines {
		for _, comparison := range t.Comparisons {
			count += len(comparison.Test.Pairs)
		}
	}
	return count
}

// Nights implements evaluation.History.
func (s *Service) Nights(_ context.Context, series []int64, limit int) (map[int64][]store.Night, error) {
	nights := map[int64][]store.Night{}
	for _, id := range series {
		nights[id] = slices.Clone(s.nights[id][max(0, len(s.nights[id])-limit):])
	}
	return nights, nil
}

// Run implements evaluation.History.
func (s *Service) Run(_ context.Context, id int64) (bench.Run, error) {
	return bench.Run{ID: id, Commit: s.heads[id-1]}, nil
}
