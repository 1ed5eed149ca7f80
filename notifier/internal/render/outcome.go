package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// outcomeView is a run's report sorted by verdict, for a night or a pull request.
type outcomeView struct {
	finding.Outcome
	by map[bench.Verdict][]finding.Change
}

func newOutcomeView(outcome finding.Outcome) outcomeView {
	v := outcomeView{outcome, map[bench.Verdict][]finding.Change{}}
	for _, c := range outcome.Report.Comparisons {
		v.by[c.Verdict] = append(v.by[c.Verdict], finding.Change{Comparison: c})
	}
	for _, changes := range v.by {
		finding.SortChanges(changes)
	}
	return v
}

// Table has the metrics with the given verdicts.
func (v outcomeView) Table(verdicts ...bench.Verdict) changeTable {
	var rows []finding.Change
	for _, verdict := range verdicts {
		rows = append(rows, v.by[verdict]...)
	}
	return newChangeTable(rows)
}

// OverBudget are the benchmarks that cost more over C than the suite allows.
func (v outcomeView) OverBudget() []bench.Comparison {
	return slices.DeleteFunc(slices.Clone(v.Report.Comparisons), func(c bench.Comparison) bool { return !c.Overhead.OverBudget() })
}

// Hardware lists the kinds of hardware measured on.
func (v outcomeView) Hardware() []string {
	var kinds []string
	for _, host := range v.Report.Hosts {
		kinds = append(kinds, host.Facts.Hardware())
	}
	for _, c := range v.Report.Comparisons {
		kinds = append(kinds, c.Hardware)
	}
	slices.Sort(kinds)
	return slices.DeleteFunc(slices.Compact(kinds), func(kind string) bool { return kind == "" })
}

// NullDriver reports whether any of it was measured with no GPU.
func (v outcomeView) NullDriver() bool { return slices.ContainsFunc(v.Hardware(), nullDriver) }

// Day is when the run ended.
func (v outcomeView) Day() time.Time { return v.Run.FinishedAt }

// Verdict is the run's [finding.Status], or "pending".
func (v outcomeView) Verdict() string {
	if !v.Run.Finished() {
		return "pending"
	}
	return string(v.GetStatus())
}

// MethodSummary says how the timings were measured.
func (v outcomeView) MethodSummary() string { return bench.SummarizeMethods(v.Report.Comparisons) }

// Tally counts the metrics by verdict, worst first.
func (v outcomeView) Tally() string {
	var parts []string
	for _, verdict := range []bench.Verdict{bench.Slower, bench.Failed, bench.Undecided, bench.Skipped, bench.Edited, bench.Removed, bench.New, bench.Faster, bench.Same} {
		if n := len(v.by[verdict]); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.Replace(string(verdict), "same", "unchanged", 1)))
		}
	}
	if n := len(v.OverBudget()); n > 0 {
		parts = append(parts, fmt.Sprintf("%d over budget", n))
	}
	return strings.Join(parts, ", ")
}

// PullReport is what a pull request is told.
type PullReport struct {
	Comment string
	// State and Description are the commit status. The description holds no
	// user's text, since GitHub refuses long ones and most emoji.
	State, Description string
}

// Pull writes the comment and commit status of a pull request's run.
func (r Renderer) Pull(outcome finding.Outcome) (PullReport, error) {
	v := newOutcomeView(outcome)
	comment, err := r.execute("pull", v)
	// GitHub has no neutral state, and only a clear result may show as green.
	report := PullReport{comment, "error", "No verdict: " + v.Tally()}
	switch v.Verdict() {
	case "pending":
		report.State, report.Description = "pending", "Measuring against the merge base"
	case "failed", "unjudged", "no_new_commit":
		report.Description = "Nothing could be compared"
	case "slower", "over_budget":
		report.State, report.Description = "failure", v.Tally()
	case "clear":
		report.State, report.Description = "success", v.Tally()
	}
	if v.NullDriver() {
		report.Description = "Null driver, no GPU. " + report.Description
	}
	report.Description = cut(report.Description, 140)
	return report, err
}
