package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/measure"
	"github.com/perfbot/perfbot/notifier"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

// Engine carries out runs on one data folder, one at a time across processes.
type Engine struct {
	Store  *store.Store
	Runner *runner.Runner
	// Notifier is needed only to read commands and to publish.
	Notifier *notifier.Notifier
	// Suites are those to run, and Idle the config's others. Only the findings of
	// both are posted, for other configs may share the data folder.
	Suites, Idle []bench.Suite
	// Retention is how long raw samples and logs are kept.
	Retention time.Duration
	Now       func() time.Time
	// Progress, if set, is told what the run is doing.
	Progress func(doing string, done, total int)
}

func (e *Engine) configured() []bench.Suite { return slices.Concat(e.Suites, e.Idle) }

// Result is a finished run.
type Result struct {
	finding.Outcome
	// Failure is why the run failed, if it did.
	Failure error
	// Causes are what a bisection found. They are not stored as findings.
	Causes []finding.Finding
	// Sensitivities are what a self-test found.
	Sensitivities []evaluation.Sensitivity
}

// CommitIsUnusable reports whether the run failed because a commit does not
// build or run, as old ones often do not, and not through a fault of the host.
func (r Result) CommitIsUnusable() bool {
	_, broken := measure.GetUnusableCommit(r.Failure)
	return broken || errors.Is(r.Failure, evaluation.ErrNoResults)
}

// ExecuteRun carries out a request as soon as the present run has ended. A run that
// fails is a result; an error means that the outcome could not be recorded.
func (e *Engine) ExecuteRun(ctx context.Context, request bench.Request) (Result, error) {
	return e.work(ctx, func(tx store.Queries) (bench.Run, error) { return tx.Enqueue(ctx, request, e.Now()) })
}

// ExecuteNextRun carries out the first queued run of the engine's suites. It
// returns store.ErrNotFound if there is none.
func (e *Engine) ExecuteNextRun(ctx context.Context) (Result, error) {
	return e.work(ctx, func(tx store.Queries) (bench.Run, error) {
		queued, err := tx.Queued(ctx)
		if err != nil {
			return bench.Run{}, err
		}
		next := slices.IndexFunc(queued, func(run bench.Run) bool {
			_, known := bench.FindSuite(e.Suites, run.Suite)
			return known
		})
		if next < 0 {
			return bench.Run{}, store.ErrNotFound
		}
		return queued[next], nil
	})
}

// work takes the folder's turn, and executes the queued run that choose picks.
func (e *Engine) work(ctx context.Context, choose func(store.Queries) (bench.Run, error)) (Result, error) {
	unlock, err := e.lock(ctx, "run")
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	// Whoever was running a run held this lock, so that process is gone.
	if err := e.Store.RequeueRunning(ctx, e.Now()); err != nil {
		return Result{}, err
	}
	var run bench.Run
	err = e.Store.Transact(ctx, func(tx store.Queries) error {
		if run, err = choose(tx); err == nil {
			run, err = tx.StartRun(ctx, run.ID, e.Now())
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	result, err := e.execute(ctx, run)
	if err != nil {
		return result, errors.Join(err, e.Store.RequeueRunning(context.WithoutCancel(ctx), e.Now()))
	}
	if err := e.prune(ctx); err != nil {
		slog.Warn("could not drop old samples and logs", "error", err)
	}
	return result, nil
}

// prune spares a run for each day of the retention, whatever their age, so that
// a clock that leaps ahead does not wipe them.
func (e *Engine) prune(ctx context.Context) error {
	before, err := e.Store.EndOfRunBefore(ctx, int(e.Retention/(24*time.Hour)))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if expired := e.Now().Add(-e.Retention); expired.Before(before) {
		before = expired
	}
	return e.Store.Prune(ctx, before)
}

func (e *Engine) execute(ctx context.Context, run bench.Run) (Result, error) {
	suite, configured := bench.FindSuite(e.Suites, run.Suite)
	if !configured {
		return Result{}, fmt.Errorf("no suite is named %q", run.Suite)
	}
	slog.Info("run started", "run", run.ID, "suite", run.Suite, "kind", run.Kind)
	attempt := &runAttempt{Engine: e, run: run, suite: suite}
	watched, stop := attempt.shareProgress(ctx)
	failure := attempt.evaluateTargets(watched)
	cancelled := stop()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if cancelled {
		attempt.results, failure = nil, errCancelled
	}
	return attempt.commitResults(ctx, failure)
}
