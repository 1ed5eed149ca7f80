package scaffold

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

func skipUnlessSlowTests(t *testing.T) {
	t.Helper()
	if os.Getenv("PERFBOT_SLOW_TESTS") != "1" || testing.Short() {
		t.Skip("takes long; set PERFBOT_SLOW_TESTS=1")
	}
}

// measure runs one pair, as a night of its own that keeps its builds in dataDir.
func measure(t *testing.T, dataDir string, suite bench.Suite, job runner.Job) (m bench.Measurement, log string, err error) {
	t.Helper()
	var output strings.Builder
	workspace, err := runner.New(runner.Options{Dir: dataDir}).Open(t.Context(), suite, &output)
	must(t, err)
	defer workspace.Close()
	job.To = 1
	m, err = workspace.Measure(t.Context(), job)
	t.Log(&output)
	return m, output.String(), err
}

// findTimes returns the times of the one benchmark whose name holds part, twins aside.
func findTimes(m bench.Measurement, part string) (bench.Samples, bool) {
	i := slices.IndexFunc(m.Samples, func(s bench.Samples) bool {
		return s.Unit == bench.Nanoseconds && strings.Contains(filepath.Base(s.Name), part) && !strings.HasSuffix(s.Name, bench.TwinSuffix)
	})
	if i < 0 {
		return bench.Samples{}, false
	}
	return m.Samples[i], true
}

func TestGeneratedConfigsMeasureTheirSamples(t *testing.T) {
	for _, s := range []sample{goSample, pytestSample, secondRepositorySample, pyperfSample, asvSample, googleSample, catch2Sample, criterionSample, hyperfineSample} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if s.harness != bench.HarnessGo && s.harness != HarnessUnknown {
				skipUnlessSlowTests(t)
			}
			repo, result := s.start(t)
			suite, dataDir, job := loadSuite(t, result), t.TempDir(), runner.Job{Head: commit(t, repo, nil)}
			if result.Harness != s.harness || suite.Name != s.name || suite.Repo != repo || suite.Branch != "main" {
				t.Errorf("got the harness %s and %+v", result.Harness, suite)
			}
			all, fullLog, err := measure(t, dataDir, suite, job)
			must(t, err)
			slowed, found := findTimes(all, s.slowed)
			if _, foundSteady := findTimes(all, s.steady); !found || !foundSteady || len(all.HeadMissing) > 0 {
				t.Fatalf("got %+v", all)
			}
			if s.harness == bench.HarnessPyperf && slowed.Twin != "sum [C]" {
				t.Errorf("the twin is %q", slowed.Twin)
			}
			if s.dependency != "" && all.Facts[bench.DependencyPrefix+s.dependency] == "" {
				t.Errorf("no version of %s in %v", s.dependency, all.Facts)
			}
			// These two adapters translate the selection into their harness's filter syntax.
			if s.harness == bench.HarnessCatch2 || s.harness == bench.HarnessCriterion {
				job.Only = []string{slowed.Name}
				selected, log, err := measure(t, dataDir, suite, job)
				if _, found := findTimes(selected, s.slowed); err != nil || !found || strings.Contains(log, s.steady) || !strings.Contains(fullLog, s.steady) {
					t.Errorf("selecting %s gave %+v, %v", slowed.Name, selected, err)
				}
			}
		})
	}
}

func TestSkeletonSaysWhatToFillIn(t *testing.T) {
	repo, result := hyperfineSample.generate(t)
	_, _, err := measure(t, t.TempDir(), loadSuite(t, result), runner.Job{Head: commit(t, repo, nil)})
	if failure, ok := errors.AsType[*runner.SideError](err); !ok || !strings.Contains(failure.Log, "Set run in the config") {
		t.Errorf("got %v", err)
	}
}

