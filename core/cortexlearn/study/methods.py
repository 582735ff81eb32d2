"""The methods of a study: components found by name, with their options checked."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from cortexlearn.errors import ComponentError, InputError, suggest
from cortexlearn.plugin.catalogue import Catalogue, Entry, find
from cortexlearn.plugin.components import Classifier, Component, Preprocessor, Selector, resolve
from cortexlearn.plugin.options import check_options, named, options_of
from cortexlearn.study.settings import Searching, Sections, explain

MAX_GRID = 10_000
C = TypeVar("C", bound=Component)
M = TypeVar("M")


@dataclass(frozen=True)
class Method(Generic[C]):
    """A component as the study set it up. `name` is the section's, and labels the results."""

    name: str
    entry: Entry[C]
    options: Mapping[str, Any]

    @property
    def component(self) -> C:
        return self.entry.component

    def in_effect(self) -> dict[str, Any]:
        """The section as it ran, with defaults filled in."""
        use = {} if self.name == self.entry.name else {"use": self.entry.qualified_name}
        return use | dict(self.options)


Step = Method[Preprocessor]


@dataclass(frozen=True)
class Selecting(Method[Selector]):
    """A selector, and how subsets of its ranking are searched."""

    searching: Searching

    def in_effect(self) -> dict[str, Any]:
        return super().in_effect() | self.searching.model_dump()


