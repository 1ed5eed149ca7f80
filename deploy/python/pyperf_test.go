package python_test

import (
	"os/exec"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

func newPyperfFixture(t *testing.T, scripts ...string) *fixture {
	f := newFixture(t, bench.HarnessPyperf, "pyperf", "pyperf")
	f.suite.Harness.Benchmarks = scripts
	return f
}

func TestPyperfAgreesWithNativeHarness(t *testing.T) {
	f := newPyperfFixture(t, "first.py")
	m := f.measure(runner.Job{})
	native := f.measureNatively("python3 first.py --quiet --copy-env --processes 1 --values 1 --loops 2 --output out.json", "out.json")
	levels := map[string]float64{"launch 1000": 1000, "launch 2000": 2000, "inner": 3000}
	f.expectLevels(m, levels)
	f.expectLevels(native, levels)
	expectEqual(f, getMetrics(native), getMetrics(m))
	f.expectWholeProcess(m, map[string]string{"command": "it runs a command"})
}

func TestPyperfKeepsEqualNamesApart(t *testing.T) {
	f := newPyperfFixture(t, "first.py", "$PERFBOT_CHECKOUT/second.py")
	const secondName = "second.py::launch 1000"
	m := f.measure(runner.Job{Only: []string{"launch 1000", secondName, "broken"}})
	f.expectLevels(m, map[string]float64{"launch 1000": 1000, secondName: 7000})
	expectEqual(f, map[string]string{"broken": "failed: ZeroDivisionError: division by zero"}, getMissing(m))
	expectEqual(f, []string{secondName}, getNames(f.measure(runner.Job{Only: []string{secondName}})))
}

func TestPyperfMeasuresMemoryInWholeProcesses(t *testing.T) {
	f := newPyperfFixture(t, "memory.py")
	f.suite.Harness.Args = []string{"--tracemalloc"}
	samples := f.getSamples(f.measure(runner.Job{}), "allocate")
	if pair := samples.Pairs[0]; samples.Unit != "byte" || pair.InTurns || pair.Head[0] < 1<<20 {
		t.Errorf("expected at least 1 MiB from a whole process, got %+v", samples)
	}
}

func TestPyperfTwins(t *testing.T) {
	if _, err := exec.LookPath("cmake"); err != nil {
		t.Skip("cmake is not installed")
	}
	f := newPyperfFixture(t, "first.py")
	f.suite.Harness.Twins, f.suite.Include = "reference", []string{"launch*"}
	m := f.measure(runner.Job{})
	f.expectLevels(m, map[string]float64{"launch 1000": 1000, f.getSamples(m, "launch 1000").Twin: 600})
}
