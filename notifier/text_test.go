package notifier_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/internal/redact"
)

// everything posts each kind of text, with the same words in every place that
// a user or a benchmark controls.
func everything(t *testing.T, words string) string {
	w := newWorld(t)
	w.options.Redactor, w.options.Paths = redact.New("open-sesame", w.options.Suites[0].Repo), []string{"/srv/my data"}
	c := compared(words, 100, 0.3)
	c.Unit, c.Hardware, c.Reason = words, words, words
	culprit := bench.Commit{SHA: sha("x"), Subject: words, Author: words}
	for _, kind := range []finding.Kind{finding.Regression, finding.Environment, finding.Broken, finding.Improvement} {
		w.add(finding.Finding{
			Kind: kind, Good: sha("good"), Bad: culprit.SHA, Culprits: []bench.Commit{culprit}, Notes: []string{words},
			Changes: []finding.Change{{Comparison: c, Now: &c, History: history(4, culprit.SHA, 3, func(int) float64 { return 1e-9 })}},
			Facts:   bench.Facts{words: words}, FactChanges: []bench.FactChange{{Name: words, Before: words, After: words}},
			Profile: &bench.ProfileDiff{Functions: []bench.FunctionCost{{Name: words}}}, Steps: []finding.Step{{Outcome: words}},
			Breakage: &finding.Breakage{Cause: words, Log: words, Failed: []bench.Missing{{Name: words, Reason: words}}},
		})
	}
	night := w.night(c, withVerdict(c, bench.Failed, words))
	night.Run.Error, night.Report.Head, night.Report.Notes = words, culprit, []string{words}
	w.feed.Mutes = []finding.Mute{{Suite: "binding", Pattern: words}}
	w.sync()
	w.happen(1, finding.Event{Kind: finding.Accept, By: words, Reason: words})
	w.sync()
	var all []string
	for _, issue := range w.hub.Issues() {
		all = append(all, fence(issue.Title), issue.Body)
		for _, comment := range issue.Comments {
			all = append(all, comment.Body)
		}
	}
	return strings.Join(all, "\n\n")
}

func fence(text string) string { return "~~~\n" + text + "\n~~~" }

func TestUsersTextStaysText(t *testing.T) {
	if _, err := exec.LookPath("cmark-gfm"); err != nil {
		t.Skip("cmark-gfm is not installed")
	}
	var (
		code      = regexp.MustCompile(`(?s)<code.*?</code>`)
		tag       = regexp.MustCompile(`<(/?\w+)`)
		reference = regexp.MustCompile(`@\w|#777|\bGH-\d|example\.org"`)
		chart     = regexp.MustCompile(`(?m)^  y-axis "[^"\n]*" [\d.]+ --> [\d.]+\n  line \[[\d., ]+\]$`)
	)
	// shape is the page's tags outside code, which no text may change.
	shape := func(words string) string {
		markdown := everything(t, words)
		equal(t, fmt.Sprintf("sound charts with %q", words), len(chart.FindAllString(markdown, -1)), 2)
		command := exec.Command("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough")
		command.Stdin = strings.NewReader(markdown)
		html, err := command.Output()
		equal(t, "cmark-gfm", err, nil)
		bare := code.ReplaceAllString(string(html), "")
		equal(t, fmt.Sprintf("reference made by %q", words), reference.FindString(bare), "")
		// A stray pipe would shift a row's last cells out of the table.
		return strings.Join(tag.FindAllString(bare, -1), "") + fmt.Sprint(strings.Count(bare, "+30.0%"), strings.Count(bare, "2026-"))
	}
	want := shape("plain")
	pieces := []string{
		"`", "``", "```", "\n", "\r\n", "|", `\`, `\|`, " ", "@octocat", "@org/team", "#777", "GH-7", "**", "_", "~~", `"`, "]", "# ", "1. ", "- ", "---",
		"<b>", "</details>", "<!--", "-->", "[a](https://example.org)", "www.example.org", "&#64;x", "\u202e", "\xff", "é", "/perfbot accept",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range len(pieces) + 30 {
		words := ""
		if i < len(pieces) {
			words = pieces[i]
		} else {
			for range 6 {
				words += pieces[random.IntN(len(pieces))]
			}
		}
		if words += "x"; shape(words) != want {
			t.Errorf("%q changes the shape of the page", words)
		}
	}
}

