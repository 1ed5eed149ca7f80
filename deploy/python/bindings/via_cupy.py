"""CuPy."""

from collections.abc import Callable, Sequence
from typing import Any

import cupy
from cupy.cuda import compiler, runtime

from bindings import foreign, gpu
from perfbot_turns import Block, repeat

_STREAM = cupy.cuda.Stream(non_blocking=True)
_STREAM.use()
_ONE = (1,)  # Block in the grid, and thread in the block.


def current_device() -> Block:
    return Block(repeat(runtime.getDevice))


def current_device_from_context() -> Block:
    array = cupy.empty(1)

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = array.device

    return Block(run)


def compute_capability() -> Block:
    def run(calls: int, current: Any = cupy.cuda.Device) -> None:
        for _ in range(calls):
            _ = current().compute_capability

    return Block(run)


def compute_capability_from_context() -> Block:
    device = cupy.cuda.Device()

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = device.compute_capability

    return Block(run)


def pointer_attribute() -> Block:
    return Block(repeat(runtime.pointerGetAttributes, *gpu.pointers(1)))


def event_record() -> Block:
    return gpu.queued(repeat(cupy.cuda.Event(disable_timing=True).record, _STREAM))


def _kernel(count: int) -> Any:
    kernel = cupy.RawKernel(gpu.empty_kernel_source(count), "empty")
    kernel.compile()
    return kernel


def launch_pointers(count: int) -> Block:
    """An array is CuPy's fastest way to pass a pointer."""
    arrays = tuple(cupy.empty(gpu.ARRAY_LENGTH, "float32") for _ in range(count))
    return gpu.queued(repeat(_kernel(count), _ONE, _ONE, arrays))


def launch_own_arrays() -> Block:
    return launch_pointers(4)


def _launch_converted(convert: Callable[[object], Any], arrays: Sequence[foreign.Array]) -> Block:
    kernel = _kernel(4)

    def run(calls: int) -> None:
        for _ in range(calls):
            kernel(_ONE, _ONE, tuple(map(convert, arrays)))

    return foreign.counted(run, arrays)


def launch_foreign_arrays() -> Block:
    return _launch_converted(cupy.asarray, foreign.interface_arrays())


def launch_dlpack_arrays() -> Block:
    return _launch_converted(cupy.from_dlpack, foreign.dlpack_arrays())


def launch_and_sync() -> Block:
    return gpu.synced(_STREAM.synchronize, _kernel(0), _ONE, _ONE, ())


def graph_replay(launches: int) -> Block:
    kernel = _kernel(0)
    _STREAM.begin_capture()
    try:
        repeat(kernel, _ONE, _ONE, ())(launches)
    finally:
        graph = _STREAM.end_capture()
    return gpu.queued(repeat(graph.launch, _STREAM), burst=gpu.GRAPH_BURST)


def nvrtc_compile() -> Block:
    def build() -> None:
        compiler.compile_using_nvrtc(gpu.fresh_source(), cache_in_memory=True)

    return Block(repeat(build))


def jit_compile() -> Block:
    return Block(repeat(lambda: cupy.RawKernel(gpu.fresh_source(), "add").compile()))
