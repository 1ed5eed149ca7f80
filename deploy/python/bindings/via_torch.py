"""PyTorch. It has no public way to launch a kernel of one's own, so small operators stand in."""

from typing import Any

import torch

from bindings import foreign, gpu
from perfbot_turns import Block, Skip, repeat

if torch.version.cuda is None:
    raise Skip("this torch was built without CUDA")

STREAM = torch.cuda.Stream()
torch.cuda.set_stream(STREAM)


def tensors(count: int) -> list[Any]:
    return [torch.zeros(gpu.ARRAY_LENGTH, device="cuda") for _ in range(count)]


def current_device() -> Block:
    return Block(repeat(torch.cuda.current_device))


def current_device_from_context() -> Block:
    (tensor,) = tensors(1)

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = tensor.device

    return Block(run)


def compute_capability() -> Block:
    return Block(repeat(torch.cuda.get_device_capability))


def compute_capability_from_context() -> Block:
    properties = torch.cuda.get_device_properties()

    def run(calls: int) -> None:
        for _ in range(calls):
            _ = properties.major, properties.minor

    return Block(run)


def event_record() -> Block:
    return gpu.queued(repeat(torch.cuda.Event().record, STREAM))


def launch_own_arrays() -> Block:
    addcmul, (a, b, c, out) = torch.addcmul, tensors(4)

    def run(calls: int) -> None:
        for _ in range(calls):
            addcmul(a, b, c, out=out)

    return gpu.queued(run)


def _addcmul(a: Any, b: Any, c: Any, out: Any) -> None:
    torch.addcmul(a, b, c, out=out)


def launch_foreign_arrays() -> Block:
    return foreign.launch_converted(_addcmul, torch.as_tensor, foreign.interface_arrays())


def launch_dlpack_arrays() -> Block:
    return foreign.launch_converted(_addcmul, torch.from_dlpack, foreign.dlpack_arrays())


def launch_and_sync() -> Block:
    return gpu.synced(STREAM.synchronize, tensors(1)[0].neg_)


def graph_replay(launches: int) -> Block:
    (tensor,), graph = tensors(1), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        repeat(tensor.neg_)(launches)

    def run(calls: int, _keep_allocated: object = tensor) -> None:
        for _ in range(calls):
            graph.replay()

    return gpu.queued(run, burst=gpu.GRAPH_BURST)
