package notifier_test

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
	"github.com/perfbot/perfbot/notifier"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

const (
	repo       = "acme/binding"
	maintainer = githubtest.Maintainer
)

var errKilled = errors.New("killed")

// ledger keeps posts in memory. Once dies says so, it fails until revived, as
// if the process had been killed there.
type ledger struct {
	posts     map[string]finding.Post
	bookmarks map[string]string
	dies      func() bool
	dead      bool
}

func newLedger() *ledger {
	return &ledger{posts: map[string]finding.Post{}, bookmarks: map[string]string{}}
}

func (l *ledger) write(change func()) error {
	if l.dead = l.dead || l.dies != nil && l.dies(); l.dead {
		return errKilled
	}
	change()
	return nil
}

func (l *ledger) Posts(_ context.Context, destination string) ([]finding.Post, error) {
	return slices.DeleteFunc(slices.Collect(maps.Values(l.posts)), func(p finding.Post) bool { return p.Destination != destination }), nil
}

func (l *ledger) SavePost(_ context.Context, p finding.Post) error {
	return l.write(func() { l.posts[p.Destination+" "+p.Key] = p })
}

func (l *ledger) Bookmark(_ context.Context, key string) (string, error) {
	if l.dead {
		return "", errKilled
	}
	return l.bookmarks[key], nil
}

func (l *ledger) SetBookmark(_ context.Context, key, value string) error {
	return l.write(func() { l.bookmarks[key] = value })
}

// world is a GitHub, a ledger and a feed on one made-up clock.
type world struct {
	*testing.T
	hub     *githubtest.Server
	ledger  *ledger
	options notifier.Options
	feed    finding.Feed
	out     strings.Builder
	clock   atomic.Int64
	obeyed  []finding.Command
	replies map[string]string
	runs    int64
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, hub: githubtest.New(t, repo), ledger: newLedger(), replies: map[string]string{}}
	w.clock.Store(time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC).UnixNano())
	w.hub.Configure(func(s *githubtest.Settings) { s.Now = w.now })
	w.options = notifier.Options{
		Repo: repo, APIURL: w.hub.URL, Token: githubtest.Token, Out: &w.out, MentionAuthors: true, Labels: []string{"performance"},
		Suites: []bench.Suite{{Name: "binding", Repo: "https://ci:hunter2hunter2@github.com/acme/binding.git"}},
		Now:    w.now, Sleep: func(_ context.Context, d time.Duration) error { w.wait(d); return nil },
	}
	return w
}

func (w *world) now() time.Time       { return time.Unix(0, w.clock.Load()).UTC() }
func (w *world) wait(d time.Duration) { w.clock.Add(int64(d)) }

// start makes a new notifier, so that each call is like a process of its own.
func (w *world) start() *notifier.Notifier {
	w.Helper()
	w.ledger.dead = false
	n, err := notifier.New(w.options, w.ledger)
	w.must(err)
	return n
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) publish() error { return w.start().Publish(w.Context(), w.snapshot()) }
func (w *world) poll() error    { return w.start().Poll(w.Context(), w.snapshot(), w.obey) }

func (w *world) sync() {
	w.Helper()
	w.must(w.poll())
	w.must(w.publish())
}

func (w *world) snapshot() finding.Feed {
	feed := w.feed
	feed.Findings = slices.Clone(feed.Findings)
	return feed
}

func (w *world) obey(_ context.Context, c finding.Command) (string, error) {
	if reply, ok := w.replies[c.ID]; ok {
		return reply, nil
	}
	err := w.ledger.write(func() {
		w.obeyed, w.replies[c.ID] = append(w.obeyed, c), "Done: "+string(c.Verb)+"."
		if kind, ok := map[finding.Verb]finding.EventKind{finding.VerbAccept: finding.Accept, finding.VerbClose: finding.Close}[c.Verb]; ok {
			w.finding(c.Finding).Apply(finding.Event{Kind: kind, At: w.now(), By: c.By, Reason: c.Reason})
		}
	})
	return w.replies[c.ID], err
}

func (w *world) finding(id int64) *finding.Finding { return &w.feed.Findings[id-1] }

// add confirms a finding, and returns its ID.
func (w *world) add(f finding.Finding) int64 {
	f.ID, f.Suite, f.Run = int64(len(w.feed.Findings)+1), "binding", w.runs
	f.Apply(finding.Event{Kind: finding.Confirm, At: w.now(), Size: f.Size()})
	w.feed.Findings = append(w.feed.Findings, f)
	return f.ID
}

