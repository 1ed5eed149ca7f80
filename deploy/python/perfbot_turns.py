"""Lets a Python benchmark take turns with another build of itself.

Two builds that alternate blocks of about a millisecond on one core meet the
same machine noise, so their difference is far steadier than that of two whole
runs. Copy this file next to your benchmarks; it needs only Python 3.10.

    suite = perfbot_turns.Suite()

    @suite.case("hash 1 KiB")
    def hash_1_kib():
        data = bytes(1024)  # Set-up: once, untimed, and only if the case is wanted.
        return perfbot_turns.Block(perfbot_turns.repeat(hashlib.sha256, data))

    suite.main()

Under perfbot, main() answers requests on the socket that $PERFBOT_TURNS names.
Started by hand, it measures the cases itself and prints a table.
"""

import contextlib
import itertools
import json
import math
import os
import random
import socket
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

__all__ = ["Block", "Setup", "Skip", "Suite", "repeat"]

_PROTOCOL = 1
_TABLE_BLOCKS = 21
_TABLE_SECONDS_PER_CASE = 1.0  # Cuts short a slow case, such as a compilation.


class Skip(Exception):
    """Raise it from a case to say why the case cannot run on this host."""


@dataclass(frozen=True)
class Block:
    """A case that is ready to be timed."""

    run: Callable[[int], Any]
    """Does the operation that many times. Nothing else is timed."""
    drain: Callable[[], object] | None = None
    """Follows each run, to wait for work that run only queued."""
    burst: int | None = None
    """The most calls in one run; a larger block is drained in between."""
    self_timed: bool = False
    """Whether run returns the seconds that all its calls took, as for pyperf."""
    counters: Mapping[str, Callable[[], int]] = field(default_factory=dict)
    """Maps a unit, such as "reads/op", to a function that returns a running total."""
    rate: str | None = None
    """A unit such as "steps/s" under which calls per second are reported as well."""

    def __post_init__(self) -> None:
        if self.burst is not None and self.burst < 1:
            raise ValueError(f"burst must be at least 1, not {self.burst}")


Setup = Callable[[], Block]


def repeat(function: Callable[..., object], *args: object) -> Callable[[int], None]:
    """Returns a Block's run that calls function(*args) over and over."""

    def run(calls: int) -> None:
        for _ in itertools.repeat(None, calls):
            function(*args)

    return run


