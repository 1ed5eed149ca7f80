"""cuda.core 1.x."""

from collections.abc import Callable, Sequence
from typing import Any

from cuda import core
from cuda.core.utils import StridedMemoryView

from bindings import foreign, gpu
from perfbot_turns import Block, repeat

_DEVICE = core.Device(0)
_DEVICE.set_current()
_STREAM = _DEVICE.create_stream()
_ONE_THREAD = core.LaunchConfig(grid=1, block=1)
_NO_SYNC = -1  # As a view's stream: no work is pending on the array.


def current_device() -> Block:
    return Block(repeat(core.Device))


def current_device_from_context() -> Block:
    def run(calls: int, stream: Any = _STREAM) -> None:
        for _ in range(calls):
            _ = stream.device

    return Block(run)


def compute_capability() -> Block:
    def run(calls: int, current: Any = core.Device) -> None:
        for _ in range(calls):
            _ = current().compute_capability

    return Block(run)


def compute_capability_from_context() -> Block:
    def run(calls: int, device: Any = _DEVICE) -> None:
        for _ in range(calls):
            _ = device.compute_capability

    return Block(run)


def event_record() -> Block:
    return gpu.queued(repeat(_STREAM.record, _DEVICE.create_event()))


def _view_and_options(operand: gpu.Operand) -> tuple[Any, Any]:
    # These enums have no public home.
    from cuda.core._tensor_map import TensorMapL2Promotion, TensorMapSwizzle

    shape = operand.side, operand.side
    matrix = foreign.InterfaceArray(operand.allocate(), shape, f"<f{operand.item_size}")
    options = core.TensorMapDescriptorOptions(
        box_dim=(operand.tile, operand.tile),
        swizzle=TensorMapSwizzle(operand.swizzle),
        l2_promotion=TensorMapL2Promotion(operand.l2_promotion),
    )
    return StridedMemoryView.from_cuda_array_interface(matrix, _NO_SYNC), options


def encode(operands: tuple[gpu.Operand, ...]) -> Block:
    views = [_view_and_options(operand) for operand in operands]

    def run(calls: int) -> None:
        for view, options in views * calls:
            view.as_tensor_map(options=options)

    return Block(run)


def _kernel(count: int) -> Any:
    return core.ObjectCode.from_ptx(gpu.empty_kernel_ptx(count)).get_kernel("empty")


def launch_pointers(count: int) -> Block:
    args = _STREAM, _ONE_THREAD, _kernel(count), *gpu.pointers(count)
    return gpu.queued(repeat(core.launch, *args))


def launch_own_arrays() -> Block:
    buffers = [_DEVICE.allocate(4 * gpu.ARRAY_LENGTH, stream=_STREAM) for _ in range(4)]
    return gpu.queued(repeat(core.launch, _STREAM, _ONE_THREAD, _kernel(4), *buffers))


def _launch_views(view: Callable[[object, int], Any], arrays: Sequence[foreign.Array]) -> Block:
    launch, kernel = core.launch, _kernel(4)

    def run(calls: int) -> None:
        for _ in range(calls):
            launch(_STREAM, _ONE_THREAD, kernel, *[view(a, _NO_SYNC).ptr for a in arrays])

    return foreign.counted(run, arrays)


def launch_foreign_arrays() -> Block:
    return _launch_views(StridedMemoryView.from_cuda_array_interface, foreign.interface_arrays())


def launch_dlpack_arrays() -> Block:
    return _launch_views(StridedMemoryView.from_dlpack, foreign.dlpack_arrays())


def launch_and_sync() -> Block:
    return gpu.synced(_STREAM.sync, core.launch, _STREAM, _ONE_THREAD, _kernel(0))


def graph_replay(launches: int) -> Block:
    kernel = _kernel(0)
    builder = _DEVICE.create_graph_builder().begin_building()
    repeat(core.launch, builder, _ONE_THREAD, kernel)(launches)
    graph = builder.end_building().complete()

    def run(calls: int, _keep_loaded: object = kernel) -> None:
        for _ in range(calls):
            graph.launch(_STREAM)

    return gpu.queued(run, burst=gpu.GRAPH_BURST)


def nvrtc_compile() -> Block:
    options = core.ProgramOptions(arch=gpu.architecture())
    return Block(repeat(lambda: core.Program(gpu.fresh_source(), "c++", options).compile("cubin")))
