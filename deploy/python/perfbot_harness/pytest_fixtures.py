"""Replaces the timing loops of pytest-benchmark's and pytest-codspeed's fixtures."""

import functools
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from perfbot_harness import serving

_Function = Callable[..., Any]
_CreateTimer = Callable[[_Function, Any, Any], serving.TimeFunction]
"""Returns the harness's own timing loop for function(*args, **kwargs)."""


def patch_benchmark() -> bool:
    """Patches pytest-benchmark; returns False if its version lacks the methods to patch.

    The fixture itself cannot be replaced, because the plugin checks its type.
    """
    fixture_class = sys.modules["pytest_benchmark.fixture"].BenchmarkFixture
    methods = "_raw", "_raw_pedantic", "_make_runner", "_make_stats"
    if not all(hasattr(fixture_class, name) for name in methods):
        return False

    def create_server(fixture: Any) -> _Server:
        def create_timer(function: _Function, args: Any, kwargs: Any) -> serving.TimeFunction:
            runner = fixture._make_runner(function, args, kwargs)  # Has `timer` and `disable_gc`.
            return lambda loop_count: runner(range(loop_count))

        def record_samples(samples: list[float]) -> None:
            fixture._add_stats = lambda _: None  # No table is printed; only the test reads them.
            stats = fixture._make_stats(1)
            for seconds in samples:
                stats.update(seconds)

        return _Server(fixture.fullname, create_timer, record_samples)

    fixture_class._raw = _bind(create_server, _Server.serve_function)
    fixture_class._raw_pedantic = _bind(create_server, _Server.serve_pedantic)
    return True


def patch_codspeed() -> None:
    def create_server(fixture: Any) -> _Server:
        return _Server(fixture._request.node.nodeid, _create_codspeed_timer)

    fixture_class = sys.modules["pytest_codspeed.plugin"].BenchmarkFixture
    fixture_class.__call__ = _bind(create_server, _Server.serve_function)
    fixture_class.pedantic = _bind(create_server, _Server.serve_pedantic)


def time_whole_test(item: Any) -> None:
    """Times the item's runtest, as pytest-codspeed does for a test that has only its marker."""
    server = _Server(item.nodeid, _create_codspeed_timer)
    item.runtest = functools.partial(server.serve_function, item.runtest)


def _create_codspeed_timer(function: _Function, args: Any, kwargs: Any) -> serving.TimeFunction:
    # timeit turns the garbage collector off, as pytest-codspeed does.
    return timeit.Timer(functools.partial(function, *args, **kwargs)).timeit


def _bind(create_server: Callable[[Any], "_Server"], method: _Function) -> _Function:
    return lambda fixture, /, *args, **kwargs: method(create_server(fixture), *args, **kwargs)


@dataclass
class _Server:
    """Serves the benchmark of one test."""

    name: str
    create_timer: _CreateTimer
    record_samples: Callable[[list[float]], None] = lambda _: None

    def serve_function(self, function: _Function, /, *args: Any, **kwargs: Any) -> Any:
        timing = serving.Timing(self.name, self.create_timer(function, args, kwargs))
        self.record_samples(serving.serve_timing(timing))
        return function(*args, **kwargs)

    def serve_pedantic(
        self,
        target: _Function,
        args: Any = (),
        kwargs: Any = None,
        setup: _Function | None = None,
        teardown: _Function | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if setup and iterations > 1:
            raise ValueError(f"pedantic with `setup` needs iterations=1, not {iterations}")
        results = []

        def call_target(*round_args: Any, **round_kwargs: Any) -> None:
            results.append(target(*round_args, **round_kwargs))

        def run_round(function: _Function = target, loop_count: int = iterations) -> float:
            round_args, round_kwargs = (setup and setup()) or (args, kwargs or {})
            seconds = self.create_timer(function, round_args, round_kwargs)(loop_count)
            if teardown:
                teardown(*round_args, **round_kwargs)
            return seconds

        timing = serving.Timing(self.name, serving.repeat_rounds(run_round), iterations)
        if (rounds, warmup_rounds, iterations) == (1, 0, 1) and not setup:
            # Tests ask for exactly one call when a second would hit a cache or find no input.
            timing.run_loops = lambda _: run_round(call_target)
            timing.is_single_shot, timing.whole_reason = True, "pedantic allows only one call"
        self.record_samples(serving.serve_timing(timing))
        if not results:
            run_round(call_target, 1)
        return results[0]
