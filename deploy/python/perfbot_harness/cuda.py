"""Access to the CUDA driver, only if the benchmark has loaded it."""

import ctypes
import os
from collections.abc import Callable

# CUDA_SUCCESS, and the CUresult values that mean that this thread has no context:
# NOT_INITIALIZED, DEINITIALIZED, STUB_LIBRARY, INVALID_CONTEXT and CONTEXT_IS_DESTROYED.
_IDLE_STATUSES = frozenset({0, 3, 4, 34, 201, 709})


def find_loaded_driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return None


def create_synchronizer() -> Callable[[], None]:
    """Returns a function that waits for the work queued in the thread's CUDA context."""
    driver = find_loaded_driver()

    def synchronize() -> None:
        if driver and (status := driver.cuCtxSynchronize()) not in _IDLE_STATUSES:
            raise RuntimeError(f"cuCtxSynchronize after the benchmark returned CUresult {status}")

    return synchronize
