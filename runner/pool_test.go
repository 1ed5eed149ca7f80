package runner

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/host"
)

// enablePool lists this host's CPUs several times, so that a pool has room for four pairs.
func enablePool(t *testing.T) {
	getCPUs := host.CPUs
	host.CPUs = func() []int { return slices.Repeat(getCPUs(), 8)[:8] }
	t.Cleanup(func() { host.CPUs = getCPUs })
}

// The first call is slow, so that a start-up outweighs the blocks. Each block
// fails if another is running, and each process records how many are alive.
const pooledBenchmark = `package sample

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	marker := os.Getenv("NOTES") + "/alive-" + strconv.Itoa(os.Getpid())
	os.WriteFile(marker, nil, 0o600)
	defer os.Remove(marker)
	time.Sleep(time.Second)
	m.Run()
}

var runCount int

func BenchmarkPooled(b *testing.B) {
	if runCount++; runCount > 1 {
		if err := os.Mkdir(os.Getenv("NOTES")+"/timing", 0o700); err != nil {
			b.Fatal("two blocks overlap")
		}
		defer os.Remove(os.Getenv("NOTES") + "/timing")
	}
	alive, _ := filepath.Glob(os.Getenv("NOTES") + "/alive-*")
	if limit, _ := strconv.Atoi(os.Getenv("PROCESS_LIMIT")); limit > 0 && len(alive) > limit {
		b.Fatal("out of memory")
	}
	b.ReportMetric(float64(len(alive)), "processes")
	b.ReportMetric(1e7, "ns/op")
}
`

// measurePooled returns how many processes were alive in each of five pairs.
func measurePooled(t *testing.T, processLimit string, failingNames ...string) (processCounts []float64) {
	enablePool(t)
	p, commit := newGoProject(t, "pooled_test.go", pooledBenchmark, "failing_test.go", goFailingBenchmarks)
	p.suite.Include, p.suite.Env["PROCESS_LIMIT"] = append(failingNames, "BenchmarkPooled"), processLimit
	w := p.open()
	for _, indexes := range [][2]int{{0, 3}, {3, 5}} {
		m, err := w.Measure(t.Context(), Job{Base: commit, Head: commit, Screen: true, From: indexes[0], To: indexes[1]})
		check(t, err)
		equal(t, len(m.HeadMissing), len(failingNames))
		for _, pair := range samplesOf(t, m, "example.com/sample BenchmarkPooled-2", "processes").Pairs {
			equal(t, pair.Index, len(processCounts))
			equal(t, pair.InTurns, true)
			processCounts = append(processCounts, pair.Head[0])
		}
	}
	return processCounts
}

func TestPoolStartsPairsTogetherAndTimesThemApart(t *testing.T) {
	counts := measurePooled(t, "")
	equal(t, len(counts), 5)
	if counts[0] != 2 || counts[1] < 4 {
		t.Errorf("processes alive in each pair: %v; expected 2 in the first, then a pool", counts)
	}
}

func TestPoolIsKeptIfABenchmarkFailsInIsolationToo(t *testing.T) {
	if counts := measurePooled(t, "", "BenchmarkPanic"); counts[1] < 4 {
		t.Errorf("processes alive in each pair: %v; expected a pool after the first", counts)
	}
}

func TestPoolShrinksIfItMakesABenchmarkFail(t *testing.T) {
	equal(t, measurePooled(t, "2"), []float64{2, 2, 2, 2, 2})
}

func TestPoolSetsUpTheBuiltinSuiteInParallel(t *testing.T) {
	enablePool(t)
	p := newProject(t)
	p.suite = bench.Suite{Builtin: true, Env: p.suite.Env}
	w := p.open()
	m, err := w.Measure(t.Context(), Job{Base: w.Head(), Head: w.Head(), To: 5})
	check(t, err)
	equal(t, len(samplesOf(t, m, "own", "ns").Pairs), 5)
	setUps := slices.DeleteFunc(p.note("turns"), func(request string) bool { return !strings.HasPrefix(request, "own,1,false,") })
	if len(setUps) < 10 {
		t.Errorf("%d processes got an unpinned request for one call, expected all 10 or more", len(setUps))
	}
}
