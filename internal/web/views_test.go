package web

import (
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/finding"
)

func TestOnlyADecidedFreshNightIsAllClear(t *testing.T) {
	with := func(verdicts ...bench.Verdict) bench.Report {
		report := reportOf(2)
		for _, verdict := range verdicts {
			report.Comparisons = append(report.Comparisons, compared(string(verdict), verdict, 1, 1))
		}
		return report
	}
	itself, dear := with(bench.Unjudged), with(bench.Same)
	itself.Base = itself.Head.SHA
	dear.Comparisons[0].Overhead = &bench.Overhead{After: around(50, 1), Budget: 40}
	const day = 24 * time.Hour
	for _, c := range []struct {
		want     status
		report   bench.Report
		failure  string
		age      time.Duration
		schedule string
		finding  finding.Kind
	}{
		{want: statusClear, report: with(bench.Same, bench.Faster, bench.Unjudged)},
		{want: statusClear, report: with(bench.Same), age: 5 * day, schedule: "0 2 1 * *"},
		{want: statusStale, report: with(bench.Same), age: 2 * day, schedule: "0 2 * * *"},
		{want: statusStale, report: with(bench.Same), age: 2 * day},
		{want: statusSlower, report: with(bench.Slower, bench.Failed), failure: "one failed"},
		{want: statusSlower, report: with(bench.Same), finding: finding.Drift},
		{want: statusOpen, report: with(bench.Same), finding: finding.Environment},
		{want: statusFailed, failure: "the build failed"},
		{want: statusNoNight, failure: "cancelled"},
		{want: statusIncomplete, report: with(bench.Same, bench.Undecided)},
		{want: statusIncomplete, report: with(bench.Same, bench.Skipped)},
		{want: statusOverBudget, report: dear},
		{want: statusNoCommit, report: itself},
		{want: statusUnjudged, report: with(bench.Unjudged)},
		{want: statusBaseline, report: with(bench.New)},
	} {
		s := newSite(t, func(o *Options) { o.Suites[0].Schedule = c.schedule })
		run := s.addNight("binding", now.Add(-c.age), c.failure, c.report)
		if c.finding != "" {
			f := regression(run, c.report, c.report.Comparisons...)
			f.Kind = c.finding
			s.must(s.Store.SaveFinding(t.Context(), &f))
		}
		got := read[struct{ Status status }](s, "/api/status").Status
		if page := s.ask("GET /", "", "").text; got != c.want || !strings.Contains(page, "<h1>"+c.want.Words().Headline) {
			t.Errorf("%s, want %s", got, c.want)
		}
	}
}

func TestListsFilterAndPage(t *testing.T) {
	s := newSite(t).fill()
	for path, want := range map[string]int{
		"/api/runs?per_page=8": 42, "/api/runs?state=failed": 1, "/api/runs?suite=binding&kind=night": 40,
		"/api/series?per_page=1": 4, "/api/series?q=LAUNCH+%5Bc%5D": 1, "/api/series?q=%25": 0, "/api/series?suite=null": 1,
		"/api/findings?state=open&kind=broken": 1, "/api/findings?q=launch": 1,
		// Only the second of a finding's benchmarks has a bracket after "launch".
		"/api/findings?q=launch+%5B&suite=binding&kind=regression": 1, "/api/findings?q=launch+%5Bc%5D": 0,
		"/api/bindings?per_page=1": 2,
	} {
		seen := map[string]bool{}
		for next := path; next != ""; {
			page := read[list[any]](s, next)
			for _, item := range page.Items {
				seen[fmt.Sprint(item)] = true
			}
			if next = page.Next; page.Total != want {
				t.Errorf("%s: a total of %d, want %d", path, page.Total, want)
			}
		}
		if len(seen) != want {
			t.Errorf("%s: %d items, want %d", path, len(seen), want)
		}
	}
}

func TestHistoryHasTwinAndMarks(t *testing.T) {
	s := newSite(t).fill()
	type history struct {
		Points []point
		Older  string
		Marks  []struct{ Index int }
	}
	got := read[history](s, "/api/series/1?last=5")
	if len(got.Points) != 5 || got.Points[4].Value != 125 || *got.Points[4].Twin != 80 || len(got.Marks) != 1 || got.Marks[0].Index != 4 {
		t.Errorf("%+v", got)
	}
	if older := read[history](s, got.Older); older.Points[0].Run != 31 || older.Points[4].Run != 35 || len(older.Marks) != 0 {
		t.Errorf("%+v", older)
	}
}

func TestFindingsArePlacedWhereTheyFirstShowed(t *testing.T) {
	var points []bench.Point
	for i, commit := range []string{"a", "b", "b", "d"} {
		points = append(points, bench.Point{Run: int64(i + 1), Commit: commit, Time: now.AddDate(0, 0, i)})
	}
	found := points[2].Time.Add(time.Second)
	for want, d := range map[int]findingDigest{
		1:  {Bad: "b", Run: 3, FoundAt: found},
		2:  {Bad: "never measured", Run: 4, FoundAt: found},
		3:  {Kind: finding.Environment, Run: 4, FoundAt: found},
		-1: {Kind: finding.Environment, Run: 9, FoundAt: found},
	} {
		if got := place(&d, points); got != want {
			t.Errorf("%+v: at %d, want %d", d, got, want)
		}
	}
}

