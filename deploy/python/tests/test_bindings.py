"""Runs the suite, built by its own recipe, on a fake driver and stand-in packages."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from bindings import catalog
from tests.perfbot_side import HERE, Program, run_by_hand

# Enough of CuPy to launch. It reads an interface twice, and checks what DLPack hands over.
CUPY = {
    "cupy/__init__.py": """
import ctypes, os, sys
from cupy import cuda
print("importing cupy", file=sys.stderr)

def asarray(array):
    assert hasattr(array, "__cuda_array_interface__")
    return array.__cuda_array_interface__["data"][0]

def from_dlpack(array):
    assert array.__dlpack_device__() == (2, 0)
    unwrap = ctypes.pythonapi.PyCapsule_GetPointer
    unwrap.restype = ctypes.POINTER(ctypes.c_uint64)
    words = unwrap(ctypes.py_object(array.__dlpack__(stream=1)), b"dltensor")
    assert words[1:3] == [2, 1 | 2 << 32 | 32 << 40 | 1 << 48]
    assert ctypes.c_int64.from_address(words[3]).value == 128
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(words[7])(words)
    return words[0]

class RawKernel:
    def __init__(self, source, name): self.source = source
    def __call__(self, grid, block, args): assert len(set(args)) == 4 and min(args) >> 40 == 0x7F
    def compile(self):
        assert os.environ["CUDA_CACHE_DISABLE"] == os.environ["CUPY_CACHE_IN_MEMORY"] == "1"
        print("compiling", hash(self.source), file=sys.stderr)
""",
    "cupy/cuda.py": """
compiler = runtime = None
class Stream:
    def __init__(self, non_blocking): pass
    def use(self): pass
