"""Centiles of many features by age, sex, site and head size, and z-scores against them.

Each feature gets a Box-Cox transform, a ridge regression for its mean, another for its spread, and
a distribution for what is left. docs/norms.md gives the method.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.analyses.norms.covariates import Covariates, Design
from cortexlearn.analyses.norms.ridge import fit_ridge
from cortexlearn.analyses.norms.shapes import fit_shapes, from_normal, to_normal

FEWEST_VALUES = 15
CENTILES = (-1.96, -0.6745, 0.0, 0.6745, 1.96)
"""The z-scores of the curves that are drawn: the 2.5th, 25th, 50th, 75th and 97.5th centiles."""

_POWERS = np.array([1.0, 0.5, 0.0])
_SHIFT = 0.05  # of a feature's typical value; it gives zero a logarithm
_SITE_PENALTIES = (0.3, 3, 15, 100)
# For a straight line, for the curvature in age, and for a site.
_MEAN_PENALTIES = [(0.3, *pair) for pair in product((1e-3, 0.03, 1, 30), _SITE_PENALTIES)]
_SPREAD_PENALTIES = [(a, a / 10, b) for a, b in product((30, 300, 1e4), (10, 40, 1e3))]
_FAR = 4.0  # no reference group is large enough to tell how rare a z-score beyond this is
_CELLS = 2_000_000  # values that are fitted at once, which bounds the memory


class Centiles(Stored):
    """Each array has a last axis of features, and is NaN for one that has no norm."""

    design: Design
    unit: StoredArray  # a typical size, by which values are divided
    power: StoredArray
    mean: StoredArray  # the coefficients of the transformed value
    spread: StoredArray  # those of the logarithm of the mean absolute residual
    mean_error: StoredArray  # the variance of the mean at each site and then at any other
    explained: StoredArray  # the variance that each term explains; both in residual variances
    shapes: StoredArray
    freedom: StoredArray

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if len({array.shape[-1:] for name, array in self if name != "design"}) > 1:
            raise ValueError("its arrays differ in their number of features")
        return self

    @classmethod
    def fit(cls, X: Floats, covariates: Covariates, ages: tuple[float, float] | None) -> Self:
        """From one scan of each reference person. `ages` must span all that will be scored."""
        design, usable = Design.fit(covariates, ages), np.flatnonzero(has_norm(X))
        arrays: dict[str, Floats] = {}
        for columns in np.array_split(usable, len(X) * len(usable) // _CELLS + 1):
            for name, part in _fit(X[:, columns], design, covariates).items():
                whole = arrays.setdefault(name, np.full((*part.shape[:-1], X.shape[1]), np.nan))
                whole[..., columns] = part
        return cls(design=design, **arrays)

    def take(self, features: Array) -> Self:
        """The centiles of some of the features."""
        return self.model_copy(update={k: v[..., features] for k, v in self if k != "design"})

    def transformed(self, X: Floats) -> Floats:
        return _box_cox(X / self.unit, self.power)

    def expected(self, covariates: Covariates, average: bool | Bools = False) -> Expected:
        """What is normal for these scans. A missing covariate widens it by what it would explain.

        Where `average` is true, for (scans, terms), it stands for the reference's average instead.
        """
        matrix = _matrix(self.design.blocks(covariates), len(covariates.age))
        unknown = self.design.unknown(covariates) & np.logical_not(average)
        variance = 1 + self.mean_error[self.design.site_rows(covariates)] + unknown @ self.explained
        return Expected(matrix @ self.mean, np.exp(matrix @ self.spread) * np.sqrt(variance))

    def z_scores(self, X: Floats, expected: Expected) -> Floats:
        """Wallace's approximation takes Student's t to z, since the spread is only an estimate."""
        t = to_normal((self.transformed(X) - expected.mean) / expected.spread, self.shapes)
        return _far_tails(np.sign(t) * np.sqrt(self._wallace * np.log1p(t**2 / self.freedom)))

    def values(self, z: float | Floats, expected: Expected) -> Floats:
        """The values that would have this z-score."""
        z = _far_tails(z, np.sinh)
        t = np.sign(z) * np.sqrt(self.freedom * np.expm1(z**2 / self._wallace))
        y = expected.mean + expected.spread * from_normal(t, self.shapes)
        bent = np.where(self.power == 0, np.exp(y.clip(max=50)), (1 + y / 2).clip(min=0) ** 2)
        return np.asarray(self.unit * np.where(self.power == 1, y, (bent - _SHIFT).clip(min=0)))

    @property
    def _wallace(self) -> Floats:
        return np.asarray(self.freedom * ((8 * self.freedom + 1) / (8 * self.freedom + 3)) ** 2)


class Expected(NamedTuple):
    """(scans, features): the mean of the transformed value, and its mean absolute deviation."""

    mean: Floats
    spread: Floats


def has_norm(X: Floats) -> Bools:
    """Which features have enough values, of which under half are the same."""
    count, ordered = (~np.isnan(X)).sum(axis=0), np.sort(X, axis=0)
    median = np.take_along_axis(ordered, (count[None] - 1).clip(min=0) // 2, axis=0)
    return np.asarray((count >= FEWEST_VALUES) & (2 * (median == X).sum(axis=0) < count))


def _far_tails(z: float | Floats, bend: np.ufunc = np.arcsinh) -> Floats:
    """Slow the growth of far z-scores, as failed scans are commoner than any fitted tail says."""
    near = np.clip(z, -_FAR, _FAR)
    return np.asarray(near + bend(z - near))


def _box_cox(X: Floats, power: Floats) -> Floats:
    shifted = X.clip(min=0) + _SHIFT
    return np.where(power == 1, X, np.where(power == 0, np.log(shifted), 2 * np.sqrt(shifted) - 2))


def _matrix(blocks: Mapping[str, Floats], count: int) -> Floats:
    return np.hstack([np.ones((count, 1)), *blocks.values()])


def _penalties(blocks: Mapping[str, Floats], choices: list[Any]) -> Floats:
    kinds = [
        2 if name == "site" else int(name == "age" and column > 0)
        for name, block in blocks.items()
        for column in range(block.shape[1])
    ]
    return np.unique(np.insert(np.array(choices)[:, kinds], 0, 1e-9, axis=1), axis=0)


def _fit(X: Floats, design: Design, covariates: Covariates) -> dict[str, Floats]:
    """The arrays of `Centiles`, for features that all have a norm."""
    blocks, own = design.blocks(covariates), np.arange(X.shape[1])
    matrix, penalties = _matrix(blocks, len(X)), _penalties(blocks, _MEAN_PENALTIES)
    known = ~np.isnan(X)
    places = np.rint(np.outer([0.1, 0.5, 0.9], known.sum(axis=0) - 1)).astype(int)
    low, median, high = np.take_along_axis(np.sort(X, axis=0), places, axis=0)
    tame = X.clip(median - 3 * (high - low), median + 3 * (high - low))
    unit = np.nanmean(np.abs(tame), axis=0)

    # The power with the highest likelihood. Only the identity can take negative values.
    candidates = np.hstack([_box_cox(tame / unit, power) for power in _POWERS])
    first = fit_ridge(matrix, candidates, penalties)
    jacobian = np.nansum(np.log(tame.clip(min=0) / unit + _SHIFT), axis=0)
    deviance = first.deviance.reshape(len(_POWERS), -1) + 2 * np.outer(1 - _POWERS, jacobian)
    best = np.where((X < 0).any(axis=0), 0, deviance.argmin(axis=0))
    Y = _box_cox(X / unit, _POWERS[best])

    # The mean again, with wild residuals pulled in.
    fitted = matrix @ first.coefficients[:, best * len(own) + own]
    limit = 5 * np.nanmean(np.abs(candidates[:, best * len(own) + own] - fitted), axis=0)
    mean = fit_ridge(matrix, Y.clip(fitted - limit, fitted + limit), penalties)
    residuals = (Y - matrix @ mean.coefficients) / np.sqrt(1 - mean.leverage)
    ends = np.cumsum([1, *(block.shape[1] for block in blocks.values())])
    unknown, variance = (
        design.unknown(covariates),
        np.nanmean(residuals.clip(-limit, limit) ** 2, 0),
    )
    effects = (
        matrix[~gone, a:b] @ mean.coefficients[a:b]
        for gone, a, b in zip(unknown.T, ends, ends[1:], strict=False)
    )
    explained = np.reshape(
        [(e**2).mean(axis=0) / variance for e in effects], (len(blocks), len(own))
    )
    residuals /= np.sqrt(1 + unknown @ explained)

    # The spread, by one step of a log-linear model. Each row is scaled by the others' fit.
    size = np.nanmean(np.abs(residuals).clip(max=1.5 * limit), axis=0)
    relative = (np.abs(residuals) / size).clip(max=5) - 1
    spread = fit_ridge(matrix, relative, _penalties(blocks, _SPREAD_PENALTIES))
    others = (matrix @ spread.coefficients - spread.leverage * relative) / (1 - spread.leverage)
    standard = residuals / (size * np.exp(others))
    rescale = np.nanmean(np.abs(standard).clip(max=7.5), axis=0)
    spread.coefficients[0] += np.log(size * rescale)

    # A new scan's leverage is that of its site's, raised as it had no part in the fit.
    sites = design.site_rows(covariates)
    members = np.vstack([sites == np.arange(sites.max() + 1)[:, None], np.ones(len(X))])
    counts, freedom = members @ known, np.nansum(1 - mean.leverage, axis=0)
    leverage = (members @ np.nan_to_num(mean.leverage)) / np.where(counts, counts, np.nan)
    return {
        "unit": unit,
        "power": _POWERS[best],
        "mean": mean.coefficients,
        "spread": spread.coefficients,
        "mean_error": leverage * counts[-1] / freedom,
        "explained": explained,
        "shapes": fit_shapes(standard / rescale),
        "freedom": freedom,
    }
