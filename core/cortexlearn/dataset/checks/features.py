"""What is checked of a cohort before anything is fitted: two refusals, and what to report."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.dataset.checks.balance import check_balance, check_scans
from cortexlearn.dataset.checks.repeat_scans import Pair, find_repeat_scans
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding

_OUTLIER = 10
"""Robust standard deviations from the median."""
_LABEL_IN_DISGUISE = 10
"""No biology sets groups this many times their own range apart."""
_MUCH_MISSING = 0.2
_ROWS_FOR_SCALE = 2000


@dataclass(frozen=True)
class _Data:
    """The rows and columns that the study uses."""

    subjects: Array
    names: Array
    values: Floats
    groups: dict[str, Bools]


class _Span(NamedTuple):
    """Each column's range within one group, and the share of its `size` rows that have a value."""

    least: Floats
    most: Floats
    present: Floats
    size: int

    @classmethod
    def of(cls, values: Floats) -> _Span:
        present = 1 - np.isnan(values).mean(axis=0)
        return cls(np.fmin.reduce(values), np.fmax.reduce(values), present, len(values))


def check_cohort(
    cohort: Dataset, features: Sequence[str], groups: Sequence[str] | None = None
) -> tuple[Finding, ...]:
    """Findings about the `features` and `groups` of a study; the cohort's own are not repeated.

    With no `groups`, all scans are checked, and no groups are compared.
    Raises `InputError` for the same scan under two ids, and for a feature that is the label.
    """
    labels = cohort.participants[cohort.label] if cohort.label and groups is not None else None
    rows = np.arange(len(cohort.participants))
    members: dict[str, Bools] = {}
    if labels is not None and groups is not None and len(groups):
        rows = rows[labels.isin(groups)]
        members = {g: (labels.iloc[rows] == g).to_numpy() for g in sorted(set(labels.iloc[rows]))}
    if len(rows) < 2:
        return ()
    around = (*check_scans(cohort, rows), *(check_balance(cohort, rows) if members else ()))
    # A scan is known by all its measures, even if the study uses two of them.
    used = [name for name in dict.fromkeys(features) if name in cohort.table.features]
    for name in cohort.table.faults.keys() & used:
        raise cohort.table.faults[name]
    if not used:
        return around
    names = list(dict.fromkeys([*used, *cohort.table.named("region", "other")]))
    values = cohort.table.frame[names].to_numpy(float)[rows]
    subjects = cohort.table.frame.index.to_numpy(object)[rows]
    data = _Data(subjects, np.array(used, object), values[:, : len(used)], members)
    scores, robust = _standardise(values)
    people = pd.factorize(cohort.participants[cohort.person])[0][rows] if cohort.person else rows
    return (
        *_check_repeat_scans(data, values, scores, people, cohort.person_stated),
        *_check_leaks(data, str(cohort.label)),
        *_check_missing(data),
        *_check_constant(data),
        *_check_outliers(data, scores[:, : len(used)], robust[: len(used)]),
        *around,
    )


