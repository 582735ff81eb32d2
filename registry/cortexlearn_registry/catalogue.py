"""An immutable list of components, and of the plugins that failed to load."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar


class Descriptor(Protocol):
    """All that the registry needs to know of a component."""

    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str: ...


D = TypeVar("D", bound=Descriptor, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[D]):
    """A component and where it came from."""

    component: D
    distribution: str
    version: str
    built_in: bool = False

    @property
    def kind(self) -> str:
        return self.component.kind

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def qualified_name(self) -> str:
        return f"{self.distribution}:{self.name}"


@dataclass(frozen=True)
class Failure:
    """Why a plugin, or the bare name of one of its components, is not available."""

    distribution: str
    plugin: str
    cause: str


@dataclass(frozen=True)
class Catalogue:
    """The components that loaded, and the faults of the rest."""

    entries: tuple[Entry[Any], ...] = ()
    load_failures: tuple[Failure, ...] = ()

    def __add__(self, other: Catalogue) -> Catalogue:
        return Catalogue(self.entries + other.entries, self.load_failures + other.load_failures)

    def of_kind(self, kind: str | None) -> list[Entry[Any]]:
        """The entries of one kind, or all of them."""
        return [entry for entry in self.entries if kind in (None, entry.kind)]

    def matches(self, kind: str | None, name: str) -> list[Entry[Any]]:
        """The entries that answer to a bare or a qualified name. Built-ins keep the bare one."""
        found = [e for e in self.of_kind(kind) if name in (e.name, e.qualified_name)]
        return [entry for entry in found if entry.built_in] or found

    @property
    def failures(self) -> tuple[Failure, ...]:
        """Plugins that did not load, then components whose bare name another one has too."""
        clashes = tuple(
            Failure(
                entry.distribution,
                entry.name,
                f"the {entry.kind} name '{entry.name}' clashes with '{rival.qualified_name}'; "
                f"write '{entry.qualified_name}' to use this one",
            )
            for entry in self.entries
            if not entry.built_in
            for rival in self.matches(entry.kind, entry.name)
            if rival is not entry
        )
        return self.load_failures + clashes
