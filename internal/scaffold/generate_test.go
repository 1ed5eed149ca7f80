package scaffold

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/perfbot/perfbot/internal/bench"
)

const pytestSource, goSource = "def test_a(benchmark): benchmark(int)", "func BenchmarkA(b *testing.B) {}"

// createBareRepository commits files, given as a name and a text in turn.
func createBareRepository(t *testing.T, files []string) string {
	t.Helper()
	repo := filepath.Join(t.TempDir(), "project")
	run(t, ".", "git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", repo)
	replaceHead(t, repo, files)
	return repo
}

// formatSuiteKeys returns the keys that depend on the project's layout, joined by "; ".
func formatSuiteKeys(result Result) string {
	var keys []string
	text := strings.NewReplacer("[\n  ", "[", ",\n  ", ", ", ",\n]", "]").Replace(string(result.Config))
	for _, match := range regexp.MustCompile(`(?m)^(\w+) = (.*?)( {3,}#.*)?$`).FindAllStringSubmatch(text, -1) {
		if !slices.Contains([]string{"data_dir", "schedule", "repo", "bench_repo", "threshold", "budget", "run"}, match[1]) && match[2] != `"project"` {
			keys = append(keys, match[1]+"="+strings.ReplaceAll(match[2], `"`, ""))
		}
	}
	return strings.Join(keys, "; ")
}

