"""Lists every operation through every binding, without importing a binding."""

import ast
import contextlib
import functools
import importlib
import platform
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from bindings import gpu
from perfbot_turns import Block, Skip, Suite


@dataclass(frozen=True)
class Operation:
    name: str
    function: str
    args: tuple[object, ...] = ()
    # Queued work costs by the length of its burst, so a case and its twin share one size.
    calls: int | None = None


OPERATIONS = (
    Operation("current device", "current_device"),
    Operation("current device from context", "current_device_from_context"),
    Operation("compute capability", "compute_capability"),
    Operation("compute capability from context", "compute_capability_from_context"),
    Operation("pointer attribute", "pointer_attribute"),
    Operation("event record", "event_record", calls=gpu.BURST),
    Operation("tensor map encode", "encode", (gpu.ONE_OPERAND,)),
    Operation("tensor map encode three operands", "encode", (gpu.THREE_OPERANDS,)),
    Operation("launch with 0 arguments", "launch_pointers", (0,), gpu.BURST),
    Operation("launch with 4 arguments", "launch_pointers", (4,), gpu.BURST),
    Operation("launch with 16 arguments", "launch_pointers", (16,), gpu.BURST),
    Operation("launch with 4 own arrays", "launch_own_arrays", calls=gpu.BURST),
    Operation("launch with 4 foreign arrays", "launch_foreign_arrays", calls=gpu.BURST),
    Operation("launch with 4 DLPack arrays", "launch_dlpack_arrays", calls=gpu.BURST),
    Operation("launch and sync", "launch_and_sync", calls=100),
    Operation("graph replay of 100 launches", "graph_replay", (100,), gpu.GRAPH_BURST),
    Operation("compile with NVRTC", "nvrtc_compile", calls=1),
    Operation("JIT compile", "jit_compile", calls=1),
)


@dataclass(frozen=True)
class Binding:
    label: str
    module: str
    needs: tuple[str, ...]

    @functools.cached_property
    def functions(self) -> set[str]:
        """Read from the source, since importing a binding takes seconds and may fail."""
        tree = ast.parse(Path(__file__).with_name(f"{self.module}.py").read_bytes())
        return {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}

    @functools.cached_property
    def _imported(self) -> ModuleType | Exception:
        """A second try would trip over the half-imported package and hide the cause."""
        try:
            return importlib.import_module(f"bindings.{self.module}")
        except Exception as error:
            return error

    def set_up(self, operation: Operation) -> Block:
        for package in self.needs:
            if not _installed(package):
                raise Skip(f"{package} is not installed")
        gpu.call("cuCtxSetCurrent", gpu.context())
        if isinstance(self._imported, Skip):
            raise self._imported
        if isinstance(self._imported, Exception):
            raise ImportError(f"{self.label} does not load: {self._imported!r}") from self._imported
        block: Block = getattr(self._imported, operation.function)(*operation.args)
        return block


TWINS = Binding("C", "via_c", ())
BINDINGS = (
    Binding("cuda-bindings", "via_cuda_bindings", ("cuda.bindings",)),
    Binding("cuda.core", "via_cuda_core", ("cuda.core",)),
    Binding("cupy", "via_cupy", ("cupy",)),
    Binding("numba-cuda", "via_numba_cuda", ("numba_cuda",)),
    Binding("torch", "via_torch", ("torch",)),
    Binding("triton", "via_triton", ("triton", "torch")),
)

# The distributions whose upgrade can move a figure.
_DEPENDENCIES = (
    *("cuda-bindings", "cuda-core", "cupy", "cupy-cuda12x", "cupy-cuda13x", "llvmlite", "numba"),
    *("numba-cuda", "numpy", "nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12", "torch", "triton"),
)


def suite() -> Suite:
    cases = Suite(_facts())
    for operation in OPERATIONS:
        twin = f"{operation.name} [{TWINS.label}]"
        cases.add(twin, functools.partial(TWINS.set_up, operation), calls=operation.calls)
        for binding in BINDINGS:
            if operation.function in binding.functions:
                name = f"{operation.name} [{binding.label}]"
                set_up = functools.partial(binding.set_up, operation)
                cases.add(name, set_up, twin=twin, calls=operation.calls)
    return cases


def _installed(package: str) -> bool:
    """Looks without importing: a package that lacks a part of its own is broken, not missing."""
    namespace = package.partition(".")[0]
    return find_spec(namespace) is not None and find_spec(package) is not None


def _facts() -> dict[str, str]:
    facts = {"python": platform.python_version()}
    with contextlib.suppress(Skip, gpu.CudaError):  # Each case then gives the reason.
        facts["gpu"] = gpu.name()
    for name in _DEPENDENCIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            facts[f"dependency/{name}"] = metadata.version(name)
    return facts