@dataclass(frozen=True)
class Classifying(Method[Classifier]):
    """A classifier and its grid. `options` is the one setting that a subset search uses."""

    grid: tuple[Mapping[str, Any], ...]

    def tuned(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a setting that the inner loop chose."""
        varied = {key for key, value in self.in_effect().items() if isinstance(value, list)}
        return {key: setting[key] for key in _effective(self.component, setting) if key in varied}

    def in_effect(self) -> dict[str, Any]:
        values: dict[str, dict[str, Any]] = {}
        for setting in self.grid:
            for key in _effective(self.component, setting):
                values.setdefault(key, {})[repr(setting[key])] = setting[key]
        use = {key: value for key, value in super().in_effect().items() if key == "use"}
        return use | {
            key: [*seen.values()] if len(seen) > 1 else next(iter(seen.values()))
            for key, seen in values.items()
        }


@dataclass(frozen=True)
class Methods:
    """Every step in order, then each selector with each classifier."""

    steps: tuple[Step, ...]
    selectors: tuple[Selecting, ...]
    classifiers: tuple[Classifying, ...]

    def __iter__(self) -> Iterator[Method[Any]]:
        return iter((*self.steps, *self.selectors, *self.classifiers))

    @property
    def pipelines(self) -> list[tuple[Selecting, Classifying]]:
        return list(itertools.product(self.selectors, self.classifiers))


def blame(method: Method[Any], where: str, cause: str) -> ComponentError:
    """The error for a component that broke in `where`."""
    entry = method.entry
    origin = f"{entry.distribution} {entry.version}".strip()
    return ComponentError(f"The {entry.kind} '{method.name}' ({origin}) failed in {where}: {cause}")


@contextmanager
def blaming(method: Method[Any], where: str) -> Iterator[None]:
    """Turn whatever a component raises into an error that names it."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise blame(method, where, f"{type(error).__name__}: {error}") from error


def configure(sections: Callable[[str], Sections], catalogue: Catalogue) -> Methods:
    """Look up and check the methods that `sections` gives for each heading."""

    def each(
        heading: str, kind: str, build: Callable[[str, Entry[Any], dict[str, Any]], M]
    ) -> tuple[M, ...]:
        built = []
        for name, section in sections(heading).items():
            options = dict(section)
            try:
                if name == "auto":
                    raise InputError("the name 'auto' is reserved", "Rename the section.")
                entry = find(catalogue, kind, str(options.pop("use", name)))
                built.append(build(name, entry, options))
            except InputError as error:
                place = f"[{heading}.{name}]"
                raise InputError(error.cause, error.mend, error.file, place) from None
        return tuple(built)

    return Methods(
        each("preprocess", "preprocessor", _step),
        each("selectors", "selector", _selecting),
        each("classifiers", "classifier", classifying),
    )


def _step(name: str, entry: Entry[Preprocessor], given: dict[str, Any]) -> Step:
    return Method(name, entry, check_options(entry.component, given))


def build_step(step: Step, seed: int) -> Any:
    """A new, unfitted object of the step."""
    target = resolve(step.component.target)
    return seeded(target(**(named(target, seed=seed) | dict(step.options))), seed)


def seeded(built: Any, seed: int) -> Any:
    """Fill each empty `random_state`, inside a pipeline too, or a rerun would differ."""
    if _unseeded(built):
        built = deepcopy(built)  # its parts may be a grid's own objects
        for part in _unseeded(built):
            part.random_state = seed
    return built


def _unseeded(built: Any) -> list[Any]:
    inner = built.get_params().values() if hasattr(built, "get_params") else ()
    return [part for part in (built, *inner) if getattr(part, "random_state", 0) is None]


def covariates_of(built: Any) -> list[str]:
    """The covariates that a step's object asks for."""
    return [*getattr(built, "required_covariates", ()), *getattr(built, "optional_covariates", ())]


def _selecting(name: str, entry: Entry[Selector], given: dict[str, Any]) -> Selecting:
    own = options_of(entry.component)
    engine_keys = [key for key in Searching.model_fields if key not in own]
    try:
        searching = Searching(**{key: given.pop(key) for key in engine_keys if key in given})
    except ValidationError as error:
        raise explain(error) from None
    for key in given.keys() - own.keys():
        if (hint := suggest(key, engine_keys)).startswith("Did you"):
            raise InputError(f"the selector '{entry.name}' has no option '{key}'", hint)
    if searching.pool and not entry.component.ranks:
        raise InputError(
            f"the selector '{entry.name}' does not rank, so has no best {searching.pool}",
            "Remove `pool`, or use a selector that ranks.",
        )
    return Selecting(name, entry, check_options(entry.component, given), searching)


def classifying(name: str, entry: Entry[Classifier], given: dict[str, Any]) -> Classifying:
    """A classifier with its grid laid out in the order of scikit-learn's `ParameterGrid`."""
    component = entry.component
    axes = {key: list(values) for key, values in component.grid.items()}
    axes |= {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise InputError(f"the list for '{empty[0]}' is empty", "Give a value, or leave it out.")
    if (count := math.prod(map(len, axes.values()))) > MAX_GRID:
        raise InputError(f"the grid has {count:,} settings", f"Keep it to {MAX_GRID:,}.")
    first = check_options(component, {key: values[0] for key, values in axes.items()})
    firsts = {key: first[key] for key in axes}
    checked = {
        key: [check_options(component, firsts | {key: value})[key] for value in axes[key]]
        for key in sorted(axes)
    }
    grid: dict[str, Mapping[str, Any]] = {}
    for values in itertools.product(*checked.values()):
        setting = first | dict(zip(checked, values, strict=True))
        if capacity(component, setting, 10**9, 2):
            grid.setdefault(repr([setting[key] for key in _effective(component, setting)]), setting)
    if not grid:
        raise InputError(
            f"the classifier '{entry.name}' has no model with these options together",
            f"See `cortex plugins show {entry.name}`.",
        )
    defaults = {key: option.default for key, option in options_of(component).items()}
    usual = first | {k: defaults[k] for k in axes if k in defaults and k not in given}
    usual |= {k: defaults[k] for k in given if k in defaults and defaults[k] in checked[k]}
    if not capacity(component, usual, 10**9, 2):
        usual = dict(next(iter(grid.values())))
    return Classifying(name, entry, usual, tuple(grid.values()))


def capacity(component: Classifier, setting: Mapping[str, Any], rows: int, classes: int) -> float:
    """The most features on which a setting exists."""
    most = resolve(component.capacity)(setting, rows, classes) if component.capacity else None
    return math.inf if most is None else most


def _effective(component: Classifier, setting: Mapping[str, Any]) -> list[str]:
    ignored = resolve(component.ignores)(setting) if component.ignores else ()
    return [key for key in setting if key not in ignored]
