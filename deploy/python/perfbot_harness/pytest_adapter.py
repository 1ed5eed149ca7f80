"""A pytest plugin that serves the benchmarks of pytest-benchmark and pytest-codspeed."""

import importlib.machinery
import importlib.util
import itertools
import os
import sys
from pathlib import Path
from typing import Any

import pytest

from perfbot_harness import process, pytest_fixtures, serving

_FIXTURE_NAMES = frozenset({"benchmark", "codspeed_benchmark"})
_MARKER_NAMES = ("benchmark", "codspeed_benchmark")


def main(arguments: list[str]) -> int:
    process.apply_layout()
    sys.path.insert(0, str(Path.cwd()))  # As `python -m pytest` does.
    # Node IDs, and so series names, are relative to the root of the benchmarks' repository.
    root = os.environ.get("PERFBOT_BENCHMARKS") or os.environ["PERFBOT_CHECKOUT"]
    # The project's addopts are dropped, because coverage and xdist spoil timings.
    options = ["-q", "-o", "addopts=", "-p", "no:cacheprovider", "-p", "no:randomly"]
    options += [f"--rootdir={root}"]
    if any(map(_shadows_other_package, arguments)):
        options += ["-o", "consider_namespace_packages=true"]
    plugin = _Plugin(has_codspeed=importlib.util.find_spec("pytest_codspeed") is not None)
    if not plugin.has_codspeed:  # The option would skip the tests that have only a marker.
        options.append("--benchmark-only")
    status = pytest.main([*options, *arguments], plugins=[plugin])
    output = plugin.native_output
    if output and output.exists() and output.stat().st_size == 0:
        output.unlink()
    # Failed tests have been reported one by one, and selecting nothing is no error.
    is_reported = status in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    return 0 if is_reported else int(status)


def _shadows_other_package(argument: str) -> bool:
    """Reports whether pytest would import the path in argument under another package's name.

    It names a module after the outermost directory with an __init__.py. Below a namespace
    package that is the wrong one: for numba-cuda's numba/cuda/tests it would replace `cuda`.
    """
    path = Path(os.path.realpath(argument.partition("::")[0]))
    directory = path.parent if path.suffix == ".py" else path
    packages = list(itertools.takewhile(_has_init_file, (directory, *directory.parents)))
    spec = packages and importlib.machinery.PathFinder.find_spec(packages[-1].name)
    if not spec:
        return False
    return packages[-1] not in (Path(p).resolve() for p in spec.submodule_search_locations or ())


def _has_init_file(directory: Path) -> bool:
    return os.access(directory / "__init__.py", os.F_OK)  # Unlike Path.exists, it never raises.


class _Plugin:
    def __init__(self, *, has_codspeed: bool) -> None:
        self.has_codspeed = has_codspeed
        self.native_output: Path | None = None
        self._selected_files = {name.partition("::")[0] for name in process.SELECTED_NAMES or ()}

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, args: list[str]) -> None:
        # The plugins are imported by now; an earlier import would make pytest warn.
        if "pytest_codspeed.plugin" in sys.modules:
            pytest_fixtures.patch_codspeed()
        if "pytest_benchmark.plugin" not in sys.modules or pytest_fixtures.patch_benchmark():
            return
        if directory := os.environ.get("PERFBOT_RESULTS"):
            self.native_output = Path(directory, "pytest-benchmark.json")
            args += ["--benchmark-warmup=on", "--benchmark-max-time=0.05"]
            args += [f"--benchmark-json={self.native_output}"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Reports a module as empty, without importing it, if it has no selected benchmark."""
        if not isinstance(collector, pytest.Module):
            return None
        if any(f"{collector.path.name}::" in argument for argument in collector.config.args):
            return None  # pytest fails if it cannot find a node ID that it was given.
        if process.SELECTED_NAMES is not None:
            is_needed = collector.nodeid in self._selected_files
        else:
            is_listed = collector.session.isinitpath(collector.path)
            is_needed = is_listed or b"benchmark" in collector.path.read_bytes()
        return None if is_needed else pytest.CollectReport(collector.nodeid, "passed", None, [])

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        selected_items = []
        for item in items:
            if not process.is_selected(item.nodeid):
                continue
            if not _FIXTURE_NAMES.isdisjoint(getattr(item, "fixturenames", ())):
                selected_items.append(item)
            elif self.has_codspeed and any(map(item.get_closest_marker, _MARKER_NAMES)):
                pytest_fixtures.time_whole_test(item)
                selected_items.append(item)
        items[:] = selected_items

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            cause = crash.message.partition("\n")[0] if crash else f"its {report.when} failed"
            serving.report_failure(report.nodeid, f"{cause}\n{report.longreprtext}")
        elif hasattr(report, "wasxfail") and report.skipped:
            serving.report_skip(report.nodeid, f"expected to fail: {report.wasxfail}")
        elif report.skipped:
            serving.report_skip(report.nodeid, report.longrepr[2].removeprefix("Skipped: "))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """Disables pytest-timeout, which would count the time spent waiting for other processes."""
        return True

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_benchmark_generate_machine_info(self) -> dict[str, object]:
        """Skips a probe of about a second, for facts that perfbot has already."""
        return {"cpu": {}}
