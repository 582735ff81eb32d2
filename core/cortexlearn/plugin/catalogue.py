"""The catalogue of components: what is installed, plus what a run brings along."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from cortexlearn.errors import InputError, suggest
from cortexlearn.plugin import hookspec
from cortexlearn.plugin.components import Component
from cortexlearn_registry import Catalogue as Catalogue
from cortexlearn_registry import Contract, discover, from_descriptors, from_file
from cortexlearn_registry import Entry as Entry

Plugin: TypeAlias = str | PathLike[str] | Component
"""A plugin that is not installed: a Python file, or a descriptor."""

CONTRACT = Contract(hookspec.PROJECT, hookspec.ENTRY_POINT_GROUP, hookspec, hookspec.RETURN_TYPES)


@cache
def _installed() -> Catalogue:
    return discover(CONTRACT)


def load_catalogue(plugins: Iterable[Plugin] = ()) -> Catalogue:
    """Installed components and those of `plugins`. A fault in one of the latter is an error."""
    catalogue = _installed()
    for plugin in plugins:
        if isinstance(plugin, Component):
            added = from_descriptors(CONTRACT, [plugin], "local")
        elif not Path(plugin).is_file():
            raise InputError("the plugin file does not exist", "Check the path.", plugin)
        else:
            added = from_file(CONTRACT, Path(plugin))
            for failure in added.failures:
                raise InputError(failure.cause, "Mend the plugin, or run without it.", plugin)
        catalogue += added
    return catalogue


def find(catalogue: Catalogue, kind: str | None, name: str) -> Entry[Any]:
    """The one component that answers to `name`. Raises `InputError`."""
    matches = catalogue.matches(kind, name)
    if len(matches) == 1:
        return matches[0]
    what = kind or "component"
    if matches:
        names = " or ".join(f"'{entry.qualified_name}' ({entry.kind})" for entry in matches)
        raise InputError(f"the {what} name '{name}' is ambiguous", f"Write {names}.")
    mend = suggest(name, [entry.name for entry in catalogue.of_kind(kind)])
    if catalogue.failures:
        mend += " Some plugins failed to load: see `cortex plugins`."
    raise InputError(f"there is no {what} named '{name}'", mend)
