"""Tables that describe the people of each class or group, and test whether they differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn._utils.names import controls_last
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.record.categories import (
    Category,
    analysed,
    as_category,
    class_members,
    described_columns,
    individuals,
    is_quantity,
    labels,
)
from cortexlearn.record.record import Record
from cortexlearn.statistics.group_tests import compare_counts, compare_numbers

EVERYONE, PEOPLE, ANY_FEATURE = "(all)", "(people)", "(any feature)"
_BLANK: Columns = {
    **dict.fromkeys(("level", "class")),
    **dict.fromkeys(("n", "mean", "sd", "median", "count", "percent"), np.nan),
    "test": None,
    **dict.fromkeys(("statistic", "p_value"), np.nan),
}


def demographics(record: Record) -> pd.DataFrame:
    """Each contrast's classes, described and compared. A person counts once."""
    return build_frame(
        {"contrast": contrast, **row}
        for contrast in record.run.contrasts
        for row in _describe(record, class_members(record, contrast))
    )


def table_one(record: Record) -> pd.DataFrame:
    """All the analysed groups side by side, and together. The tests compare the groups."""
    groups, person = _groups(record), individuals(record)
    everyone = {EVERYONE: analysed(record)}
    sizes = (
        {"column": PEOPLE, **_BLANK, "class": name, "n": len(np.unique(person[rows]))}
        for name, rows in (groups | everyone).items()
    )
    described = _describe(record, groups, everyone) if groups else _describe(record, everyone)
    return build_frame([*sizes, *described]).rename(columns={"class": "group"})


def missing_values(record: Record) -> pd.DataFrame:
    """How many scans of each group lack a described column, any feature, or each feature."""
    used = {name for names in record.run.feature_sets.values() for name in names}
    features = record.features.frame.loc[:, record.features.frame.columns.isin(used)].isna()
    gaps = record.participants[described_columns(record)].isna()
    if features.shape[1]:
        gaps[ANY_FEATURE] = features.any(axis=1)
    gaps = gaps.join(features.loc[:, features.any() & ~features.columns.isin(gaps.columns)])
    return build_frame(
        {
            "column": gaps.columns.to_numpy(object),
            "group": name,
            "n": int(rows.sum()),
            "missing": gaps[rows].sum().to_numpy(),
            "percent": 100 * gaps[rows].mean().to_numpy(),
        }
        for name, rows in (_groups(record) or {EVERYONE: analysed(record)}).items()
    )


def _groups(record: Record) -> dict[str, Bools]:
    """The analysed scans of each group that is large enough to be shown."""
    if record.run.columns.label is None:
        return {}
    label, used, person = labels(record), analysed(record), individuals(record)
    compared = {g for about in record.run.contrasts.values() for pool in about.groups for g in pool}
    groups = {name: used & (label == name).to_numpy() for name in controls_last(label.dropna())}
    return {
        name: rows
        for name, rows in groups.items()
        if name in compared or len(np.unique(person[rows])) >= FEWEST_SHOWN
    }


def _describe(
    record: Record, compared: Mapping[str, Bools], totals: Mapping[str, Bools] | None = None
) -> Iterator[Columns]:
    """The rows for each described column. `totals` are described, but are in no test."""
    person, members = individuals(record), {**compared, **(totals or {})}
    rows = np.any(list(members.values()), axis=0)
    for name in described_columns(record):
        values = record.participants[name]
        if is_quantity(record, name):
            parts = _numbers(values.to_numpy(float), members, person, len(compared))
        else:
            parts = _counts(as_category(values, person, rows), members, person, len(compared))
        yield from ({"column": name, **_BLANK, **part} for part in parts)


def _numbers(
    values: Floats, members: Mapping[str, Bools], person: Ints, compared: int
) -> Iterator[Columns]:
    samples = []
    for member in members.values():
        rows = member & np.isfinite(values)
        own = np.unique(person[rows], return_inverse=True)[1]
        samples.append(np.bincount(own, values[rows]) / np.bincount(own))  # each person's mean
    outcome = compare_numbers(samples[:compared])._asdict()
    for name, sample in zip(members, samples, strict=True):
        row = {"class": name, "n": len(sample), **outcome}
        if len(sample) >= FEWEST_SHOWN:
            row |= {"mean": sample.mean(), "sd": sample.std(ddof=1), "median": np.median(sample)}
        yield row


def _counts(
    category: Category, members: Mapping[str, Bools], person: Ints, compared: int
) -> Iterator[Columns]:
    table = np.zeros((len(members), len(category.levels) + 1), dtype=np.int64)
    for counts, member in zip(table, members.values(), strict=True):
        rows = np.flatnonzero(member & (category.codes >= 0))
        first_scans = rows[np.unique(person[rows], return_index=True)[1]]
        counts[:] = np.bincount(category.codes[first_scans], minlength=len(counts))
    outcome, n = compare_counts(table[:compared])._asdict(), table.sum(axis=1)
    for level, counts in zip(category.levels, table.T, strict=False):
        percent = 100 * counts / np.where(n, n, np.nan)
        row = {"level": level, "class": np.array(list(members), dtype=object), "n": n}
        yield {**row, "count": counts, "percent": percent, **outcome}
