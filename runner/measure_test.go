package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

const oneResult = "BenchmarkA 1 100 ns/op\n"

func TestWholeProcessesAlternateInBalancedOrder(t *testing.T) {
	p := newProject(t)
	base := p.commit("results", "BenchmarkA 1 100 ns/op 0 allocs/op 5 MB/s\nBenchmarkGone 1 1 ns/op\n")
	head := p.commit("results", "BenchmarkA 1 2 us/op 1 allocs/op 4 MB/s\n")
	p.suite.Run = `echo $PERFBOT_COMMIT >> $NOTES/order; cat results`
	m := p.measure(Job{Base: base, Head: head, From: 4, To: 36})

	equal(t, m.Pairs, 32)
	equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs[0], bench.Pair{Index: 4, Base: []float64{100}, Head: []float64{2000}})
	equal(t, samplesOf(t, m, "BenchmarkGone", "ns").Pairs[31], bench.Pair{Index: 35, Base: []float64{1}})
	equal(t, samplesOf(t, m, "BenchmarkA", "allocs/op").Exact, true)
	equal(t, samplesOf(t, m, "BenchmarkA", "MB/s").Better, bench.HigherIsBetter)
	if m.Facts[bench.FactCPU] == "" || m.Facts[bench.FactKernel] == "" || m.Facts["go"] == "" || m.Facts.HasGPU() {
		t.Errorf("facts: %v", m.Facts)
	}
	for four := range slices.Chunk(p.note("order"), 4) {
		if four[0] == four[1] || four[0] == four[2] || four[2] == four[3] {
			t.Errorf("unbalanced pairs: %v", four)
		}
	}
	equal(t, p.git("status", "--porcelain"), "")
}

func TestBudgetStillGivesOnePair(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	m := p.measure(Job{To: 50, Budget: time.Nanosecond})
	equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs, []bench.Pair{{Head: []float64{100}}})
}

func TestResultFilesTwinsAliasesAndOnly(t *testing.T) {
	p := newProject(t)
	base := p.commit("sub/r", "BenchmarkOld 1 10 ns/op\nBenchmarkB 1 1 ns/op\nBenchmarkC 1 1 ns/op\nBenchmarkRef 1 1 ns/op\n", "sub/c", "BenchmarkOld 1 7 ns/op\n")
	head := p.commit("sub/r", "BenchmarkNew 1 12 ns/op\nBenchmarkB 1 1 ns/op\nBenchmarkC 1 1 ns/op\nBenchmarkRef 1 1 ns/op\n", "sub/c", "BenchmarkNew 1 8 ns/op\n")
	p.suite.Dir, p.suite.Results, p.suite.TwinResults = "sub", "*.out", "$PERFBOT_CHECKOUT/sub/c.out"
	p.suite.Run = `cat r >> r.out; cp c c.out; cp $PERFBOT_ONLY $NOTES/only; echo "$PERFBOT_GO_FILTER" > $NOTES/filter; echo BenchmarkNoise 1 1 ns/op`
	p.suite.Aliases = map[string]string{"BenchmarkOld": "BenchmarkNew"}
	p.suite.Overrides = []bench.Override{{Match: regexp.MustCompile("^BenchmarkB$"), Twin: "BenchmarkRef"}}
	m := p.measure(Job{Base: base, Head: head, To: 2, Only: []string{"BenchmarkNew", "BenchmarkB"}})

	equal(t, namesIn(m), []string{"BenchmarkB", "BenchmarkNew", "BenchmarkNew [C]", "BenchmarkRef"})
	renamed := samplesOf(t, m, "BenchmarkNew", "ns")
	equal(t, renamed.Twin, "BenchmarkNew [C]")
	equal(t, renamed.Pairs[1], bench.Pair{Index: 1, Base: []float64{10}, Head: []float64{12}})
	equal(t, samplesOf(t, m, "BenchmarkNew [C]", "ns").Pairs[0].Base, []float64{7})
	equal(t, samplesOf(t, m, "BenchmarkB", "ns").Twin, "BenchmarkRef")
	equal(t, p.note("only"), []string{"BenchmarkB", "BenchmarkNew", "BenchmarkOld", "BenchmarkRef"})
	equal(t, p.note("filter"), []string{"^(BenchmarkB|BenchmarkNew|BenchmarkOld|BenchmarkRef)$"})
}

func TestFailingSideIsTriedThreeTimesAndBlamed(t *testing.T) {
	for script, cause := range map[string]string{
		"cat results; exit 3":        "exited with status 3",
		"cat results; kill -SEGV $$": "SIGSEGV",
		"echo hello":                 "gave no results",
		"yes":                        "more than 256 MB",
	} {
		t.Run(cause, func(t *testing.T) {
			p := newProject(t)
			base := p.commit("results", oneResult, "run", "cat results")
			head := p.commit("run", "echo try >> $NOTES/tries; echo first words; "+script)
			p.suite.Run = "sh run"
			_, err := p.try(Job{Base: base, Head: head})
			e := failsWith[*SideError](t, err, cause)
			// The shell reports a crash on standard error, which may be read first.
			if e.Commit != head || e.Hung || !strings.Contains(e.Log[:min(len(e.Log), 100)], "first words") || len(e.Log) > 40<<10 {
				t.Errorf("%.200v with a log of %d bytes", e, len(e.Log))
			}
			equal(t, len(p.note("tries")), 3)
		})
	}
}

