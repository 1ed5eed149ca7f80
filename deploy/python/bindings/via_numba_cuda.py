"""numba-cuda. Kernels get a signature, which spares each launch the look-up by type."""

import warnings
from typing import Any

from numba import cuda
from numba.cuda.core.errors import NumbaPerformanceWarning

from bindings import empty, foreign, gpu
from perfbot_turns import Block, repeat

warnings.simplefilter("ignore", NumbaPerformanceWarning)  # The grids are small on purpose.

# Numba's own streams wait for the default stream; those of the other bindings do not.
_STREAM = cuda.external_stream(gpu.stream().value)


def current_device() -> Block:
    return Block(repeat(cuda.get_current_device))


def current_device_from_context() -> Block:
    context = cuda.current_context()

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = context.device

    return Block(run)


def compute_capability() -> Block:
    def run(calls: int, current: Any = cuda.get_current_device) -> None:
        for _ in range(calls):
            _ = current().compute_capability

    return Block(run)


def compute_capability_from_context() -> Block:
    device = cuda.get_current_device()

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = device.compute_capability

    return Block(run)


def event_record() -> Block:
    return gpu.queued(repeat(cuda.event(timing=False).record, _STREAM))


def _launcher(count: int, kind: str = "float32[::1]") -> Any:
    signature = f"void({', '.join([kind] * count)})"
    return cuda.jit(signature)(empty.BY_COUNT[count])[1, 1, _STREAM]


def launch_pointers(count: int) -> Block:
    return gpu.queued(repeat(_launcher(count, "CPointer(float32)"), *gpu.pointers(count)))


def launch_own_arrays() -> Block:
    arrays = [cuda.device_array(gpu.ARRAY_LENGTH, "float32") for _ in range(4)]
    return gpu.queued(repeat(_launcher(4), *arrays))


def launch_foreign_arrays() -> Block:
    arrays = foreign.interface_arrays()
    return foreign.counted(repeat(_launcher(4), *arrays), arrays)


def launch_dlpack_arrays() -> Block:
    arrays = foreign.dlpack_arrays()
    return foreign.counted(repeat(_launcher(4), *arrays), arrays)


def launch_and_sync() -> Block:
    return gpu.synced(_STREAM.synchronize, _launcher(0))


def jit_compile() -> Block:
    def build() -> None:
        salt = gpu.salt()

        def add(values: Any, length: Any) -> None:
            i = cuda.grid(1)
            if i < length:
                values[i] += salt

        cuda.jit("void(int32[::1], int32)")(add)

    return Block(repeat(build))
