"""Arrays that belong to no binding, and count the reads of their descriptors.

Each speaks one protocol and has its descriptor ready, so that a launch's time
is the consumer's alone. No work is ever pending on them.
"""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p

from bindings import gpu
from perfbot_turns import Block

_DLPACK_CUDA, _DLPACK_FLOAT = 2, 2

_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class InterfaceArray:
    def __init__(self, pointer: int, shape: tuple[int, ...], typestr: str) -> None:
        self.reads = 0
        self._descriptor = {
            "version": 3,
            "shape": shape,
            "typestr": typestr,
            "data": (pointer, False),
            "strides": None,
            "stream": None,
        }

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        self.reads += 1
        return dict(self._descriptor)  # The consumer may keep or change its copy.


class _ManagedTensor(ctypes.Structure):
    """DLPack's DLManagedTensor, with its inner structs written out."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("manager_context", c_void_p),
        ("deleter", c_void_p),
    )


class DLPackArray:
    def __init__(self, pointer: int) -> None:
        self.reads = 0
        self._tensor = _ManagedTensor(
            data=pointer,
            device_type=_DLPACK_CUDA,
            ndim=1,
            type_code=_DLPACK_FLOAT,
            bits=32,
            lanes=1,
            shape=ctypes.pointer(c_int64(gpu.ARRAY_LENGTH)),
            strides=ctypes.pointer(c_int64(1)),
            deleter=ctypes.cast(gpu.twins().keep_tensor, c_void_p),
        )
        self._address = ctypes.addressof(self._tensor)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, 0

    def __dlpack__(self, **_: object) -> object:
        self.reads += 1
        return _new_capsule(self._address, b"dltensor", None)


Array = InterfaceArray | DLPackArray


def interface_arrays() -> list[InterfaceArray]:
    return [InterfaceArray(pointer, (gpu.ARRAY_LENGTH,), "<f4") for pointer in gpu.pointers(4)]


def dlpack_arrays() -> list[DLPackArray]:
    return [DLPackArray(pointer) for pointer in gpu.pointers(4)]


def counted(run: Callable[[int], None], arrays: Sequence[Array]) -> Block:
    """The Block of a case that launches kernels on arrays."""
    return gpu.queued(run, counters={"descriptor-reads/op": lambda: sum(a.reads for a in arrays)})


def launch_converted(
    launch: Callable[..., object], convert: Callable[[Array], object], arrays: Sequence[Array]
) -> Block:
    """For a binding whose kernels take only its own kind of argument."""

    def run(calls: int) -> None:
        for _ in range(calls):
            launch(*map(convert, arrays))

    return counted(run, arrays)