func TestProjectLayouts(t *testing.T) {
	const entryScript = "from runner.main import main\nif __name__ == '__main__': main()"
	for name, test := range map[string]struct {
		files, benchRepoFiles      []string
		harness                    string
		expectedKeys, expectedNote string
	}{
		"perfbot itself": {
			files:        []string{"go.mod", "module github.com/perfbot/perfbot\n", "a_test.go", goSource},
			expectedKeys: "name=cudaffi; builtin=true",
		},
		"only vendored benchmarks": {
			files:        []string{"go.mod", "", "vendor/x/a_test.go", goSource, "third_party/test_a.py", pytestSource},
			expectedNote: "fill in build and run",
		},
		"no CMake": {files: []string{"a.cc", "#include <benchmark/benchmark.h>"}, expectedNote: "a.cc has google-benchmark benchmarks"},
		"several Go modules": {
			files:        []string{"a/go.mod", "", "a/a_test.go", goSource, "b/go.mod", "", "b/b_test.go", goSource, ".gitmodules", ""},
			expectedKeys: "submodules=true; dir=a; harness=go", expectedNote: "each other module",
		},
		"an example and a parameter named benchmark do not count": {
			files:        []string{"go.mod", "", "a_test.go", goSource, "examples/bench.py", "pyperf.Runner()", "test_a.py", "def test_a(benchmark): print(benchmark)"},
			expectedKeys: "harness=go",
		},
		"two harnesses": {
			files:        []string{"go.mod", "", "a_test.go", goSource, "a.py", "", "test_a.py", pytestSource},
			expectedKeys: "harness=pytest-benchmark; benchmarks=[.]; imports=[a]", expectedNote: "--harness go",
		},
		"requested harness": {files: []string{"go.mod", "", "a_test.go", goSource, "test_a.py", pytestSource}, harness: "go", expectedKeys: "harness=go"},
		"namespace package and the smallest extra": {
			files: []string{
				"pyproject.toml", "[tool.ruff]", "core/acme/core/__init__.py", "", "core/helpers/__init__.py", "",
				"core/pyproject.toml", "\ufeff[project]\r\nname = 'acme-core'\r\n[project.optional-dependencies]\r\ndev = ['pytest-benchmark', 'ruff']\r\ntest = ['pytest_benchmark>=4']",
				"core/tests/test_a.py", "def test_a(\r\n    benchmark,\r\n): benchmark(int)",
			},
			expectedKeys: "dir=core; harness=pytest-benchmark; benchmarks=[tests]; build_args=[.[test]]; imports=[acme.core]",
		},
		"requirements file and a file name that pytest does not collect": {
			files:        []string{"setup.py", "setup()", "src/a/__init__.py", "", "src/a/b/__init__.py", "", "tests/__init__.py", "", "-bench/bench_a.py", pytestSource, "requirements-dev.txt", "pytest-benchmark>=4"},
			expectedKeys: "harness=pytest-benchmark; benchmarks=[./-bench/bench_a.py]; build_args=[-r, requirements-dev.txt]; imports=[a]",
		},
		"benchmarks inside the package, with a dependency group": {
			files: []string{
				"pyproject.toml", "[project]\nname = 'jit-cuda'\noptional-dependencies.cu13 = ['toolkit']\n[dependency-groups]\ntest = ['pytest>=8', 'pytest-benchmark', 'ml-dtypes>=1', 'psutil', 'ruff', {include-group = 'x'}]",
				"jit_cuda/__init__.py", "", "jit_cuda/tests/conftest.py", "import psutil",
				"jit_cuda/tests/benchmarks/test_launch.py", "import pytest\nfrom ml_dtypes import bfloat16\n" + pytestSource,
			},
			expectedKeys: "harness=pytest-benchmark; benchmarks=[jit_cuda/tests/benchmarks]; build_args=[ml-dtypes, psutil]; imports=[jit_cuda]", expectedNote: `extras ["cu13"]`,
		},
		"pytest-codspeed marker": {
			files: []string{
				"pyproject.toml", "[project]\nname = 'a'\n[dependency-groups]\nx = ['pytest-codspeed']\n[tool.pytest]\naddopts = ['--import-mode=importlib']",
				"a.py", "", "bench/test_a.py", "@pytest.mark.benchmark\ndef test_a(): ...",
			},
			expectedKeys: "harness=pytest-benchmark; benchmarks=[bench]; args=[--import-mode=importlib]; build_args=[pytest-codspeed]; imports=[a]",
		},
		"benchmarks in a second repository": {
			files: []string{"setup.py", "setup()", "a.py", ""}, benchRepoFiles: []string{"b.py", "pyperf.Runner()", "requirements.txt", "pyperf"},
			expectedKeys: "harness=pyperf; benchmarks=[$PERFBOT_BENCHMARKS/b.py]; build_args=[-r, $PERFBOT_BENCHMARKS/requirements.txt]; imports=[a]",
		},
		"pyperf entry scripts for two packages, with reference programs": {
			files: []string{
				"gpu_api/pyproject.toml", "[project]\nname = 'gpu-api'", "gpu_api/gpu/api/__init__.py", "",
				"gpu_core/pyproject.toml", "[project]\nname = 'gpu-core'", "gpu_core/gpu/core/__init__.py", "",
				"benchmarks/gpu_api/runner/__init__.py", "", "benchmarks/gpu_api/runner/main.py", "pyperf.Runner()\nif __name__ == '__main__': main()",
				"benchmarks/gpu_api/run.py", entryScript, "benchmarks/gpu_core/run.py", entryScript,
				"benchmarks/gpu_api/tests/test_runner.py", entryScript, "benchmarks/gpu_api/cpp/CMakeLists.txt", "",
			},
			expectedKeys: "name=gpu_api; dir=gpu_api; harness=pyperf; benchmarks=[../benchmarks/gpu_api/run.py]; twins=../benchmarks/gpu_api/cpp; " +
				"imports=[gpu.api]; sources=[benchmarks/gpu_api/*.py, benchmarks/gpu_api/cpp]; " +
				"name=gpu_core; dir=gpu_core; harness=pyperf; benchmarks=[../benchmarks/gpu_core/run.py]; " +
				"imports=[gpu.core]; sources=[benchmarks/gpu_core/*.py, benchmarks/gpu_api/runner/main.py]",
		},
		"pyperf script that another script imports": {
			files:        []string{"a.py", "", "bench/b.py", "if __name__ == '__main__': pyperf.Runner()", "bench/plot.py", "import b\nif __name__ == '__main__': ..."},
			expectedKeys: "harness=pyperf; benchmarks=[bench/b.py]; imports=[a]; sources=[bench/b.py]",
		},
		"asv with a matrix": {
			files: []string{
				"pyproject.toml", "[project]\nname = 'a-lang'\noptional-dependencies.benchmark = ['six']", "a/__init__.py", "", "codegen/__init__.py", "", "asv/cases/b.py", "",
				"asv/asv.conf.json", `{"benchmark_dir": "cases", // comment` + "\n" + `"build_command": [], "matrix": {"req": {"pip+numpy": ["2"], "scipy": [], "numba": [null], "asv_runner": ""}, "env": {"A": []}},}`,
			},
			expectedKeys: "harness=asv; benchmarks=[asv/asv.conf.json]; build_args=[.[benchmark], numpy, scipy]; imports=[a]; sources=[asv/cases/*.py]", expectedNote: "build_command",
		},
		"Google Benchmark's split headers": {
			files:        []string{"a.cc", `#include "benchmark/registration.h"`, "CMakeLists.txt", "option(A_USE_SYSTEM_BENCHMARK x)\nOPTION(\n A_BENCH x)\n# option(B_BENCH x)\noption(BENCHMARK_ENABLE_LTO x)\noption(A_BUILD_TESTS x)"},
			expectedKeys: "harness=google-benchmark; build_args=[-DA_BENCH=ON]",
		},
		"NVBench in one component": {
			files:        []string{"sort/bench/a.cu", "NVBENCH_BENCH_TYPES(a, types);", "CMakeLists.txt", "option(A_ENABLE_SORT x)\noption(A_ENABLE_SCAN x)\noption(A_ENABLE_BENCHMARKS x)"},
			expectedKeys: "harness=nvbench; build_args=[-DA_ENABLE_SORT=ON, -DA_ENABLE_BENCHMARKS=ON]",
		},
		"Catch2 without tags": {
			files:        []string{"tests/a.cpp", "TEST_CASE(\"a\") {\nBENCHMARK(\"b\") {}; }", "CMakeLists.txt", "option(A_BUILD_TESTS x)"},
			expectedKeys: "harness=catch2; build_args=[-DA_BUILD_TESTS=ON]; sources=[tests/a.cpp]", expectedNote: "test spec",
		},
		"criterion in a workspace": {
			files: []string{
				"Cargo.toml", "[workspace]\nmembers = ['crates/*']", "crates/a/benches/b.rs", "criterion_main!(b);", "crates/a/src/lib.rs", "use criterion as _;",
				"crates/a/Cargo.toml", "[package]\nname = 'a'\n[[bench]]\nrequired-features = ['std']",
			},
			expectedKeys: "harness=criterion; build_args=[--package=a, --features=a/std]; sources=[crates/a/benches]",
		},
		"criterion in a package outside the workspace": {
			files:        []string{"Cargo.toml", "[package]\nname = 'a'", "bench/Cargo.toml", "[package]\nname = 'b'", "bench/src/b.rs", "criterion_main!(b);"},
			expectedKeys: "dir=bench; harness=criterion; sources=[bench/src/b.rs]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := Options{Repo: createBareRepository(t, test.files), Harness: test.harness}
			if test.benchRepoFiles != nil {
				options.BenchRepo = createBareRepository(t, test.benchRepoFiles)
			}
			result, err := GenerateConfig(t.Context(), options)
			must(t, err)
			loadSuites(t, result)
			if keys := formatSuiteKeys(result); keys != test.expectedKeys || !strings.Contains(fmt.Sprint(result.Notes), test.expectedNote) {
				t.Errorf("expected %s with the note %q\ngot      %s with %q", test.expectedKeys, test.expectedNote, keys, result.Notes)
			}
		})
	}
}

