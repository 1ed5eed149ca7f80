package simulation

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfbot/perfbot/internal/finding"
)

// A Report is what users see of one regression or drift finding.
type Report struct {
	State               finding.State
	Benchmarks, Commits []string
}

// A Score compares reports with the truth.
type Score struct {
	// Live counts the regressions of at least twice the threshold, both when they
	// arrived and at the end, unless their own run's net change was within the threshold.
	// Found counts those with an open report that names their commit.
	Live, Found int
	// Reports counts the confirmed reports. Exact of them name one commit.
	Reports, Exact int
	// WronglyClosed reports are fixed while their cost is twice the threshold or more,
	// Stale ones are open with no cost left, and Innocent ones name no commit that
	// slowed one of their benchmarks.
	WronglyClosed, Stale, Innocent int
	// Errors describe each miss and each wrong report.
	Errors []string
}

// AddHistory scores the reports at the end of a history.
func (s *Score) AddHistory(label string, h History, threshold float64, reports []Report) {
	addError := func(count *int, format string, args ...any) {
		*count, s.Errors = *count+1, append(s.Errors, label+": "+fmt.Sprintf(format, args...))
	}
	for _, file := range slices.Sorted(maps.Keys(h.Culprits)) {
		if !h.isReportable(file, threshold) {
			continue
		}
		if s.Live++; slices.ContainsFunc(reports, func(r Report) bool { return r.State == finding.Open && slices.Contains(h.listCauses(r), file) }) {
			s.Found++
		} else {
			addError(new(int), "missed %s", file)
		}
	}
	for _, report := range reports {
		if report.State != finding.Open && report.State != finding.Fixed {
			continue
		}
		if s.Reports++; len(report.Commits) == 1 {
			s.Exact++
		}
		causes, remaining := h.listCauses(report), 0.0
		for _, file := range causes {
			remaining = max(remaining, h.getOwnCost(file, h.Heads[len(h.Heads)-1]))
		}
		switch {
		case len(causes) == 0:
			addError(&s.Innocent, "innocent %+v", report)
		case report.State == finding.Fixed && remaining >= 2*threshold:
			addError(&s.WronglyClosed, "wrongly closed %+v", report)
		case report.State == finding.Open && remaining == 0:
			addError(&s.Stale, "stale %+v", report)
		}
	}
}

// listCauses returns the regressions that a report's commits added to its benchmarks.
func (h History) listCauses(report Report) (files []string) {
	for file, commit := range h.Culprits {
		if slices.Contains(report.Commits, commit) && slices.Contains(report.Benchmarks, h.GetCommit(commit).Tree[file].Benchmark) {
			files = append(files, file)
		}
	}
	return files
}

// getOwnCost returns the fraction by which a file slows its benchmark at a commit.
func (h History) getOwnCost(file, commit string) float64 {
	tree := h.GetCommit(commit).Tree
	without := maps.Clone(tree)
	delete(without, file)
	return tree.GetCost(tree[file].Benchmark)/without.GetCost(tree[file].Benchmark) - 1
}

func (h History) isReportable(file string, threshold float64) bool {
	run := slices.IndexFunc(h.Heads, func(head string) bool { return h.GetCommit(head).Tree[file] != Effect{} })
	if run < 0 || min(h.getOwnCost(file, h.Heads[run]), h.getOwnCost(file, h.Heads[len(h.Heads)-1])) < 2*threshold {
		return false
	}
	before, after := h.GetCommit(h.Heads[run-1]).Tree, h.GetCommit(h.Heads[run]).Tree
	return math.Abs(after.GetCost(after[file].Benchmark)/before.GetCost(after[file].Benchmark)-1) > threshold
}

func (s Score) String() string {
	return fmt.Sprintf("%d of %d live regressions found (%.2f%%); of %d reports, %d name one commit, %d are wrongly closed, %d stale and %d innocent",
		s.Found, s.Live, 100*float64(s.Found)/float64(s.Live), s.Reports, s.Exact, s.WronglyClosed, s.Stale, s.Innocent)
}
