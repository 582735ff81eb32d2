"""From the sections of a study to its methods: components found by name, options checked."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from cortexlearn._utils.errors import InputError, located
from cortexlearn._utils.phrases import nearest, suggest
from cortexlearn.plugin.catalogue import Catalogue, Entry, find
from cortexlearn.plugin.components import Estimator, Preprocessor, Selector
from cortexlearn.plugin.options import check_options, options_of
from cortexlearn.study.defaults import MethodSections, block_steps
from cortexlearn.study.methods import (
    EstimatorMethod,
    Method,
    Methods,
    SelectorMethod,
    Step,
    capacity,
    effective,
)
from cortexlearn.study.settings import SearchSettings, Sections, explain

MAX_GRID = 10_000
M = TypeVar("M")


def configure(
    sections: MethodSections, heading: str, target_kind: str, catalogue: Catalogue
) -> Methods:
    """Look up and check the methods for one kind of target. `heading` is its estimators'."""

    def each(
        named: Sections,
        under: str,
        kind: str,
        build: Callable[[str, Entry[Any], dict[str, Any]], M],
    ) -> tuple[M, ...]:
        built = []
        for name, section in named.items():
            options = dict(section)
            with located(f"[{under}.{name}]"):
                if name in ("auto", "stack"):
                    raise InputError(f"the name '{name}' is reserved", "Rename the section.")
                entry = find(catalogue, kind, str(options.pop("use", name)))
                if target_kind not in entry.component.targets:
                    raise InputError(
                        f"the {kind} '{entry.name}' does not serve {target_kind!r} targets",
                        "Use another, or predict that target in a study of its own.",
                    )
                built.append(build(name, entry, options))
        return tuple(built)

    def steps(named: Sections) -> tuple[Step, ...]:
        return each(named, "preprocess", "preprocessor", _step)

    return Methods(
        steps(sections.preprocess),
        each(sections.selectors, "selectors", "selector", _selector_method),
        each(sections.estimators, heading, heading.removesuffix("s"), estimator_method),
        {block: steps(named) for block, named in block_steps().items()},
        sections.block_estimators,
        sections.recommended,
    )


def _step(name: str, entry: Entry[Preprocessor], given: dict[str, Any]) -> Step:
    return Method(name, entry, check_options(entry.component, given))


def _selector_method(name: str, entry: Entry[Selector], given: dict[str, Any]) -> SelectorMethod:
    own = options_of(entry.component)
    engine_keys = [key for key in SearchSettings.model_fields if key not in own]
    try:
        searching = SearchSettings(**{key: given.pop(key) for key in engine_keys if key in given})
    except ValidationError as error:
        raise explain(error) from None
    for key in given.keys() - own.keys():
        if nearest(key, engine_keys):
            hint = suggest(key, engine_keys)
            raise InputError(f"the selector '{entry.name}' has no option '{key}'", hint)
    if searching.pool and not entry.component.ranks:
        raise InputError(
            f"the selector '{entry.name}' does not rank, so has no best {searching.pool}",
            "Remove `pool`, or use a selector that ranks.",
        )
    return SelectorMethod(name, entry, check_options(entry.component, given), searching)


def estimator_method(name: str, entry: Entry[Estimator], given: dict[str, Any]) -> EstimatorMethod:
    """An estimator with its grid laid out in the order of scikit-learn's `ParameterGrid`."""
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
            grid.setdefault(repr([setting[key] for key in effective(component, setting)]), setting)
    if not grid:
        raise InputError(
            f"the {entry.kind} '{entry.name}' has no model with these options together",
            f"See `cortex plugins show {entry.name}`.",
        )
    defaults = {key: option.default for key, option in options_of(component).items()}
    usual = first | {k: defaults[k] for k in axes if k in defaults and k not in given}
    usual |= {k: defaults[k] for k in given if k in defaults and defaults[k] in checked[k]}
    if not capacity(component, usual, 10**9, 2):
        usual = dict(next(iter(grid.values())))
    return EstimatorMethod(name, entry, usual, tuple(grid.values()))