func TestNothingPrivateIsPosted(t *testing.T) {
	host, _ := os.Hostname()
	for _, private := range []string{"open-sesame", githubtest.Token, "hunter2hunter2", "/srv/my data", "/scratch/somebody"} {
		lacks(t, everything(t, "at "+private+"/x.go"), private, "hunter2")
	}
	lacks(t, everything(t, "node "+host+" said"), "node "+host)
}

func TestThousandsOfRegressionsMakeOneValidIssue(t *testing.T) {
	w := newWorld(t)
	f := regression("worst", 9)
	var comparisons []bench.Comparison
	for i := range 3000 {
		comparisons = append(comparisons, compared(fmt.Sprint(strings.Repeat("速度𝛑", 100), i), 100, 0.5))
		f.Changes = append(f.Changes, finding.Change{Comparison: comparisons[i]})
	}
	id := w.add(f)
	w.night(comparisons...)
	w.sync()
	issue := w.issue(id)
	has(w, issue.Title, "worst is 900.0% slower", "3000 more")
	has(w, issue.Body, "<!-- perfbot", "2996 more, largest first", "…and 29", "perfbot compare", "<!-- end of")
	has(w, w.status().Body, "3000 slower")
	equal(w, "issues", len(w.hub.Issues()), 2)
}

func TestOnlyAClearRunReadsAsClear(t *testing.T) {
	same := compared("a", 100, 0)
	for _, verdict := range []bench.Verdict{bench.Same, bench.Slower, bench.Undecided, bench.Failed, bench.Skipped, bench.Edited, ""} {
		w := newWorld(t)
		comparisons := []bench.Comparison{same, withVerdict(same, verdict, "why")}
		if verdict == "" {
			comparisons = []bench.Comparison{}
		}
		w.night(comparisons...)
		w.feed.Pulls = []finding.Outcome{w.pullRun(w.hub.AddPull(githubtest.Pull{}), sha("head"), bench.Done, comparisons...)}
		w.sync()
		equal(w, "all clear with "+string(verdict), strings.Contains(w.status().Body, "No slowdown"), verdict == bench.Same)
		equal(w, "green with "+string(verdict), w.hub.Statuses(sha("head"))[0].State == "success", verdict == bench.Same)
	}
}

func TestLinksAndMentions(t *testing.T) {
	for _, c := range []struct {
		repo             string
		mention, watches bool
		has, lacks       string
	}{
		{"https://github.com/acme/binding", true, true, "(#1) by @contributor", "redirect"},
		{"git@github.com:acme/binding.git", false, true, "(#1) by `A. Author`", "@"},
		{"https://github.com/upstream/lib.git", true, false, "[upstream/lib#1](https://redirect.github.com/upstream/lib/pull/1)", "(#1)"},
		{"https://git.example.internal/team/lib.git", true, false, "perfbot compare", "example"},
		{"/srv/mirrors/binding", true, true, "perfbot compare", "mirrors"},
		{"file:///srv/mirrors/binding", true, true, "perfbot compare", "]("},
	} {
		w := newWorld(t)
		w.options.Suites[0].Repo, w.options.MentionAuthors = c.repo, c.mention
		id := w.add(regression("encode", 0.2))
		w.hub.AddPull(githubtest.Pull{Author: "contributor", Head: w.finding(id).Bad, Merged: true})
		w.sync()
		has(w, w.issue(id).Body, c.has)
		lacks(w, w.issue(id).Body, c.lacks)
		equal(w, "watches "+c.repo, w.start().Watches(w.options.Suites[0]), c.watches)
	}
}
