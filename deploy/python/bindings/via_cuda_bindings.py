"""cuda-bindings, on the very handles that the twins use.

It returns a status instead of raising. Each block's last status is checked: the
calls of a block are all alike, and a check of each would be timed as the binding's.
"""

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

from cuda.bindings import driver, nvrtc

from bindings import gpu, via_c
from perfbot_turns import Block, repeat

_STREAM = driver.CUstream(gpu.stream().value)


def _call(function: Any, *args: object) -> Any:
    status, *results = function(*args)
    gpu.check(function.__name__, status)
    return results[0] if results else None


def _repeat(function: Any, *args: object) -> Callable[[int], None]:
    def run(calls: int) -> None:
        for _ in itertools.repeat(None, calls):
            result = function(*args)
        gpu.check(function.__name__, result[0])

    return run


def _repeat_each(function: Any, *arg_lists: tuple[object, ...]) -> Callable[[int], None]:
    """One operation is a call with each list of arguments."""
    for args in arg_lists:
        _call(function, *args)

    def run(calls: int) -> None:
        for args in arg_lists * calls:
            result = function(*args)
        gpu.check(function.__name__, result[0])

    return run


def current_device() -> Block:
    return Block(_repeat(driver.cuCtxGetDevice))


def compute_capability() -> Block:
    device = _call(driver.cuCtxGetDevice)
    major, minor = map(driver.CUdevice_attribute, gpu.CAPABILITY)
    return Block(_repeat_each(driver.cuDeviceGetAttribute, (major, device), (minor, device)))


def pointer_attribute() -> Block:
    which = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE
    return Block(_repeat(driver.cuPointerGetAttribute, which, driver.CUdeviceptr(*gpu.pointers(1))))


def event_record() -> Block:
    event = _call(driver.cuEventCreate, driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
    return gpu.queued(_repeat(driver.cuEventRecord, event, _STREAM))


def _encode_args(operand: gpu.Operand) -> tuple[object, ...]:
    u32, u64 = driver.cuuint32_t, driver.cuuint64_t
    return (
        driver.CUtensorMapDataType(operand.data_type),
        u32(2),
        operand.allocate(),
        (u64(operand.side), u64(operand.side)),
        (u64(operand.side * operand.item_size),),
        (u32(operand.tile), u32(operand.tile)),
        (u32(1), u32(1)),
        driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        driver.CUtensorMapSwizzle(operand.swizzle),
        driver.CUtensorMapL2promotion(operand.l2_promotion),
        driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )


def encode(operands: tuple[gpu.Operand, ...]) -> Block:
    return Block(_repeat_each(driver.cuTensorMapEncodeTiled, *map(_encode_args, operands)))


def _launch_args(count: int, parameters: object) -> tuple[object, ...]:
    kernel = driver.CUfunction(gpu.empty_kernel(count).value)
    return kernel, 1, 1, 1, 1, 1, 1, 0, _STREAM, parameters, 0


def launch_pointers(count: int) -> Block:
    table = ctypes.addressof(gpu.packed_pointers(count)) if count else 0
    return gpu.queued(_repeat(driver.cuLaunchKernel, *_launch_args(count, table)))


def launch_own_arrays() -> Block:
    values = tuple(map(driver.CUdeviceptr, gpu.pointers(4)))
    return gpu.queued(_repeat(driver.cuLaunchKernel, *_launch_args(4, (values, (None,) * 4))))


def launch_and_sync() -> Block:
    launch, sync, args = driver.cuLaunchKernel, driver.cuStreamSynchronize, _launch_args(0, 0)

    def run(calls: int) -> None:
        for _ in range(calls):
            launched = launch(*args)
            synced = sync(_STREAM)
        gpu.check("cuLaunchKernel", launched[0])
        gpu.check("cuStreamSynchronize", synced[0])

    return Block(run)


def graph_replay(launches: int) -> Block:
    graph = driver.CUgraphExec(via_c.captured_graph(launches).value)
    return gpu.queued(_repeat(driver.cuGraphLaunch, graph, _STREAM), burst=gpu.GRAPH_BURST)


def nvrtc_compile() -> Block:
    options = [f"-arch={gpu.architecture()}".encode()]

    def build() -> None:
        program = _call(nvrtc.nvrtcCreateProgram, gpu.fresh_source().encode(), b"add.cu", 0, [], [])
        _call(nvrtc.nvrtcCompileProgram, program, len(options), options)
        _call(nvrtc.nvrtcGetCUBIN, program, bytes(_call(nvrtc.nvrtcGetCUBINSize, program)))
        _call(nvrtc.nvrtcDestroyProgram, program)

    return Block(repeat(build))