""",
}


class BindingsSuite(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("gcc"):
            raise unittest.SkipTest("needs gcc")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name)
        cls.suite = cls.root / "deploy/python"
        shutil.copytree(HERE, cls.suite, ignore=shutil.ignore_patterns(".*", "*.so"))
        (cls.root / "cudaffi").symlink_to(HERE.parents[1] / "cudaffi")
        build = re.search(r'^build = "(.*)"', (HERE / "perfbot.toml").read_text(), re.MULTILINE)[1]
        fake = "gcc -shared -fPIC -o ../../libcuda.so.1 tests/fake_driver.c"
        subprocess.run(f"{build} && {fake}", shell=True, cwd=cls.suite, check=True)
        # -S hides the packages that are really installed.
        cls.command = [sys.executable, "-S", cls.suite / "compare_bindings.py"]

    def start(self, packages=None, **variables):
        site = tempfile.mkdtemp(dir=self.root)
        for name, text in (packages or {}).items():
            Path(site, name).parent.mkdir(parents=True, exist_ok=True)
            Path(site, name).write_text(text)
        return Program(self, self.command, LD_LIBRARY_PATH=self.root, PYTHONPATH=site, **variables)

    def test_every_case_has_the_twin_of_its_operation(self):
        cases = self.start().hello["cases"]
        twins = {case["name"]: case for case in cases if "twin" not in case}
        labels = set()
        for case in cases:
            operation, label = re.fullmatch(r"(.+) \[(.+)]", case["name"]).groups()
            labels.add(label)
            self.assertEqual(case.get("twin", case["name"]), f"{operation} [C]")
            self.assertEqual(case.get("calls"), twins[f"{operation} [C]"].get("calls"))
        self.assertEqual(set(twins), {case.get("twin") for case in cases} - {None})
        expected = {"C", "cuda-bindings", "cuda.core", "cupy", "numba-cuda", "torch", "triton"}
        self.assertEqual(labels, expected)

    def test_no_case_is_lost_to_a_misspelt_function(self):
        known = {operation.function for operation in catalog.OPERATIONS}
        for binding in catalog.TWINS, *catalog.BINDINGS:
            source = (HERE / f"bindings/{binding.module}.py").read_text()
            cases = set(re.findall(r"^def ([a-z]\w*)\(.*\) -> Block:", source, re.MULTILINE))
            self.assertEqual(cases, binding.functions & known, binding.label)

    def test_twins_run_in_bursts_and_missing_packages_are_skipped(self):
        program = self.start()
        for case in program.hello["cases"]:
            with self.subTest(case["name"]):
                reply = program.take(case["name"], 1000)
                if "twin" in case or "compile" in case["name"]:
                    self.assertRegex(reply["skip"], "is not installed$")
                else:
                    self.assertGreater(reply["values"]["ns"], 0)
        counts = "launches=7000 encodes=4000 captured=100 most_pending=256\n"
        self.assertEqual(program.hang_up(), (0, counts))

    def test_facts(self):
        facts = self.start({"numpy-2.5.2.dist-info/METADATA": "Version: 2.5.2"}).hello["facts"]
        self.assertEqual((facts["gpu"], facts["dependency/numpy"]), ("Fake", "2.5.2"))

    def test_no_gpu_is_a_skip_and_imports_nothing(self):
        for status in 34, 100:
            program = self.start(CUPY, FAKE_INIT_STATUS=status)
            self.assertNotIn("gpu", program.hello["facts"])
            for name in "current device [C]", "current device [cupy]":
                self.assertRegex(program.take(name)["skip"], "^no GPU")
            self.assertNotIn("importing", program.hang_up()[1])

    def test_a_driver_that_fails_is_a_failure(self):
        error = self.start(FAKE_INIT_STATUS=803).take("current device [C]")["error"]
        self.assertRegex(error, "^CudaError: cuInit failed with status 803")
        error = self.start(FAKE_LAUNCH_STATUS=700).take("launch and sync [C]")["error"]
        self.assertRegex(error, "^CudaError: .* failed with status 700")

    def test_a_package_is_imported_only_for_its_own_cases(self):
        program = self.start(CUPY)
        self.assertIn("values", program.take("launch with 4 foreign arrays [C]"))
        self.assertNotIn("importing", program.hang_up()[1])

    def test_descriptor_reads(self):
        program = self.start(CUPY)
        for kind, reads in ("foreign", 8), ("DLPack", 4):
            reply = program.take(f"launch with 4 {kind} arrays [cupy]", 300, counts=True)
            self.assertEqual(reply.get("values", {}).get("descriptor-reads/op"), reads, reply)

    def test_no_source_is_compiled_twice(self):
        sources = []
        for _ in range(2):
            program = self.start(CUPY, PYTHONHASHSEED=0)
            self.assertIn("values", program.take("JIT compile [cupy]", 3))
            sources += re.findall(r"compiling (\S+)", program.hang_up()[1])
        self.assertEqual(len(set(sources)), 6)

    def test_a_broken_package_fails_each_of_its_cases_and_the_rest_run(self):
        broken = {
            "numba_cuda/__init__.py": "",
            "numba/__init__.py": "import sys; print('importing numba', file=sys.stderr); sys.stack",
            "cuda/core/__init__.py": "import a_part_of_its_own",
        }
        program = self.start(CUPY | broken)
        causes = {"[numba-cuda]": "has no attribute 'stack'", "[cuda.core]": "a_part_of_its_own"}
        for label, cause in causes.items():
            for operation in "current device", "launch with 4 arguments":
                self.assertIn(cause, program.take(f"{operation} {label}")["error"].splitlines()[0])
        self.assertIn("skip", program.take("current device [cuda-bindings]"))
        self.assertIn("values", program.take("launch with 4 foreign arrays [cupy]"))
        status, log = program.hang_up()
        self.assertEqual((status, log.count("importing numba")), (0, 1))

    def test_torch_without_cuda_is_a_skip(self):
        program = self.start({"torch.py": "class version: cuda = None"})
        self.assertIn("without CUDA", program.take("event record [torch]")["skip"])

    def test_an_unbuilt_suite_says_what_to_do(self):
        library = self.suite / "bindings/twins.so"
        self.addCleanup(library.rename(self.root / "aside").rename, library)
        result = run_by_hand(self.command, LD_LIBRARY_PATH=self.root, PYTHONPATH="")
        self.assertEqual(result.returncode, 1)
        self.assertIn("run the build command of perfbot.toml", result.stderr)