func TestFlakeIsRetried(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Run = `echo try >> $NOTES/tries; test $(wc -l < $NOTES/tries) -gt 2 && cat results`
	equal(t, p.measure(Job{}).Pairs, 1)
}

func TestStaleResultsAreNeverRead(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Run, p.suite.Results = "true", "results"
	_, err := p.try(Job{})
	_ = failsWith[*SideError](t, err, `no file that matches "results"`)
}

func TestNamedFailuresKeepTheOtherResults(t *testing.T) {
	p := newProject(t)
	base := p.commit("results", oneResult+"BenchmarkB 1 1 ns/op\nBenchmarkLater 1 1 ns/op\n")
	head := p.commit("results", oneResult+"--- FAIL: BenchmarkB\n    b_test.go:1: broken\n")
	p.suite.Run = "cat results; ! grep -q FAIL results"
	m := p.measure(Job{Base: base, Head: head})
	equal(t, samplesOf(t, m, "BenchmarkA", "ns").Pairs[0].Head, []float64{100})
	equal(t, m.HeadMissing, []bench.Missing{
		{Name: "BenchmarkB", Failed: true, Reason: "b_test.go:1: broken"},
		{Name: "BenchmarkLater", Failed: true, Reason: "the process failed without reporting it"},
	})
}

func TestChildrenGetNoSecrets(t *testing.T) {
	for _, name := range []string{"GITHUB_TOKEN", "PERFBOT_TRIGGER_TOKEN", "CREDENTIALS_DIRECTORY", "AWS_SECRET_ACCESS_KEY", "DB_PASSWORD"} {
		t.Setenv(name, "hush")
	}
	t.Setenv("PIP_INDEX_URL", "https://me:hush@example.invalid/simple")
	t.Setenv("TOKENIZERS_PARALLELISM", "kept")
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Env["MINE"] = "$PERFBOT_COMMIT:$GITHUB_TOKEN"
	p.suite.Build = `env >> $NOTES/env`
	p.suite.Run = `env >> $NOTES/env; tr '\0' '\n' < /proc/$PPID/environ >> $NOTES/env; cat results`
	p.measure(Job{})
	env := strings.Join(p.note("env"), "\n")
	if strings.Contains(env, "hush") || !strings.Contains(env, "=kept") || !strings.Contains(env, "MINE="+p.git("rev-parse", "HEAD")+":$GITHUB_TOKEN") {
		t.Error("a secret was passed on, or a plain variable was not")
	}
}

func TestOneMeasurementAtATime(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Build = `! test -d $NOTES/busy`
	p.suite.Run = `mkdir $NOTES/busy || echo clash >> $NOTES/clashes; sleep 0.03; rmdir $NOTES/busy; cat results`
	done := make(chan error)
	for range 3 {
		w, err := New(Options{Dir: t.TempDir()}).Open(t.Context(), p.suite, nil)
		check(t, err)
		go func() {
			_, err := w.Measure(t.Context(), Job{Head: w.Head(), To: 4})
			done <- err
		}()
	}
	for range 3 {
		check(t, <-done)
	}
	equal(t, len(p.note("clashes")), 0)
}

func TestProfileNamesTheFunctionThatMoved(t *testing.T) {
	p := newProject(t)
	base := p.commit("stacks", "main;encode;runtime.cgocall 60\nmain;check 40\n")
	head := p.commit("stacks", "main;encode;runtime.cgocall 110\nmain;check 40\n")
	if diff, err := p.open().Profile(t.Context(), base, head, nil, bench.Target{}); diff != nil || err != nil {
		t.Errorf("with no command: %v, %v", diff, err)
	}
	for _, p.suite.Profile = range []string{"cat stacks", "echo done 1; cp stacks $PERFBOT_PROFILE"} {
		diff, err := p.open().Profile(t.Context(), base, head, []string{"A"}, bench.Target{})
		check(t, err)
		equal(t, diff.Functions, []bench.FunctionCost{{Name: "encode", Before: 0.6, After: 1.1}})
		equal(t, len(diff.Stacks), 2)
	}
}

// BenchmarkPair times a pair of processes that only print 200 results.
func BenchmarkPair(b *testing.B) {
	var results strings.Builder
	for i := range 200 {
		fmt.Fprintf(&results, "Benchmark%d 1 100 ns/op\n", i)
	}
	file := filepath.Join(b.TempDir(), "results")
	if err := os.WriteFile(file, []byte(results.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	w, err := New(Options{Dir: b.TempDir()}).Open(b.Context(), bench.Suite{Builtin: true}, nil)
	if err != nil {
		b.Fatal(err)
	}
	w.suite.Run = "exec cat " + file
	b.ResetTimer()
	if _, err := w.Measure(b.Context(), Job{Base: w.Head(), Head: w.Head(), To: b.N}); err != nil {
		b.Fatal(err)
	}
}

func TestChildrenCannotReadPerfbotsEnvironment(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read any process")
	}
	p := newProject(t)
	p.commit("results", oneResult)
	p.suite.Run = fmt.Sprintf("cat /proc/$PPID/environ > /dev/null && ! cat /proc/%d/environ && cat results", os.Getpid())
	p.measure(Job{})
}

func TestUnusableDataFolderBlamesNobody(t *testing.T) {
	p := newProject(t)
	p.commit("results", oneResult)
	_, err := New(Options{Dir: p.dir + "/results/data"}).Open(t.Context(), p.suite, nil)
	_ = failsWith[*InfraError](t, err, "not a directory")
}