func TestFindingShowsItsPairsAndLatestState(t *testing.T) {
	s := newSite(t).fill()
	pairs := read[struct{ Evidence evidence }](s, "/api/findings/1?change=2").Evidence.Samples
	if len(pairs) != 12 || pairs[0] != (pair{"confirm", 1, 300, 303}) {
		t.Errorf("%+v", pairs)
	}
	before := read[list[any]](s, "/api/findings?state=fixed").Total
	f, err := s.Store.Finding(t.Context(), 1)
	s.must(err)
	f.Apply(finding.Event{Kind: finding.Fix, At: now})
	s.must(errors.Join(s.Store.SaveFinding(t.Context(), &f), s.Store.Prune(t.Context(), now)))
	if after := read[list[any]](s, "/api/findings?state=fixed").Total; before != 0 || after != 1 {
		t.Errorf("%d fixed, then %d", before, after)
	}
	if page := s.ask("GET /findings/1", "", "").text; !strings.Contains(page, "retention drops") || !strings.Contains(page, "https://github.com/acme/binding/commit/"+f.Bad) {
		t.Error(page)
	}
}

func TestNullDriverAlwaysSaysSo(t *testing.T) {
	s := newSite(t).fill()
	for _, path := range []string{"/", "/series?suite=null", "/series/4", "/bindings?q=device", "/findings?suite=null", "/findings/3", "/runs/42", "/feed.atom"} {
		if !strings.Contains(s.ask("GET "+path, "", "").text, bench.NullDriver) {
			t.Errorf("%s does not", path)
		}
	}
}

func TestFeedKeepsNamesAsText(t *testing.T) {
	s := newSite(t).fill()
	var feed struct {
		Titles []string `xml:"entry>title"`
	}
	s.must(xml.Unmarshal([]byte(s.ask("GET /feed.atom", "", "").text), &feed))
	if !slices.Contains(feed.Titles, "["+hostile+"] Broken: a benchmark failed") || !slices.Contains(feed.Titles, "[binding] launch is 25.0% slower, with 1 more") {
		t.Errorf("%q", feed.Titles)
	}
}

func TestMetricsServeTheSampleAlerts(t *testing.T) {
	s := newSite(t).fill()
	s.addNight("binding", now, "failed", bench.Report{})
	metrics := s.ask("GET /metrics", "", "").text
	rules, err := os.ReadFile("../../deploy/prometheus-alerts.yml")
	s.must(err)
	for _, want := range append(regexp.MustCompile(`perfbot_\w+`).FindAllString(string(rules), -1),
		fmt.Sprintf(`perfbot_last_good_night_timestamp_seconds{suite="binding"} %g`, float64(now.Add(-7*time.Hour).Unix())),
		`perfbot_last_night_failed{suite="binding"} 1`, `perfbot_findings{kind="regression",state="open",suite="binding"} 1`, "perfbot_healthy 1") {
		if !strings.Contains(metrics, "\n"+want) {
			t.Errorf("no %s in\n%s", want, metrics)
		}
	}
}

func TestHealthzTellsOfAClosedDatabase(t *testing.T) {
	s := newSite(t)
	before := s.ask("GET /healthz", "", "").StatusCode
	s.must(s.Store.Close())
	if after := s.ask("GET /healthz", "", "").StatusCode; before != 200 || after != 503 {
		t.Error(before, after)
	}
}

func TestAxisHoldsAnyValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		level, noise := float64(random.IntN(3)-1)*math.Pow(10, 24*random.Float64()-12), float64(random.IntN(2))*math.Pow(10, 12*random.Float64()-10)
		values := []float64{level, level * (1 + noise*random.NormFloat64())}
		y := fit(values)
		if ticks := y.ticks("ns"); len(ticks) < 2 || y.low >= slices.Min(values) || y.high <= slices.Max(values) || ticks[0].Label == ticks[1].Label {
			t.Fatalf("%v: %+v, %v", values, y, ticks)
		}
	}
}

func TestFlameGraph(t *testing.T) {
	stacks := []bench.FunctionCost{{Name: "a;new", After: 0.5}, {Name: "a;gone", Before: 0.5}, {Name: "b", Before: 1, After: 1}}
	for zoom, want := range map[string]string{
		"":  "all 0+100 even, a 0+50 even, b 50+50 even, gone 0+25 down3, new 25+25 up3",
		"1": "all 0+100 even, a 0+100 even, gone 0+50 down3, new 50+50 up3",
	} {
		var frames []string
		for _, f := range drawFlame(stacks, zoom).Frames {
			frames = append(frames, fmt.Sprintf("%s %g+%g %s", f.Name, f.X, f.Width, f.Heat()))
		}
		if got := strings.Join(frames, ", "); got != want {
			t.Errorf("zoom %q: %s", zoom, got)
		}
	}
}
