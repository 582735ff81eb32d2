"""The catalogue of components: what is installed, plus what a run brings along."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import suggest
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
        for entry in _entries_of(plugin):
            catalogue = _with(catalogue, entry)
    return catalogue


def _entries_of(plugin: Plugin) -> tuple[Entry[Any], ...]:
    if isinstance(plugin, Component):
        return from_descriptors(CONTRACT, [plugin], "local").entries
    if not isinstance(plugin, str | PathLike):
        raise InputError(
            f"a plugin is a file or a descriptor, not {plugin!r:.80}",
            'Wrap it, as in Selector("name", function).',
        )
    if not Path(plugin).is_file():
        raise InputError("the plugin file does not exist", "Check the path.", plugin)
    added = from_file(CONTRACT, Path(plugin))
    for failure in added.failures:
        raise InputError(failure.cause, "Mend the plugin, or run without it.", plugin)
    return added.entries


def _with(catalogue: Catalogue, new: Entry[Any]) -> Catalogue:
    """The catalogue and one more entry, unless it has that very one already."""
    for old in catalogue.of_kind(new.kind):
        if old.name != new.name:
            continue
        same_origin = old.distribution == new.distribution
        if old.component == new.component or (same_origin and old.version == new.version != ""):
            return catalogue
        if same_origin:
            raise InputError(f"two {new.kind}s are named '{new.qualified_name}'", "Rename one.")
        if old.built_in:
            warnings.warn(
                f"'{new.name}' means the built-in {new.kind}; yours is '{new.qualified_name}'",
                stacklevel=3,
            )
    return catalogue + Catalogue((new,))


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


def find_each(catalogue: Catalogue, name: str) -> list[Entry[Any]]:
    """The component of each kind that answers to `name`, as a classifier and a regressor may."""
    kinds = dict.fromkeys(entry.kind for entry in catalogue.entries)
    return [find(catalogue, kind, name) for kind in kinds if catalogue.matches(kind, name)]


def entry_of(component: str | Component, kind: str | None = None) -> Entry[Any]:
    """The entry of an installed component's name, or of a descriptor."""
    if isinstance(component, str):
        return find(load_catalogue(), kind, component)
    return _entries_of(component)[0]


def describe_entry(entry: Entry[Any]) -> dict[str, str]:
    """A component and its origin, as `cortex plugins` and `run.json` list it."""
    fields = {key: getattr(entry, key) for key in ("kind", "name", "distribution", "version")}
    return fields | {"summary": entry.component.summary}
