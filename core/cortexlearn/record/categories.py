"""The participants' columns as quantities or categories, and who is in each class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn.record.record import Record

MISSING, OTHER = "(missing)", "(other)"
_MOST_CODES = 5


class Category(NamedTuple):
    """Each row's place in `levels`, or -1 where it is missing."""

    codes: Ints
    levels: list[str]


def is_quantity(record: Record, column: str) -> bool:
    """Whether a column measures something. A few whole numbers, a sex or a site are codes."""
    values, roles = record.participants[column], record.run.columns
    if values.dtype.kind not in "iuf" or column in (roles.sex, roles.site):
        return False
    distinct = np.unique(values.dropna().to_numpy(float))
    if column == roles.age:
        return bool(len(distinct))
    return len(distinct) > _MOST_CODES or bool((distinct % 1).any())


def as_category(values: pd.Series, person: Ints) -> Category:
    """The levels of a column. Those of one person alone are pooled: they may be names or ids."""
    codes, distinct = pd.factorize(values, sort=True)
    names = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in distinct]
    people = np.unique((codes + 1) * len(person) + person) // len(person)
    single = np.bincount(people, minlength=len(names) + 1)[1:] == 1
    if single.sum() > 1:
        names = [OTHER if alone else name for name, alone in zip(names, single, strict=True)]
    levels = sorted(dict.fromkeys(filter(None, names)), key=lambda name: name == OTHER)
    places = {name: place for place, name in enumerate(levels)}
    return Category(np.array([*(places.get(name, -1) for name in names), -1])[codes], levels)


def labels(record: Record) -> pd.Series:
    """Each scan's group."""
    return record.participants[record.run.columns.label]


def class_members(record: Record, contrast: str) -> dict[str, Bools]:
    """Which scans are in each class of a contrast, the positive class first."""
    about, label = record.run.contrasts[contrast], labels(record)
    return {
        name: label.isin(groups).to_numpy()
        for name, groups in zip(about.classes, about.groups, strict=True)
    }


def breakdown_levels(record: Record) -> Iterator[tuple[str, str, Bools]]:
    """Each level of sex, site and the study's breakdowns: its column, its name and its scans."""
    roles, asked = record.run.columns, record.run.study.report.breakdowns
    for column in filter(None, dict.fromkeys([roles.sex, roles.site, *asked])):
        codes, levels = _levels(record, column)
        for code, level in [*enumerate(levels), (-1, MISSING)]:
            yield column, level, codes == code


def _levels(record: Record, column: str) -> Category:
    if is_quantity(record, column):
        return _thirds(record.participants[column].to_numpy(float))
    return as_category(record.participants[column], record.person_codes)


def _thirds(values: Floats) -> Category:
    known = ~np.isnan(values)
    third = np.searchsorted(np.quantile(values[known], [1 / 3, 2 / 3]), values)
    codes: Ints = np.full(len(values), -1)
    used, codes[known] = np.unique(third[known], return_inverse=True)
    ranges = [values[codes == code] for code in range(len(used))]
    return Category(codes, [f"{part.min():g} to {part.max():g}" for part in ranges])
