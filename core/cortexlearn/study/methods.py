"""The methods of a study: components with their options, and the errors that name them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from cortexlearn._utils.errors import ComponentError, InputError
from cortexlearn.plugin.catalogue import Entry
from cortexlearn.plugin.components import Component, Estimator, Preprocessor, Selector, resolve
from cortexlearn.plugin.options import named
from cortexlearn.study.settings import SearchSettings

C = TypeVar("C", bound=Component)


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
class SelectorMethod(Method[Selector]):
    """A selector, and how subsets of its ranking are searched."""

    searching: SearchSettings

    def in_effect(self) -> dict[str, Any]:
        return super().in_effect() | self.searching.model_dump()


@dataclass(frozen=True)
class EstimatorMethod(Method[Estimator]):
    """An estimator and its grid. `options` is the one setting that a subset search uses."""

    grid: tuple[Mapping[str, Any], ...]

    def tuned(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The part of a setting that the inner loop chose."""
        varied = {key for key, value in self.in_effect().items() if isinstance(value, list)}
        return {key: setting[key] for key in effective(self.component, setting) if key in varied}

    def in_effect(self) -> dict[str, Any]:
        values: dict[str, dict[str, Any]] = {}
        for setting in self.grid:
            for key in effective(self.component, setting):
                values.setdefault(key, {})[repr(setting[key])] = setting[key]
        use = {key: value for key, value in super().in_effect().items() if key == "use"}
        return use | {
            key: [*seen.values()] if len(seen) > 1 else next(iter(seen.values()))
            for key, seen in values.items()
        }


@dataclass(frozen=True)
class Methods:
    """Every step in order, then each selector with each estimator."""

    steps: tuple[Step, ...]
    selectors: tuple[SelectorMethod, ...]
    estimators: tuple[EstimatorMethod, ...]
    block_steps: Mapping[str, tuple[Step, ...]]  # for blocks that do not take `steps`
    block_estimators: Mapping[str, Sequence[str]]  # those that serve a set of that block alone
    recommended: bool = False  # if so, training rows are weighted to balance their nuisances

    def steps_of(self, block: str) -> tuple[Step, ...]:
        return self.block_steps.get(block, self.steps)

    def for_blocks(self, blocks: Collection[str]) -> Methods:
        """The methods of a feature set that is drawn from these blocks."""
        names = self.block_estimators.get(next(iter(blocks))) if len(blocks) == 1 else None
        kept = tuple(method for method in self.estimators if not names or method.name in names)
        return replace(self, estimators=kept)

    def __iter__(self) -> Iterator[Method[Any]]:
        return iter((*self.steps, *self.selectors, *self.estimators))

    @property
    def pipelines(self) -> list[tuple[SelectorMethod, EstimatorMethod]]:
        return list(itertools.product(self.selectors, self.estimators))


def component_error(method: Method[Any], where: str, cause: str) -> ComponentError:
    """The error for a component that broke in `where`."""
    entry = method.entry
    origin = f"{entry.distribution} {entry.version}".strip()
    return ComponentError(f"The {entry.kind} '{method.name}' ({origin}) failed in {where}: {cause}")


@contextmanager
def component_errors(method: Method[Any], where: str) -> Iterator[None]:
    """Turn whatever a component raises into an error that names it."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise component_error(method, where, f"{type(error).__name__}: {error}") from error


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


def capacity(component: Estimator, setting: Mapping[str, Any], rows: int, classes: int) -> float:
    """The most features on which a setting exists."""
    most = resolve(component.capacity)(setting, rows, classes) if component.capacity else None
    return math.inf if most is None else most


def effective(component: Estimator, setting: Mapping[str, Any]) -> list[str]:
    """The options of a setting that have an effect beside the others."""
    ignored = resolve(component.ignores)(setting) if component.ignores else ()
    return [key for key in setting if key not in ignored]
