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

from cortexlearn.analyses.prediction.plan import FeatureSet, Plan
from cortexlearn.analyses.prediction.tasks import Kind, Task
from cortexlearn.plugin.catalogue import Entry
from cortexlearn.plugin.components import resolve
from cortexlearn.study.methods import EstimatorMethod, Method

_LIBRARIES = ("cortexlearn", "numpy", "scipy", "pandas", "scikit-learn", "numba")


@cache
def versions() -> dict[str, str]:
    """Of what does the arithmetic."""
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


def _package_state(module: str) -> list[tuple[str, int, int]]:
    """The size and age of each source file in a module's top-level package."""
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    if not file or not Path(file).is_file():
        return []
    path = Path(file)
    files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    states = ((file.name, os.stat(file)) for file in files)  # noqa: PTH116
    return [(name, state.st_size, state.st_mtime_ns) for name, state in states]


def _code(entry: Entry[Any], packages: dict[str, object]) -> object:
    """A version number says too little about a plugin under development."""
    component = entry.component
    functions = [resolve(t) for t in (component.target, getattr(component, "sweep", None)) if t]
    modules = {
        getattr(getattr(f, "func", f), "__module__", "").partition(".")[0] for f in functions
    }
    for module in modules - packages.keys():
        packages[module] = digest(_package_state(module))
    # A pickle holds closures and bound arguments, and also ids of classes that change every run.
    pickled = b"" if entry.built_in else re.sub(rb"[0-9a-f]{32}", b"", cloudpickle.dumps(component))
    return entry.qualified_name, entry.version, [packages[m] for m in sorted(modules)], pickled


class Keys:
    """Gives each pipeline of a task the key under which its outcome is stored."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._packages: dict[str, object] = {}
        validation = plan.validation.model_dump(exclude={"permutations", "audit", "learning_curve"})
        covariates = [part for item in plan.covariates.items() for part in item]
        common = digest(
            versions(), _package_state(__name__), plan.seed, validation, plan.groups, *covariates
        )
        self._contrasts = {
            name: digest(common, contrast.rows, contrast.y, *vars(contrast.structure).values())
            for name, contrast in plan.contrasts.items()
        }
        sets = [*plan.feature_sets.values(), *filter(None, [plan.baseline])]
        self._pipelines = {id(feature_set): self._of_set(feature_set) for feature_set in sets}

    def _of_set(self, feature_set: FeatureSet) -> list[str]:
        methods = feature_set.methods
        each = {id(method): self._of_method(method) for method in methods}
        shared = digest(feature_set.X, feature_set.features, [each[id(s)] for s in methods.steps])
        return [digest(shared, each[id(a)], each[id(b)]) for a, b in methods.pipelines]

    def _of_method(self, method: Method[Any]) -> str:
        grid = method.grid if isinstance(method, EstimatorMethod) else ()
        return digest(_code(method.entry, self._packages), method.in_effect(), method.options, grid)

    def __call__(self, task: Task) -> list[str]:
        # A brief outcome has the honest inner score of a subset search only if `auto` needs it.
        compared = self._plan.compares and task.kind in (Kind.LEARNING, Kind.PERMUTATION)
        work = self._contrasts[task.contrast], task.kind.value, task.number, compared
        return [digest(work, key) for key in self._pipelines[id(task.features(self._plan))]]