class Suite:
    """A program's benchmarks. Facts describe the environment, such as "gpu"."""

    def __init__(self, facts: Mapping[str, object] | None = None) -> None:
        self._facts = {key: str(value) for key, value in (facts or {}).items()}
        self._cases: dict[str, _Case] = {}

    def add(
        self, name: str, setup: Setup, *, twin: str | None = None, calls: int | None = None
    ) -> None:
        """Adds a case, whose setup runs when the case is first wanted.

        twin names another case as the reference: the difference between the two
        is this case's overhead. calls is the size of a block, which should last
        about a millisecond; without it the size is calibrated.
        """
        if not name or name in self._cases:
            raise ValueError(f"each case needs a name of its own, not {name!r}")
        if calls is not None and calls < 1:
            raise ValueError(f"{name!r} needs at least 1 call in a block, not {calls}")
        self._cases[name] = _Case(name, setup, twin, calls)

    def case(
        self, name: str, *, twin: str | None = None, calls: int | None = None
    ) -> Callable[[Setup], Setup]:
        """The decorator form of add."""

        def decorate(setup: Setup) -> Setup:
            self.add(name, setup, twin=twin, calls=calls)
            return setup

        return decorate

    def main(self) -> NoReturn:
        """Serves perfbot or prints the table, then exits."""
        for case in self._cases.values():
            if case.twin is not None and (case.twin == case.name or case.twin not in self._cases):
                sys.exit(f"the twin of {case.name!r}, {case.twin!r}, is not another case")
        # Removed, so that a program which a case starts does not answer in our place.
        if path := os.environ.pop("PERFBOT_TURNS", ""):
            listings = [case.listing() for case in self._cases.values()]
            serve_requests(path, {"facts": self._facts, "cases": listings}, self._answer)
            sys.exit(0)
        sys.exit(self._print_table() or 0)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        name = request.get("case", "")
        if name not in self._cases:
            return {"error": f"no case is named {name!r}"}
        return self._cases[name].take(request["calls"], counts=request.get("counts", False))

    def _wanted(self) -> list[str]:
        """Ignores listed names that the suite lacks: the list may be another commit's."""
        path = os.environ.get("PERFBOT_ONLY")
        if not path:
            return list(self._cases)
        try:
            listed = {line.strip() for line in Path(path).read_text("utf-8-sig").splitlines()}
        except (OSError, UnicodeError) as error:
            sys.exit(f"$PERFBOT_ONLY must name a UTF-8 file of case names: {error}")
        if listed.isdisjoint(self._cases):
            sys.exit(f"{path} names none of this program's cases; unset $PERFBOT_ONLY to see all")
        return [name for name in self._cases if name in listed]

    def _print_table(self) -> str:
        """Measures the wanted cases and their twins, and returns the failures' text."""
        wanted = [self._cases[name] for name in self._wanted()]
        twins = [self._cases[case.twin] for case in wanted if case.twin]
        rows = {case.name: _Row(case) for case in wanted + twins}
        _measure_interleaved(list(rows.values()))

        table = [("case", "median ns", "twin ns", "overhead ns", "notes")]
        for row in rows.values():
            if row.case.twin or row.case.outcome or row.case not in twins:
                table.append(row.cells(rows.get(row.case.twin or "")))
        for key, value in sorted(self._facts.items()):
            print(f"{key}: {value}")
        width = max(len(cells[0]) for cells in table)
        for name, median, twin, overhead, notes in table:
            print(f"{name:{width}} {median:>14} {twin:>14} {overhead:>14}  {notes}".rstrip())
        sys.stdout.flush()

        failures: dict[str, str] = {}  # One cause often breaks many cases: tell it once.
        for name, row in rows.items():
            if text := row.case.outcome.get("error"):
                failures.setdefault(text.splitlines()[0], f"\n{name}: {text}\n")
        return "".join(failures.values())


