"""Ridge regression of many features on one design, each with the penalties that suit it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Floats
from cortexlearn.persistence.models.plausibility import families


class RidgeFit(NamedTuple):
    """Each array has a column for each feature."""

    coefficients: Floats
    leverage: Floats  # of each row; NaN where its value is missing
    deviance: Floats  # −2 log of the highest marginal likelihood, up to a constant


def fit_ridge(design: Floats, Y: Floats, penalties: Floats) -> RidgeFit:
    """Fit each column of `Y` on its known rows, averaging over the rows of `penalties`.

    Each counts by its marginal likelihood, when a coefficient has a normal prior whose variance is
    the residual variance over its penalty. Features with the same gaps share one solve.
    """
    known, count = ~np.isnan(Y), Y.shape[1]
    fit = RidgeFit(np.empty((design.shape[1], count)), np.full(Y.shape, np.nan), np.empty(count))
    priors = penalties[:, None] * np.eye(design.shape[1])
    for columns in families(map(bytes, np.packbits(known, axis=0).T)):
        rows = known[:, columns[0]]
        X, y = design[rows], Y[np.ix_(rows, columns)]
        precision, products = X.T @ X + priors, X.T @ y
        covariance = np.linalg.inv(precision)
        coefficients = covariance @ products
        squares = (y**2).sum(axis=0) - (coefficients * products).sum(axis=1)
        complexity = np.linalg.slogdet(precision)[1] - np.log(penalties).sum(axis=1)
        deviance = (len(y) - 1) * np.log(squares.clip(min=1e-300)) + complexity[:, None]
        weights = np.exp((deviance.min(axis=0) - deviance) / 2)
        weights /= weights.sum(axis=0)
        fit.coefficients[:, columns] = (coefficients * weights[:, None]).sum(axis=0)
        fit.leverage[np.ix_(rows, columns)] = ((X @ covariance) * X).sum(axis=2).T @ weights
        fit.deviance[columns] = deviance.min(axis=0)
    return fit
