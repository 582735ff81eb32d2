"""Which participants' columns and levels outputs may describe, and who is in each class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.dataset.ids import INDIVIDUAL
from cortexlearn.record.record import Record

MISSING, OTHER = "(missing)", "(other)"
_MOST_CODES = 5


class Category(NamedTuple):
    """Each row's place in `levels`, -1 where it is missing, and past them where withheld."""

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


def as_category(values: pd.Series, person: Ints, rows: Bools) -> Category:
    """The levels of a column among `rows`. Those of too few people are pooled or withheld."""
    codes, distinct = pd.factorize(values, sort=True)
    names = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in distinct]
    return _without_rare(Category(codes, names), person, rows)


def _without_rare(category: Category, person: Ints, rows: Bools) -> Category:
    codes = np.where(rows, category.codes, -1)
    sizes = pd.Series(person).groupby(codes).nunique()
    shown = [code for code in sizes.index[sizes >= FEWEST_SHOWN] if code >= 0]
    rare = (codes >= 0) & ~np.isin(codes, shown)
    places = np.where(rare, len(shown), np.where(codes < 0, -1, np.searchsorted(shown, codes)))
    pooled = [OTHER] if len(np.unique(person[rare])) >= FEWEST_SHOWN else []
    return Category(places, [category.levels[code] for code in shown] + pooled)


def individuals(record: Record) -> Ints:
    """A number for the person behind each scan, which tells members of one family apart."""
    if INDIVIDUAL not in record.participants:
        return record.person_codes
    return np.asarray(pd.factorize(record.participants[INDIVIDUAL])[0], np.int64)


def analysed(record: Record) -> Bools:
    """Which scans some analysis uses."""
    left_out = {exclusion.subject for exclusion in record.run.exclusions}
    return np.asarray(~record.participants.index.isin(left_out))


def described_columns(record: Record) -> list[str]:
    """The participants' columns that outputs may describe: those with a role, or that are named."""
    roles, report = record.run.columns, record.run.study.report
    names = [
        *(roles.age, roles.sex, roles.site, roles.side, roles.blocks),
        *(target.column for target in record.run.targets.values()),
        *(*roles.covariates, *roles.predictors, *report.breakdowns, *report.describe),
    ]
    return [
        name
        for name in filter(None, dict.fromkeys(names))
        if name in record.participants and name not in (roles.label, roles.person)
    ]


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


def breakdown_levels(
    record: Record, rows: Bools | Ints | None = None
) -> Iterator[tuple[str, str, Bools]]:
    """Each level of sex, site and the study's breakdowns: its column, its name and its scans.

    No level has fewer than five people among `rows`, which default to all that are analysed.
    """
    roles, asked = record.run.columns, record.run.study.report.breakdowns
    person, among = individuals(record), np.zeros(len(record.participants), bool)
    among[analysed(record) if rows is None else rows] = True
    for column in filter(None, dict.fromkeys([roles.sex, roles.site, *asked])):
        values = record.participants[column]
        if is_quantity(record, column):
            codes, levels = _without_rare(_thirds(values.to_numpy(float)), person, among)
        else:
            codes, levels = as_category(values, person, among)
        for code, level in [*enumerate(levels), (-1, MISSING)]:
            if len(np.unique(person[member := among & (codes == code)])) >= FEWEST_SHOWN:
                yield column, level, member


def _thirds(values: Floats) -> Category:
    known = ~np.isnan(values)
    third = np.searchsorted(np.quantile(values[known], [1 / 3, 2 / 3]), values)
    codes: Ints = np.full(len(values), -1)
    used, codes[known] = np.unique(third[known], return_inverse=True)
    ranges = [values[codes == code] for code in range(len(used))]
    return Category(codes, [f"{part.min():g} to {part.max():g}" for part in ranges])
