"""The per-process settings that perfbot passes in the environment."""

import copy
import importlib.machinery
import json
import os
import random
import re
from pathlib import Path
from types import ModuleType
from typing import Any


def _read_selected_names() -> frozenset[str] | None:
    path = os.environ.get("PERFBOT_ONLY")
    return frozenset(Path(path).read_text("utf-8").split("\n")) if path else None


SELECTED_NAMES = _read_selected_names()
"""The names in $PERFBOT_ONLY, or None if that is not set."""

_include_pattern = re.compile(os.environ.get("PERFBOT_INCLUDE", ""))
_heap_padding: list[bytes] = []


def is_selected(name: str) -> bool:
    if SELECTED_NAMES is not None:
        return name in SELECTED_NAMES
    return _include_pattern.search(name) is not None


def apply_layout() -> None:
    """Gives this process its pair's heap offsets and relinked libraries. Call it early."""
    generator = random.Random(os.environ.get("PERFBOT_SEED", ""))
    # Objects of up to 512 bytes come from Python's allocator, and larger ones from malloc.
    sizes = [generator.randrange(480) for _ in range(256)] + [generator.randrange(512, 1 << 16)]
    _heap_padding.extend(bytes(size) for size in sizes)
    if relinked_paths := json.loads(os.environ.get("PERFBOT_RELINKED", "null")):
        _redirect_libraries(relinked_paths)


def _redirect_libraries(relinked_paths: dict[str, str]) -> None:
    """Makes `import` and ctypes load relinked_paths[path] in place of the library at path."""
    import ctypes

    def get_relinked_path(path: Any) -> Any:
        return path and relinked_paths.get(os.path.realpath(path), path)

    loader_class: Any = importlib.machinery.ExtensionFileLoader
    create_original_module, dlopen = loader_class.create_module, vars(ctypes)["_dlopen"]

    def create_module(loader: object, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        relinked_spec = copy.copy(spec)
        relinked_spec.origin = get_relinked_path(spec.origin)
        module: ModuleType = create_original_module(loader, relinked_spec)
        module.__file__ = spec.origin  # Packages find their data files by it.
        return module

    loader_class.create_module = create_module
    vars(ctypes)["_dlopen"] = lambda path, *flags: dlopen(get_relinked_path(path), *flags)
