package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/runner"
)

// sample is a small project under testdata.
type sample struct {
	name, harness string
	// benchmarks is the directory of a second repository, if there is one.
	benchmarks string
	// library is the file in which "rounds = 1" sets the cost of the benchmark slowed.
	library, slowed string
	// steady is a benchmark that does not use the library, if there is one.
	steady string
	// dependency is one whose version the recipe must record.
	dependency string
	// needs is a shell command that succeeds where the sample can be built.
	needs string
}

const (
	needsPython = "python3 -m pip --version && python3 -c 'import setuptools, venv'"
	needsPytest = needsPython + " && python3 -c 'import pytest_benchmark'"
	needsCMake  = "command -v cmake && command -v c++"
)

func probeCMakePackage(name string) string {
	return needsCMake + ` && printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(probe CXX)' 'find_package(` + name + ` REQUIRED)' > CMakeLists.txt && cmake .`
}

var (
	goSample = sample{name: "go", harness: bench.HarnessGo, library: "checksum.go",
		slowed: "BenchmarkSum", steady: "BenchmarkSteady", needs: "command -v go"}
	pytestSample = sample{name: "pytest-benchmark", harness: bench.HarnessPytestBenchmark, library: "checksum/native.c",
		slowed: "test_sum", steady: "test_steady", dependency: "setuptools", needs: needsPytest}
	secondRepositorySample = sample{name: "library", harness: bench.HarnessPytestBenchmark, benchmarks: "second-repository", library: "checksum.py",
		slowed: "test_sum", steady: "test_steady", dependency: "setuptools", needs: needsPytest}
	pyperfSample = sample{name: "pyperf", harness: bench.HarnessPyperf, library: "src/checksum/__init__.py",
		slowed: "sum", dependency: "setuptools", needs: needsPython + " && python3 -c 'import pyperf' && " + needsCMake}
	googleSample = sample{name: "google-benchmark", harness: bench.HarnessGoogleBenchmark, library: "checksum.cc", slowed: "Sum", steady: "Steady",
		dependency: "CXX-compiler", needs: probeCMakePackage("benchmark")}
	asvSample = sample{name: "asv", harness: bench.HarnessASV, library: "checksum.py",
		slowed: "time_sum", steady: "time_steady", needs: needsPython + " && python3 -c 'import asv_runner'"}
	catch2Sample = sample{name: "catch2", harness: bench.HarnessCatch2, library: "checksum.cc", slowed: "Sum", steady: "Steady",
		dependency: "CXX-compiler", needs: probeCMakePackage("Catch2 3")}
	criterionSample = sample{name: "criterion", harness: bench.HarnessCriterion, library: "src/lib.rs", slowed: "Sum", steady: "Steady",
		dependency: "criterion", needs: "cargo init --name probe && echo 'criterion = \"*\"' >> Cargo.toml && cargo fetch --offline"}
	hyperfineSample = sample{name: "hyperfine", harness: HarnessUnknown, library: "checksum.c", slowed: "checksum", needs: "command -v hyperfine"}
)

func TestMain(m *testing.M) {
	runner.ExitIfJob()
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
		"CARGO_NET_OFFLINE": "true", "PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.DevNull,
	} {
		os.Setenv(name, value)
	}
	scratch, err := os.MkdirTemp("", "scaffold-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	os.Setenv("XDG_STATE_HOME", scratch)
	os.Setenv("PERFBOT_LOCK", filepath.Join(scratch, "lock"))
	m.Run()
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

// commit writes files into a repository, which it starts if need be, and returns the new head.
func commit(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	write(t, dir, files)
	run(t, dir, "git", "init", "--quiet", "--initial-branch=main")
	run(t, dir, "git", "add", "--all")
	run(t, dir, "git", "commit", "--quiet", "--allow-empty", "--message=Change")
	return run(t, dir, "git", "rev-parse", "HEAD")
}

func createRepository(t *testing.T, directory string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), directory)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", directory))))
	commit(t, dir, nil)
	return dir
}

// generate makes the sample a repository and returns it with its result.
func (s sample) generate(t *testing.T) (repo string, result Result) {
	t.Helper()
	repo, benchRepo := createRepository(t, s.name), ""
	if s.benchmarks != "" {
		benchRepo = createRepository(t, s.benchmarks)
	}
	result, err := GenerateConfig(t.Context(), Options{Repo: repo, BenchRepo: benchRepo})
	must(t, err)
	return repo, result
}

func loadSuites(t *testing.T, result Result) []bench.Suite {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, map[string]string{config.DefaultFile: string(result.Config)})
	c, err := config.Load(filepath.Join(dir, config.DefaultFile))
	if err != nil || len(c.Suites) == 0 {
		t.Fatalf("%v\n%s", err, result.Config)
	}
	return c.Suites
}

func loadSuite(t *testing.T, result Result) bench.Suite {
	t.Helper()
	return loadSuites(t, result)[0]
}

func (s sample) skipWithoutTools(t *testing.T) {
	t.Helper()
	probe := exec.Command("sh", "-c", s.needs)
	probe.Dir = t.TempDir()
	if err := probe.Run(); err != nil {
		t.Skipf("a tool is not on PATH: %s: %v", s.needs, err)
	}
}

// start is propose for a sample that is to be run. It fills in a skeleton as a user would.
func (s sample) start(t *testing.T) (repo string, result Result) {
	t.Helper()
	s.skipWithoutTools(t)
	repo, result = s.generate(t)
	if s.harness == HarnessUnknown {
		text := regexp.MustCompile(`(?m)^run = .*$`).ReplaceAllString(string(result.Config),
			`run = "hyperfine -N --warmup 1 --runs 5 --export-json out.json ./checksum"`)
		result.Config = []byte(strings.NewReplacer(`#build = "make bench"`, `build = "cc -O2 -o checksum checksum.c"`, "#results", "results").Replace(text))
	}
	return repo, result
}

// slowDown commits a change that makes the library do its work six times over.
func (s sample) slowDown(t *testing.T, repo string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repo, s.library))
	must(t, err)
	return commit(t, repo, map[string]string{s.library: strings.Replace(string(text), "rounds = 1", "rounds = 6", 1)})
}
