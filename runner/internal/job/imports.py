"""Check that modules resolve inside a build's folder.

Arguments: the folder, what Python would put first on sys.path for the suite's
`run` command ("-" for nothing), and the modules.
"""

import sys

if sys.path[:1] == [""]:
    del sys.path[0]

import importlib.util
import os


def fault(folder: str, module: str) -> str:
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        spec = None
    if spec is None:
        return f"{module} is not found by {sys.executable}"
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations
    for place in places or ["Python itself"]:
        if not os.path.realpath(str(place)).startswith(folder + os.sep):
            return f"{module} comes from {place}, which both sides would share"
    return ""


def main(folder: str, first: str, *modules: str) -> None:
    if first != "-":
        sys.path.insert(0, os.path.abspath(first))
    for module in modules:
        if text := fault(os.path.realpath(folder), module):
            print(text, end="")
            sys.exit(1)


main(*sys.argv[1:])
