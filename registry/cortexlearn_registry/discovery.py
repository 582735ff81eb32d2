"""Loads each plugin on its own, whole or not at all, and returns its faults as values."""

from __future__ import annotations

import difflib
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from cortexlearn_registry.catalogue import Catalogue, Descriptor, Entry, Failure


@dataclass(frozen=True)
class Contract:
    """What the host asks of plugins. Its own distribution, `project`, holds the built-ins."""

    project: str
    group: str
    hookspecs: ModuleType
    return_types: Mapping[str, type]


class _Breach(Exception):
    """A plugin loaded but does not follow the contract."""


def discover(contract: Contract) -> Catalogue:
    """Every installed plugin, built-ins first."""
    points = []
    for point in entry_points(group=contract.group):
        # `Distribution.name` and `.version` would each parse the whole metadata again.
        metadata = point.dist.metadata if point.dist else {"Name": "unknown", "Version": ""}
        points.append((metadata["Name"], metadata["Version"], point))
    points.sort(key=lambda found: (found[0] != contract.project, found[0], found[2].name))
    catalogue = Catalogue()
    for distribution, version, point in points:
        catalogue += _load(contract, point.load, point.name, distribution, version, catalogue)
    return catalogue


def from_file(contract: Contract, path: Path) -> Catalogue:
    """The plugin in one Python file. Its version is a hash of the file."""
    source = path.read_bytes()
    digest = hashlib.sha256(source).hexdigest()[:12]

    def execute() -> ModuleType:
        module = ModuleType(f"_{contract.project}_file_{digest}")
        module.__file__ = str(path)
        # Dataclasses look the module up while it runs. Afterwards it must not be found, so that
        # cloudpickle sends its code to workers by value.
        sys.modules[module.__name__] = module
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        finally:
            del sys.modules[module.__name__]
        return module

    return _load(contract, execute, path.name, path.stem, digest, Catalogue())


def from_descriptors(
    contract: Contract, descriptors: Iterable[Descriptor], distribution: str, version: str = ""
) -> Catalogue:
    """A catalogue of descriptors that are already in memory."""
    built_in = distribution == contract.project and bool(version)
    return Catalogue(tuple(Entry(d, distribution, version, built_in) for d in descriptors))


def _load(
    contract: Contract,
    load: Callable[[], object],
    plugin: str,
    distribution: str,
    version: str,
    earlier: Catalogue,
) -> Catalogue:
    try:
        with redirect_stdout(sys.stderr):  # a stray print must not spoil `--json`
            descriptors = _call_hooks(contract, load())
        siblings = [e.component for e in earlier.entries if e.distribution == distribution]
        for (kind, name), count in Counter(
            (d.kind, d.name) for d in descriptors + siblings
        ).items():
            if count > 1:
                raise _Breach(f"it has {count} {kind}s named '{name}'; rename all but one")
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, _Breach) else f"{type(error).__name__}: {error}"
        return Catalogue(load_failures=(Failure(distribution, plugin, cause),))
    return from_descriptors(contract, descriptors, distribution, version)


def _call_hooks(contract: Contract, plugin: object) -> list[Descriptor]:
    manager = pluggy.PluginManager(contract.project)
    manager.add_hookspecs(contract.hookspecs)
    manager.register(plugin, "plugin")
    hooks = [caller.name for caller in manager.get_hookcallers(plugin) or []]
    try:
        manager.check_pending()
    except pluggy.PluginValidationError:
        unknown = next(hook for hook in hooks if hook not in contract.return_types)
        nearest = difflib.get_close_matches(unknown, contract.return_types, n=1, cutoff=0)[0]
        raise _Breach(f"unknown hook '{unknown}'; did you mean '{nearest}'?") from None
    if not hooks:
        raise _Breach("it implements no hook; mark each with @hookimpl")
    descriptors: list[Descriptor] = []
    for hook, expected in contract.return_types.items():
        if hook not in hooks:
            continue
        for returned in getattr(manager.hook, hook)() or [None]:
            items = list(returned) if isinstance(returned, Iterable) else None
            if items is None or not all(isinstance(item, expected) for item in items):
                raise _Breach(
                    f"{hook} must return a list of {expected.__name__}; got {returned!r:.80}"
                )
            descriptors += items
    return descriptors
