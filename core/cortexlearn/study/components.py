"""From the sections of a study to its methods: components found by name, options checked."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import suggest
from cortexlearn.plugin.catalogue import Catalogue, Entry, find
from cortexlearn.plugin.components import Classifier, Preprocessor, Selector
from cortexlearn.plugin.options import check_options, options_of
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


def _selecting(name: str, entry: Entry[Selector], given: dict[str, Any]) -> SelectorMethod:
    own = options_of(entry.component)
    engine_keys = [key for key in SearchSettings.model_fields if key not in own]
    try:
        searching = SearchSettings(**{key: given.pop(key) for key in engine_keys if key in given})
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
    return SelectorMethod(name, entry, check_options(entry.component, given), searching)


def classifying(name: str, entry: Entry[Classifier], given: dict[str, Any]) -> EstimatorMethod:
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
            grid.setdefault(repr([setting[key] for key in effective(component, setting)]), setting)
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
    return EstimatorMethod(name, entry, usual, tuple(grid.values()))
