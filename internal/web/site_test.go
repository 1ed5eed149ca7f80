package web

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/store"
)

const (
	token = "open-sesame"
	// private stands for children's output, and password is in a repository's URL.
	private  = "/home/ci/private"
	password = "hunter2"
	hostile  = `<img src=x onerror="window.hacked=1"></title></svg><script>window.hacked=1</script>'{{.}}&amp;`
)

var (
	now   = time.Date(2026, 3, 10, 9, 0, 0, 0, time.UTC)
	facts = bench.Facts{bench.FactGPU: "Test GPU", bench.FactCPU: "Test CPU", bench.FactDriver: "580.1"}
)

// site is a served store.
type site struct {
	testing.TB
	Options
	url string
}

func newSite(t testing.TB, adjust ...func(*Options)) *site {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	options := Options{
		Store: db, Token: token, Version: "test", Wake: func() {}, Health: func() error { return nil }, Now: func() time.Time { return now },
		Suites:   []bench.Suite{{Name: "binding", Repo: "https://bot:" + password + "@github.com/acme/binding.git", Schedule: "0 2 * * *"}},
		CheckRef: func(_ context.Context, _ bench.Suite, ref string) (bool, error) { return ref != "unknown", nil },
	}
	for _, change := range adjust {
		change(&options)
	}
	server := httptest.NewServer(handlerFor(options))
	t.Cleanup(server.Close)
	return &site{t, options, server.URL}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

type answer struct {
	*http.Response
	text string
}

// ask sends "METHOD /path", with the bearer's token unless that is empty.
func (s *site) ask(line, bearer, body string) answer {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	s.must(err)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.must(err)
	return answer{response, string(text)}
}

func read[T any](s *site, path string) (value T) {
	s.Helper()
	got := s.ask("GET "+path, "", "")
	if got.StatusCode != http.StatusOK {
		s.Fatalf("GET %s: %s %s", path, got.Status, got.text)
	}
	s.must(json.Unmarshal([]byte(got.text), &value))
	return value
}

func sha(n int) string { return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, n))) }

func around(value, margin float64) bench.Estimate {
	return bench.Estimate{Value: value, Low: value - margin, High: value + margin}
}

func compared(name string, verdict bench.Verdict, before, after float64) bench.Comparison {
	return bench.Comparison{
		Name: name, Unit: "ns", Better: bench.LowerIsBetter, Hardware: facts.Hardware(), Verdict: verdict, Pairs: 12,
		Before: around(before, before/100), After: around(after, after/100), Change: around(after/before-1, 0.008),
	}
}

func twinned(c bench.Comparison, twin string, level float64) bench.Comparison {
	c.Twin, c.Overhead = twin, &bench.Overhead{Before: around(c.Before.Value-level, 1), After: around(c.After.Value-level, 1)}
	return c
}

func reportOf(night int, comparisons ...bench.Comparison) bench.Report {
	head := bench.Commit{SHA: sha(night), Subject: fmt.Sprintf("Change number %d", night), Author: "author", Time: now}
	return bench.Report{Base: sha(night - 1), Head: head, Hosts: []bench.Host{{Facts: facts}}, Comparisons: comparisons}
}

// addNight stores a night that ended at the given time, failed if it has an error.
func (s *site) addNight(suite string, at time.Time, failure string, report bench.Report) (run bench.Run) {
	ctx := s.Context()
	s.must(s.Store.Transact(ctx, func(tx store.Queries) (err error) {
		run, err = tx.Enqueue(ctx, bench.Request{Suite: suite, Kind: bench.Night}, at.Add(-10*time.Minute))
		s.must(err)
		run, err = tx.StartRun(ctx, run.ID, at.Add(-9*time.Minute))
		s.must(err)
		run.State, run.Error, run.Commit, run.FinishedAt = bench.Done, failure, report.Head.SHA, at
		if failure != "" {
			run.State = bench.RunFailed
		}
		s.must(tx.FinishRun(ctx, run, report))
		var levels []store.Level
		for _, c := range report.Comparisons {
			if c.Pairs > 0 {
				series := store.Series{Suite: suite, Metric: c.Metric, Hardware: c.Hardware, Baseline: run.Commit, Anchor: sha(0)}
				levels = append(levels, store.Level{Series: series, Estimate: c.After})
			}
		}
		return tx.AddLevels(ctx, run.ID, at, levels)
	}))
	return run
}

func regression(run bench.Run, report bench.Report, changed ...bench.Comparison) finding.Finding {
	f := finding.Finding{
		Suite: run.Suite, Kind: finding.Regression, State: finding.Open, Good: report.Base, Bad: report.Head.SHA, Run: run.ID, Facts: facts,
		Culprits: []bench.Commit{report.Head}, Events: []finding.Event{{Kind: finding.Confirm, At: run.FinishedAt, Head: run.Commit}},
	}
	for _, c := range changed {
		f.Changes = append(f.Changes, finding.Change{Comparison: c})
	}
	return f
}

