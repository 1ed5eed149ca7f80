"""Creates a build's virtual environment, on top of the packages of the running Python."""

import json
import re
import site
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path
from typing import Any

# site reads .pth files in the order of their names, so the project's come before this one.
_HOST_PTH_NAME = "~perfbot-host.pth"
# setuptools appends its import hook for an editable package, behind any installed copy.
_PROMOTE_EDITABLE_FINDERS = (
    "import sys; sys.meta_path.sort(key=lambda f: not f.__module__.startswith('__editable__'))"
)


def main(arguments: list[str]) -> None:
    """The arguments are the environment's directory and the suite's own `build`, if it has one.

    The project is in the working directory.
    """
    if sys.version_info < (3, 11):
        sys.exit(f"error: a Python harness needs Python 3.11 or later; {sys.executable} is older")
    directory, project_directory = Path(arguments[0]), Path.cwd()
    # system_site_packages would give the base interpreter's, not an enclosing environment's.
    venv.create(directory, symlinks=True)
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(directory)}))
    host_directories = site.getsitepackages()
    if site.ENABLE_USER_SITE:
        host_directories.insert(0, site.getusersitepackages())
    lines = [_PROMOTE_EDITABLE_FINDERS]
    for host_directory in filter(Path.is_dir, map(Path, host_directories)):
        lines.append(str(host_directory))
        lines += [
            f"import site; site.addpackage({str(host_directory)!a}, {path.name!a}, None)"
            for path in sorted(host_directory.glob("[!.]*.pth"))
        ]
    (site_packages / _HOST_PTH_NAME).write_text("\n".join(lines) + "\n", "utf-8")
    # A `build` may install nothing, and the checkout must still win over the host's copy.
    if arguments[1] or not is_package(project_directory):
        paths = project_directory, project_directory / "src"
        (site_packages / "checkout.pth").write_text("".join(f"{p}\n" for p in paths), "utf-8")


def is_package(directory: Path) -> bool:
    """Reports whether pip can install directory; many a pyproject.toml only configures tools."""
    pyproject = directory / "pyproject.toml"
    text = pyproject.read_bytes() if pyproject.is_file() else b""
    has_metadata = re.search(rb"\[(project|build-system|tool\.poetry)\]", text)
    return bool(has_metadata) or (directory / "setup.py").is_file()


def get_site_packages() -> Path:
    return Path(sysconfig.get_path("purelib"))


def normalize_name(distribution: metadata.Distribution) -> str:
    return re.sub(r"[-_.]+", "-", distribution.name or "").lower()


def read_origin(distribution: metadata.Distribution) -> dict[str, Any]:
    """Returns its direct_url.json, which has "dir_info" if it came from a source directory."""
    return dict(json.loads(distribution.read_text("direct_url.json") or "{}"))


def disable_host_editables() -> None:
    """Drops the host's editable installs of what the environment has itself.

    Their .pth files may install import hooks, which would win over any order of sys.path.
    """
    site_packages = get_site_packages()
    own_names = {normalize_name(own) for own in metadata.distributions(path=[str(site_packages)])}
    host_path = [entry for entry in sys.path if entry != str(site_packages)]
    markers = [
        f", {file.name!a}, "
        for name in own_names
        for distribution in metadata.distributions(name=name, path=host_path)
        if read_origin(distribution).get("dir_info", {}).get("editable")
        for file in distribution.files or ()
        if file.suffix == ".pth"
    ]
    pth_path = site_packages / _HOST_PTH_NAME
    lines = pth_path.read_text("utf-8").splitlines(keepends=True)
    kept_lines = [line for line in lines if not any(marker in line for marker in markers)]
    pth_path.write_text("".join(kept_lines), "utf-8")
