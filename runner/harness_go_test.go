package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
)

const goSampleBenchmarks = `package sample

import (
	"fmt"
	"os"
	"testing"
)

var sink []byte

func appendNote(name string, value any) {
	file, _ := os.OpenFile(os.Getenv("NOTES")+"/"+name, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	fmt.Fprintln(file, value)
	file.Close()
}

func BenchmarkClassic(b *testing.B) {
	b.SetBytes(64)
	for range b.N {
		sink = make([]byte, 64)
	}
}

func BenchmarkLoop(b *testing.B) {
	appendNote("set-ups", os.Getpid())
	for b.Loop() {
		sink = make([]byte, 32)
	}
	b.SetBytes(32)
}

func BenchmarkMetric(b *testing.B) {
	for b.Loop() {
		sink = make([]byte, 16)
	}
	b.ReportMetric(7, "items/op")
	b.ReportMetric(2, "ms")
}

func BenchmarkTable(b *testing.B) {
	for _, name := range []string{"size-64", "a[1]/b c"} {
		b.Run(name, func(b *testing.B) {
			for range b.N {
				sink = make([]byte, 8)
			}
		})
	}
}

func BenchmarkParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_ = fmt.Sprint(b.N)
		}
	})
}
`

const goFailingBenchmarks = `package sample

import "testing"

func BenchmarkSkip(b *testing.B)  { b.Skip("no device") }
func BenchmarkPanic(b *testing.B) { panic("index out of range") }
func BenchmarkLateFatal(b *testing.B) {
	if b.N > 1 {
		b.Fatal("wrong sum")
	}
}
`

func newGoProject(t *testing.T, files ...string) (p *project, commit string) {
	p = newProject(t)
	p.suite.Run, p.suite.Harness = "", bench.Harness{Name: bench.HarnessGo, Args: []string{"-cpu=2"}}
	return p, p.commit(append(files, "go.mod", "module example.com/sample\n\ngo 1.27\n", "sample_test.go", goSampleBenchmarks)...)
}

func listKeys(m bench.Measurement) (keys []bench.Key) {
	for _, samples := range m.Samples {
		keys = append(keys, samples.Key)
	}
	return keys
}

func TestGoAdapterInterleavesUnderTheNativeNames(t *testing.T) {
	p, commit := newGoProject(t)
	m := p.measure(Job{Base: commit, Screen: true})
	for _, samples := range m.Samples {
		isParallel := strings.Contains(samples.Name, "Parallel")
		if samples.Pairs[0].InTurns == isParallel || isParallel != strings.Contains(samples.MethodReason, "RunParallel") {
			t.Errorf("%v: interleaved %t, reason %q", samples.Key, samples.Pairs[0].InTurns, samples.MethodReason)
		}
	}
	equal(t, samplesOf(t, m, "example.com/sample BenchmarkLoop-2", "allocs/op").Pairs[0].Head, []float64{1})
	equal(t, samplesOf(t, m, "example.com/sample BenchmarkMetric-2", "items/op").Pairs[0].Head[0], 7)
	equal(t, m.Facts[bench.FactMethod], "go adapter")
	equal(t, len(p.note("set-ups")), 4) // twice in each process, however many blocks it ran

	p.suite.Harness, p.suite.Run = bench.Harness{}, "go test -run=NONE -bench=. -benchtime=100x -benchmem -cpu=2"
	equal(t, listKeys(m), listKeys(p.measure(Job{})))
}

func TestGoAdapterReportsFailuresOneByOne(t *testing.T) {
	p, _ := newGoProject(t, "failing_test.go", goFailingBenchmarks)
	p.suite.Include = []string{"BenchmarkSkip", "BenchmarkPanic", "BenchmarkLateFatal", "BenchmarkClassic"}
	m := p.measure(Job{})
	equal(t, namesIn(m), []string{"example.com/sample BenchmarkClassic-2"})
	equal(t, len(m.HeadMissing), 3)
	for i, expected := range []string{"wrong sum", "index out of range", "no device"} {
		if missing := m.HeadMissing[i]; !strings.Contains(missing.Reason, expected) || missing.Failed != (i < 2) {
			t.Errorf("got %+v, expected %q", missing, expected)
		}
	}
	p.suite.Include = []string{"BenchmarkClassic"}
	equal(t, p.measure(Job{}).HeadMissing, nil)
}

func TestGoAdapterRelinksEachDecidingPair(t *testing.T) {
	const addressBenchmark = `package sample

import (
	"reflect"
	"testing"
)

func BenchmarkAddress(b *testing.B) { b.ReportMetric(float64(reflect.ValueOf(appendNote).Pointer()), "address") }
`
	p, commit := newGoProject(t, "address_test.go", addressBenchmark)
	w := p.open()
	only := []string{"example.com/sample BenchmarkAddress-2", "example.com/sample BenchmarkTable/a[1]/b_c-2"}
	countAddresses := func(j Job) int {
		j.Base, j.Head, j.Only, j.To = commit, commit, only, 3
		m, err := w.Measure(t.Context(), j)
		check(t, err)
		equal(t, namesIn(m), only)
		addresses := map[float64]bool{}
		for _, pair := range samplesOf(t, m, only[0], "address").Pairs {
			equal(t, pair.Base[0], pair.Head[0])
			addresses[pair.Head[0]] = true
		}
		return len(addresses)
	}
	equal(t, countAddresses(Job{Screen: true}), 1)
	equal(t, countAddresses(Job{FreshLayouts: true}), 3)
	leftovers, _ := filepath.Glob(filepath.Join(p.runner.options.Dir, "builds/*/build/checkout/.perfbot/layouts/*"))
	equal(t, len(leftovers), 0)
}

func TestGoAdapterFallsBackOnWholeProcesses(t *testing.T) {
	p, commit := newGoProject(t)
	// A list of values for GOMAXPROCS takes the same path as a version of Go that cannot be patched.
	p.suite.Harness.Args, p.suite.Include = []string{"-cpu=1,2", "-benchtime=10x"}, []string{"BenchmarkClassic"}
	m := p.measure(Job{Base: commit, Screen: true, To: 2})
	equal(t, namesIn(m), []string{"example.com/sample BenchmarkClassic", "example.com/sample BenchmarkClassic-2"})
	for _, samples := range m.Samples {
		isInterleaved := slices.ContainsFunc(samples.Pairs, func(pair bench.Pair) bool { return pair.InTurns || pair.Base == nil })
		if isInterleaved || len(samples.Pairs) != 2 || !strings.Contains(samples.MethodReason, "cannot hook") {
			t.Errorf("%+v", samples)
		}
	}
}

func TestGoAdapterPatchesAToolchainInTheModuleCache(t *testing.T) {
	p, _ := newGoProject(t)
	output, err := exec.Command("go", "env", "GOROOT").Output()
	check(t, err)
	// A module cache that holds a link to the toolchain stands for a downloaded one.
	moduleCache := t.TempDir()
	goRoot := filepath.Join(moduleCache, "toolchain")
	check(t, os.Symlink(strings.TrimSpace(string(output)), goRoot))
	p.suite.Env["GOMODCACHE"], p.suite.Env["GOROOT"], p.suite.Include = moduleCache, goRoot, []string{"BenchmarkClassic"}
	equal(t, p.measure(Job{}).Samples[0].Pairs[0].InTurns, true)
}
