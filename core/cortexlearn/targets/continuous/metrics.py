"""Scores of held-out predictions of a number. `predicted` may have leading axes of candidates."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Floats


def mean_absolute_error(y: Floats, predicted: Floats) -> Floats:
    """The mean size of the errors."""
    return np.asarray(np.abs(predicted - y).mean(axis=-1))


def correlation(y: Floats, predicted: Floats) -> float:
    """Pearson's r, which is taken as 0 if either side is constant."""
    spread = y.std() * predicted.std()
    if spread <= 1e-12 * abs(y.mean() * predicted.mean()):
        return 0.0
    return float(np.mean((y - y.mean()) * (predicted - predicted.mean())) / spread)


def regression_scores(y: Floats, predicted: Floats) -> dict[str, float]:
    """`mae`, `rmse`, `r2` and `r`, over all the predictions together."""
    squared = float(np.mean((predicted - y) ** 2))
    return {
        "mae": float(mean_absolute_error(y, predicted)),
        "rmse": squared**0.5,
        "r2": 1 - squared / float(y.var()) if np.ptp(y) else np.nan,
        "r": correlation(y, predicted),
    }
