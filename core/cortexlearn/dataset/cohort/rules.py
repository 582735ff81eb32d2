"""Applies a study's `where`, `[columns]` and `[groups]` to its participants."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import counted, listing, suggest
from cortexlearn.dataset.cohort.conditions import Condition, Value, is_among
from cortexlearn.dataset.cohort.people import FILE, People
from cortexlearn.dataset.cohort.ranges import read_range
from cortexlearn.dataset.cohort.settings import CohortSettings, DerivedColumn
from cortexlearn.dataset.cohort.values import is_unknown
from cortexlearn.dataset.findings import Finding

_MISSING = "missing"
"""The name under `map` of the values that become missing."""


def apply_rules(people: People, cohort: CohortSettings) -> None:
    """Filter, derive columns and assign groups. New people are never filtered."""
    where = cohort.data.where if people.strict else {}
    # Conditions on given columns come first, so that `map` need not cover those whom they drop.
    on_derived = {typed: c for typed, c in where.items() if match_name(typed, cohort.columns)}
    _filter(people, {typed: c for typed, c in where.items() if typed not in on_derived})
    for name, column in cohort.columns.items():
        if people.strict or people.resolve(column.origin):
            with _located(f"[columns] {name}"):
                _derive(people, name, column)
    _filter(people, on_derived)
    if cohort.groups and cohort.data.label:
        raise InputError("`label` and [groups] both define the groups", "Keep one of them.")
    if cohort.groups:
        _assign_groups(people, cohort.groups)


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.at(None, place) from None


def _filter(people: People, where: Mapping[str, Condition]) -> None:
    with _located("[data] where"):
        for typed, condition in where.items():
            rows = _select(people, people.require(typed), condition)
            people.drop(~rows, f"`where` asks that '{typed}' be {condition}", intended=True)


def _holds(people: People, name: str, condition: Condition) -> Bools:
    rows = ~_has_value(people, name, condition.barred)
    if condition.among:
        rows &= _has_value(people, name, condition.among)
    if condition.is_bounded:
        numbers = people.numbers(name)
        rows &= (numbers >= condition.least) & (numbers <= condition.most)
    return rows


def _has_value(people: People, name: str, values: tuple[Value, ...]) -> Bools:
    if name != FILE or name in people.columns:
        return is_among(people.texts(name), values, people.role_of(name))
    rows = np.zeros_like(people.kept)
    for file, listed in people.files.items():
        rows |= listed & any(_names_file(str(value), file) for value in values)
    return rows


def _names_file(typed: str, file: str) -> bool:
    """Whether a file is meant by its name, with or without its folders and extension."""
    wanted = PurePosixPath(typed.casefold().replace("\\", "/")).parts
    path = PurePosixPath(file.casefold())
    return bool(wanted) and any(
        all(a == b for a, b in zip(wanted[::-1], form.parts[::-1], strict=False))
        for form in (path, path.with_suffix(""))
    )


def _select(people: People, name: str, condition: Condition) -> Bools:
    """Who meets a condition. A value that nobody has is likely a slip, which would lose people."""
    rows = _holds(people, name, condition)
    if not people.strict:
        return rows
    named = (*condition.among, *condition.barred)
    texts = people.values(name)[~_has_value(people, name, named)]
    others = sorted({f"{v:g}" if isinstance(v, float) else v for v in texts[~pd.isna(texts)]})
    for value in named:
        if _has_value(people, name, (value,)).any():
            continue
        cause = f"nobody has the value '{value}' in '{name}'"
        if not rows.any() or _near(str(value), others):
            raise InputError(cause, _did_you_mean(str(value), others))
        message = f"The study names a value that nobody has: '{value}' in '{name}'."
        people.findings.append(Finding("conditions", message, detail=f"it holds {listing(others)}"))
    if not rows.any():
        numbers = people.numbers(name) if condition.is_bounded else np.empty(0)
        known = numbers[~np.isnan(numbers)]
        mend = f"It runs from {known.min():g} to {known.max():g}." if len(known) else "Remove it."
        raise InputError(f"nobody's '{name}' is {condition}", mend)
    return rows


def _near(value: str, choices: list[str]) -> list[str]:
    if read_range(value):  # 10 is no misspelling of 1
        return []
    by_folded = {choice.casefold(): choice for choice in choices}
    return [by_folded[key] for key in difflib.get_close_matches(value.casefold(), by_folded)]


def _did_you_mean(value: str, choices: list[str]) -> str:
    if near := _near(value, choices):
        return f"Did you mean {series(map(repr, near), 'or')}?"
    return suggest("", choices)


def _derive(people: People, name: str, column: DerivedColumn) -> None:
    origin = people.require(column.origin)
    if column.map:
        values = _mapped(people, origin, column.map)
    else:
        values = _binned(people, origin, column.bins or ())
    people.derive(people.find(name) or name, values, [origin])


def _mapped(people: People, origin: str, levels: Mapping[str, Condition]) -> Array:
    members = {level: _holds(people, origin, condition) for level, condition in levels.items()}
    values = _only_match(people, members, [origin])
    texts = np.array(people.texts(origin), object)
    if not people.strict:  # new people's sheets may hold the result already
        for level in levels:
            values[pd.isna(values) & _has_value(people, origin, (level,))] = level
    known = ~pd.isna(people.numbers(origin) if people.role_of(origin) == "age" else texts)
    left = texts[people.kept & known & pd.isna(values)]
    uncovered = sorted(text for text in set(left) if not is_unknown(text))
    if uncovered and people.strict:
        listed = [str(value) for condition in levels.values() for value in condition.among]
        near = _near(uncovered[0], listed)
        raise InputError(
            f"`map` does not cover {listing(map(repr, uncovered))} in '{origin}'",
            f"It covers {listing(near or map(str, levels.values()))}. Add the value to a list, or "
            f"to a list named `{_MISSING}`.",
        )
    values[~known | (values == _MISSING)] = None
    try:  # levels named 0, 1 and 2 are a score
        return values.astype(float)
    except ValueError:
        return values


def _binned(people: People, origin: str, edges: tuple[float, ...]) -> Array:
    numbers = people.numbers(origin)
    inner = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
    names = np.array([f"under {edges[0]:g}", *inner, f"{edges[-1]:g} and over"], object)
    places = np.digitize(numbers, edges)
    if len(edges) > 1 and not (numbers[people.kept] > edges[-1]).any():
        places = places.clip(max=len(edges) - 1)  # the last edge then closes the last bin
    values: Array = names[places]
    values[np.isnan(numbers)] = None
    return values


def _assign_groups(people: People, groups: Mapping[str, Mapping[str, Condition]]) -> None:
    members, origins = {}, []
    for group, conditions in groups.items():
        if not people.strict and not all(map(people.resolve, conditions)):
            continue
        with _located(f"[groups] {group}"):
            named = [(people.require(typed), c) for typed, c in conditions.items()]
            members[group] = np.all([_select(people, *pair) for pair in named], axis=0)
            if people.strict and not (members[group] & people.kept).any():
                counts = (f"'{n}' {c}: {_holds(people, n, c).sum()}" for n, c in named)
                cause = f"nobody who is left meets all its conditions ({listing(counts)})"
                raise InputError(cause, "Loosen them, or `where`.")
        origins += [name for name, _ in named]
    with _located("[groups]"):
        values = _only_match(people, members, list(dict.fromkeys(origins)))
    for given in [] if people.strict else people.candidates("label")[:1]:
        for group in groups:  # new people may come with the groups' names instead
            values[pd.isna(values) & _has_value(people, given, (group,))] = group
    people.named["label"] = people.free_name("group")
    people.derive(people.named["label"], values, origins)


def _only_match(people: People, members: Mapping[str, Bools], origins: list[str]) -> Array:
    """The name of the one set of `members` that each scan is in, or None."""
    values = np.full(len(people.kept), None)
    for name, rows in members.items():
        if len(twice := np.flatnonzero(rows & people.kept & ~pd.isna(values))):
            row = twice[0]
            cells = (f"{origin} = {people.texts(origin)[row] or 'missing'}" for origin in origins)
            raise InputError(
                f"both '{values[row]}' and '{name}' hold for {counted(len(twice), 'scan')}, such "
                f"as {people.subjects[row]} ({listing(cells)})",
                "Write conditions that exclude each other.",
            )
        values[rows] = name
    return values