func TestInstalledCopyIsNeverTimed(t *testing.T) {
	t.Parallel()
	skipUnlessSlowTests(t)
	repo, result := pyperfSample.start(t)
	// The flat layout is the one that setuptools would put behind an installed copy.
	run(t, repo, "git", "mv", "src/checksum", "checksum")
	suite, job := loadSuite(t, result), runner.Job{Head: commit(t, repo, nil)}
	// A venv sees the user's site-packages just as it does the system's.
	suite.Env = map[string]string{"PYTHONUSERBASE": t.TempDir()}
	site := run(t, repo, "env", "PYTHONUSERBASE="+suite.Env["PYTHONUSERBASE"], "python3", "-c", "import site; print(site.getusersitepackages())")
	write(t, site, map[string]string{"checksum/__init__.py": "raise SystemExit('the installed copy ran')"})
	suite.Env["PYTHONPATH"] = site
	m, _, err := measure(t, t.TempDir(), suite, job)
	if _, found := findTimes(m, "sum"); !found {
		t.Errorf("the checkout did not come before an installed copy: %+v, %v", m, err)
	}
}

// release puts a wheel of the package "pace" into a directory that pip reads.
func release(t *testing.T, wheels string, version int) {
	t.Helper()
	info := fmt.Sprintf("pace-%d.dist-info/", version)
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	must(t, archive.AddFS(fstest.MapFS{
		"pace.py":         {Data: fmt.Appendf(nil, "version = %d", version), Mode: 0o644},
		info + "METADATA": {Data: fmt.Appendf(nil, "Metadata-Version: 2.1\nName: pace\nVersion: %d\n", version)},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "RECORD":   {},
	}))
	must(t, archive.Close())
	write(t, wheels, map[string]string{fmt.Sprintf("pace-%d-py3-none-any.whl", version): wheel.String()})
}

func TestNewerDependencyReachesBothSides(t *testing.T) {
	t.Parallel()
	skipUnlessSlowTests(t)
	repo, result := pyperfSample.start(t)
	manifest, err := os.ReadFile(filepath.Join(repo, "pyproject.toml"))
	must(t, err)
	// The "time" is the dependency's version, which shows what each side imported.
	base := commit(t, repo, map[string]string{
		"pyproject.toml":          string(manifest) + `dependencies = ["pace"]`,
		"benchmarks/bench_sum.py": "import pace, pyperf\npyperf.Runner().bench_time_func('sum', lambda loops: float(loops * pace.version))",
	})
	suite, dataDir, wheels := loadSuite(t, result), t.TempDir(), t.TempDir()
	suite.Env = map[string]string{"PIP_FIND_LINKS": wheels}
	for version := 1; version <= 2; version++ {
		release(t, wheels, version)
		head := commit(t, repo, nil)
		m, _, err := measure(t, dataDir, suite, runner.Job{Base: base, Head: head})
		must(t, err)
		sum, _ := findTimes(m, "sum")
		expected := float64(version) * 1e9
		if got := sum.Pairs[0]; got.Base[0] != expected || got.Head[0] != expected || m.Facts[bench.DependencyPrefix+"pace"] != fmt.Sprint(version) {
			t.Errorf("with version %d released, got %+v and %v", version, got, m.Facts)
		}
		base = head
	}
}

func TestOtherPythonLayoutsRun(t *testing.T) {
	t.Parallel()
	skipUnlessSlowTests(t)
	pytestSample.skipWithoutTools(t)
	const test, odd = "import a\ndef test_a(benchmark): benchmark(a.f)", `-it's ''' "$(odd)" é`
	for expected, files := range map[string]map[string]string{
		"test_a.py::test_a": {"a.py": "f = int", "test_a.py": test, "requirements.txt": "pytest-benchmark-absent; python_version < '3'"},
		odd + "/" + odd + "/bench_a.py::test_a": {
			odd + "/pyproject.toml": "[project]\nname = 'a'\nversion = '1'\n[tool.setuptools]\npy-modules = ['a']",
			odd + "/a.py":           "f = int", odd + "/" + odd + "/bench_a.py": test},
	} {
		repo := t.TempDir()
		head := commit(t, repo, files)
		result, err := GenerateConfig(t.Context(), Options{Repo: repo})
		must(t, err)
		m, _, err := measure(t, t.TempDir(), loadSuite(t, result), runner.Job{Head: head})
		if got, _ := findTimes(m, "test_a"); got.Name != expected {
			t.Errorf("expected %s, got %q, %v", expected, got.Name, err)
		}
	}
}
