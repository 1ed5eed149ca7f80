package python_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner"
)

const namespaceProject = `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "space-own"
version = "2.0"
dependencies = ["space-other>=1", "not-for-linux; sys_platform == 'win32'"]
optional-dependencies = { bench = ["not-installed"] }
scripts = { own-tool = "space.own:main" }
[tool.setuptools.packages.find]
include = ["space*"]
`

// newNamespaceFixture puts a virtual environment first on PATH. It has an older copy of the
// project, installed with an import hook, and another package of the project's namespace.
func newNamespaceFixture(t *testing.T) *fixture {
	f := newFixture(t, bench.HarnessPyperf, "pyperf, setuptools")
	host := t.TempDir()
	f.runCommand("python3", "-m", "venv", "--without-pip", host)
	const printSitePackages = "import sysconfig; print(sysconfig.get_path('purelib'))"
	f.writeFiles(f.runCommand(host+"/bin/python3", "-c", printSitePackages), map[string]string{
		"tools.pth":                               f.runCommand("python3", "-c", printSitePackages),
		"space/own/__init__.py":                   "COST = 1\n",
		"space/other/__init__.py":                 "COST = 20\n",
		"space_other-1.5.dist-info/METADATA":      "Metadata-Version: 2.1\nName: space-other\nVersion: 1.5\n",
		"space_own-1.0.dist-info/METADATA":        "Metadata-Version: 2.1\nName: space-own\nVersion: 1.0\n",
		"space_own-1.0.dist-info/direct_url.json": `{"url": "file:///old", "dir_info": {"editable": true}}`,
		"space_own-1.0.dist-info/RECORD":          "own_hook.pth,,\n",
		"own_hook.pth":                            "import sys, types; sys.modules['space.own'] = types.SimpleNamespace(COST=2)\n",
	})
	t.Setenv("PATH", host+"/bin:"+os.Getenv("PATH"))
	f.suite.Harness.Benchmarks, f.suite.Imports = []string{"bench/cost.py"}, []string{"space.own"}
	f.commitFiles(map[string]string{
		"pyproject.toml":        namespaceProject,
		"space/own/__init__.py": "COST = 300\ndef main():\n    print(4000)\n",
		"bench/cost.py": `import pyperf, subprocess
from space import other, own
cost = own.COST + other.COST + int(subprocess.check_output("own-tool"))
pyperf.Runner().bench_time_func("cost", lambda loops: loops * cost / 1e9)
`,
	})
	return f
}

func TestBuildPrefersProjectOverHostEnvironment(t *testing.T) {
	for name, buildArgs := range map[string][]string{"through the backend": nil, "through pip": {"--no-deps"}} {
		t.Run(name, func(t *testing.T) {
			f := newNamespaceFixture(t)
			f.suite.Harness.BuildArgs = buildArgs
			m := f.measure(runner.Job{})
			f.expectLevels(m, map[string]float64{"cost": 4320})
			expectEqual(f, "1.5", m.Facts[bench.DependencyPrefix+"space-other"])
			expectEqual(f, "", m.Facts[bench.DependencyPrefix+"space-own"])
		})
	}
}

func TestCustomBuildThatInstallsNothingMeasuresCheckout(t *testing.T) {
	f := newNamespaceFixture(t)
	f.suite.Build, f.suite.Imports = "true", []string{"space.other"}
	f.commitFiles(map[string]string{
		"space/other/__init__.py": "COST = 50\n",
		"bench/cost.py":           "import pyperf\nfrom space import other\npyperf.Runner().bench_time_func('cost', lambda n: n * other.COST / 1e9)\n",
	})
	f.expectLevels(f.measure(runner.Job{}), map[string]float64{"cost": 50})
}

func TestBuildNamesMissingRequirement(t *testing.T) {
	f := newNamespaceFixture(t)
	f.commitFiles(map[string]string{"requirements.txt": "not-installed\n"})
	for _, buildArgs := range [][]string{{".[bench]"}, {"-r", "requirements.txt"}} {
		f.suite.Harness.BuildArgs = buildArgs
		_, err := f.tryMeasure(runner.Job{})
		if build, ok := errors.AsType[*runner.BuildError](err); !ok || !strings.Contains(build.Log, "No matching distribution found for not-installed") {
			t.Errorf("build_args %q: expected pip's error, got %#v", buildArgs, err)
		}
	}
}

