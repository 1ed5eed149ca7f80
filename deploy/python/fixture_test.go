package python_test

import (
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

func TestMain(m *testing.M) {
	runner.ExitIfJob()
	directory, err := os.MkdirTemp("", "lock")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(directory)
	os.Setenv("PERFBOT_LOCK", filepath.Join(directory, "lock"))
	os.Setenv("CUDA_VISIBLE_DEVICES", "")
	os.Setenv("PIP_NO_INDEX", "1")
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// fixture is a git repository and a suite that measures it with the real runner.
type fixture struct {
	*testing.T
	directory string
	suite     bench.Suite
	runner    *runner.Runner
}

// newFixture commits the samples from testdata. It skips the test unless python3 has the module.
func newFixture(t *testing.T, harness, module string, samples ...string) *fixture {
	t.Helper()
	if exec.Command("python3", "-c", "import "+module).Run() != nil {
		t.Skipf("python3 cannot import %s", module)
	}
	f := &fixture{T: t, directory: t.TempDir(), runner: runner.New(runner.Options{Dir: t.TempDir()})}
	f.suite = bench.Suite{Name: "s", Repo: f.directory, Timeout: 3 * time.Minute, BuildTimeout: 3 * time.Minute}
	f.suite.Harness.Name = harness
	for _, sample := range samples {
		files, err := fs.Sub(os.DirFS("testdata"), sample)
		f.check(err)
		f.check(os.CopyFS(f.directory, files))
	}
	f.runCommand("git", "init", "-q", "-b", "main")
	f.commitFiles(nil)
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("%v\n%#v", err, err)
	}
}

func (f *fixture) runCommand(name string, args ...string) string {
	f.Helper()
	command := exec.Command(name, args...)
	command.Dir = f.directory
	output, err := command.CombinedOutput()
	if err != nil {
		f.Fatalf("%s %v: %v\n%s", name, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *fixture) writeFiles(directory string, contentsByPath map[string]string) {
	f.Helper()
	for path, contents := range contentsByPath {
		path = filepath.Join(directory, path)
		f.check(os.MkdirAll(filepath.Dir(path), 0o755))
		f.check(os.WriteFile(path, []byte(contents), 0o644))
	}
}

func (f *fixture) commitFiles(contentsByPath map[string]string) (commit string) {
	f.Helper()
	f.writeFiles(f.directory, contentsByPath)
	f.runCommand("git", "add", "-A")
	f.runCommand("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-q", "--allow-empty", "-m", "Change")
	return f.runCommand("git", "rev-parse", "HEAD")
}

// tryMeasure runs a job, by default one pair of the head against itself.
func (f *fixture) tryMeasure(job runner.Job) (bench.Measurement, error) {
	f.Helper()
	workspace, err := f.runner.Open(f.Context(), f.suite, nil)
	f.check(err)
	defer workspace.Close()
	job.Head, job.To = workspace.Head(), max(job.To, 1)
	if job.Base == "" && f.suite.Harness.Name != "" {
		job.Base = job.Head
	}
	return workspace.Measure(f.Context(), job)
}

func (f *fixture) measure(job runner.Job) bench.Measurement {
	f.Helper()
	measurement, err := f.tryMeasure(job)
	f.check(err)
	return measurement
}

// measureNatively runs the harness itself, and reads its result files.
func (f *fixture) measureNatively(run, results string) bench.Measurement {
	f.Helper()
	native := *f
	native.suite.Harness, native.suite.Run, native.suite.Results = bench.Harness{}, run, results
	return native.measure(runner.Job{})
}

func (f *fixture) getSamples(m bench.Measurement, name string) bench.Samples {
	f.Helper()
	index := slices.IndexFunc(m.Samples, func(s bench.Samples) bool { return s.Name == name })
	if index < 0 {
		f.Fatalf("no samples of %q among %v; missing: %v", name, getMetrics(m), m.HeadMissing)
	}
	return m.Samples[index]
}

// expectLevels checks the rounded median of each named benchmark's first process.
func (f *fixture) expectLevels(m bench.Measurement, expected map[string]float64) {
	f.Helper()
	actual := map[string]float64{}
	for name := range expected {
		values := slices.Sorted(slices.Values(f.getSamples(m, name).Pairs[0].Head))
		actual[name] = math.Round(values[len(values)/2])
	}
	expectEqual(f, expected, actual)
}

// expectWholeProcess checks that the benchmarks that were not interleaved are those named, for those reasons.
func (f *fixture) expectWholeProcess(m bench.Measurement, expectedReasons map[string]string) {
	f.Helper()
	actual := map[string]string{}
	for _, samples := range m.Samples {
		if !samples.Pairs[0].InTurns {
			actual[samples.Name] = samples.MethodReason
		}
	}
	expectEqual(f, expectedReasons, actual)
}

// getMissing returns "skipped" or "failed", and the first line of the reason, by name.
func getMissing(m bench.Measurement) map[string]string {
	reasons := map[string]string{}
	for _, missing := range m.HeadMissing {
		reason, _, _ := strings.Cut(missing.Reason, "\n")
		reasons[missing.Name] = map[bool]string{false: "skipped: ", true: "failed: "}[missing.Failed] + reason
	}
	return reasons
}

func getMetrics(m bench.Measurement) map[string]bench.Metric {
	metrics := map[string]bench.Metric{}
	for _, samples := range m.Samples {
		metrics[samples.Name] = samples.Metric
	}
	return metrics
}

func getNames(m bench.Measurement) (names []string) {
	for _, samples := range m.Samples {
		names = append(names, samples.Name)
	}
	slices.Sort(names)
	return names
}

func expectEqual[T any](f *fixture, expected, actual T) {
	f.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		f.Errorf("(-expected +actual)\n%s", diff)
	}
}