def _standardise(values: Floats) -> tuple[Array, Bools]:
    """Scores about the median, 0 where missing, and which columns have a robust scale."""
    sample = np.sort(values[:: max(len(values) // _ROWS_FOR_SCALE, 1)], axis=0)
    last = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer([0, 0.25, 0.5, 0.75, 1], last)).astype(int)
    least, lower, median, upper, most = np.take_along_axis(sample, places, axis=0)
    robust = (upper > median) & (median > lower)
    scale = np.where(robust, (upper - lower) / 1.349, (most - least) / 2)
    scores = np.clip((values - median) / np.where(scale > 0, scale, 1), -1e6, 1e6)
    return np.nan_to_num(scores.astype(np.float32), copy=False), robust


def _check_repeat_scans(
    data: _Data, values: Floats, scores: Array, people: Ints, stated: bool
) -> Iterator[Finding]:
    def named(pairs: list[Pair]) -> str:
        return listing((f"{data.subjects[a]} = {data.subjects[b]}" for a, b in pairs), 20)

    same, alike = find_repeat_scans(values, np.clip(scores, -5, 5))
    same = [(a, b) for a, b in same if people[a] != people[b] or not stated]
    alike = [(a, b) for a, b in alike if people[a] != people[b]]
    if same:
        raise InputError(
            f"the same scan is there under two ids, in {counted(len(same), 'pair')}: {named(same)}",
            "A model would be tested on scans that it was trained on. Keep one of each pair (see "
            "`exclude`), or tie them with a `person` column under [data].",
        )
    if alike:
        message = (
            f"Likely repeat scans of one person, or twins: {counted(len(alike), 'pair')} of scans "
            "far more alike than the rest. If so, tie them with `person`, or scores are too high."
        )
        subjects = tuple(data.subjects[np.unique(alike)])
        yield Finding("repeats", message, subjects=subjects, detail=named(alike))


def _check_leaks(data: _Data, label: str) -> Iterator[Finding]:
    least, most = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    two_valued = ~((data.values > least) & (data.values < most)).any(axis=0) & (most > least)
    spans = {group: _Span.of(data.values[rows]) for group, rows in data.groups.items()}
    separating = np.zeros(len(data.names), bool)
    for pair in combinations(spans, 2):
        a, b = spans[pair[0]], spans[pair[1]]
        # One column in so many splits the two groups cleanly by luck.
        luck = math.comb(a.size + b.size, min(a.size, b.size, 20))
        gap = np.maximum(a.least - b.most, b.least - a.most)
        apart = (gap > 0) & (np.minimum(a.present, b.present) > 0.5)
        if luck >= 100 * max(two_valued.sum(), 1) and min(a.size, b.size) >= 3:
            spread = np.maximum(a.most - a.least, b.most - b.least)
            copies = apart & (gap > _LABEL_IN_DISGUISE * spread)
            _refuse_leak(data, copies, pair, f"is '{label}' in disguise: its value tells")
            absent = (a.present * b.present == 0) & (a.present + b.present > 0.9)
            _refuse_leak(data, absent, pair, f"gives '{label}' away: whether it is missing tells")
        separating |= apart & (luck >= 1000 * len(data.names))
    if separating.any():
        message = (
            f"Groups do not overlap at all in {listing(data.names[separating])}. Make sure that "
            "this is anatomy, and was not derived from the label or processed apart."
        )
        yield Finding("separation", message)


def _refuse_leak(data: _Data, leaks: Bools, pair: tuple[str, str], how: str) -> None:
    if leaks.any():
        first, second = (f"'{g}' ({listing(data.subjects[data.groups[g]], 3)})" for g in pair)
        raise InputError(
            f"the feature {listing(map(repr, data.names[leaks]))} {how} {first} from {second}",
            "Mend the sources, or name the features to use in [feature_sets].",
        )


def _check_missing(data: _Data) -> Iterator[Finding]:
    missing = np.isnan(data.values)
    if not missing.any():
        return
    by_subject, by_feature = missing.sum(axis=1), missing.sum(axis=0)
    message = (
        f"Missing: {counted(int(by_subject.sum()), 'value')}, in "
        f"{counted(np.count_nonzero(by_subject), 'scan')} and "
        f"{counted(np.count_nonzero(by_feature), 'feature')}: {_worst(data.names, by_feature)}. "
        "They are imputed from the training rows of each fold."
    )
    much = max(missing.mean(axis=0).max(), missing.mean(axis=1).max()) > _MUCH_MISSING
    subjects = tuple(data.subjects[by_subject > 0])
    detail = _worst(data.subjects, by_subject)
    yield Finding("missing", message, "warning" if much else "note", subjects, detail)


def _worst(names: Array, counts: Ints) -> str:
    found = Counter({names[j]: int(counts[j]) for j in np.flatnonzero(counts)})
    return listing((f"{name} ({count})" for name, count in found.most_common()), 5)


def _check_constant(data: _Data) -> Iterator[Finding]:
    constant = ~(np.fmax.reduce(data.values) > np.fmin.reduce(data.values))
    if constant.any():
        count = counted(int(constant.sum()), "feature")
        yield Finding(
            "constant",
            f"Constant, and so of no use: {count} ({listing(data.names[constant])}).",
            "note",
        )


def _check_outliers(data: _Data, scores: Array, robust: Bools) -> Iterator[Finding]:
    extreme = (np.abs(scores) > _OUTLIER) & robust
    if extreme.any():
        by_subject = extreme.sum(axis=1)
        message = (
            f"Extreme outliers, over {_OUTLIER} robust standard deviations from the median: "
            f"{counted(int(by_subject.sum()), 'value')} in "
            f"{counted(np.count_nonzero(by_subject), 'scan')}, of "
            f"{_worst(data.names, extreme.sum(axis=0))}. They are kept; look at those scans."
        )
        rows, columns = np.nonzero(extreme)
        worst = np.argsort(-np.abs(scores[rows, columns]), kind="stable")[:5]
        cells = zip(rows[worst], columns[worst], strict=True)
        detail = listing(
            f"{data.subjects[r]} has {data.names[c]} = {data.values[r, c]:g}" for r, c in cells
        )
        yield Finding(
            "outliers", message, subjects=tuple(data.subjects[by_subject > 0]), detail=detail
        )
