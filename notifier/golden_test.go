package notifier_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
	"github.com/perfbot/perfbot/internal/githubtest"
)

var (
	update  = flag.Bool("update", false, "rewrite the files in testdata")
	markers = regexp.MustCompile(`<!-- .* -->\n?`)
)

func golden(t testing.TB, name string, issue githubtest.Issue) {
	t.Helper()
	text := "# " + issue.Title + "\n\n" + issue.Body
	for _, c := range issue.Comments {
		text += "\n\n---\n\n" + c.Body
	}
	text = strings.TrimSpace(markers.ReplaceAllString(text, "")) + "\n"
	path := filepath.Join("testdata", name+".md")
	if *update {
		equal(t, "writing "+path, os.WriteFile(path, []byte(text), 0o644), nil)
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), text); err != nil || diff != "" {
		t.Errorf("%s differs (%v); if that is meant, run with -update:\n%s", path, err, diff)
	}
}

func history(n int, bad string, at int, level func(i int) float64) []bench.Point {
	points := make([]bench.Point, n)
	for i := range points {
		points[i] = bench.Point{Commit: sha(fmt.Sprint(i / 2)), Estimate: around(level(i)*(1+math.Sin(float64(i*i))/90), 0)}
	}
	points[at].Commit = bad
	return points
}

func fullRegression() finding.Finding {
	f := regression("tensor map encode", 0.234)
	f.Culprits[0].Subject = "Validate strides before encoding a tensor map"
	f.Changes[0].History = history(21, f.Bad, 20, func(i int) float64 { return 101.3 + float64(i/20)*23.7 })
	f.Changes = append(f.Changes, finding.Change{Comparison: compared("tensor map encode three operands", 312, 0.221)}, finding.Change{Comparison: allocation("tensor map encode")})
	f.Profile = &bench.ProfileDiff{Functions: []bench.FunctionCost{{Name: "cudaffi.checkStrides", After: 0.171}, {Name: "runtime.mallocgc", After: 0.058}}}
	f.Steps = []finding.Step{{Base: f.Good, Head: sha("middle"), Outcome: "same"}, {Base: f.Good, Head: f.Bad, Outcome: "slower"}}
	return f
}

func allocation(name string) bench.Comparison {
	return bench.Comparison{
		Name: name, Unit: "allocs/op", Exact: true,
		Hardware: facts.Hardware(), Verdict: bench.Slower, Pairs: 24, After: around(1, 0), Change: around(1, 0),
	}
}

func withVerdict(c bench.Comparison, verdict bench.Verdict, reason string) bench.Comparison {
	c.Verdict, c.Reason = verdict, reason
	if verdict == bench.Failed || verdict == bench.Skipped || verdict == bench.Removed {
		c.Pairs, c.Overhead = 0, nil
	}
	return c
}

func TestGoldenRegression(t *testing.T) {
	w := newWorld(t)
	f := fullRegression()
	w.hub.AddPull(githubtest.Pull{Author: "contributor", Head: f.Bad, Merged: true})
	id := w.add(f)
	w.sync()
	golden(t, "regression", w.issue(id))

	for _, step := range []struct {
		event finding.Event
		now   float64
	}{
		{finding.Event{Kind: finding.Worsen, Size: 0.41, Commits: []bench.Commit{commit("Check the box size too")}}, 0.41},
		{finding.Event{Kind: finding.Fix, Commits: []bench.Commit{commit("Cache the validation")}}, 0.004},
		{finding.Event{Kind: finding.Return, Size: 0.25, Commits: []bench.Commit{commit("Drop the cache"), commit("Rename a field")}}, 0.25},
		{finding.Event{Kind: finding.Accept, By: maintainer, Reason: "safety first"}, 0.25},
	} {
		w.wait(24 * time.Hour)
		step.event.Head = sha(string(step.event.Kind))
		w.finding(id).Changes[0].Now = new(compared("tensor map encode", 101.3, step.now))
		w.happen(id, step.event)
		w.sync()
	}
	golden(t, "life", w.issue(id))
}