def serve_requests(
    path: str, hello: dict[str, Any], answer: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    """Connects to the socket at path, and replies with answer(request) until perfbot closes it.

    The calling thread is pinned as each request says, and gets its affinity back at the end.
    """
    original_cpus = os.sched_getaffinity(0)

    def get_reply(request: dict[str, Any]) -> dict[str, Any]:
        calls, cpu = request.get("calls", 0), request.get("cpu")
        if calls < 1:
            return {"error": f"a block needs at least 1 call, not {calls}"}
        try:
            _set_affinity(original_cpus if cpu is None else {cpu})
        except (OSError, ValueError) as error:
            return {"error": f"pin to CPU {cpu}: {error}"}
        return answer(request)

    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(None)  # A benchmark may have called socket.setdefaulttimeout.
        try:
            connection.connect(path)
        except OSError as error:
            sys.exit(f"connect to $PERFBOT_TURNS ({path}): {error}")
        try:
            with contextlib.suppress(ConnectionError), connection.makefile("rb") as requests:
                _send(connection, {"protocol": _PROTOCOL, **hello})
                for line in requests:
                    _send(connection, get_reply(json.loads(line)))
        finally:
            _set_affinity(original_cpus)


def _set_affinity(cpus: set[int]) -> None:
    if os.sched_getaffinity(0) != cpus:
        os.sched_setaffinity(0, cpus)


def _send(connection: socket.socket, message: dict[str, Any]) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


@dataclass(eq=False)
class _Case:
    name: str
    setup: Setup
    twin: str | None
    calls: int | None
    block: Block | None = None
    outcome: dict[str, str] = field(default_factory=dict)  # A skip or an error; it is final.

    def listing(self) -> dict[str, object]:
        fields = {"name": self.name, "twin": self.twin, "calls": self.calls}
        return {key: value for key, value in fields.items() if value}

    def take(self, calls: int, *, counts: bool = False) -> dict[str, Any]:
        if not self.outcome:
            try:
                return {"values": self._measure(calls, counts)}
            except Skip as skip:
                self.outcome = {"skip": str(skip) or "no reason given"}
            except (Exception, SystemExit) as error:
                self.outcome = {"error": describe_error(error)}
        return self.outcome

    def _measure(self, calls: int, counts: bool) -> dict[str, float]:
        if self.block is None:
            self.block = self.setup()
            if not isinstance(self.block, Block):
                raise TypeError(f"the set-up must return a Block, not {self.block!r}")
        block = self.block
        ns = max(sum(_nanoseconds(block, n) for n in _bursts(block, calls)), 1) / calls
        values = {"ns": ns}
        if block.rate:
            values[block.rate] = 1e9 / ns
        if counts:
            for unit, total in block.counters.items():
                # Any rise in a count is a regression, so a stray event must not show.
                values[unit] = min(_count(block, calls, total) for _ in range(3)) // calls
        return values


def _bursts(block: Block, calls: int) -> Iterator[int]:
    """Splits calls into bursts, and drains after each."""
    size = block.burst or calls
    for done in range(0, calls, size):
        yield min(size, calls - done)
        if block.drain:
            block.drain()


def _nanoseconds(block: Block, calls: int) -> float:
    start = time.perf_counter_ns()
    seconds = block.run(calls)
    elapsed = time.perf_counter_ns() - start
    if not block.self_timed:
        return elapsed
    if seconds is None or not 0 <= float(seconds) * 1e9 < math.inf:
        raise ValueError(f"a self-timed run must return the seconds it took, not {seconds!r}")
    return float(seconds) * 1e9


def _count(block: Block, calls: int, total: Callable[[], int]) -> int:
    count = 0
    for burst in _bursts(block, calls):
        before = total()
        block.run(burst)
        count += int(total() - before)
    return count


def describe_error(error: BaseException) -> str:
    """Puts the cause first, where a title or a table has room for it."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    cause = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    return f"{cause}\n{''.join(report.format())}".rstrip()


@dataclass
class _Row:
    """What a run without perfbot has learnt of one case."""

    case: _Case
    calls: int = 1
    ns: list[float] = field(default_factory=list)
    spent: float = 0.0
    last: dict[str, float] = field(default_factory=dict)

    def take(self, *, counts: bool = False) -> bool:
        self.last = self.case.take(self.calls, counts=counts).get("values", {})
        return bool(self.last)

    def warm_up(self) -> None:
        """Sets the case up and, if it has no block size, finds one near a millisecond."""
        self.calls = self.case.calls or 1
        if self.take() and not self.case.calls:
            while self.take() and self.last["ns"] * self.calls < 0.7e6 and self.calls < 1 << 24:
                self.calls *= 2

    def cells(self, twin: "_Row | None") -> tuple[str, str, str, str, str]:
        for key, word in ("skip", "skipped"), ("error", "failed"):
            if text := self.case.outcome.get(key):
                return self.case.name, "", "", "", f"{word}: {text.splitlines()[0]}"
        median = statistics.median(self.ns)
        versus = "", ""
        if twin and not twin.case.outcome:
            floor = statistics.median(twin.ns)
            versus = f"{floor:.1f}", f"{median - floor:+.1f}"
        notes = [
            f"{1e9 / median if unit.endswith('/s') else value:.0f} {unit}"
            for unit, value in self.last.items()
            if unit != "ns"
        ]
        return self.case.name, f"{median:.1f}", *versus, ", ".join(notes)


def _measure_interleaved(rows: list[_Row]) -> None:
    """Interleaves the cases, so that a slow spell of the machine does not fall on one alone."""
    for row in rows:
        row.warm_up()
    for _ in range(_TABLE_BLOCKS):
        for row in random.sample(rows, len(rows)):
            start = time.monotonic()
            if row.spent <= _TABLE_SECONDS_PER_CASE and row.take():
                row.ns.append(row.last["ns"])
            row.spent += time.monotonic() - start
    for row in rows:
        row.take(counts=True)
