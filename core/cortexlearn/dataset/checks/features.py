"""Checks of a study's features: copied scans, leaks of the label, gaps and outliers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.dataset.checks.balance import check_balance, check_scans
from cortexlearn.dataset.checks.repeat_scans import robust_scores
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding

_OUTLIER = 10
"""Robust standard deviations from the median."""
_LABEL_IN_DISGUISE = 10
"""No biology sets groups this many times their own range apart."""
_MUCH_MISSING = 0.2
_FEWEST_TO_TELL = 5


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
    """Findings about the columns and `groups` that a study uses, beyond the cohort's own.

    `features` may name the table's columns and the participants', a category as `column=level`.
    With no `groups`, all scans are checked and no groups are compared. Raises `InputError` for the
    same scan under two ids, and for a feature that gives the label away.
    """
    rows = np.arange(len(cohort.participants))
    members: dict[str, Bools] = {}
    if cohort.label and groups is not None and len(groups):
        labels = cohort.participants[cohort.label]
        rows = rows[labels.isin(groups)]
        members = {g: (labels.iloc[rows] == g).to_numpy() for g in sorted(set(labels.iloc[rows]))}
    if len(rows) < 2:
        return ()
    named = {*features, *(feature.partition("=")[0] for feature in features)}
    clinical = [name for name in cohort.participants if name in named]
    for name in cohort.table.faults.keys() & named:
        raise cohort.table.faults[name]
    subjects = cohort.participants.index.to_numpy(object)[rows]
    _refuse_copies(cohort, set(subjects))
    findings = [finding for name in clinical for finding in cohort.column_findings.get(name, ())]
    numeric = set(cohort.table.frame.select_dtypes("number"))
    if names := [name for name in dict.fromkeys(features) if name in numeric]:
        values = cohort.table.frame[names].to_numpy(float)[rows]
        data = _Data(subjects, np.array(names, object), values, members)
        findings += _check_leaks(data, str(cohort.label))
        findings += [*_check_missing(data), *_check_constant(data), *_check_outliers(data)]
    for name in clinical:
        _refuse_clinical_leak(cohort.participants[name].iloc[rows], members)
    return (
        *findings,
        *check_scans(cohort, rows),
        *(check_balance(cohort, rows) if members else ()),
    )


def _refuse_copies(cohort: Dataset, subjects: set[str]) -> None:
    if pairs := [f"{a} = {b}" for a, b in cohort.copies if a in subjects and b in subjects]:
        raise InputError(
            f"the same scan is there under two ids, in {counted(len(pairs), 'pair')}: "
            f"{listing(pairs, 20)}",
            "A model would be tested on scans that it was trained on. Keep one of each pair (see "
            "`exclude`), or tie them with a `person` column under [data].",
        )


def _refuse_clinical_leak(column: pd.Series, groups: dict[str, Bools]) -> None:
    """Refuse a participants' column that one group lacks, or that two groups code differently."""
    for (first, a), (second, b) in permutations(groups.items(), 2):
        ours, theirs = column[a].dropna(), column[b].dropna()
        if min(a.sum(), b.sum()) < _FEWEST_TO_TELL or len(ours) * 2 < a.sum():
            continue
        if theirs.empty:
            cause = f"it is missing for all of '{second}', and known for most of '{first}'"
        elif column.dtype.kind != "f" and set(ours).isdisjoint(theirs):
            cause = (
                f"'{first}' has {listing(sorted(set(ours)), 4)}, and '{second}' has only other "
                f"values: {listing(sorted(set(theirs)), 4)}"
            )
        else:
            continue
        raise InputError(
            f"the column '{column.name}' gives the label away: {cause}",
            "Take it out of [feature_sets], or give its values one coding with `map` in [columns].",
        )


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
        "Prediction imputes them from the training rows of each fold."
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


def _check_outliers(data: _Data) -> Iterator[Finding]:
    scores, robust = robust_scores(data.values)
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
