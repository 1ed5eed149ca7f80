package runner

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
)

// newCMakeProject commits a directory of testdata as a google-benchmark suite.
func newCMakeProject(t *testing.T, sample string) *project {
	need(t, "cmake")
	need(t, "c++")
	p := newProject(t)
	check(t, os.CopyFS(p.dir, os.DirFS(filepath.Join("testdata", sample))))
	p.suite.Run, p.suite.Harness = "", bench.Harness{Name: bench.HarnessGoogleBenchmark}
	p.commit()
	return p
}

func requireGoogleBenchmark(t *testing.T) {
	need(t, "cmake")
	directory := t.TempDir()
	write(t, filepath.Join(directory, "CMakeLists.txt"),
		"cmake_minimum_required(VERSION 3.20)\nproject(probe CXX)\nfind_package(benchmark 1.8 REQUIRED)\n")
	if exec.Command("cmake", "-S", directory, "-B", directory).Run() != nil {
		t.Skip("Google Benchmark 1.8 or later is not installed")
	}
}

// getHeadLevels returns the first head value of each series, rounded to 6 digits.
func getHeadLevels(m bench.Measurement) map[bench.Key]float64 {
	levels := map[bench.Key]float64{}
	for _, samples := range m.Samples {
		value := samples.Pairs[0].Head[0]
		scale := math.Pow(10, 5-math.Floor(math.Log10(value)))
		levels[samples.Key] = math.Round(value*scale) / scale
	}
	return levels
}

func TestGoogleBenchmarkAdapter(t *testing.T) {
	requireGoogleBenchmark(t)
	p := newCMakeProject(t, "gbench")
	commit := p.git("rev-parse", "HEAD")
	// The subtests share one build, so the mode comes from perfbot's own environment.
	measure := func(t *testing.T, mode string, job Job) bench.Measurement {
		t.Setenv("MODE", mode)
		job.Base, job.Screen = commit, !job.FreshLayouts
		subproject := *p
		subproject.T = t
		return subproject.measure(job)
	}

	t.Run("series equal those of the native harness", func(t *testing.T) {
		m := measure(t, "", Job{To: 2})
		native := *p
		native.T, native.suite.Harness, native.runner = t, bench.Harness{}, New(Options{Dir: t.TempDir()})
		native.suite.Results = "*.out"
		native.suite.Build = "cmake -S . -B build && cmake --build build --parallel 2"
		native.suite.Run = `for program in features custom_main; do
			build/$program --benchmark_min_time=0.01s --benchmark_filter=-Crashes --benchmark_out=$program.out; done`
		expected, actual := getHeadLevels(native.measure(Job{})), getHeadLevels(m)
		timed := bench.Key{Name: "StartsThread/real_time", Unit: bench.Nanoseconds}
		if actual[timed] == 0 || expected[bench.Key{Name: "Manual/manual_time (per elem)", Unit: bench.Nanoseconds}] != 3 {
			t.Errorf("a series is missing: native %v, adapter %v", expected, actual)
		}
		actual[timed] = expected[timed]
		if difference := cmp.Diff(expected, actual); difference != "" {
			t.Errorf("levels (-native +adapter):\n%s", difference)
		}

		for name, isInterleaved := range map[string]bool{
			"Manual/manual_time": true, "copy<int[4]>{a|b}/manual_time": true, "Fixed/iterations:3/repeats:2/manual_time": true,
			"Fixture/Case/manual_time": true, "Loaded/manual_time": true, "Registered/manual_time": true,
			"Threads/manual_time/threads:2": false, "StartsThread/real_time": false, "Long/manual_time": false,
			"WarmUp/min_warmup_time:0.001/manual_time": false,
		} {
			if pair := samplesOf(t, m, name, bench.Nanoseconds).Pairs[0]; pair.InTurns != isInterleaved {
				t.Errorf("%s: InTurns = %v, expected %v", name, pair.InTurns, isInterleaved)
			}
		}
		for _, expected := range []bench.Missing{
			{Name: "Fails", Failed: true, Reason: "no input file"}, {Name: "Skips", Reason: "no GPU"},
			{Name: "Crashes", Failed: true, Reason: "signal: aborted"},
		} {
			if !slices.ContainsFunc(m.HeadMissing, func(actual bench.Missing) bool {
				return actual.Name == expected.Name && actual.Failed == expected.Failed && strings.Contains(actual.Reason, expected.Reason)
			}) {
				t.Errorf("HeadMissing = %+v, expected %+v", m.HeadMissing, expected)
			}
		}
	})

	t.Run("a layout has its own shared library at random addresses", func(t *testing.T) {
		check(t, os.RemoveAll(filepath.Join(p.notes, "loaded")))
		measure(t, "", Job{To: 2, FreshLayouts: true, Relink: true, Only: []string{"Loaded/manual_time"}})
		addresses := map[string]bool{}
		for _, note := range p.note("loaded") {
			address, path, _ := strings.Cut(note, ":")
			if addresses[address] = true; !strings.Contains(path, "/layouts/") {
				t.Errorf("loaded %s, expected a relinked library", path)
			}
		}
		if setting, _ := os.ReadFile("/proc/sys/kernel/randomize_va_space"); len(addresses) < 4 && string(setting) != "0\n" {
			t.Errorf("4 processes had the load addresses %v", addresses)
		}
	})

	t.Run("a program without benchmarks does not affect the others", func(t *testing.T) {
		m := measure(t, "empty", Job{Only: []string{"Fixture/Case/manual_time", "Registered/manual_time"}})
		if names := namesIn(m); !slices.Equal(names, []string{"Fixture/Case/manual_time"}) {
			t.Errorf("measured %q", names)
		}
	})

	t.Run("a main with its own filter runs as a whole process", func(t *testing.T) {
		m := measure(t, "filter", Job{Only: []string{"Registered/manual_time"}})
		if pair := samplesOf(t, m, "Registered/manual_time", bench.Nanoseconds).Pairs[0]; pair.InTurns || math.Abs(pair.Head[0]-3e5) > 1 {
			t.Errorf("pair = %+v, expected 300000 ns from whole processes", pair)
		}
	})
}

func TestGoogleBenchmarkInTheSandbox(t *testing.T) {
	needSandbox(t)
	requireGoogleBenchmark(t)
	p := newCMakeProject(t, "gbench")
	const name = "Fixture/Case/manual_time"
	m := p.measure(Job{Base: p.git("rev-parse", "HEAD"), Sandbox: true, Only: []string{name}})
	if pair := samplesOf(t, m, name, bench.Nanoseconds).Pairs[0]; !pair.InTurns || pair.Layout == 0 || math.Abs(pair.Head[0]-2e5) > 1 {
		t.Errorf("pair = %+v, expected 200000 ns, interleaved and relinked", pair)
	}
}
