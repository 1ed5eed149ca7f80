package terminal

import (
	"fmt"
	"io"
	"strconv"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/evaluation"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

// Findings writes a line for each finding.
func Findings(w io.Writer, findings []finding.Finding, issues map[int64]store.Issue) {
	if len(findings) == 0 {
		fmt.Fprintln(w, "No findings.")
	}
	var rows [][]string
	for _, f := range findings {
		var change, issue string
		if len(f.Changes) > 0 {
			change = plain(f.Changes[0].FormatChange())
		}
		if posted, ok := issues[f.ID]; ok {
			issue = "#" + strconv.Itoa(posted.Number)
		}
		rows = append(rows, []string{strconv.FormatInt(f.ID, 10), f.Suite, string(f.Kind), string(f.State), subject(f), change, culprits(f), issue})
	}
	table(w, []string{"ID", "Suite", "Kind", "State", "What", "Change", "Commit", "Issue"}, rows)
}

func subject(f finding.Finding) string {
	if f.Breakage != nil {
		return f.Breakage.Cause
	}
	names := f.Benchmarks()
	text := names[0]
	if len(names) > 1 {
		text += fmt.Sprintf(" and %d more", len(names)-1)
	}
	if f.Facts[bench.FactGPU] == bench.NullDriver {
		text += " (null driver)"
	}
	return text
}

func culprits(f finding.Finding) string {
	switch len(f.Culprits) {
	case 0:
		return ""
	case 1:
		return bench.ShortSHA(f.Culprits[0].SHA) + " " + f.Culprits[0].Subject
	}
	return fmt.Sprintf("%s..%s (%d commits)", bench.ShortSHA(f.Good), bench.ShortSHA(f.Bad), len(f.Culprits))
}

// Sensitivities writes what a self-test found.
func Sensitivities(w io.Writer, sights []evaluation.Sensitivity) {
	var rows [][]string
	alarms, trials := 0, 0
	for _, s := range sights {
		smallest := "none"
		if s.Smallest != nil {
			smallest = fmt.Sprintf("%.1f%%", 100**s.Smallest)
		}
		rows = append(rows, []string{s.Name, s.Unit, fmt.Sprintf("%.1f%%", 100*s.Noise), smallest,
			fmt.Sprintf("%d in %d", s.FalseAlarms, s.Trials), strconv.Itoa(s.Pairs), s.Hardware})
		alarms, trials = alarms+s.FalseAlarms, max(trials, s.Trials)
	}
	table(w, []string{"Benchmark", "Unit", "Noise of a pair", "Smallest change seen", "False alarms", "Pairs", "Hardware"}, rows)
	fmt.Fprintf(w, "\nFalse alarms: %d. A/A trials: %d.\n", alarms, trials)
	fmt.Fprintln(w, "The smallest change is confirmed 19 times in 20 within the budget when injected into these pairs; it is never under the threshold.")
}

// Causes writes what a bisection found, with the full hash of each culprit.
func Causes(w io.Writer, causes []finding.Finding) {
	if len(causes) == 0 {
		fmt.Fprintln(w, "\nNo change was confirmed, so there is no commit to blame.")
	}
	for _, f := range causes {
		by := "by"
		if f.Edited {
			by = "with an edit of the benchmark"
		} else if len(f.Culprits) == 0 {
			by = "by no commit in the range; is GOOD the older one?"
		} else if f.Kind == finding.Drift {
			by = "spread over"
		} else if len(f.Culprits) > 1 {
			by = "by one of"
		}
		fmt.Fprintf(w, "\n%s: %s, %s, %s\n", f.Kind, plain(subject(f)), plain(f.Changes[0].FormatChange()), by)
		for _, commit := range f.Culprits {
			fmt.Fprintf(w, "  %s %s\n", commit.SHA, plain(commit.Subject))
		}
		if f.Narrowing {
			fmt.Fprintf(w, "The budget ran out. To go on: perfbot bisect %s %s\n", f.Good, f.Bad)
		}
		for _, note := range f.Notes {
			fmt.Fprintln(w, note)
		}
		if f.Profile != nil {
			var rows [][]string
			for _, function := range f.Profile.Functions[:min(len(f.Profile.Functions), 5)] {
				rows = append(rows, []string{function.Name, fmt.Sprintf("%.1f%%", 100*function.Before), fmt.Sprintf("%.1f%%", 100*function.After)})
			}
			table(w, []string{"Function (share of the old total)", "Before", "After"}, rows)
		}
	}
}
