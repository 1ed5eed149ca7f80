"""Serves one benchmark for each connection to $PERFBOT_TURNS."""

import math
import os
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from perfbot_harness import cuda
from perfbot_turns import describe_error, serve_requests

# Removed, so that a program which a benchmark starts does not connect too.
SOCKET_PATH = os.environ.pop("PERFBOT_TURNS", "")

_SLOW_CALL_SECONDS = 0.25
_MAX_SETUP_SECONDS = 0.005
# An idle worker thread may spin for some tens of milliseconds after an import or an earlier
# benchmark, so a benchmark counts as parallel only if probes of all these lengths agree.
_PROBE_SECONDS = (0.004, 0.03, 0.03)
_PARALLEL_CPU_FRACTION = 0.1

_failed_names: set[str] = set()

TimeFunction = Callable[[int], float]
"""Runs that many loops and returns their seconds."""


@dataclass
class Timing:
    """A benchmark that is set up and ready to be timed."""

    name: str
    run_loops: TimeFunction
    calls_per_loop: int = 1
    version: str = ""
    whole_reason: str = ""
    """Why it cannot be interleaved, if the harness knows."""
    is_single_shot: bool = False
    """Whether a second loop would measure something else. It then gets no warm-up."""
    has_setup_per_block: bool = False
    """Whether run_loops starts with a set-up, which makes warming the caches pointless."""


def serve_timing(timing: Timing) -> list[float]:
    """Warms the benchmark up and serves its blocks. Returns each block's seconds per call.

    An exception from the benchmark is raised again after perfbot has closed the connection.
    """
    samples: list[float] = []

    def measure_loops(loop_count: int) -> float:
        seconds = float(timing.run_loops(loop_count))
        if not 0 <= seconds < math.inf:
            raise ValueError(f"the benchmark must return its duration in seconds, not {seconds}")
        samples.append(seconds / (loop_count * timing.calls_per_loop))
        return samples[-1]

    def serve_one_loop(reason: str) -> list[float]:
        serve_once(timing.name, lambda: {"ns": measure_loops(1) * 1e9}, reason, timing.version)
        return samples or [0.0]

    if timing.is_single_shot:
        return serve_one_loop(timing.whole_reason)
    timing.run_loops(1)  # May compile, import or start CUDA, so its duration says nothing.
    synchronize = cuda.create_synchronizer()
    synchronize()
    is_parallel = _uses_other_threads(measure_loops, _PROBE_SECONDS[0])
    synchronize()
    if samples[-1] * timing.calls_per_loop >= _SLOW_CALL_SECONDS:
        return serve_one_loop(f"one call takes {_SLOW_CALL_SECONDS * 1000:.0f} ms or more")
    reason = timing.whole_reason
    if is_parallel and not reason:
        if all(_uses_other_threads(measure_loops, seconds) for seconds in _PROBE_SECONDS[1:]):
            reason = "it runs threads or child processes"
        synchronize()

    def measure_block(calls: int) -> dict[str, float]:
        loop_count = math.ceil(calls / timing.calls_per_loop)
        # The other side's block has evicted the caches. The condition must not depend on a
        # measured time, or one side could be warmed and the other not.
        if loop_count > 1 and not timing.has_setup_per_block:
            timing.run_loops(math.ceil(loop_count / 4))
        seconds = measure_loops(loop_count)
        synchronize()
        return {"ns": seconds * 1e9}

    _serve_values({"name": timing.name, "whole": reason, "version": timing.version}, measure_block)
    return samples


def serve_once(
    name: str,
    measure: Callable[[], dict[str, float] | None],
    whole_reason: str,
    version: str = "",
    *,
    is_lower_better: bool = False,
) -> None:
    """Serves one call of measure, which returns values by unit, or None for a skip."""

    def measure_block(_calls: int) -> dict[str, float] | None:
        values = measure()
        cuda.create_synchronizer()()
        return values

    listing = {"name": name, "once": True, "whole": whole_reason, "version": version}
    _serve_values({**listing, "better": "lower" if is_lower_better else ""}, measure_block)


def report_skip(name: str, reason: str) -> None:
    if name not in _failed_names:
        _serve({"name": name}, lambda _: {"skip": reason or "no reason given"})


def report_failure(name: str, message: str) -> None:
    """Reports the first failure of a benchmark, even one that follows its blocks."""
    if name not in _failed_names:
        _failed_names.add(name)
        _serve({"name": name}, lambda _: {"error": message})


def repeat_rounds(run_round: Callable[[], float]) -> TimeFunction:
    """Returns a time function whose loop is run_round, which returns its timed seconds.

    A set-up in each round can dwarf the timed part. The function then stops early
    and extrapolates, so that a block stays short.
    """

    def run_loops(loop_count: int) -> float:
        start, seconds, round_count = time.perf_counter(), 0.0, 0
        while round_count < loop_count:
            seconds += run_round()
            round_count += 1
            if time.perf_counter() - start - seconds > _MAX_SETUP_SECONDS:
                break
        return seconds * loop_count / round_count

    return run_loops


def _uses_other_threads(run_loops: TimeFunction, probe_seconds: float) -> bool:
    """Runs loops for probe_seconds; reports whether other threads or children did the work."""

    def get_cpu_seconds() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.thread_time(), time.process_time() + children.ru_utime + children.ru_stime

    own_start, total_start = get_cpu_seconds()
    deadline, loop_count = time.perf_counter() + probe_seconds, 1
    run_loops(loop_count)
    while time.perf_counter() < deadline:
        loop_count = min(loop_count * 2, 1 << 24)
        run_loops(loop_count)
    own_end, total_end = get_cpu_seconds()
    return own_end - own_start < (1 - _PARALLEL_CPU_FRACTION) * (total_end - total_start)


def _serve_values(
    listing: dict[str, Any], measure_block: Callable[[int], dict[str, float] | None]
) -> None:
    errors: list[BaseException] = []

    def answer(request: dict[str, Any]) -> dict[str, Any]:
        try:
            values = measure_block(request["calls"])
        except BaseException as error:  # pytest.fail raises no Exception.
            errors.append(error)
            _failed_names.add(listing["name"])
            return {"error": describe_error(error)}
        return {"values": values} if values else {"skip": "the benchmark skipped itself"}

    _serve(listing, answer)
    if errors:
        raise errors[0]


def _serve(listing: dict[str, Any], answer: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    fields = {key: value for key, value in listing.items() if value}
    serve_requests(SOCKET_PATH, {"cases": [fields]}, answer)
