"""The participants' columns as quantities or categories, and who is in each class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Ints
from cortexlearn.persistence.record import Record
from cortexlearn.targets.classes.held_out import Columns, stack

MISSING, OTHER = "(missing)", "(other)"
_MOST_CODES = 5


class Category(NamedTuple):
    """Each row's place in `levels`, or -1 where it is missing."""

    codes: Ints
    levels: list[str]


def is_quantity(record: Record, column: str) -> bool:
    """Whether a column measures something. A few whole numbers, a sex or a site are codes."""
    values, roles = record.participants[column], record.run["columns"]
    if values.dtype.kind not in "iuf" or column in (roles.get("sex"), roles.get("site")):
        return False
    distinct = np.unique(values.dropna().to_numpy(float))
    if column == roles.get("age"):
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
    return record.participants[record.run["columns"]["label"]]


def class_members(record: Record, contrast: str) -> dict[str, Bools]:
    """Which scans are in each class of a contrast, the positive class first."""
    about, label = record.run["contrasts"][contrast], labels(record)
    return {
        name: label.isin(groups).to_numpy()
        for name, groups in zip(about["classes"], about["groups"], strict=True)
    }


def subject_flow(record: Record) -> pd.DataFrame:
    """How many subjects were found, left out for each reason, and analysed in each class."""
    blank = dict.fromkeys(("stage", "reason", "contrast", "class"))
    return stack({**blank, **step} for step in _steps(record))


def _steps(record: Record) -> Iterator[Columns]:
    # Subjects who are merely in no contrast still belong to the cohort.
    cohort = set(record.participants.index)
    reasons = [e["reason"] for e in record.run.get("exclusions", ()) if e["subject"] not in cohort]
    yield {"stage": "found", "n": len(record.participants) + len(reasons)}
    for reason in dict.fromkeys(reasons):
        yield {"stage": "excluded", "reason": reason, "n": reasons.count(reason)}
    yield {"stage": "cohort", "n": len(record.participants)}
    for contrast in record.run["contrasts"]:
        for name, member in class_members(record, contrast).items():
            yield {"stage": "analysed", "contrast": contrast, "class": name, "n": member.sum()}
