package runner

import (
	"errors"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

const goCrashingBenchmarks = `package sample

import (
	"os"
	"testing"
)

func BenchmarkCrash(b *testing.B) {
	b.Run("before", BenchmarkClassic)
	b.Run("exit", func(*testing.B) { os.Exit(0) })
	b.Run("goroutine", func(b *testing.B) {
		if b.N > 1 {
			go panic("nil map")
			select {}
		}
	})
	b.Run("later", BenchmarkClassic)
}

func BenchmarkExcludedHang(*testing.B) { select {} }
`

func TestGoAdapterRestartsAfterACrash(t *testing.T) {
	p, commit := newGoProject(t, "crash_test.go", goCrashingBenchmarks)
	p.suite.Include = []string{"BenchmarkCrash/*"}
	m := p.measure(Job{Base: commit, Screen: true})
	equal(t, namesIn(m), []string{"example.com/sample BenchmarkCrash/before-2", "example.com/sample BenchmarkCrash/later-2"})
	equal(t, m.Samples[len(m.Samples)-1].Pairs[0].InTurns, true)
	equal(t, m.HeadMissing, []bench.Missing{
		{Name: "example.com/sample BenchmarkCrash/exit-2", Failed: true, Reason: "the benchmark ended its process (exit status 0)"},
		{Name: "example.com/sample BenchmarkCrash/goroutine-2", Failed: true, Reason: "the benchmark ended its process (exit status 2) panic: nil map"},
	})
}

func TestGoAdapterIncludesAFormerName(t *testing.T) {
	const name = "example.com/sample BenchmarkRenamed-2"
	p, _ := newGoProject(t)
	p.suite.Include, p.suite.Aliases = []string{"BenchmarkRenamed"}, map[string]string{"example.com/sample BenchmarkClassic-2": name}
	equal(t, namesIn(p.measure(Job{})), []string{name})
}

func TestGoAdapterInterleavesSubBenchmarksInAnyOrder(t *testing.T) {
	const source = `package sample

import (
	"strings"
	"testing"
)

func BenchmarkOrder(b *testing.B) {
	for _, name := range strings.Fields("ORDER") {
		b.Run(name, BenchmarkClassic)
	}
}
`
	p, base := newGoProject(t, "order_test.go", strings.Replace(source, "ORDER", "a b c", 1))
	head := p.commit("order_test.go", strings.Replace(source, "ORDER", "c b a", 1))
	p.suite.Include = []string{"BenchmarkOrder/*"}
	m := p.measure(Job{Base: base, Head: head, Screen: true})
	equal(t, len(namesIn(m)), 3)
	for _, samples := range m.Samples {
		if pair := samples.Pairs[0]; !pair.InTurns || pair.Base == nil {
			t.Errorf("%v is not interleaved: %+v", samples.Key, pair)
		}
	}
}

const goSetUpBenchmarks = `package sample

import (
	"sync"
	"testing"
	"time"
)

func BenchmarkSetUpTimed(b *testing.B) { b.ReportMetric(30e6/float64(b.N)+100, "ns/op") }

var initialize = sync.OnceFunc(func() { time.Sleep(300 * time.Millisecond) })

func BenchmarkSetUpOnce(b *testing.B) {
	initialize()
	BenchmarkClassic(b)
}
`

func TestGoAdapterSpreadsATimedSetUp(t *testing.T) {
	p, commit := newGoProject(t, "setup_test.go", goSetUpBenchmarks)
	p.suite.Include = []string{"BenchmarkSetUp*"}
	m := p.measure(Job{Base: commit, Screen: true})
	if ns := samplesOf(t, m, "example.com/sample BenchmarkSetUpTimed-2", "ns").Pairs[0].Head[0]; ns > 150 {
		t.Errorf("a call of 100 ns after a set-up of 30 ms reads %g ns", ns)
	}
	equal(t, samplesOf(t, m, "example.com/sample BenchmarkSetUpOnce-2", "ns").Pairs[0].InTurns, true)
}

func TestGoAdapterUnpinsNewThreads(t *testing.T) {
	// Blocking system calls make the runtime start threads, some from the pinned one.
	const source = `package sample

import (
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
)

func BenchmarkThreadsStart(b *testing.B) {
	if b.N > 1 {
		var sleeping sync.WaitGroup
		for range 32 {
			sleeping.Go(func() { syscall.Nanosleep(&syscall.Timespec{Nsec: 5e6}, nil) })
		}
		sleeping.Wait()
	}
	b.ReportMetric(1e5, "ns/op")
}

func BenchmarkThreadsParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
		}
	})
	masks := map[string]bool{}
	paths, _ := filepath.Glob("/proc/self/task/*/status")
	for _, path := range paths {
		status, _ := os.ReadFile(path)
		masks[string(regexp.MustCompile("Cpus_allowed:.*").Find(status))] = true
	}
	b.ReportMetric(float64(len(masks)), "masks")
}
`
	p, _ := newGoProject(t, "threads_test.go", source)
	p.suite.Include = []string{"BenchmarkThreads*"}
	equal(t, samplesOf(t, p.measure(Job{}), "example.com/sample BenchmarkThreadsParallel-2", "masks").Pairs[0].Head, []float64{1})
}

func TestGoAdapterDoesNotWaitForAServer(t *testing.T) {
	p, _ := newGoProject(t, "server_test.go", `package sample

import (
	"os"
	"os/exec"
)

func init() {
	server := exec.Command("sleep", "3600")
	server.Stdout, server.Stderr = os.Stdout, os.Stderr
	server.Start()
}
`)
	p.suite.Include = []string{"BenchmarkClassic"}
	equal(t, len(namesIn(p.measure(Job{}))), 1)
}

func TestGoAdapterBuildsEveryModuleOfAWorkspace(t *testing.T) {
	const source = "package sample\n\nimport \"testing\"\n\nfunc BenchmarkA(b *testing.B) { b.ReportMetric(1e7, \"ns/op\") }\n"
	p := newProject(t)
	p.suite.Run, p.suite.Harness = "", bench.Harness{Name: bench.HarnessGo, Args: []string{"-cpu=2", "-benchmem"}}
	p.commit("go.work", "go 1.27\nuse ./a\nuse ./b\n", "a/go.mod", "module a\n", "a/a_test.go", source, "b/go.mod", "module b\n", "b/b_test.go", source)
	equal(t, namesIn(p.measure(Job{})), []string{"a BenchmarkA-2", "b BenchmarkA-2"})

	broken := p.commit("b/b_test.go", "<<<<<<< HEAD\n"+source)
	_, err := p.open().Measure(t.Context(), Job{Head: broken, To: 1})
	if _, isBuildError := errors.AsType[*BuildError](err); !isBuildError {
		t.Errorf("a test file that does not parse gave %v, expected a build error", err)
	}
}
