package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

// failedBenchmarks is the failure of a run in which others were measured.
type failedBenchmarks []bench.Missing

func (f failedBenchmarks) Error() string {
	if len(f) == 1 {
		return fmt.Sprintf("benchmark %q failed", f[0].Name)
	}
	return fmt.Sprintf("benchmark %q and %d more failed", f[0].Name, len(f)-1)
}

func getFailedBenchmarks(report bench.Report) error {
	var failed failedBenchmarks
	for _, c := range report.Comparisons {
		if c.Verdict == bench.Failed {
			failed = append(failed, bench.Missing{Name: c.Name, Failed: true, Reason: c.Reason})
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return failed
}

// describeFailure describes why a night failed, or returns nil if it did not.
func describeFailure(failure error, head string) *finding.Breakage {
	if failure == nil {
		return nil
	}
	broken := &finding.Breakage{Cause: "the run could not be made", Log: failure.Error(), Nights: 1}
	if build, ok := errors.AsType[*runner.BuildError](failure); ok {
		broken.Cause, broken.Commit, broken.Log = "the build failed", build.Commit, build.Log+"\n"+build.Cause
	} else if side, ok := errors.AsType[*runner.SideError](failure); ok {
		broken.Cause, broken.Commit, broken.Log = "the benchmarks failed", side.Commit, side.Log+"\n"+side.Cause
		if side.Hung {
			broken.Cause = "the benchmarks timed out"
		}
	} else if failed, ok := errors.AsType[failedBenchmarks](failure); ok {
		broken.Cause, broken.Commit, broken.Log, broken.Failed = "some benchmarks failed", head, "", failed
	} else if errors.Is(failure, evaluation.ErrNoResults) {
		broken.Cause, broken.Commit = "there were no results", head
	} else if errors.Is(failure, errLostGPU) {
		broken.Cause, broken.LostGPU = "the GPU is gone", true
	}
	return broken
}

// describeRemoval describes the loss of benchmarks, or returns nil if there is none.
func describeRemoval(names []string, head string) *finding.Breakage {
	if len(names) == 0 {
		return nil
	}
	broken := &finding.Breakage{Cause: finding.RemovedCause, Commit: head, Nights: 1}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		broken.Failed = append(broken.Failed, bench.Missing{Name: name, Reason: "no longer reported"})
	}
	return broken
}

// RecordMissedNights reports that a suite's nights passed while nothing ran.
func (e *Engine) RecordMissedNights(ctx context.Context, tx store.Queries, suite bench.Suite, nights int) error {
	return updateFindings(ctx, tx, finding.Reconciler{Suite: suite, Now: e.Now()}, func(r *finding.Reconciler) error {
		r.TrackBreakage(&finding.Breakage{Cause: "the service was not running", Nights: nights})
		return nil
	})
}

// LogOf returns the output of the child that made a run fail, if one did.
func LogOf(failure error) string {
	if build, ok := errors.AsType[*runner.BuildError](failure); ok {
		return build.Log
	}
	if side, ok := errors.AsType[*runner.SideError](failure); ok {
		return side.Log
	}
	return ""
}
