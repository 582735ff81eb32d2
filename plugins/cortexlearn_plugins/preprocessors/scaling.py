"""Steps that put features on one scale."""

from __future__ import annotations

from statistics import NormalDist
from typing import Annotated, Self

import numpy as np
from annotated_types import Gt

from cortexlearn import Bools, Floats
from cortexlearn_plugins.preprocessors.covariates import Medians

_NORMAL_IQR = 2 * NormalDist().inv_cdf(0.75)


def is_rounding(spread: Floats, centre: Floats) -> Bools:
    """Where a feature's spread is no more than the rounding error of its values."""
    return np.asarray(spread <= 1e-12 * np.abs(centre))


class ZScore:
    """Subtracts the training mean and divides by the training SD. A constant feature becomes 0."""

    def fit(self, X: Floats, y: object = None) -> Self:
        self.centre_: Floats = X.mean(axis=0)
        centred = X - self.centre_
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        constant = is_rounding(spread, self.centre_)
        self.centre_[constant] = X[0, constant]
        self.scale_: Floats = np.where(constant, 1.0, spread)
        return self

    def transform(self, X: Floats) -> Floats:
        scaled = X - self.centre_
        scaled /= self.scale_
        return scaled


class Robust:
    """Scales by the median and the interquartile range, and clips at `clip` such SDs."""

    def __init__(self, clip: Annotated[float, Gt(0)] = 4.0) -> None:
        self.clip = clip

    def fit(self, X: Floats, y: object = None, *, medians: Medians = None) -> Self:
        ordered = np.sort(X, axis=0)  # several times quicker than np.quantile
        places = (len(X) - 1) * np.array([0.25, 0.5, 0.75])
        below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
        lower, median, upper = below + (above - below) * (places % 1)[:, None]
        spread = (upper - lower) / _NORMAL_IQR
        tied = is_rounding(spread, median)
        spread[tied] = X[:, tied].std(axis=0)
        self.centre_: Floats = medians(X) if medians else median
        self.scale_: Floats = np.where(is_rounding(spread, median), 1.0, spread)
        return self

    def transform(self, X: Floats) -> Floats:
        scaled = X - self.centre_
        scaled /= self.scale_
        return np.clip(scaled, -self.clip, self.clip, out=scaled)
