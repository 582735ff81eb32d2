"""What is checked of a cohort before anything is fitted: two refusals, and what to report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from cortexlearn.arrays import Array, Bools, Floats, Ints
from cortexlearn.data.balance import check_balance, check_scans
from cortexlearn.data.cohort import Cohort
from cortexlearn.data.findings import Finding, counted
from cortexlearn.data.twins import Pair, find_twins
from cortexlearn.errors import InputError, listing

_OUTLIER = 10
"""Robust standard deviations from the median."""
_LABEL_IN_DISGUISE = 50
"""Groups this many standard deviations apart differ by no biology."""
_MUCH_MISSING = 0.2
_ROWS_FOR_SCALE = 2000


@dataclass(frozen=True)
class _Data:
    """The rows and columns that the study uses."""

    subjects: Array
    names: Array
    values: Floats
    groups: dict[str, Bools]


def check_cohort(
    cohort: Cohort, features: Sequence[str], groups: Sequence[str]
) -> tuple[Finding, ...]:
    """Findings about the `features` and `groups` of a study; the cohort's own are not repeated.

    Raises `InputError` for the same scan under two ids, and for a feature that is the label.
    """
    labels = cohort.participants[cohort.label].to_numpy(object)
    rows = np.flatnonzero(cohort.participants[cohort.label].isin(groups))
    if len(rows) < 2:
        return ()
    # A scan is known by all its measures, even if the study uses two of them.
    used = [name for name in dict.fromkeys(features) if name in cohort.table.features]
    names = list(dict.fromkeys([*used, *cohort.table.named("region", "other")]))
    values = cohort.table.frame[names].to_numpy(float)[rows]
    subjects = cohort.table.frame.index.to_numpy(object)[rows]
    members = {group: labels[rows] == group for group in sorted(set(labels[rows]))}
    data = _Data(subjects, np.array(used, object), values[:, : len(used)], members)
    scores, robust = _standardise(values)
    people = pd.factorize(cohort.participants[cohort.person])[0][rows] if cohort.person else rows
    return (
        *_check_twins(data, values, scores, people),
        *_check_leaks(data, cohort.label),
        *_check_missing(data),
        *_check_constant(data),
        *_check_outliers(data, scores[:, : len(used)], robust[: len(used)]),
        *check_scans(cohort, rows),
        *check_balance(cohort, rows),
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


def _check_twins(data: _Data, values: Floats, scores: Array, people: Ints) -> Iterator[Finding]:
    def named(pairs: list[Pair]) -> str:
        return listing((f"{data.subjects[a]} = {data.subjects[b]}" for a, b in pairs), 20)

    same, alike = find_twins(values, np.clip(scores, -5, 5), people)
    if same:
        raise InputError(
            f"the same scan is there under two ids, in {counted(len(same), 'pair')}: {named(same)}",
            "A model would be tested on scans that it was trained on. Keep one of each pair (see "
            "`exclude`), or tie them with a `person` column under [data].",
        )
    if alike:
        message = (
            f"Likely repeat scans of one person, or twins: {counted(len(alike), 'pair')} of scans "
            "far more alike than the rest. If so, tie them with `person`, or the scores are too high."
        )
        subjects = tuple(data.subjects[np.unique(alike)])
        yield Finding("repeats", message, subjects=subjects, detail=named(alike))


def _check_leaks(data: _Data, label: str) -> Iterator[Finding]:
    ranges = {
        group: (np.fmin.reduce(own), np.fmax.reduce(own), (~np.isnan(own)).sum(axis=0), len(own))
        for group, rows in data.groups.items()
        for own in [data.values[rows]]
    }
    by_chance = np.log2(len(data.names) + 1) + 10  # fewer subjects split cleanly by luck
    separating = np.zeros(len(data.names), bool)
    for first, second in combinations(ranges, 2):
        (low, high, count, size), (low2, high2, count2, size2) = ranges[first], ranges[second]
        gap = np.maximum(low - high2, low2 - high)
        apart = (gap > 0) & (2 * np.minimum(count, count2) >= min(by_chance, 16))
        spread = np.maximum(high - low, high2 - low2) / 4
        absent = ((count == 0) & (count2 > 0.9 * size2)) | ((count2 == 0) & (count > 0.9 * size))
        for leaks, how in (
            (apart & (gap > _LABEL_IN_DISGUISE * spread), "has one value for"),
            (absent & (min(size, size2) >= 5), "is missing for just one of"),
        ):
            if leaks.any():
                raise InputError(
                    f"the feature {listing(repr(n) for n in data.names[leaks])} is the label "
                    f"'{label}' in disguise: it {how} '{first}' "
                    f"({listing(data.subjects[data.groups[first]], 3)}) and "
                    f"{'another for ' if 'value' in how else ''}'{second}' "
                    f"({listing(data.subjects[data.groups[second]], 3)})",
                    "Mend the sources, or leave it out of [feature_sets].",
                )
        separating |= apart
    if separating.any():
        message = (
            f"Groups do not overlap at all in {listing(data.names[separating])}. Make sure that "
            "this is anatomy, and was not derived from the label or processed apart."
        )
        yield Finding("separation", message)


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
