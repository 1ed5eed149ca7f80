package engine

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

var errCancelled = errors.New(store.Cancelled)

// profiledBenchmarks limits a profile to the largest changes.
const profiledBenchmarks = 3

// A runAttempt is one attempt at a run.
type runAttempt struct {
	*Engine
	run       bench.Run
	suite     bench.Suite
	workspace *runner.Workspace
	// base is set for the kinds of run that name one.
	base     string
	head     bench.Commit
	snapshot storeSnapshot

	progress atomic.Pointer[string]
	// results has an entry for each target, once the run has got that far.
	results []targetResult
}

// A targetResult is all that a run found on one target. If err is set, nothing else counts.
type targetResult struct {
	evaluation.Result
	err error
}

// evaluateTargets measures on all targets at once. It returns an error only for
// what fails before that.
func (a *runAttempt) evaluateTargets(ctx context.Context) error {
	log, err := os.OpenFile(a.Store.LogPath(a.run.ID), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	a.reportProgress("fetching", 0, 0)
	if a.workspace, err = a.Runner.Open(ctx, a.suite, log); err != nil {
		return err
	}
	defer a.workspace.Close()
	if err := a.resolveCommits(ctx); err != nil {
		return err
	}
	if err := a.loadSnapshot(ctx); err != nil {
		return err
	}
	a.results = make([]targetResult, len(a.suite.Targets))
	var targets sync.WaitGroup
	for index, target := range a.suite.Targets {
		targets.Go(func() { a.results[index] = a.evaluateTarget(ctx, target) })
	}
	targets.Wait()
	return nil
}

func (a *runAttempt) evaluateTarget(ctx context.Context, target bench.Target) (result targetResult) {
	// Evaluation modifies timelines, so each target reads its own copies.
	input := evaluation.Input{
		Run: a.run, Suite: a.suite, Target: target.Name, Base: a.base, Head: a.head,
		Repository: newRepository(ctx, a.workspace, a.snapshot.listCommits()), Measurer: &jobCache{attempt: a, target: target, areEqual: map[[2]string]bool{}}, History: a.Store,
		Host: a.snapshot.getHost(a.suite.Name, target.Name), Series: a.snapshot.series, Findings: a.snapshot.findings, Mutes: a.snapshot.mutes,
	}
	if input.Timelines, result.err = a.Store.ListTimelines(ctx, a.suite.Name); result.err != nil {
		return result
	}
	if result.Result, result.err = evaluation.Evaluate(ctx, input); result.err == nil {
		for index := range result.Causes {
			a.addProfile(ctx, &result.Causes[index], target)
		}
	}
	return result
}

// addProfile adds the functions whose cost moved to a cause that is news. A finding
// is valid without them.
func (a *runAttempt) addProfile(ctx context.Context, cause *finding.Finding, target bench.Target) {
	if a.suite.Profile == "" || cause.State != finding.Open || cause.Edited || cause.Kind != finding.Regression && cause.Kind != finding.Improvement {
		return
	}
	for _, f := range a.snapshot.findings {
		if a.run.Kind != bench.Bisect && f.Good == cause.Good && f.Bad == cause.Bad && f.State != finding.Suspected {
			return
		}
	}
	a.reportProgress("profiling "+bench.ShortSHA(cause.Bad), 0, 0)
	names := cause.Benchmarks()
	var err error
	if cause.Profile, err = a.workspace.Profile(ctx, cause.Good, cause.Bad, names[:min(len(names), profiledBenchmarks)], target); err != nil {
		slog.Warn("could not profile", "commit", cause.Bad, "error", err)
		cause.Notes = append(cause.Notes, "Profiling failed; the run's log says why.")
	}
}

// resolveCommits determines which commits the run is about.
func (a *runAttempt) resolveCommits(ctx context.Context) (err error) {
	tracked := a.workspace.Head()
	head := tracked
	switch {
	case a.run.Kind == bench.PullRequest:
		head = a.run.Ref
		a.base, err = a.workspace.FetchPull(ctx, a.run.Pull, head, a.run.Base)
	case a.run.Ref != "":
		a.base = tracked
		if head, err = a.workspace.Resolve(ctx, a.run.Ref); err == nil && a.run.Base != "" {
			a.base, err = a.workspace.Resolve(ctx, a.run.Base)
		}
	}
	if err != nil {
		return err
	}
	if a.run.Kind == bench.Compare && a.run.Base == "" && head == tracked {
		a.run.Kind = bench.Night
	}
	commits, err := a.workspace.Commits(ctx, head)
	if err == nil {
		a.head = commits[0]
	}
	return err
}
