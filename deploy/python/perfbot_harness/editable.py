"""Installs the project in the working directory through its build backend (PEP 660).

pip does the same in several seconds, most of them spent starting processes, and a
bisection installs many commits.
"""

import importlib
import json
import pkgutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import tomllib

from perfbot_harness import environment

try:
    from packaging.requirements import Requirement
except ImportError:
    from pip._vendor.packaging.requirements import Requirement

_ENTRY_SCRIPT = str(Path(sys.argv[0]).absolute())
_SCRIPT_TEMPLATE = """#!{python}
import pkgutil, sys
sys.exit(pkgutil.resolve_name({target!r})())
"""


@dataclass
class BuildSystem:
    backend: str
    backend_path: list[str]
    requirements: list[str]


def read_build_system() -> BuildSystem:
    path = Path("pyproject.toml")
    table = tomllib.loads(path.read_text("utf-8-sig") if path.exists() else "")
    table = table.get("build-system", {})
    return BuildSystem(
        table.get("build-backend", "setuptools.build_meta:__legacy__"),
        table.get("backend-path", []),
        table.get("requires", ["setuptools>=64"]),
    )


def find_unsatisfied(requirements: Iterable[str], extras: Iterable[str] = ()) -> list[str]:
    """Returns the requirements, without markers, that apply and are not installed."""
    unsatisfied = []
    for requirement in map(Requirement, requirements):
        marker, requirement.marker = requirement.marker, None
        if marker and not any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            continue
        installed = next(iter(metadata.distributions(name=requirement.name)), None)
        if not installed or not requirement.specifier.contains(installed.version, prereleases=True):
            unsatisfied.append(str(requirement))
        elif requirement.extras - set(extras):
            unsatisfied += find_unsatisfied(installed.requires or (), requirement.extras)
    return unsatisfied


def find_missing_dependencies(extras: list[str]) -> list[str]:
    """Returns the unsatisfied requirements of the project that install has installed."""
    importlib.invalidate_caches()
    for project in metadata.distributions(path=[str(environment.get_site_packages())]):
        if project.read_text("INSTALLER") == "perfbot":
            return find_unsatisfied(project.requires or (), extras)
    raise LookupError("the project's editable wheel has no metadata")


def install() -> bool:
    """Builds and unpacks the editable wheel. Returns False if pip has to install it.

    Raises CalledProcessError if the backend fails.
    """
    site_packages = environment.get_site_packages()
    with tempfile.TemporaryDirectory() as directory:
        # In a child process, since a backend may exit or change the interpreter's state.
        subprocess.check_call([sys.executable, _ENTRY_SCRIPT, "editable", directory])
        with zipfile.ZipFile(next(Path(directory).glob("*.whl"))) as wheel:
            top_names = {name.partition("/")[0] for name in wheel.namelist()}
            dist_info = site_packages / next(n for n in top_names if n.endswith(".dist-info"))
            project_name = dist_info.name.partition("-")[0]
            if any(metadata.distributions(name=project_name, path=[str(site_packages)])):
                return False  # A requirement brought a copy, which must be uninstalled.
            if any(name.endswith(".data") for name in top_names):
                return False  # Those files go outside site-packages.
            wheel.extractall(site_packages)
    origin = {"url": Path.cwd().as_uri(), "dir_info": {"editable": True}}
    (dist_info / "direct_url.json").write_text(json.dumps(origin))
    (dist_info / "INSTALLER").write_text("perfbot")
    _write_scripts(metadata.Distribution.at(dist_info))
    return True


def _write_scripts(project: metadata.Distribution) -> None:
    for entry in project.entry_points.select(group="console_scripts"):
        path = Path(sysconfig.get_path("scripts"), entry.name)
        target = f"{entry.module}:{entry.attr}"
        path.write_text(_SCRIPT_TEMPLATE.format(python=sys.executable, target=target), "utf-8")
        path.chmod(0o755)


def main(arguments: list[str]) -> None:
    """The argument is the directory for the wheel."""
    build_system = read_build_system()
    sys.path[:0] = [str(Path(path).absolute()) for path in build_system.backend_path]
    backend = pkgutil.resolve_name(build_system.backend)
    backend.build_editable(arguments[0])
