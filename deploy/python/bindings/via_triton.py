"""Triton, on PyTorch's tensors and stream."""

from typing import Any

import torch
import triton
import triton.language as tl

from bindings import empty, foreign, gpu, via_torch
from perfbot_turns import Block, repeat

_GRID = (1, 1, 1)


def _compiled(count: int) -> Any:
    """A compiled kernel takes plain pointers, and skips the look-up by argument type."""
    kernel = triton.jit(empty.BY_COUNT[count])
    return kernel.warmup(*via_torch.tensors(count), grid=_GRID)[_GRID]


def _dispatched() -> Any:
    return triton.jit(empty.BY_COUNT[4])[_GRID]


def launch_pointers(count: int) -> Block:
    return gpu.queued(repeat(_compiled(count), *gpu.pointers(count)))


def launch_own_arrays() -> Block:
    return gpu.queued(repeat(_dispatched(), *via_torch.tensors(4)))


def launch_foreign_arrays() -> Block:
    return foreign.launch_converted(_dispatched(), torch.as_tensor, foreign.interface_arrays())


def launch_dlpack_arrays() -> Block:
    return foreign.launch_converted(_dispatched(), torch.from_dlpack, foreign.dlpack_arrays())


def launch_and_sync() -> Block:
    return gpu.synced(via_torch.STREAM.synchronize, _compiled(0))


def _add(values: tl.tensor, length: tl.tensor, salt: tl.constexpr) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(values + i, tl.load(values + i, mask=i < length) + salt, mask=i < length)


def jit_compile() -> Block:
    def build() -> None:
        triton.jit(_add).warmup(torch.int32, gpu.ARRAY_LENGTH, gpu.salt(), grid=_GRID)

    return Block(repeat(build))
