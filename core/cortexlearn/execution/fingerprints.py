"""Hashes of everything that a task's answer depends on, so that stale work is never reused."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from cortexlearn.plugin.catalogue import Entry
from cortexlearn.plugin.components import resolve

_LIBRARIES = ("cortexlearn", "numpy", "scipy", "pandas", "scikit-learn", "numba")


@cache
def versions() -> dict[str, str]:
    """The versions of the libraries that do the arithmetic."""
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


def digest(*parts: object) -> str:
    """A SHA-256 of arrays, bytes and anything with a faithful `repr`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(repr((part.shape, part.dtype.str)).encode())
            hasher.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            hasher.update(part if isinstance(part, bytes) else repr(part).encode())
    return hasher.hexdigest()


def package_state(module: str) -> list[tuple[str, int, int]]:
    """The size and age of each source file in a module's top-level package."""
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    if not file or not Path(file).is_file():
        return []
    path = Path(file)
    files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    states = ((file.name, os.stat(file)) for file in files)  # noqa: PTH116
    return [(name, state.st_size, state.st_mtime_ns) for name, state in states]


@cache
def own_code() -> str:
    """A hash of cortex's source files and of the versions of its numerical libraries."""
    return digest(versions(), package_state(__name__))


def component_code(entry: Entry[Any], packages: dict[str, object]) -> object:
    """What identifies a component's code, since a version says little of a plugin in the making.

    `packages` remembers the state of each package that was looked at.
    """
    component = entry.component
    functions = [resolve(t) for t in (component.target, getattr(component, "sweep", None)) if t]
    modules = {
        getattr(getattr(f, "func", f), "__module__", "").partition(".")[0] for f in functions
    }
    for module in modules - packages.keys():
        packages[module] = digest(package_state(module))
    # A pickle holds closures and bound arguments, and also ids of classes that change every run.
    pickled = b"" if entry.built_in else re.sub(rb"[0-9a-f]{32}", b"", cloudpickle.dumps(component))
    return entry.qualified_name, entry.version, [packages[m] for m in sorted(modules)], pickled
