"""Runs one pyperf script as its own worker, and serves each benchmark as it is registered."""

import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

import pyperf

from perfbot_harness import process, serving
from perfbot_turns import describe_error

_MEMORY_OPTIONS = frozenset({"--track-memory", "--tracemalloc"})
# Without --copy-env, pyperf hides variables such as CUDA_VISIBLE_DEVICES from its workers.
_NATIVE_OPTIONS = ["--quiet", "--copy-env", "--processes=1", "--values=5", "--min-time=0.01"]


def main(arguments: list[str]) -> None:
    """The arguments are a file with the names that earlier scripts took, a script and its own."""
    names_path, script, *script_arguments = arguments
    has_hooks = all(hasattr(pyperf.Runner, name) for name in ("_main", "_set_args"))
    if not has_hooks or _MEMORY_OPTIONS.intersection(script_arguments):
        _run_natively(script, script_arguments)
        return
    process.apply_layout()
    earlier_names = frozenset(json.loads(Path(names_path).read_text("utf-8") or "[]"))
    registered_names = _patch_runner(script, earlier_names)
    # As a worker, a script does its set-up, and expects no result from a registration.
    sys.argv = [script, "--worker", "--warmups=0", *script_arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    try:
        runpy.run_path(str(Path(script).absolute()), run_name="__main__")
    finally:
        Path(names_path).write_text(json.dumps([*earlier_names, *registered_names]), "utf-8")


def _run_natively(script: str, arguments: list[str]) -> None:
    """Replaces this process with pyperf's manager, which starts a process for each benchmark."""
    if directory := os.environ.get("PERFBOT_RESULTS"):  # It is not set during the build.
        output = f"--output={directory}/{Path(script).stem}-{os.getpid()}.json"
        os.execv(sys.executable, [sys.executable, script, *_NATIVE_OPTIONS, output, *arguments])


def _patch_runner(script: str, earlier_names: frozenset[str]) -> set[str]:
    """Returns the set to which each registration will add its name."""
    registered_names: set[str] = set()
    set_original_arguments = pyperf.Runner._set_args
    display_path = os.path.relpath(script)  # The same in every build.
    fixed_loops = 0

    def set_arguments(runner: Any, arguments: Any) -> None:
        nonlocal fixed_loops
        fixed_loops = arguments.loops
        arguments.loops = fixed_loops or 1  # A worker refuses to start without a count.
        set_original_arguments(runner, arguments)

    def run_task(_runner: Any, task: Any) -> None:
        if task.name in registered_names:
            raise ValueError(f"{script} registers the benchmark name {task.name!r} twice")
        registered_names.add(task.name)
        name = f"{display_path}::{task.name}" if task.name in earlier_names else task.name
        if process.is_selected(name):
            try:
                _serve_task(name, task, fixed_loops)
            except Exception as error:
                serving.report_failure(name, describe_error(error))

    pyperf.Runner._set_args, pyperf.Runner._main = set_arguments, run_task
    return registered_names


def _serve_task(name: str, task: Any, fixed_loops: int) -> None:
    def run_loops(loop_count: int) -> float:
        return float(task.task_func(task, loop_count))

    calls_per_loop = (task.inner_loops or 1) * (fixed_loops or 1)
    if (unit := task.metadata.get("unit", "second")) != "second":
        serving.serve_once(
            name,
            lambda: {unit: run_loops(fixed_loops or 1) / calls_per_loop},
            f"its unit is {unit}",
            is_lower_better=unit == "byte",
        )
        return
    timing = serving.Timing(name, run_loops, calls_per_loop)
    if fixed_loops:  # The time function may depend on that count, or ignore its argument.
        timing.run_loops = serving.repeat_rounds(lambda: run_loops(fixed_loops))
    if "command" in task.metadata:
        timing.whole_reason, timing.has_setup_per_block = "it runs a command", True
    serving.serve_timing(timing)
