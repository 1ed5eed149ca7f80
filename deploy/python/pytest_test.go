package python_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

const samplePrefix = "bench/test_sample.py::"

func newPytestFixture(t *testing.T, benchmarks ...string) *fixture {
	f := newFixture(t, bench.HarnessPytestBenchmark, "pytest_benchmark", "common", "pytest")
	f.suite.Harness.Benchmarks = benchmarks
	return f
}

func TestPytestAgreesWithNativeHarness(t *testing.T) {
	f := newPytestFixture(t, "bench/test_sample.py")
	f.suite.Imports = []string{"library"}
	m := f.measure(runner.Job{})
	levels := map[string]float64{
		samplePrefix + "test_sizes[small]":            1000,
		samplePrefix + `test_sizes[gr\xf6\xdfer [x]]`: 2000,
		samplePrefix + "TestCollector::test_enabled":  1001,
		samplePrefix + "TestCollector::test_disabled": 1000,
		samplePrefix + "test_pedantic_setup":          3000,
		samplePrefix + "test_pedantic_iterations":     4000,
		samplePrefix + "test_pedantic_single_call":    5000,
		samplePrefix + "test_slow_first_call":         6000,
		samplePrefix + "test_slow":                    3e8,
	}
	f.expectLevels(m, levels)
	f.expectWholeProcess(m, map[string]string{
		samplePrefix + "test_pedantic_single_call": "pedantic allows only one call",
		samplePrefix + "test_slow":                 "one call takes 250 ms or more",
		samplePrefix + "test_threads":              "it runs threads or child processes",
	})
	expectEqual(f, map[string]string{}, getMissing(m))

	// The harness cannot find the precision of a clock that advances only inside benchmarks.
	f.commitFiles(map[string]string{"conftest.py": "import library\nfrom pytest_benchmark.fixture import BenchmarkFixture\n" +
		"BenchmarkFixture._precisions[library.read_clock] = 1e-9\n"})
	native := f.measureNatively("python3 -m pytest -o addopts= --rootdir . --benchmark-only --benchmark-max-time=0.001 --benchmark-json=out.json bench/test_sample.py", "out.json")
	f.expectLevels(native, levels)
	expectEqual(f, getMetrics(native), getMetrics(m))
}

func TestPytestReportsEachFault(t *testing.T) {
	f := newPytestFixture(t, "bench")
	const prefix = "bench/test_faults.py::"
	f.suite.Include = []string{prefix + "*"}
	m := f.measure(runner.Job{})
	expectEqual(f, []string{prefix + "test_last"}, getNames(m))
	expectEqual(f, map[string]string{
		prefix + "test_skipped":          "skipped: needs a GPU",
		prefix + "test_broken_fixture":   "failed: OSError: no device",
		prefix + "test_first_call_fails": "failed: ZeroDivisionError: division by zero",
		prefix + "test_wrong_result":     "failed: AssertionError: wrong result",
		prefix + "test_block_fails":      "failed: Failed: out of input",
	}, getMissing(m))
}

func TestPytestImportsOnlySelectedModules(t *testing.T) {
	f := newPytestFixture(t, "bench")
	f.commitFiles(map[string]string{"bench/test_broken.py": "import no_such_benchmark_module\n"})
	only := []string{samplePrefix + "test_sizes[small]"}
	expectEqual(f, only, getNames(f.measure(runner.Job{Only: only})))

	_, err := f.tryMeasure(runner.Job{})
	if side, ok := errors.AsType[*runner.SideError](err); !ok || !strings.Contains(side.Log, "no_such_benchmark_module") {
		t.Errorf("expected the collection error, got %#v", err)
	}
}

func TestPytestCountsRarePause(t *testing.T) {
	f := newPytestFixture(t, "bench")
	base := f.commitFiles(nil)
	library, err := os.ReadFile("testdata/common/library.py")
	f.check(err)
	f.commitFiles(map[string]string{"library.py": strings.Replace(string(library), "PAUSE_SECONDS = 0.0", "PAUSE_SECONDS = 0.002", 1)})
	const name = samplePrefix + "test_rare_pause"
	var baseBlocks, headBlocks []float64
	for _, pair := range f.getSamples(f.measure(runner.Job{Base: base, Only: []string{name}, To: 3}), name).Pairs {
		baseBlocks, headBlocks = append(baseBlocks, pair.Base...), append(headBlocks, pair.Head...)
	}
	if ratio := stat.Mean(headBlocks, nil) / stat.Mean(baseBlocks, nil); ratio < 1.4 || ratio > 2.6 {
		t.Errorf("2 ms on one call in 5,000 doubles the mean of 400 ns, but the blocks' means have the ratio %.2f", ratio)
	}
}

func TestPytestFallsBackForUnknownVersion(t *testing.T) {
	f := newPytestFixture(t, "test_one.py")
	f.suite.Harness.Args = []string{"-p", "future_version"}
	f.commitFiles(map[string]string{
		"future_version.py": "from pytest_benchmark.fixture import BenchmarkFixture\ndel BenchmarkFixture._raw_pedantic\n",
		"test_one.py":       "def test_sum(benchmark):\n    benchmark(sum, range(100))\n",
	})
	if f.getSamples(f.measure(runner.Job{}), "test_one.py::test_sum").Pairs[0].InTurns {
		t.Error("expected whole processes")
	}
}

func TestPytestCodspeed(t *testing.T) {
	// It is installed apart, since its presence changes which tests are benchmarks.
	if directory := os.Getenv("PERFBOT_TEST_CODSPEED"); directory != "" {
		t.Setenv("PYTHONPATH", directory)
	}
	f := newFixture(t, bench.HarnessPytestBenchmark, "pytest_codspeed", "codspeed")
	m := f.measure(runner.Job{})
	expectEqual(f, []string{"test_sample.py::test_fixture", "test_sample.py::test_marker", "test_sample.py::test_pedantic"}, getNames(m))
	expectEqual(f, map[string]string{}, getMissing(m))
}

// numba-cuda has this layout: its tests are in numba/cuda, and import NVIDIA's `cuda`.
func TestPytestBelowNamespacePackage(t *testing.T) {
	const path = "space/library/tests/test_cost.py"
	f := newPytestFixture(t, path)
	f.commitFiles(map[string]string{
		"space/library/__init__.py":       "",
		"space/library/tests/__init__.py": "",
		path:                              "from library import spend\ndef test_spend(benchmark):\n    benchmark(spend, 1)\n",
	})
	expectEqual(f, []string{path + "::test_spend"}, getNames(f.measure(runner.Job{})))
}
