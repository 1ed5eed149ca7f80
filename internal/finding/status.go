package finding

import (
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// Status is one word for a finished run. Only StatusClear is all clear.
type Status string

// The statuses, worst first.
const (
	StatusSlower      Status = "slower"
	StatusFailed      Status = "failed"
	StatusOverBudget  Status = "over_budget"
	StatusIncomplete  Status = "incomplete"
	StatusUnjudged    Status = "unjudged"
	StatusBaseline    Status = "baseline"
	StatusNoNewCommit Status = "no_new_commit"
	StatusClear       Status = "clear"
)

// GetStatus returns the status of a finished run, for the pages, the issues and the
// commit status alike.
func (o Outcome) GetStatus() Status {
	rows := o.Report.Comparisons
	has := func(verdicts ...bench.Verdict) bool {
		return slices.ContainsFunc(rows, func(c bench.Comparison) bool { return slices.Contains(verdicts, c.Verdict) })
	}
	switch {
	case has(bench.Slower) || o.Report.RegressionCount > 0:
		return StatusSlower
	case o.Run.State == bench.RunFailed:
		return StatusFailed
	case slices.ContainsFunc(rows, func(c bench.Comparison) bool { return c.Overhead.OverBudget() }):
		return StatusOverBudget
	case has(bench.Failed, bench.Undecided, bench.Skipped, bench.Edited, bench.Removed):
		return StatusIncomplete
	case has(bench.Same, bench.Faster):
		return StatusClear
	case has(bench.Unjudged) && o.Report.Base != "" && o.Report.Base == o.Report.Head.SHA:
		return StatusNoNewCommit
	case has(bench.New):
		return StatusBaseline
	}
	return StatusUnjudged
}
