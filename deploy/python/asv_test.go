package python_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

var asvLevels = map[string]float64{
	"sample.Sizes.time_spend(1000, 'a')":  1000,
	"sample.Sizes.time_spend(1000, None)": 1000,
	"sample.Sizes.time_spend(2000, 'a')":  2000,
	"sample.Cached.time_consume":          3001,
	"sample.Isolated.track_kernels(1)":    1,
	"sample.Isolated.track_kernels(2)":    1,
}

func TestASV(t *testing.T) {
	for _, launchMethod := range []string{"forkserver", "spawn"} {
		t.Run(launchMethod, func(t *testing.T) {
			f := newFixture(t, bench.HarnessASV, "asv_runner", "common", "asv")
			config, err := os.ReadFile("testdata/asv/asv.conf.json")
			f.check(err)
			f.commitFiles(map[string]string{"asv.conf.json": "\ufeff" + strings.Replace(string(config), "{", `{"launch_method": "`+launchMethod+"\",\r\n", 1)})
			m := f.measure(runner.Job{})
			f.expectLevels(m, asvLevels)
			f.expectWholeProcess(m, map[string]string{
				"sample.Isolated.track_kernels(1)": "it reports a value of its own",
				"sample.Isolated.track_kernels(2)": "it reports a value of its own",
				"sample.peakmem_allocate":          "it measures memory",
				"sample.timeraw_import":            "it times a fresh interpreter",
			})
			expectEqual(f, map[string]string{
				"sample.Sizes.time_spend(2000, None)": "skipped: the benchmark skipped itself",
				"sample.time_broken":                  "failed: ValueError: bad input",
				"sample.time_exits":                   "failed: its process exited with 3",
			}, getMissing(m))
			if peak := f.getSamples(m, "sample.peakmem_allocate").Pairs[0].Head[0]; peak < 64<<20 {
				t.Errorf("expected a peak of at least 64 MiB, got %.0f bytes", peak)
			}
		})
	}
}

func TestASVAgreesWithNativeHarness(t *testing.T) {
	if _, err := exec.LookPath("asv"); err != nil {
		t.Skip("asv is not installed")
	}
	f := newFixture(t, bench.HarnessASV, "asv_runner", "common", "asv")
	m := f.measure(runner.Job{})
	// asv exits with 2 because two of the benchmarks fail.
	native := f.measureNatively(`export HOME="$PWD" ASV_PYTHONPATH="$PWD" PYTHONPATH="$PWD"; asv machine --yes --machine m > /dev/null
asv run --python=same --quick --machine m --set-commit-hash "$PERFBOT_COMMIT" >&2 || [ $? = 2 ]`, "results/m/*-existing*.json")
	f.expectLevels(native, asvLevels)
	expectEqual(f, getMetrics(native), getMetrics(m))
}

func TestASVReportsFailedSetupCache(t *testing.T) {
	f := newFixture(t, bench.HarnessASV, "asv_runner", "common", "asv")
	f.suite.Include = []string{"other.*", "*.track_kernels(1)"}
	f.commitFiles(map[string]string{"suite/other.py": "def setup_cache():\n    raise OSError('no data')\ndef time_read(cache):\n    pass\n"})
	m := f.measure(runner.Job{})
	expectEqual(f, []string{"sample.Isolated.track_kernels(1)"}, getNames(m))
	expectEqual(f, map[string]string{"other.time_read": "failed: in setup_cache, OSError: no data"}, getMissing(m))
}
