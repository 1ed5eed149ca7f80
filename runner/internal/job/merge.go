package job

import (
	"fmt"
	"slices"

	"github.com/perfbot/perfbot/internal/bench"
)

// A report is one tool's output, and where it was found.
type report struct {
	bench.Output
	source string
}

// newReports labels outputs with their source, and normalizes their names.
func (c *command) newReports(source string, outputs []bench.Output) []report {
	reports := make([]report, len(outputs))
	for i, out := range outputs {
		for j, r := range out.Results {
			out.Results[j].Name, out.Results[j].Twin = c.normalizeName(r.Name), c.normalizeName(r.Twin)
		}
		for j, m := range out.Missing {
			out.Missing[j].Name = c.normalizeName(m.Name)
		}
		reports[i] = report{out, source}
		if len(outputs) > 1 {
			reports[i].source = fmt.Sprintf("report %d of %s", i+1, source)
		}
	}
	return reports
}

// mergeReports joins the reports of one process, and gives benchmarks their present
// names. A duplicate name fails that benchmark: pooling would give a value that
// neither has, and renaming would change names as files come and go.
func (n names) mergeReports(reports []report) (merged bench.Output) {
	has := map[string]bool{}
	for _, report := range reports {
		for _, r := range report.Results {
			has[r.Name] = true
		}
	}
	type origin struct{ name, source string }
	origins, failed := map[bench.Key]origin{}, map[string]bool{}
	for _, report := range reports {
		for _, r := range report.Results {
			this := origin{r.Name, report.source}
			r.Name, r.Twin, r.Values = n.present(r.Name, has), n.present(r.Twin, has), thin(r.Values)
			if first, isDuplicate := origins[r.Key]; !isDuplicate {
				origins[r.Key], merged.Results = this, append(merged.Results, r)
			} else if !failed[r.Name] {
				reason := fmt.Sprintf("%q in %s and %q in %s would share one series: give each its own name or suite, "+
					"or run it once, since perfbot does the repeating", first.name, first.source, this.name, this.source)
				failed[r.Name], merged.Missing = true, append(merged.Missing, bench.Missing{Name: r.Name, Failed: true, Reason: reason})
			}
		}
		for _, m := range report.Missing {
			m.Name = n.present(m.Name, has)
			merged.Missing = append(merged.Missing, m)
		}
	}
	merged.Results = slices.DeleteFunc(merged.Results, func(r bench.Result) bool { return failed[r.Name] })
	return merged
}