func TestRequestedHarnessMustExist(t *testing.T) {
	repo := createBareRepository(t, []string{"go.mod", "", "a_test.go", goSource})
	for harness, expected := range map[string]string{"asv": "found no asv benchmarks", "jmh": `unknown harness "jmh"`} {
		if _, err := GenerateConfig(t.Context(), Options{Repo: repo, Harness: harness}); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got %v", harness, err)
		}
	}
}

func TestOnlyCommittedFilesCount(t *testing.T) {
	repo := createRepository(t, "go")
	write(t, repo, map[string]string{"go.mod": "module github.com/perfbot/perfbot\n", "test_a.py": pytestSource})
	t.Chdir(filepath.Join(repo, "steady"))
	result, err := GenerateConfig(t.Context(), Options{Repo: "."})
	must(t, err)
	if result.Harness != bench.HarnessGo || loadSuite(t, result).Repo != repo || !strings.Contains(fmt.Sprint(result.Notes), "uncommitted") {
		t.Errorf("got %s", result)
	}
}

func TestURLIsSavedWithoutItsCredentials(t *testing.T) {
	git, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(createRepository(t, "go"))}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	withToken := strings.Replace(server.URL, "://", "://user:hunter2@", 1)
	result, err := GenerateConfig(t.Context(), Options{Repo: withToken + "/go/.git"})
	must(t, err)
	if suite := loadSuite(t, result); result.Harness != bench.HarnessGo || suite.Name != "go" || suite.Repo != server.URL+"/go/.git" {
		t.Errorf("got %s", result)
	}
	for _, bad := range []string{withToken + "/absent", strings.Replace(withToken, "hunter2", "hunter2%zz", 1)} {
		if _, err := GenerateConfig(t.Context(), Options{Repo: bad}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWhatIsNoRepositoryIsRefused(t *testing.T) {
	empty := t.TempDir()
	run(t, empty, "git", "init", "--quiet")
	for _, repo := range []string{empty, t.TempDir(), filepath.Join(empty, "absent")} {
		if _, err := GenerateConfig(t.Context(), Options{Repo: repo}); !strings.Contains(fmt.Sprint(err), "must be a git repository with a commit") {
			t.Errorf("%s gave %v", repo, err)
		}
	}
}

func TestFormatTOMLRoundTrips(t *testing.T) {
	piece := rapid.OneOf(rapid.String().Filter(isPlainText), rapid.SampledFrom([]string{"'''", `"""`, `\`, "#", "\u2028"}))
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.SliceOfN(piece, 1, 6).Draw(t, "texts")
		var actual struct{ Texts []string }
		if err := toml.Unmarshal([]byte("texts = "+formatTOML(expected)), &actual); err != nil || !slices.Equal(actual.Texts, expected) {
			t.Fatalf("%q became %q, %v", expected, actual.Texts, err)
		}
	})
}
