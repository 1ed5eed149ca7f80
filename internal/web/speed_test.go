package web

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/scale/fill"
	"github.com/perfbot/perfbot/store"
)

var scale = flag.Int("scale", 1, "BenchmarkAnswers stores this many times 1,000 series and 300 findings")

const fiveYears = 1826

// BenchmarkAnswers times each page and API call over loopback, client included.
// The CPU time is the whole process's, and holds up on a busy machine.
func BenchmarkAnswers(b *testing.B) {
	dir, suite := b.TempDir(), bench.Suite{Name: "large", Repo: "https://github.com/acme/large"}
	history := fill.History{Suite: suite.Name, Series: 1000 * *scale, Nights: fiveYears, Findings: 300 * *scale, End: time.Now()}
	written := history.Write(b.Context(), dir)
	db, err := store.Open(b.Context(), dir)
	if err := errors.Join(written, err); err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	s := newSite(b, func(o *Options) { o.Store, o.Now, o.Suites = db, time.Now, []bench.Suite{suite} })
	// {} stands for a number from 1 to most.
	pages := []struct {
		path string
		most int
	}{
		{"/series", 1}, {"/series?q=operation+{}", 50}, {"/series?page={}", 20 * *scale}, {"/series/{}", history.Series}, {"/bindings", 1},
		{"/findings", 1}, {"/findings/{}", history.Findings}, {fmt.Sprint("/findings/", history.Findings), 1}, {"/runs", 1}, {"/runs?suite=large&page={}", 30}, {"/runs/{}", fiveYears},
	}
	for _, path := range []string{"/", "/runs/new", "/api/status", "/api/runs/1/log", "/feed.atom", "/metrics", "/healthz"} {
		b.Run("GET "+path, func(b *testing.B) { timeAnswers(b, s, "GET "+path, 1) })
	}
	for _, page := range pages {
		for _, line := range []string{"GET " + page.path, "GET /api" + page.path} {
			b.Run(line, func(b *testing.B) { timeAnswers(b, s, line, page.most) })
		}
	}
	b.Run("POST /api/runs", func(b *testing.B) { timeAnswers(b, s, "POST /api/runs", 1) })
}

func timeAnswers(b *testing.B, s *site, line string, most int) {
	random, asker := rand.New(rand.NewPCG(1, 2)), site{b, s.Options, s.url}
	var wall, cpu []time.Duration
	for b.Loop() {
		began, used := time.Now(), cpuTime()
		if got := asker.ask(strings.Replace(line, "{}", fmt.Sprint(1+random.IntN(most)), 1), token, ""); got.StatusCode >= 300 {
			b.Fatal(got.Status, got.text)
		}
		wall, cpu = append(wall, time.Since(began)), append(cpu, cpuTime()-used)
	}
	for unit, times := range map[string][]time.Duration{"p95-ms": wall, "p95-cpu-ms": cpu} {
		slices.Sort(times)
		b.ReportMetric(times[(len(times)*95+99)/100-1].Seconds()*1000, unit)
	}
	b.ReportMetric(slices.Max(wall).Seconds()*1000, "max-ms")
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "kept-MB")
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
