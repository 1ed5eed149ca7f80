package engine

import (
	"context"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// Unmeasured returns the commits of a range that the suite has no points for,
// coarse to fine, so that a backfill is of use whenever it is stopped.
func (e *Engine) Unmeasured(ctx context.Context, suite bench.Suite, revisions string) ([]string, error) {
	workspace, err := e.Runner.Open(ctx, suite, nil)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	commits, err := workspace.Range(ctx, revisions)
	if err != nil {
		return nil, err
	}
	measured, err := e.Store.MeasuredCommits(ctx, suite.Name)
	slices.Sort(measured)
	return slices.DeleteFunc(coarseToFine(commits), func(commit string) bool {
		_, done := slices.BinarySearch(measured, commit)
		return done
	}), err
}

// coarseToFine orders commits as the two ends, then the middle of each gap.
func coarseToFine(commits []string) []string {
	if len(commits) < 2 {
		return commits
	}
	last := len(commits) - 1
	order := []string{commits[last], commits[0]}
	for gaps := [][2]int{{0, last}}; len(gaps) > 0; gaps = gaps[1:] {
		if from, to := gaps[0][0], gaps[0][1]; to-from > 1 {
			middle := (from + to) / 2
			order, gaps = append(order, commits[middle]), append(gaps, [2]int{middle, to}, [2]int{from, middle})
		}
	}
	return order
}
