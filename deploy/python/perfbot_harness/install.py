"""Installs the project, its dependencies and the harness into the running environment."""

import contextlib
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

from perfbot_harness import environment

_PROJECT_ARGUMENT = re.compile(r"\./?(?:\[(.*)\])?")
_FILE_OPTIONS = frozenset({"-r", "--requirement"})


def main(arguments: list[str]) -> None:
    """The arguments are "project" and build_args, or "harness", a package and its modules."""
    if arguments[0] == "project":
        _install_project(arguments[1:])
        return
    environment.disable_host_editables()
    if not any(map(importlib.util.find_spec, arguments[2:])):
        _install_with_pip([arguments[1]])


def _install_project(build_arguments: list[str]) -> None:
    if not environment.is_package(Path()):
        if build_arguments:
            _install_with_pip(build_arguments)
        return
    if not importlib.util.find_spec("packaging"):
        _ensure_pip()  # It has a copy, which the next import needs.
    from perfbot_harness import editable

    extras, pip_arguments = [], []
    for argument in build_arguments:
        if match := _PROJECT_ARGUMENT.fullmatch(argument):
            extras += re.findall(r"[^,\s]+", match[1] or "")
        elif argument in ("-e", "--editable"):
            continue  # The project is installed that way, and must be given only once.
        else:
            pip_arguments.append(argument)
    # Any other option may be meant for the project's own installation.
    has_options = any(word[:1] == "-" and word not in _FILE_OPTIONS for word in pip_arguments)
    if not has_options and pip_arguments:
        _install_with_pip(pip_arguments)
        pip_arguments = []
    pip_arguments += ["--editable", f".[{','.join(extras)}]" if extras else "."]
    # The build tools at hand work offline; an isolated build downloads its own.
    if not editable.find_unsatisfied(editable.read_build_system().requirements):
        with contextlib.suppress(subprocess.CalledProcessError):
            if not has_options and editable.install():
                if missing := editable.find_missing_dependencies(extras):
                    _install_with_pip(missing)
                return
            if _run_pip(["--no-build-isolation", *pip_arguments]):
                return
    _install_with_pip(pip_arguments)


def _install_with_pip(arguments: list[str]) -> None:
    if not _run_pip(arguments):
        sys.exit(f"error: pip install {' '.join(arguments)} failed")


def _ensure_pip() -> None:
    if not importlib.util.find_spec("pip"):
        subprocess.check_call([sys.executable, "-m", "ensurepip"])
        importlib.invalidate_caches()


def _run_pip(arguments: list[str]) -> bool:
    _ensure_pip()
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    succeeded = subprocess.call([*command, *arguments]) == 0
    importlib.invalidate_caches()
    return succeeded
