"""Checks of scan quality, software versions, and differences between groups in age, sex or site."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.anatomy.spellings import HOLES, VERSION
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.statistics.group_tests import compare_counts, compare_numbers

_ALPHA = 0.05
_POOR_SURFACE = 3
"""Interquartile ranges above the upper quartile of surface holes."""


def check_scans(cohort: Dataset, rows: Ints) -> Iterator[Finding]:
    """Poor surfaces and mixed FreeSurfer versions among `rows`."""
    holes = surface_holes(cohort, rows)
    if holes is not None:
        lower, upper = np.quantile(holes[~np.isnan(holes)], [0.25, 0.75])
        limit = upper + _POOR_SURFACE * max(upper - lower, 5)
        if poor := tuple(cohort.table.frame.index[rows[holes > limit]]):
            message = (
                f"Poor surfaces: {counted(len(poor), 'scan')} with more than {limit:.0f} holes, "
                f"against a median of {np.nanmedian(holes):.0f}. Look at them, and see `exclude`."
            )
            yield Finding("surfaces", message, subjects=poor)
    if VERSION in cohort.table.features:
        versions = Counter(cohort.table.frame[VERSION].iloc[rows].dropna())
        if len(versions) > 1:
            counts = listing(f"{v} ({counted(n, 'scan')})" for v, n in sorted(versions.items()))
            message = f"FreeSurfer versions are mixed: {counts}. Their measures differ."
            yield Finding("versions", message)


def check_balance(cohort: Dataset, rows: Ints) -> Iterator[Finding]:
    """The ways, other than the label, in which the groups among `rows` differ."""
    codes, groups = pd.factorize(
        cohort.participants[cohort.label].to_numpy(object)[rows], sort=True
    )
    roles = {"age": cohort.age, "sex": cohort.sex, "site": cohort.site}
    roles |= {f"'{name}'": name for name in cohort.scanner_columns[1:]}
    columns = {k: cohort.participants[name].to_numpy()[rows] for k, name in roles.items() if name}
    if (holes := surface_holes(cohort, rows)) is not None:
        columns["scan quality"] = holes
    if VERSION in cohort.table.features:
        columns["FreeSurfer version"] = cohort.table.frame[VERSION].to_numpy()[rows]
    for kind, values in columns.items():
        known = ~pd.isna(values)
        values, own = values[known], codes[known]
        quantity = {"age": "age", "scan quality": "surface holes"}.get(kind)
        if (p := _p_value(values, own, bool(quantity))) < _ALPHA:
            # Means, because the test compares them. The medians of binned ages are often equal.
            shown = np.flatnonzero(np.bincount(own) >= FEWEST_SHOWN)
            means = listing(f"{groups[g]} {values[own == g].mean():.1f}" for g in shown if quantity)
            detail = f"mean {quantity}: {means}; " if means else ""
            message = (
                f"The groups differ in {kind} ({detail}p = {p:.2g}), which a model can learn in "
                "place of the condition."
            )
            yield Finding("balance", message)


def _p_value(values: Array, groups: Ints, numeric: bool) -> float:
    """By the test that the report's demographics make. NaN if there is nothing to test."""
    if numeric:
        return compare_numbers([values[groups == group] for group in np.unique(groups)]).p_value
    kind, kinds = pd.factorize(values, sort=True)
    table = np.zeros((groups.max(initial=0) + 1, len(kinds)), dtype=np.int64)
    np.add.at(table, (groups, kind), 1)
    return compare_counts(table).p_value


def surface_holes(cohort: Dataset, rows: Ints) -> Floats | None:
    """Each of these scans' count of surface holes, or None if the sources have none."""
    for names in (HOLES[:1], HOLES[1:]):
        columns = [cohort.table.frame[n] for n in names if n in cohort.table.features]
        if columns and all(column.dtype.kind == "f" for column in columns):
            holes: Floats = np.sum([column.to_numpy()[rows] for column in columns], axis=0)
            if not np.isnan(holes).all():
                return holes
    return None
