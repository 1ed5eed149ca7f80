package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// Report writes what a run found, a table for each kind of hardware.
func Report(w io.Writer, outcome finding.Outcome) {
	run, report := outcome.Run, outcome.Report
	if len(report.Comparisons) == 0 {
		return
	}
	against := ""
	if report.Base == report.Head.SHA {
		against = " against itself"
	} else if report.Base != "" {
		against = " against " + bench.ShortSHA(report.Base)
	}
	fmt.Fprintf(w, "%s: %s (%s)%s\n", run.Suite, bench.ShortSHA(report.Head.SHA), plain(report.Head.Subject), against)
	shown := map[string]bool{}
	for _, host := range report.Hosts {
		if hardware := host.Facts.Hardware(); !shown[hardware] {
			shown[hardware] = true
			hostTable(w, host.Facts, report)
		}
	}
	fmt.Fprintf(w, "\n%s\n", tally(report))
	if summary := bench.SummarizeMethods(report.Comparisons); summary != "" {
		fmt.Fprintln(w, summary)
	}
	for _, note := range report.Notes {
		fmt.Fprintln(w, note)
	}
}

func hostTable(w io.Writer, facts bench.Facts, report bench.Report) {
	fmt.Fprintf(w, "On %s\n", plain(facts.Hardware()))
	if facts[bench.FactGPU] == bench.NullDriver {
		fmt.Fprintln(w, "No NVIDIA driver is installed, so calls return at once: these times are the binding's own cost, not a GPU's.")
	}
	own := slices.DeleteFunc(slices.Clone(report.Comparisons), func(c bench.Comparison) bool { return c.Hardware != facts.Hardware() })
	twins, times := map[string]bool{}, map[string]string{}
	for _, c := range own {
		twins[c.Twin] = true
		if c.Unit == bench.Nanoseconds && c.Pairs > 0 {
			times[c.Name] = bench.FormatValue(c.After.Value, c.Unit)
		}
	}
	var rows [][]string
	valueHeader := "Time"
	for _, c := range own {
		// A twin has a column of its own, and a steady count beside a time is not news.
		steadyCount := c.Unit != bench.Nanoseconds && times[c.Name] != "" && c.Pairs > 0 && c.Change.Value == 0
		if !steadyCount && (!twins[c.Name] || c.Verdict == bench.Failed) {
			rows = append(rows, comparisonRow(c, times[c.Twin], report.Base != ""))
			if c.Pairs > 0 && c.Unit != bench.Nanoseconds {
				valueHeader = "Time or value"
			}
		}
	}
	fmt.Fprintln(w)
	table(w, []string{"Benchmark", valueHeader, "C time", "Overhead", "Change", "Verdict"}, rows)
}

func comparisonRow(c bench.Comparison, twinTime string, paired bool) []string {
	var value, twin, overhead, change string
	if c.Pairs > 0 {
		value = bench.FormatValue(c.After.Value, c.Unit)
	}
	if c.Verdict == bench.Removed {
		value = "(" + c.Unit + ")"
	}
	if c.Overhead != nil {
		twin = twinTime
		overhead = bench.FormatValue(c.Overhead.After.Value, c.Unit)
	}
	if c.Overhead.OverBudget() {
		overhead += " (over budget)"
	}
	if c.Pairs > 0 && paired && c.Verdict != bench.New {
		change = describeChange(c)
	}
	verdict := string(c.Verdict)
	switch c.Verdict {
	case bench.Slower, bench.Failed:
		verdict = strings.ToUpper(verdict)
	case bench.Unjudged:
		verdict = c.Reason
	}
	if c.Reason != "" && (c.Pairs == 0 || c.Verdict == bench.Edited) {
		verdict += ": " + firstLine(c.Reason)
	}
	if c.MethodReason != "" {
		verdict += " (" + string(c.Method) + ": " + firstLine(c.MethodReason) + ")"
	}
	return []string{c.Name, value, twin, overhead, change, verdict}
}

func describeChange(c bench.Comparison) string {
	switch {
	case c.Exact || c.Before.Value == 0:
		return "was " + bench.FormatValue(c.Before.Value, c.Unit)
	case c.Pairs < 2:
		return bench.FormatChange(c.Change.Value)
	}
	return fmt.Sprintf("%s (%s to %s)", bench.FormatChange(c.Change.Value), bench.FormatChange(c.Change.Low), bench.FormatChange(c.Change.High))
}

func tally(report bench.Report) string {
	var parts []string
	for _, verdict := range []bench.Verdict{bench.Slower, bench.Failed, bench.Faster, bench.Undecided, bench.Same, bench.New, bench.Edited, bench.Removed, bench.Skipped} {
		if n := report.Count(verdict); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	if len(parts) == 0 {
		return "Nothing to judge; the levels are stored."
	}
	return "Metrics, counts included: " + strings.Join(parts, ", ") + "."
}
