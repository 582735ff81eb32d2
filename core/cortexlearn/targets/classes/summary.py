"""The summary: a row for each cell."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cortexlearn.persistence.record import Record
from cortexlearn.statistics.significance import permutation_p
from cortexlearn.targets.classes.held_out import HeldOut, Key, headline_keys, rows_by_cell, stack
from cortexlearn.targets.classes.intervals import estimates
from cortexlearn.targets.classes.metrics import Metric


def study_metric(record: Record) -> Metric:
    """What the inner loop maximised, and so what the tests are about."""
    metric: Metric = record.run["study"]["validation"]["metric"]
    return metric


def summary(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """Each cell's metrics, intervals and permutation test."""
    found = {key: estimates(held) for key, held in cells.items()}
    metric = study_metric(record)
    tests = _permutation_tests(record, {key: row[metric] for key, row in found.items()})
    headline = headline_keys(cells)
    folds = rows_by_cell(record.folds)
    sizes, failures = (record.folds[name].to_numpy(float) for name in ("n_features", "failed_fits"))
    return stack(
        {
            **key._asdict(),
            **row,
            **dict(zip(("p_value", "p_corrected"), tests.get(key, (np.nan, np.nan)), strict=True)),
            "n_features": np.median(sizes[folds[key]]) if key in folds else np.nan,
            "failed_fits": int(np.nansum(failures[folds.get(key, [])])),
            "optimistic": key.optimistic,
            "headline": key in headline,
        }
        for key, row in found.items()
    )


def _permutation_tests(
    record: Record, observed: Mapping[Key, float]
) -> dict[Key, tuple[float, float]]:
    cells = rows_by_cell(record.permutations)
    if not cells:
        return {}
    number = record.permutations["permutation"].to_numpy(np.int64)
    scores = record.permutations[study_metric(record)].to_numpy(float)
    permuted = np.full((number.max(), len(cells)), np.nan)
    for column, rows in enumerate(cells.values()):
        permuted[number[rows] - 1, column] = scores[rows]
    p, corrected = permutation_p(np.array([observed[key] for key in cells]), permuted)
    return dict(zip(cells, zip(p, corrected, strict=True), strict=True))
