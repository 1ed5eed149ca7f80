package evaluation

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/measure"
	"github.com/perfbot/perfbot/internal/planner"
	"github.com/perfbot/perfbot/internal/timeline"
	"github.com/perfbot/perfbot/store"
)

// ErrNoResults means that the head gave no value for any benchmark.
var ErrNoResults = errors.New("every benchmark failed or was skipped")

// A Repository is the watched repository.
type Repository interface {
	timeline.Repository
	// HasCommit reports whether a commit can still be checked out.
	HasCommit(commit string) bool
	DescribeCommits(commits []string) []bench.Commit
	// Err returns the first error of any method. Results after it mean nothing.
	Err() error
}

// A History reads the points of earlier nightly runs; the store is one.
type History interface {
	Nights(ctx context.Context, series []int64, limit int) (map[int64][]store.Night, error)
	Run(ctx context.Context, id int64) (bench.Run, error)
}

// Input describes a run, and what the store held when it began.
type Input struct {
	Run    bench.Run
	Suite  bench.Suite
	Target string
	// Base is set for the kinds of run that name one.
	Base string
	Head bench.Commit

	Repository Repository
	Measurer   measure.Measurer
	History    History

	// Host is the target as the last nightly run left it.
	Host      store.Host
	Series    map[finding.SeriesKey]store.Series
	Timelines map[finding.SeriesKey]*timeline.Timeline
	Findings  []finding.Finding
	Mutes     []*regexp.Regexp
}

// Result is what a run found on one target.
type Result struct {
	Host        bench.Host
	Base        string
	Comparisons []bench.Comparison
	Notes       []string

	// Evidence is the input of finding.Reconcile.
	finding.Evidence
	// Removed are the benchmarks that vanished, if they are many.
	Removed []string

	Levels []store.Level
	// LevelsAt dates the levels of a backfill.
	LevelsAt time.Time
	// Timelines replace the stored ones of their series.
	Timelines map[finding.SeriesKey]*timeline.Timeline
	// Renames maps each former name of a benchmark to the one that continues its series.
	Renames map[string]string
	// MethodSince is the first run whose levels are comparable with this one's.
	MethodSince int64

	Sensitivities []Sensitivity
}

type evaluation struct {
	Input
	result   Result
	executor *measure.Executor
	planner  *planner.Planner
	// series are sorted by key.
	series []*series
	// missing has the benchmarks that failed or were skipped at the head, and flaky
	// those that failed in only some processes.
	missing map[string]bench.Missing
	flaky   []string
	// confirmationCount counts the batches of suspects that were given an alpha.
	confirmationCount int
	// pairTime is the cost of one pair of the whole suite.
	pairTime time.Duration
}

// Evaluate carries out a run on one target.
func Evaluate(ctx context.Context, input Input) (Result, error) {
	e := &evaluation{Input: input, planner: planner.New(input.Suite.Budget), missing: map[string]bench.Missing{}}
	e.executor = &measure.Executor{Measurer: input.Measurer, Planner: e.planner, Suite: input.Suite, Host: bench.Host{Target: input.Target}}
	var err error
	switch input.Run.Kind {
	case bench.Night:
		err = e.runNightly(ctx)
	case bench.Recheck:
		err = e.runRecheck(ctx)
	case bench.Compare, bench.PullRequest, bench.Bisect:
		err = e.runComparison(ctx)
	case bench.Backfill:
		err = e.runBackfill(ctx)
	case bench.Selftest:
		err = e.runSelftest(ctx)
	default:
		err = fmt.Errorf("run kind %q measures nothing", input.Run.Kind)
	}
	if e.result.Host = e.executor.Host; input.Repository.Err() != nil {
		err = input.Repository.Err()
	}
	return e.result, err
}

func (e *evaluation) addNote(format string, args ...any) {
	e.result.Notes = append(e.result.Notes, fmt.Sprintf(format, args...))
}

// getHardware falls back to the last run's hardware until a job has run.
func (e *evaluation) getHardware() string {
	if e.executor.Host.Facts == nil {
		return e.Host.Facts.Hardware()
	}
	return e.executor.Host.Facts.Hardware()
}
