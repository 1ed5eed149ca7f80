"""Serves an asv suite through asv_runner, with a process for each benchmark as asv has."""

import contextlib
import itertools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from asv_runner import discovery, run, setup_cache
from asv_runner.benchmarks.time import TimeBenchmark
from asv_runner.benchmarks.timeraw import TimerawBenchmark

from perfbot_harness import cuda, process, serving
from perfbot_turns import describe_error

_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])")
_OBJECT_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")
_ENTRY_SCRIPT = str(Path(sys.argv[0]).absolute())
_TASK_OPTION = "--task"
# In a benchmark's working directory: the error of its setup_cache.
_CACHE_ERROR_FILE = "perfbot-setup-cache-error.txt"


@dataclass
class _Task:
    """The work of one child process: a benchmark with one combination of parameters."""

    root: str
    benchmark_id: str
    name: str
    version: str
    unit: str
    is_memory: bool
    once_reason: str
    """Why it gives one value in each process, or "" if it is timed in blocks."""
    directory: str = ""
    is_cache_setup: bool = False


def main(arguments: list[str]) -> None:
    """The arguments are the path of asv.conf.json, or --task and a _Task as JSON."""
    process.apply_layout()
    if arguments[0] == _TASK_OPTION:
        _run_task(_Task(**json.loads(arguments[1])))
        return
    config_path = Path(arguments[0]).resolve()
    config = _read_config(config_path)
    root = str((config_path.parent / config.get("benchmark_dir", "benchmarks")).resolve())
    os.environ.update(
        ASV="true",
        ASV_PROJECT=config.get("project", ""),
        ASV_CONF_DIR=str(config_path.parent),
        ASV_BUILD_DIR=os.environ["PERFBOT_CHECKOUT"],
        ASV_COMMIT=os.environ["PERFBOT_COMMIT"],
    )
    discovery.update_sys_path(root)
    benchmarks = {benchmark.name: benchmark for benchmark in discovery.disc_benchmarks(root)}
    # CUDA does not survive a fork.
    can_fork = config.get("launch_method") != "spawn" and not cuda.find_loaded_driver()
    with tempfile.TemporaryDirectory() as parent:
        cache_directories: dict[str, str] = {}
        for _, benchmark in sorted(benchmarks.items()):
            key = benchmark.setup_cache_key
            for task in _list_selected_tasks(root, benchmark):
                task.directory = cache_directories.get(key) or tempfile.mkdtemp(dir=parent)
                if key is not None and key not in cache_directories:
                    cache_directories[key] = task.directory
                    cache_task = _Task(**asdict(task) | {"is_cache_setup": True})
                    _run_child(cache_task, can_fork=can_fork)
                _run_child(task, can_fork=can_fork)


def _read_config(path: Path) -> dict[str, Any]:
    """Reads JSON that may have comments and trailing commas."""
    try:
        text = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", path.read_text("utf-8-sig")))
        return dict(json.loads(text))
    except (OSError, ValueError) as error:
        sys.exit(f"error: read the asv configuration {path}: {error}")


def _list_selected_tasks(root: str, benchmark: Any) -> Iterator[_Task]:
    is_memory = benchmark.type in ("memory", "peakmemory")
    if is_memory:
        once_reason = "it measures memory"
    elif isinstance(benchmark, TimerawBenchmark):
        once_reason = "it times a fresh interpreter"
    elif not isinstance(benchmark, TimeBenchmark):
        once_reason = "it reports a value of its own"
    elif not hasattr(benchmark, "benchmark_timing"):
        once_reason = "this version of asv_runner has no hook"
    else:
        once_reason = ""
    for index, parameters in enumerate(itertools.product(*benchmark.params)):
        name = benchmark_id = benchmark.name
        if parameters:
            name += "(" + _OBJECT_ADDRESS.sub(">", ", ".join(parameters)) + ")"
            benchmark_id += f"-{index}"
        if process.is_selected(name):
            version, unit = benchmark.version, benchmark.unit
            yield _Task(root, benchmark_id, name, version, unit, is_memory, once_reason)


def _run_child(task: _Task, *, can_fork: bool) -> None:
    if can_fork:
        status = _run_forked(task)
    else:
        command = [sys.executable, _ENTRY_SCRIPT, "asv_adapter", _TASK_OPTION]
        environment = os.environ | {"PERFBOT_TURNS": serving.SOCKET_PATH}
        status = subprocess.call([*command, json.dumps(asdict(task))], env=environment)
    if status != 0:
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
        _record_failure(task, f"its process {ending}")


def _run_forked(task: _Task) -> int:
    _flush_output()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = 1
    try:
        _run_task(task)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        _flush_output()
        os._exit(status)  # The parent's clean-up handlers must not run here.


def _flush_output() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            stream.flush()


def _record_failure(task: _Task, message: str) -> None:
    if task.is_cache_setup:  # Each benchmark that needs the cache reports it.
        Path(task.directory, _CACHE_ERROR_FILE).write_text(f"in setup_cache, {message}", "utf-8")
    else:
        serving.report_failure(task.name, message)


def _run_task(task: _Task) -> None:
    os.chdir(task.directory)
    try:
        if task.is_cache_setup:
            setup_cache._setup_cache((task.root, task.benchmark_id, "{}"))
        elif Path(_CACHE_ERROR_FILE).exists():
            serving.report_failure(task.name, Path(_CACHE_ERROR_FILE).read_text("utf-8"))
        elif task.once_reason:
            serving.serve_once(
                task.name,
                lambda: _run_benchmark(task, warmup_time=0, repeat=1, min_run_count=1),
                task.once_reason,
                task.version,
                is_lower_better=task.is_memory,
            )
        else:
            _serve_time_benchmark(task)
    except Exception as error:
        _record_failure(task, describe_error(error))


def _run_benchmark(task: _Task, **attributes: int) -> dict[str, float] | None:
    """Has asv_runner set the benchmark up, run it and tear it down. Returns None for a skip."""
    with tempfile.NamedTemporaryFile("r") as output:
        run._run((task.root, task.benchmark_id, json.dumps(attributes), "None", output.name))
        result = json.load(output)
    value = statistics.median(result["samples"]) if isinstance(result, dict) else result
    if not isinstance(value, int | float) or math.isinf(value):
        raise TypeError(f"the benchmark must return a finite number, not {value!r}")
    return None if math.isnan(value) else {task.unit: float(value)}


def _serve_time_benchmark(task: _Task) -> None:
    def serve_blocks(
        benchmark: Any, timer: Any, *_: object, number: int, **_options: object
    ) -> tuple[list[float], int]:
        # timer.timeit repeats the set-up first, and has the benchmark's own `timer`.
        timing = serving.Timing(task.name, timer.timeit, version=task.version)
        timing.has_setup_per_block = bool(benchmark._setups)
        if number:
            timing.run_loops = serving.repeat_rounds(lambda: timer.timeit(number))
            timing.calls_per_loop = number
        if number and benchmark.warmup_time == 0 and benchmark.repeat == 1:
            timing.is_single_shot = True
            timing.whole_reason = "it has repeat = 1 and no warm-up"
        return serving.serve_timing(timing), 1

    TimeBenchmark.benchmark_timing = serve_blocks
    if _run_benchmark(task) is None:
        serving.report_skip(task.name, "the benchmark skipped itself")
