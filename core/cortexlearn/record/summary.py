"""The columns that the summary of every kind of target has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.cells import Key, headline_keys, rows_by_cell
from cortexlearn.record.record import Record
from cortexlearn.statistics.significance import permutation_p


def summarise(
    record: Record,
    keys: Sequence[str],
    estimates: Mapping[Key, Columns],
    permutations: pd.DataFrame,
    metric: str,
) -> pd.DataFrame:
    """A row for each cell: its keys, `estimates`, the permutation test of `metric` and flags."""
    if not estimates:
        return pd.DataFrame(columns=[*keys, "headline"]).astype({"headline": bool})
    tests = _permutation_tests(
        permutations, metric, {k: row[metric] for k, row in estimates.items()}
    )
    headline, fitted = headline_keys(estimates), record.frame("folds")
    folds = rows_by_cell(fitted)
    sizes, failures = (fitted[name].to_numpy(float) for name in ("n_features", "failed_fits"))
    return build_frame(
        {
            **dict(zip(keys, key, strict=True)),
            **row,
            **dict(zip(("p_value", "p_corrected"), tests.get(key, (np.nan, np.nan)), strict=True)),
            "n_features": np.median(sizes[folds[key]]) if key in folds else np.nan,
            "failed_fits": int(np.nansum(failures[folds.get(key, [])])),
            "optimistic": key.optimistic,
            "headline": key in headline,
        }
        for key, row in estimates.items()
    )


def _permutation_tests(
    permutations: pd.DataFrame, metric: str, observed: Mapping[Key, float]
) -> dict[Key, tuple[float, float]]:
    cells = rows_by_cell(permutations)
    if not cells:
        return {}
    number = permutations["permutation"].to_numpy(np.int64)
    scores = permutations[metric].to_numpy(float)
    permuted = np.full((number.max(), len(cells)), np.nan)
    for column, rows in enumerate(cells.values()):
        permuted[number[rows] - 1, column] = scores[rows]
    p, corrected = permutation_p(np.array([observed[key] for key in cells]), permuted)
    return dict(zip(cells, zip(p, corrected, strict=True), strict=True))