func TestCustomBuildRunsInEnvironment(t *testing.T) {
	f := newFixture(t, bench.HarnessPyperf, "pyperf")
	f.suite.Harness.Benchmarks, f.suite.Imports = []string{"bench.py"}, []string{"generated"}
	f.suite.Build = `echo 'COST = 500' > "$(python3 -c 'import site; print(site.getsitepackages()[0])')/generated.py"`
	f.commitFiles(map[string]string{"bench.py": "import generated, pyperf\npyperf.Runner().bench_time_func('cost', lambda n: n * generated.COST / 1e9)\n"})
	f.expectLevels(f.measure(runner.Job{}), map[string]float64{"cost": 500})
}

const extensionSource = `#include <Python.h>
static PyObject *get_offset(PyObject *self, PyObject *unused) { return PyLong_FromLong((long)get_offset % 4096); }
static PyMethodDef methods[] = {{"get_offset", get_offset, METH_NOARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, methods};
PyMODINIT_FUNC PyInit_extension(void) { return PyModule_Create(&module); }
`

func TestExtensionGetsFreshLayouts(t *testing.T) {
	f := newFixture(t, bench.HarnessPyperf, "pyperf, setuptools")
	f.suite.Harness.Benchmarks = []string{"bench.py"}
	f.commitFiles(map[string]string{
		"extension.c": extensionSource,
		"setup.py":    "from setuptools import Extension, setup\nsetup(name='e', py_modules=[], ext_modules=[Extension('extension', ['extension.c'])])\n",
		"bench.py": `import extension, os, pyperf
assert os.path.samefile(os.path.dirname(extension.__file__), ".")
pyperf.Runner().bench_time_func("offset", lambda loops: loops * (1000 + extension.get_offset()) / 1e9)
`,
	})
	offsets := map[int]bool{}
	for _, pair := range f.getSamples(f.measure(runner.Job{To: 4}), "offset").Pairs {
		offsets[int(pair.Head[0]+0.5)] = true
	}
	if len(offsets) < 2 {
		t.Errorf("expected the function's offset in its page to vary between pairs, got %v", offsets)
	}
}

// The fake driver counts synchronizations, and the benchmark reports that count as its time.
func TestGPUIsSynchronizedAfterEachBlock(t *testing.T) {
	f := newFixture(t, bench.HarnessPyperf, "pyperf")
	driverDirectory := t.TempDir()
	f.writeFiles(driverDirectory, map[string]string{"driver.c": "int count, status; int cuCtxSynchronize(void) { count++; return status; }"})
	driver := filepath.Join(driverDirectory, "libcuda.so.1")
	f.runCommand("gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", driver, filepath.Join(driverDirectory, "driver.c"))
	f.suite.Harness.Benchmarks, f.suite.Env = []string{"bench.py"}, map[string]string{"DRIVER": driver}
	f.commitFiles(map[string]string{"bench.py": `import ctypes, os, pyperf
driver = ctypes.CDLL(os.environ["DRIVER"])
count, status = (ctypes.c_int.in_dll(driver, name) for name in ("count", "status"))
def fault(loops):
    status.value = 700
    return 1e-3
runner = pyperf.Runner()
runner.bench_time_func("count", lambda loops: loops * (1_000_000 + count.value) / 1e9)
runner.bench_time_func("fault", fault)
`})
	m := f.measure(runner.Job{})
	blocks := f.getSamples(m, "count").Pairs[0].Head
	for index := 1; index < len(blocks); index++ {
		expectEqual(f, 1, int(blocks[index]-blocks[index-1]+0.5))
	}
	expectEqual(f, true, len(blocks) > 1)
	expectEqual(f, map[string]string{"fault": "failed: RuntimeError: cuCtxSynchronize after the benchmark returned CUresult 700"}, getMissing(m))
}
