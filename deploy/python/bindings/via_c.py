"""The twins: the driver calls of each operation, made by a C loop."""

import ctypes
from ctypes import byref, c_double, c_long, c_uint64, c_void_p

from bindings import gpu
from perfbot_turns import Block, Skip

_EVENT_WITHOUT_TIMING = 2
_CAPTURE_RELAXED = 2


class _Twin:
    """One of the loops in cudaffi/overhead/twin.c, with its state."""

    def __init__(self, loop: str) -> None:
        self._name, self._loop = loop, gpu.twins()[f"twin_{loop}"]
        new = gpu.twins().new_twin
        new.restype = c_void_p
        event = gpu.create("cuEventCreate", _EVENT_WITHOUT_TIMING)
        handles = c_void_p(gpu.driver()._handle), gpu.context(), gpu.stream(), event
        self._state = c_void_p(new(*handles, c_uint64(*gpu.pointers(1)), *gpu.CAPABILITY))

    def set(self, what: str, *args: object) -> None:
        gpu.twins()[f"set_{what}"](self._state, *args)

    def run(self, calls: int) -> float:
        seconds = c_double()
        status = gpu.twins().time_twin(self._loop, self._state, c_long(calls), byref(seconds))
        gpu.check(f"the C loop {self._name}", status)
        return seconds.value


def current_device() -> Block:
    return Block(_Twin("current_device").run, self_timed=True)


def current_device_from_context() -> Block:
    return Block(_Twin("read_field").run, self_timed=True)


def compute_capability() -> Block:
    return Block(_Twin("compute_capability").run, self_timed=True)


def compute_capability_from_context() -> Block:
    return current_device_from_context()


def pointer_attribute() -> Block:
    return Block(_Twin("pointer_attribute").run, self_timed=True)


def event_record() -> Block:
    return gpu.queued(_Twin("event_record").run, self_timed=True)


def encode(operands: tuple[gpu.Operand, ...]) -> Block:
    twin = _Twin({1: "tiled", 3: "tiled_three"}[len(operands)])
    for i, o in enumerate(operands):
        layout = o.data_type, o.item_size, o.side, o.swizzle, o.l2_promotion, o.tile
        twin.set("matrix", i, c_uint64(o.allocate()), *layout)
    return Block(twin.run, self_timed=True)


def _launcher(loop: str, count: int) -> _Twin:
    twin = _Twin(loop)
    twin.set("kernel", gpu.empty_kernel(count), gpu.packed_pointers(count) if count else None)
    return twin


def launch_pointers(count: int) -> Block:
    return gpu.queued(_launcher("launch", count).run, self_timed=True)


def launch_own_arrays() -> Block:
    return launch_pointers(4)  # In C every array is a pointer, whoever owns it.


def launch_foreign_arrays() -> Block:
    return launch_pointers(4)


def launch_dlpack_arrays() -> Block:
    return launch_pointers(4)


def launch_and_sync() -> Block:
    return Block(_launcher("launch_and_sync", 0).run, self_timed=True)


def captured_graph(launches: int) -> c_void_p:
    launcher, graph = _launcher("launch", 0), c_void_p()
    gpu.call("cuStreamBeginCapture_v2", gpu.stream(), _CAPTURE_RELAXED)
    try:
        launcher.run(launches)
    finally:  # Other cases use the stream too.
        gpu.call("cuStreamEndCapture", gpu.stream(), byref(graph))
    return gpu.create("cuGraphInstantiateWithFlags", graph, c_uint64(0))


def graph_replay(launches: int) -> Block:
    twin = _Twin("graph_launch")
    twin.set("graph", captured_graph(launches))
    return gpu.queued(twin.run, burst=gpu.GRAPH_BURST, self_timed=True)


def _load_nvrtc() -> ctypes.CDLL:
    """Finds NVRTC as the bindings do, so that all compile with the same one."""
    try:
        from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib
    except ModuleNotFoundError as error:
        raise Skip("cuda.pathfinder, which finds NVRTC, is not installed") from error
    try:
        return ctypes.CDLL(load_nvidia_dynamic_lib("nvrtc").abs_path)
    except DynamicLibNotFoundError as error:
        raise Skip("NVRTC is not installed") from error


def nvrtc_compile() -> Block:
    twin, nvrtc = _Twin("compile"), c_void_p(_load_nvrtc()._handle)
    option = f"-arch={gpu.architecture()}".encode()

    def build() -> float:
        source = gpu.fresh_source().encode()
        twin.set("source", nvrtc, source, option)
        return twin.run(1)

    return Block(lambda calls: sum(build() for _ in range(calls)), self_timed=True)


def jit_compile() -> Block:
    return nvrtc_compile()
