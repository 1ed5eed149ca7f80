"""What all bindings share: the first GPU's primary context, the inputs, and draining."""

import ctypes
import functools
import random
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfbot_turns import Block, Skip

# Launches block once about 1000 are pending; a longer burst would time the GPU.
BURST = 256
GRAPH_BURST = 16
ARRAY_LENGTH = 128  # Of float32, in every array that a kernel is given.

CAPABILITY = 75, 76  # The device attributes of its major and minor number.
_NO_GPU = {34: "the NVIDIA driver is a stub", 100: "there is no CUDA device"}
_NON_BLOCKING = 1


@dataclass(frozen=True)
class Operand:
    """A square matrix to be read in tiles; the codes are the driver's."""

    data_type: int
    item_size: int
    side: int
    swizzle: int
    l2_promotion: int
    tile: int = 64

    def allocate(self) -> int:
        if capability() < (9, 0):
            raise Skip("tensor maps need compute capability 9.0")
        return allocate(self.side * self.side * self.item_size)


# The tiled case of cuda-python's own suite: float32.
ONE_OPERAND = (Operand(7, 4, 128, swizzle=0, l2_promotion=0),)
# The matrix product of cuda-python#659: float16, with both inputs swizzled by 128 bytes.
THREE_OPERANDS = tuple(Operand(6, 2, 512, swizzle, l2_promotion=2) for swizzle in (3, 3, 0))


class CudaError(Exception):
    pass


@functools.cache
def driver() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Skip(f"no GPU: {error}") from error
    status = library.cuInit(0)
    if status in _NO_GPU:
        raise Skip(f"no GPU: {_NO_GPU[status]}")
    check("cuInit", status)
    if not hasattr(library, "cuTensorMapEncodeTiled"):
        raise Skip("the driver is older than CUDA 12.0")
    return library


@functools.cache
def twins() -> ctypes.CDLL:
    path = Path(__file__).with_name("twins.so")
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; run the build command of perfbot.toml")
    return ctypes.CDLL(str(path))


def check(what: str, status: int) -> None:
    if status:
        raise CudaError(f"{what} failed with status {int(status)}")


def call(symbol: str, *args: object) -> None:
    """Takes the exact versioned symbol: the bare cuMemAlloc has 32-bit arguments."""
    check(symbol, driver()[symbol](*args))


def create(symbol: str, *args: object) -> c_void_p:
    """Calls a function whose first parameter receives a handle."""
    handle = c_void_p()
    call(symbol, byref(handle), *args)
    return handle


def name() -> str:
    text = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", text, len(text), 0)
    return text.value.decode()


def capability() -> tuple[int, int]:
    major, minor = c_int(), c_int()
    call("cuDeviceGetAttribute", byref(major), CAPABILITY[0], 0)
    call("cuDeviceGetAttribute", byref(minor), CAPABILITY[1], 0)
    return major.value, minor.value


def architecture() -> str:
    return "sm_{}{}".format(*capability())


@functools.cache
def context() -> c_void_p:
    return create("cuDevicePrimaryCtxRetain", 0)


@functools.cache
def stream() -> c_void_p:
    return create("cuStreamCreate", _NON_BLOCKING)


def allocate(size: int) -> int:
    address = c_uint64()
    call("cuMemAlloc_v2", byref(address), c_size_t(size))
    return address.value


@functools.cache
def pointers(count: int) -> tuple[int, ...]:
    return tuple(allocate(4 * ARRAY_LENGTH) for _ in range(count))


@functools.cache
def packed_pointers(count: int) -> "ctypes.Array[c_void_p]":
    """The table that cuLaunchKernel reads, followed by the values that it points to."""
    table = (c_void_p * (2 * count))()
    for i, pointer in enumerate(pointers(count)):
        table[count + i] = pointer
        table[i] = ctypes.addressof(table) + 8 * (count + i)
    return table


def empty_kernel_ptx(count: int) -> bytes:
    """A kernel named "empty" that takes count pointers, and needs no compiler but the driver's."""
    parameters = ", ".join(f".param .u64 p{i}" for i in range(count))
    header = ".version 7.0\n.target sm_50\n.address_size 64\n"
    return f"{header}.visible .entry empty({parameters})\n{{ ret; }}\n".encode()


@functools.cache
def empty_kernel(count: int) -> c_void_p:
    module = create("cuModuleLoadData", empty_kernel_ptx(count))
    return create("cuModuleGetFunction", module, b"empty")


def empty_kernel_source(count: int) -> str:
    parameters = ", ".join(["float *"] * count)
    return f'extern "C" __global__ void empty({parameters}) {{}}'


def salt() -> int:
    """A constant for a kernel that is timed while it compiles: no cache has seen that kernel."""
    return random.SystemRandom().randrange(1 << 30, 1 << 31)


def fresh_source() -> str:
    """The kernel of the compile cases. Numba and Triton compile its like."""
    return f"""extern "C" __global__ void add(int *values, int length) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < length) values[i] += {salt()};
    }}"""


def queued(run: Callable[[int], Any], *, burst: int = BURST, **options: Any) -> Block:
    """The Block of a case that leaves work on a stream."""
    return Block(run, drain=functools.partial(call, "cuCtxSynchronize"), burst=burst, **options)


def synced(sync: Callable[[], object], launch: Callable[..., object], *args: object) -> Block:
    """The Block of a case that waits for each of its launches."""

    def run(calls: int) -> None:
        for _ in range(calls):
            launch(*args)
            sync()

    return Block(run)
