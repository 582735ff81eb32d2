"""The columns that the summary of every kind of target has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.cells import Key, headline_keys, rows_by_cell
from cortexlearn.record.record import Record
from cortexlearn.statistics.significance import Estimate, permutation_p
from cortexlearn.statistics.verdicts import ALPHA, Verdict, Yardstick


def verdict_of(row: Columns, yardstick: Yardstick, p_value: float = np.nan) -> Verdict:
    """The verdict on a row that holds the plain and the adjusted estimates."""
    plain, adjusted = (Estimate.read(row, part + yardstick.metric) for part in ("", "adjusted_"))
    return yardstick.judge(plain, adjusted, p_value)


def summarise(
    record: Record,
    keys: Sequence[str],
    estimates: Mapping[Key, Columns],
    permutations: pd.DataFrame,
    metric: str,
    yardstick: Yardstick,
) -> pd.DataFrame:
    """A row for each cell: its keys, `estimates`, permutation tests, verdict and flags."""
    if not estimates:
        return pd.DataFrame(columns=[*keys, "headline"]).astype({"headline": bool})
    tests = _permutation_tests(permutations, metric, estimates)
    adjusted = _permutation_tests(permutations, f"adjusted_{yardstick.metric}", estimates)
    decisive = bool(adjusted) and 1 / (permutations["permutation"].max() + 1) <= ALPHA

    def verdict(key: Key) -> Verdict:
        if key.optimistic:  # a leaky score shows nothing, however high it is
            return Verdict.INCONCLUSIVE
        return verdict_of(estimates[key], yardstick, adjusted[key][0] if decisive else np.nan)

    headline, fitted = headline_keys(estimates), record.frame("folds")
    folds = rows_by_cell(fitted)
    sizes, failures = (fitted[name].to_numpy(float) for name in ("n_features", "failed_fits"))
    return build_frame(
        {
            **dict(zip(keys, key, strict=True)),
            **row,
            **dict(zip(("p_value", "p_corrected"), tests.get(key, (np.nan, np.nan)), strict=True)),
            "adjusted_p_value": adjusted.get(key, [np.nan])[0],
            "verdict": verdict(key).value,
            "n_features": np.median(sizes[folds[key]]) if key in folds else np.nan,
            "failed_fits": int(np.nansum(failures[folds.get(key, [])])),
            "optimistic": key.optimistic,
            "headline": key in headline,
        }
        for key, row in estimates.items()
    )


def _permutation_tests(
    permutations: pd.DataFrame, metric: str, estimates: Mapping[Key, Columns]
) -> dict[Key, tuple[float, float]]:
    cells = rows_by_cell(permutations)
    if not cells or metric not in permutations:
        return {}
    number = permutations["permutation"].to_numpy(np.int64)
    scores = permutations[metric].to_numpy(float)
    permuted = np.full((number.max(), len(cells)), np.nan)
    for column, rows in enumerate(cells.values()):
        permuted[number[rows] - 1, column] = scores[rows]
    p, corrected = permutation_p(np.array([estimates[key][metric] for key in cells]), permuted)
    return dict(zip(cells, zip(p, corrected, strict=True), strict=True))
