"""Who is in each class, and whether the classes differ in more than their label."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.analyses.maps.regions import per_person
from cortexlearn.record.categories import (
    OTHER,
    Category,
    as_category,
    class_members,
    is_quantity,
)
from cortexlearn.record.record import Record
from cortexlearn.statistics.group_tests import compare_counts, compare_numbers

_MOST_LEVELS = 30
_IDENTIFIER = re.compile(r"(.*[\W_])?(id|eid|rid|subject(id)?|participant|sub)|unnamed.*", re.I)
_BLANK: Columns = {
    "level": None,
    "class": None,
    **dict.fromkeys(("n", "mean", "sd", "median", "count", "percent"), np.nan),
}


def demographics(record: Record) -> pd.DataFrame:
    """Each column of the participants, described by class and tested. A person counts once."""
    person = record.person_codes
    columns = dict(_described(record, person))
    parts: list[Columns] = []
    for contrast in record.run.contrasts:
        members = class_members(record, contrast)
        for name, values in columns.items():
            if isinstance(values, Category):
                rows = _counts(values, members, person)
            else:
                rows = _numbers(values, members, person)
            parts += [{"contrast": contrast, "column": name, **_BLANK, **row} for row in rows]
    return build_frame(parts)


def _described(record: Record, person: Ints) -> Iterator[tuple[str, Floats | Category]]:
    """The columns that describe people, those with a role first; not ids, dates or free text."""
    roles = record.run.columns
    first = list(filter(None, (roles.age, roles.sex, roles.site)))
    for name in dict.fromkeys([*first, *record.participants.columns]):
        if name in (roles.label, roles.person):
            continue
        if not is_quantity(record, name):
            category = as_category(record.participants[name], person)
            named = [level for level in category.levels if level != OTHER]
            mostly_named = np.mean(category.codes == len(named)) < 0.5
            if name in first or (0 < len(named) <= _MOST_LEVELS and mostly_named):
                yield name, category
        elif name in first or not _IDENTIFIER.fullmatch(name):
            yield name, record.participants[name].to_numpy(float)


def _numbers(values: Floats, members: Mapping[str, Bools], person: Ints) -> Iterator[Columns]:
    known = np.isfinite(values)
    samples = [per_person(values[:, None], person, rows & known)[:, 0] for rows in members.values()]
    outcome = compare_numbers(samples)._asdict()
    for name, sample in zip(members, samples, strict=True):
        yield {
            "class": name,
            "n": len(sample),
            "mean": sample.mean() if len(sample) else np.nan,
            "sd": sample.std(ddof=1) if len(sample) > 1 else np.nan,
            "median": np.median(sample) if len(sample) else np.nan,
            **outcome,
        }


def _counts(category: Category, members: Mapping[str, Bools], person: Ints) -> Iterator[Columns]:
    table = np.zeros((len(members), len(category.levels)), dtype=np.int64)
    for counts, member in zip(table, members.values(), strict=True):
        rows = np.flatnonzero(member & (category.codes >= 0))
        first_scans = rows[np.unique(person[rows], return_index=True)[1]]
        counts[:] = np.bincount(category.codes[first_scans], minlength=len(counts))
    outcome, n = compare_counts(table)._asdict(), table.sum(axis=1)
    for level, counts in zip(category.levels, table.T, strict=True):
        if counts.any():
            percent = 100 * counts / np.where(n, n, np.nan)
            row = {"level": level, "class": np.array(list(members), dtype=object), "n": n}
            yield {**row, "count": counts, "percent": percent, **outcome}