func TestGoldenOtherFindings(t *testing.T) {
	w := newWorld(t)
	wide := regression("launch with 4 arguments", 0.026)
	wide.Culprits, wide.Narrowing = []bench.Commit{commit("Pack arguments"), commit("Bump Go"), commit("Fix a typo")}, true
	wide.Changes[0].Comparison = compared("launch with 4 arguments", 3850, 0.026)
	wide.Changes[0].Overhead.Decisive, wide.Changes[0].Hardware = true, bench.NullDriver+", Xeon 8480C"
	wide.Facts = bench.Facts{"gpu": bench.NullDriver, "cpu": "Xeon 8480C"}
	wide.Notes = []string{"Each side was built once; set `layouts` to rule out link order."}

	drift := regression("event record", 0.12)
	drift.Kind, drift.Culprits = finding.Drift, nil
	drift.Changes[0].History = history(60, drift.Bad, 59, func(i int) float64 { return 101.3 * (1 + float64(i)*0.002) })

	environment := regression("launch and sync", 0.15)
	environment.Kind, environment.Culprits = finding.Environment, nil
	environment.Changes[0].History = history(8, environment.Bad, 6, func(i int) float64 { return 101.3 + float64(i/6)*15 })
	environment.FactChanges = []bench.FactChange{{Name: "driver", Before: "575.57.08", After: "580.65.06"}}

	crash := breakage("some benchmarks failed", "")
	crash.Breakage.Failed = []bench.Missing{{Name: "compile with NVRTC", Failed: true, Reason: "cannot open /opt/cuda/lib/libnvrtc.so"}}

	for name, f := range map[string]finding.Finding{
		"range": wide, "drift": drift, "environment": environment, "crash": crash,
		"broken": breakage("the build failed", "\x1b[1m# acme/binding\x1b[0m\n/var/lib/perfbot/builds/1f/launch.go:41:9: undefined: packArguments\nmake: *** [Makefile:7: bench] Error 1"),
	} {
		w.feed.Findings, w.ledger = nil, newLedger()
		id := w.add(f)
		w.sync()
		golden(t, name, w.issue(id))
	}
}

func TestGoldenStatus(t *testing.T) {
	w := newWorld(t)
	w.add(fullRegression())
	faster := regression("current device", -0.38)
	faster.Kind, faster.Culprits[0].Subject = finding.Improvement, "Skip the context check"
	w.add(faster)
	w.finding(w.add(regression("graph replay", 0.05))).State = finding.Suspected
	costly := compared("launch with 4 arguments", 3850, 0)
	costly.Overhead.Budget = 500
	night := w.night(compared("tensor map encode", 101.3, 0.234), compared("current device", 24, 0), costly,
		withVerdict(compared("event record", 410, 0.025), bench.Undecided, ""), withVerdict(compared("pointer attribute", 66, 0), bench.New, ""),
		withVerdict(compared("compile with NVRTC", 1, 0), bench.Skipped, "NVRTC is not installed"))
	night.Report.Notes = []string{"The night's budget ran out before every suspect was confirmed; raise `budget`."}
	w.feed.Mutes = []finding.Mute{{Suite: "binding", Pattern: "launch with 16*", Until: w.now().AddDate(0, 0, 7)}, {Suite: "binding", Pattern: "expired", Until: w.now()}}
	python := *night
	python.Run.Suite, python.Report.Comparisons = "python", []bench.Comparison{compared("current device [cupy]", 190, 0), compared("current device [numba]", 2400, 0), compared("tensor map encode [cupy]", 3100, 0)}
	w.feed.Nights = append(w.feed.Nights, python)
	w.sync()
	golden(t, "status", w.titled("[binding] Performance status")[0])

	w = newWorld(t)
	w.night(compared("current device", 24, 0), compared("tensor map encode", 101.3, 0.002))
	w.sync()
	golden(t, "quiet", w.status())
}

func TestGoldenPull(t *testing.T) {
	w := newWorld(t)
	number := w.hub.AddPull(githubtest.Pull{Author: "contributor", Head: sha("head"), Base: "main"})
	w.feed.Pulls = []finding.Outcome{w.pullRun(number, sha("head"), bench.Done, compared("tensor map encode", 101.3, 0.234), compared("current device", 24, 0))}
	w.sync()
	golden(t, "pull", w.hub.Issue(number))
}