func (w *world) happen(id int64, event finding.Event) {
	w.Helper()
	if event.At = w.now(); !w.finding(id).Apply(event) {
		w.Fatalf("finding %d cannot be %s", id, event.Kind)
	}
}

// night lets a day pass and a run finish.
func (w *world) night(comparisons ...bench.Comparison) *finding.Outcome {
	w.wait(24 * time.Hour)
	w.runs++
	if comparisons == nil {
		comparisons = []bench.Comparison{compared("event record", 410, 0.002)}
	}
	w.feed.Nights = []finding.Outcome{{
		Run:    bench.Run{ID: w.runs, Request: bench.Request{Suite: "binding", Kind: bench.Night}, State: bench.Done, QueuedAt: w.now(), FinishedAt: w.now()},
		Report: bench.Report{Base: sha("yesterday"), Head: commit("Tidy the loader"), Comparisons: comparisons},
	}}
	return &w.feed.Nights[0]
}

// issue returns the issue that the ledger has for a finding.
func (w *world) issue(id int64) githubtest.Issue {
	w.Helper()
	for _, post := range w.ledger.posts {
		if post.Finding == id && post.Number != 0 {
			return w.hub.Issue(post.Number)
		}
	}
	w.Fatalf("finding %d has no issue", id)
	return githubtest.Issue{}
}

func (w *world) titled(part string) []githubtest.Issue {
	return slices.DeleteFunc(w.hub.Issues(), func(i githubtest.Issue) bool { return !strings.Contains(i.Title, part) })
}

func (w *world) status() githubtest.Issue {
	w.Helper()
	issues := w.titled("Performance status")
	equal(w, "status issues", len(issues), 1)
	return issues[0]
}

func (w *world) writes() int {
	return len(slices.DeleteFunc(w.hub.Requests(), func(r githubtest.Request) bool { return r.Method == http.MethodGet }))
}

// expect checks an issue's state, and a few words of each of perfbot's comments.
func (w *world) expect(issue githubtest.Issue, state string, comments ...string) {
	w.Helper()
	ours := slices.DeleteFunc(issue.Comments, func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Author, "perfbot") })
	if issue.State != state || len(ours) != len(comments) {
		w.Fatalf("#%d is %s with %v; want %s with %q", issue.Number, issue.State, ours, state, comments)
	}
	for i, words := range comments {
		has(w, ours[i].Body, words)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q must not be in:\n%s", part, text)
		}
	}
}

func sha(of string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(of))) }

func commit(subject string) bench.Commit {
	return bench.Commit{SHA: sha(subject), Subject: subject, Author: "A. Author"}
}

// All figures in these tests are made up.
var facts = bench.Facts{"gpu": "NVIDIA H100", "cpu": "Xeon 8480C", "driver": "580.65.06", "kernel": "6.8.0", "go": "go1.26.8"}

func around(value, spread float64) bench.Estimate {
	return bench.Estimate{Value: value, Low: value - spread, High: value + spread}
}

func compared(name string, before, change float64) bench.Comparison {
	after, twin := before*(1+change), before*0.6
	c := bench.Comparison{
		Name: name, Unit: "ns", Better: bench.LowerIsBetter,
		Hardware: facts.Hardware(), Verdict: bench.Same, Pairs: 24,
		Before: around(before, before/80), After: around(after, after/70), Change: around(change, 0.012),
		Overhead: &bench.Overhead{Before: around(before-twin, 1), After: around(after-twin, 1), Change: around(after-before, 1)},
	}
	if change > 0.03 {
		c.Verdict = bench.Slower
	} else if change < -0.03 {
		c.Verdict = bench.Faster
	}
	return c
}

func regression(name string, change float64) finding.Finding {
	culprit := commit("Change " + name)
	return finding.Finding{
		Kind: finding.Regression, Good: sha("good"), Bad: culprit.SHA, Culprits: []bench.Commit{culprit}, Facts: facts,
		Changes: []finding.Change{{Comparison: compared(name, 101.3, change)}},
	}
}

func breakage(cause, log string) finding.Finding {
	return finding.Finding{Kind: finding.Broken, Breakage: &finding.Breakage{Cause: cause, Log: log, Commit: sha("broken"), Nights: 1}}
}

func (w *world) pullRun(number int, head string, state bench.RunState, comparisons ...bench.Comparison) finding.Outcome {
	return finding.Outcome{
		Run:    bench.Run{Request: bench.Request{Suite: "binding", Kind: bench.PullRequest, Pull: number, Ref: head, Base: "main"}, State: state},
		Report: bench.Report{Base: sha("merge base"), Comparisons: comparisons},
	}
}
