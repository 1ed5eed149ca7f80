package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// damageNoticePeriod is how long reports mention a damaged value that was set aside.
const damageNoticePeriod = 7 * 24 * time.Hour

// commitResults records all that the run found, and how it ended, in one transaction.
func (a *runAttempt) commitResults(ctx context.Context, failure error) (Result, error) {
	result := Result{Run: a.run, Report: bench.Report{Head: a.head}}
	var succeeded []evaluation.Result
	for _, target := range a.results {
		if failure = errors.Join(failure, target.err); target.err == nil {
			succeeded = append(succeeded, target.Result)
			result.addTarget(target.Result)
		}
	}
	slices.SortFunc(result.Report.Comparisons, func(a, b bench.Comparison) int {
		return cmp.Or(cmp.Compare(a.Hardware, b.Hardware), a.Compare(b.Key))
	})
	if failure == nil {
		failure = getFailedBenchmarks(result.Report)
	}
	run := &result.Run
	run.State, run.Commit, run.FinishedAt, run.Progress = bench.Done, a.head.SHA, a.Now(), ""
	if failure != nil {
		run.State, run.Error, result.Failure = bench.RunFailed, failure.Error(), failure
	}
	if log := LogOf(failure); log != "" && run.Kind == bench.PullRequest {
		// No finding holds the log, and the author cannot read the host's.
		run.Error += "\n" + log
	}
	notes := slices.Clip(result.Report.Notes)
	err := a.Store.Transact(ctx, func(tx store.Queries) error {
		damaged, err := tx.ListDamagedValues(ctx, a.Now().Add(-damageNoticePeriod))
		if err != nil {
			return err
		}
		if len(damaged) > 0 {
			result.Report.Notes = append(notes, fmt.Sprintf("Damaged values in the database were set aside: %d, such as %s. Check the disk; a backup has what they held.", len(damaged), damaged[0]))
		}
		if err := tx.FinishRun(ctx, *run, result.Report); err != nil {
			return err
		}
		for _, target := range succeeded {
			if err := a.saveTarget(ctx, tx, target); err != nil {
				return err
			}
		}
		if errors.Is(failure, errCancelled) || run.Kind != bench.Night && run.Kind != bench.Recheck {
			return nil
		}
		if result.Report.RegressionCount, err = a.reconcileFindings(ctx, tx, succeeded, failure); err != nil || result.Report.RegressionCount == 0 {
			return err
		}
		return tx.SaveReport(ctx, run.ID, result.Report)
	})
	if err != nil {
		return result, fmt.Errorf("cannot record run %d: %w", run.ID, err)
	}
	slog.Info("run ended", "run", run.ID, "suite", run.Suite, "state", run.State)
	return result, nil
}

func (r *Result) addTarget(target evaluation.Result) {
	r.Report.Base = cmp.Or(r.Report.Base, target.Base)
	if target.Host.Facts != nil {
		r.Report.Hosts = append(r.Report.Hosts, target.Host)
	}
	r.Report.Comparisons, r.Report.Notes = append(r.Report.Comparisons, target.Comparisons...), append(r.Report.Notes, target.Notes...)
	r.Causes, r.Sensitivities = append(r.Causes, target.Causes...), append(r.Sensitivities, target.Sensitivities...)
}

func (a *runAttempt) saveTarget(ctx context.Context, tx store.Queries, target evaluation.Result) error {
	if a.run.Kind != bench.Night {
		return tx.AddLevels(ctx, a.run.ID, target.LevelsAt, target.Levels)
	}
	if err := a.renameBenchmarks(ctx, tx, target.Renames); err != nil {
		return err
	}
	// A clock that was set back must not reorder the history.
	at := a.Now()
	if last := a.snapshot.getHost(a.suite.Name, target.Host.Target).MeasuredAt; !at.After(last) {
		at = last.Add(time.Millisecond)
	}
	if err := tx.AddLevels(ctx, a.run.ID, at, target.Levels); err != nil {
		return err
	}
	for key, timeline := range target.Timelines {
		if err := tx.SaveTimeline(ctx, a.suite.Name, key, timeline); err != nil {
			return err
		}
	}
	return tx.SaveHost(ctx, store.Host{Suite: a.suite.Name, Target: target.Host.Target, Baseline: a.head.SHA, MeasuredAt: at, Facts: target.Host.Facts, MethodSince: target.MethodSince})
}

// reconcileFindings returns the number of regressions and drifts that the run confirmed.
func (a *runAttempt) reconcileFindings(ctx context.Context, tx store.Queries, targets []evaluation.Result, failure error) (regressionCount int, err error) {
	var evidence []finding.Evidence
	var removed []string
	for _, target := range targets {
		evidence, removed = append(evidence, target.Evidence), append(removed, target.Removed...)
	}
	// The findings are read again, since a maintainer may have accepted one during the run.
	err = updateFindings(ctx, tx, finding.Reconciler{Suite: a.suite, Now: a.Now(), Run: a.run.ID, Head: a.head.SHA}, func(r *finding.Reconciler) error {
		if r.Reconcile(evidence...); a.run.Kind == bench.Night {
			r.TrackBreakage(cmp.Or(describeFailure(failure, a.head.SHA), describeRemoval(removed, a.head.SHA)))
		}
		regressionCount = r.RegressionCount
		for _, f := range r.Findings {
			if f.State == finding.Accepted && slices.ContainsFunc(a.snapshot.findings, func(before finding.Finding) bool { return before.ID == f.ID && before.Live() }) {
				if err := acceptLevels(ctx, tx, *f); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return regressionCount, err
}