// addPairs stores a job in which each pair strays a little from the estimates.
func (s *site) addPairs(f finding.Finding, purpose string, pairs int, comparisons ...bench.Comparison) {
	m := bench.Measurement{Facts: facts, Pairs: pairs}
	for _, c := range comparisons {
		samples := bench.Samples{Metric: c.Metric}
		for i := range pairs {
			pair := bench.Pair{Index: i, Layout: 1 + i%3}
			for block := range 21 {
				stray := 1 + float64(i*7%5)/90 + float64(block-10)/997
				pair.Base, pair.Head = append(pair.Base, c.Before.Value*stray), append(pair.Head, c.After.Value*stray)
			}
			samples.Pairs = append(samples.Pairs, pair)
		}
		m.Samples = append(m.Samples, samples)
	}
	s.must(s.Store.SaveJob(s.Context(), store.Job{Run: f.Run, SpecHash: purpose + f.Bad, Purpose: purpose, Base: f.Good, Head: f.Bad, Measurement: m}))
}

// fill stores something of every kind, with hostile text wherever users' text
// goes. Runs 1 to 40 are the nights of "binding", of which the last is slower
// (finding 1); run 41 is a failed night (finding 2); run 42 is on the null driver
// (finding 3).
func (s *site) fill() *site {
	var run bench.Run
	var report bench.Report
	for night := 1; night <= 40; night++ {
		launch := compared("launch", bench.Same, 100, 100+float64(night%3))
		if night == 40 {
			launch = compared("launch", bench.Slower, 100, 125)
		}
		report = reportOf(night, twinned(launch, "launch [C]", 80), compared("launch [C]", bench.Unjudged, 80, 80),
			twinned(compared("launch ["+hostile+"]", bench.Undecided, 300, 303), "launch [C]", 80))
		report.Head.Subject, report.Notes = hostile, []string{hostile}
		run = s.addNight("binding", now.Add(-7*time.Hour).AddDate(0, 0, night-40), "", report)
	}
	slower := regression(run, report, report.Comparisons[0], report.Comparisons[2])
	slower.Steps = []finding.Step{{Base: slower.Good, Head: slower.Bad, Outcome: "1 slower, 0 not, 0 undecided"}}
	slower.Profile = &bench.ProfileDiff{
		Functions: []bench.FunctionCost{{Name: hostile, After: 0.25}},
		Stacks:    []bench.FunctionCost{{Name: "main;launch;driver", Before: 1, After: 1}, {Name: "main;launch;" + hostile, After: 0.25}},
	}
	slower.Changes[0].Now = &report.Comparisons[0]
	slower.Changes[0].History, _ = s.Store.Points(s.Context(), 1, 30)
	s.must(s.Store.SaveFinding(s.Context(), &slower))
	s.addPairs(slower, "screen", 6, report.Comparisons...)
	s.addPairs(slower, "confirm", 12, report.Comparisons...)
	s.must(s.Store.SavePost(s.Context(), finding.Post{Key: "1", Finding: slower.ID, Number: 7, URL: "https://github.com/acme/binding/issues/7"}))

	failed := bench.Comparison{Name: hostile, Verdict: bench.Failed, Reason: private}
	skipped := bench.Comparison{Name: "skip", Verdict: bench.Skipped, Reason: private}
	run = s.addNight(hostile, now, private+hostile, reportOf(1, failed, skipped))
	s.must(os.WriteFile(s.Store.LogPath(run.ID), []byte(private+hostile), 0o600))
	broken := finding.Finding{Suite: hostile, Kind: finding.Broken, State: finding.Open, Run: run.ID, Events: slower.Events,
		Breakage: &finding.Breakage{Cause: "a benchmark failed", Log: private, Nights: 1, Failed: []bench.Missing{{Name: hostile, Failed: true, Reason: private}}}}
	s.must(s.Store.SaveFinding(s.Context(), &broken))

	null := twinned(compared("device", bench.Slower, 20, 30), "device [C]", 2)
	null.Hardware = bench.NullDriver + ", Test CPU"
	run = s.addNight("null", now, "", reportOf(1, null))
	shifted := regression(run, bench.Report{}, null)
	shifted.Kind, shifted.Culprits, shifted.FactChanges = finding.Environment, nil, []bench.FactChange{{Name: "kernel", Before: "6.1", After: hostile}}
	s.must(s.Store.SaveFinding(s.Context(), &shifted))
	return s
}

// filledPages has an address of each kind. All but the first and last are also below /api.
var filledPages = []string{
	"/", "/series", "/series?q=LAUNCH&per_page=2", "/series/1", "/series/1?last=5", "/series/3", "/series/4", "/bindings",
	"/findings", "/findings/1", "/findings/1?change=2", "/findings/2", "/findings/3",
	"/runs", "/runs?page=2&per_page=5", "/runs/40", "/runs/41", "/runs/42", "/runs/new",
}

func filledAPI() []string {
	paths := []string{"/api/status", "/feed.atom", "/metrics", "/healthz", "/api/openapi.yaml"}
	for _, page := range filledPages[1 : len(filledPages)-1] {
		paths = append(paths, "/api"+page)
	}
	return paths
}

func handlerFor(options Options) http.Handler {
	return newServer(context.Background(), options).handler()
}
