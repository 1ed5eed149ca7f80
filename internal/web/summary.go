package web

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

// A status is one word for a run, a suite or all suites. Only statusClear is all clear.
type status string

const (
	statusSlower            = status(finding.StatusSlower)
	statusFailed            = status(finding.StatusFailed)
	statusStale      status = "stale"
	statusOverBudget        = status(finding.StatusOverBudget)
	statusIncomplete        = status(finding.StatusIncomplete)
	statusOpen       status = "open_findings"
	statusUnjudged          = status(finding.StatusUnjudged)
	statusNoNight    status = "no_night"
	statusBaseline          = status(finding.StatusBaseline)
	statusNoCommit          = status(finding.StatusNoNewCommit)
	statusClear             = status(finding.StatusClear)
)

type wording struct {
	status                status
	Tone, Label, Headline string
}

// wordings lists every status, worst first.
var wordings = []wording{
	{statusSlower, "bad", "slower", "Something got slower"},
	{statusFailed, "bad", "failed", "Unknown: the last night failed"},
	{statusStale, "warn", "stale", "Unknown: a night is overdue"},
	{statusOverBudget, "warn", "over budget", "An overhead is over its budget"},
	{statusIncomplete, "warn", "incomplete", "No slowdown confirmed, but not everything was decided"},
	{statusOpen, "warn", "open findings", "No new slowdown, but findings are still open"},
	{statusUnjudged, "warn", "not judged", "Unknown: no benchmark was judged"},
	{statusNoNight, "plain", "no night yet", "Waiting for a first night"},
	{statusBaseline, "plain", "baseline set", "A baseline is set; the next night compares with it"},
	{statusNoCommit, "plain", "no new commit", "No slowdown, and no new commit to judge"},
	{statusClear, "good", "all clear", "Nothing got slower"},
}

func (s status) rank() int {
	return slices.IndexFunc(wordings, func(w wording) bool { return w.status == s })
}

// Words says the status for people.
func (s status) Words() wording { return wordings[s.rank()] }

func worse(a, b status) status { return wordings[min(a.rank(), b.rank())].status }

// verdicts lists every verdict, in the order in which it deserves attention.
var verdicts = []string{"slower", "failed", "undecided", "edited", "faster", "skipped", "removed", "new", "same", "unjudged"}

// summary is a finished run's report, less its comparisons.
type summary struct {
	Status     status         `json:"status"`
	Base       string         `json:"base,omitempty"`
	Head       bench.Commit   `json:"head"`
	Counts     map[string]int `json:"counts"`
	OverBudget int            `json:"over_budget"`
	Hardware   []string       `json:"hardware"`
	Hosts      []bench.Host   `json:"hosts,omitempty"`
	Notes      []string       `json:"notes,omitempty"`
}

func summarise(outcome finding.Outcome) summary {
	report := outcome.Report
	s := summary{Base: report.Base, Head: report.Head, Counts: map[string]int{}, Hardware: []string{}, Hosts: report.Hosts, Notes: report.Notes}
	for _, c := range report.Comparisons {
		s.Counts[string(c.Verdict)]++
		if c.Overhead.OverBudget() {
			s.OverBudget++
		}
		if !slices.Contains(s.Hardware, c.Hardware) {
			s.Hardware = append(s.Hardware, c.Hardware)
		}
	}
	s.Status = status(outcome.GetStatus())
	return s
}

// worstFirst orders comparisons by verdict, then by the size of the change.
func worstFirst(comparisons []bench.Comparison) []*bench.Comparison {
	type ranked struct {
		*bench.Comparison
		rank int
	}
	all := make([]ranked, len(comparisons))
	for i := range comparisons {
		all[i] = ranked{&comparisons[i], slices.Index(verdicts, string(comparisons[i].Verdict))}
		if comparisons[i].Overhead.OverBudget() {
			all[i].rank = min(all[i].rank, 1)
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		if order := cmp.Or(a.rank-b.rank, cmp.Compare(math.Abs(b.Change.Value), math.Abs(a.Change.Value))); order != 0 {
			return order
		}
		return cmp.Or(a.Compare(b.Key), cmp.Compare(a.Hardware, b.Hardware))
	})
	sorted := make([]*bench.Comparison, len(all))
	for i := range all {
		sorted[i] = all[i].Comparison
	}
	return sorted
}

func nullDriver(hardware string) bool { return strings.Contains(hardware, bench.NullDriver) }

// matches reports whether each word is in one of the texts, in any letter case.
func matches(words []string, texts ...string) bool {
	if len(words) == 0 {
		return true
	}
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, strings.ToLower(word)) })
}
