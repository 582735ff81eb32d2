"""ComBat: Johnson, Li and Rabinovic's parametric empirical Bayes harmonisation."""

from __future__ import annotations

from typing import Self

import numpy as np

from cortexlearn import Bools, CovariateTable, Floats, InputError, Ints
from cortexlearn_plugins.preprocessors.covariates import (
    Covariates,
    Names,
    Terms,
    as_list,
    least_squares,
)
from cortexlearn_plugins.preprocessors.scaling import is_rounding

_MOST_STEPS, _TOLERANCE = 200, 1e-7
_LEAST_NONZERO = 0.2


class ComBat:
    """Gives every `site` the same mean and variance, sparing the effects of `keep`.

    Text columns of `keep` are categories, and so are the numeric ones named in `categorical`.
    Rows of a site with fewer than two training rows, or of none, are left as they are.
    """

    def __init__(self, site: str, keep: Names = (), categorical: Names = ()) -> None:
        self.site_column = site
        self.categorical = as_list(categorical)
        self.keep = as_list(as_list(keep) + self.categorical)
        self.required_covariates = [site, *self.keep]
        if site in self.keep:
            raise InputError(
                f"'combat' cannot both remove and keep '{site}'", "Take it out of `keep`."
            )

    def fit(self, X: Floats, y: object = None, *, covariates: Covariates) -> Self:
        table = CovariateTable(covariates, len(X))
        sites = [name for name, size in table.level_counts(self.site_column).items() if size > 1]
        self.sites_ = sites if len(sites) > 1 else []
        self.terms_: Terms = table.learn_terms(self.keep, self.categorical)
        design = table.design_matrix(self.terms_)
        # A row becomes (x - kept effects) * gain + offset + kept effects. The last row of each,
        # which changes nothing, serves the code -1.
        self.slopes_: Floats = np.zeros((design.shape[1], X.shape[1]))
        self.gain_: Floats = np.ones((len(self.sites_) + 1, X.shape[1]))
        self.offset_: Floats = np.zeros_like(self.gain_)
        if self.sites_:
            site = table.level_codes(self.site_column, self.sites_)
            rows = slice(None) if site.min() >= 0 else site >= 0
            self._estimate(X[rows], design[rows], site[rows])
        return self

    def transform(self, X: Floats, covariates: Covariates) -> Floats:
        table = CovariateTable(covariates, len(X))
        site = table.level_codes(self.site_column, self.sites_)
        harmonised = table.design_matrix(self.terms_) @ self.slopes_
        np.subtract(X, harmonised, out=harmonised)
        harmonised *= (self.gain_ - 1)[site]
        harmonised += self.offset_[site]
        harmonised += X
        return harmonised

    def _estimate(self, X: Floats, design: Floats, site: Ints) -> None:
        member = (site == np.arange(len(self.sites_))[:, None]).astype(float)
        sizes = member.sum(axis=1, keepdims=True)
        means, design_means = member @ X / sizes, member @ design / sizes
        residual, design = X - means[site], design - design_means[site]
        constant = is_rounding(np.sqrt(member @ residual**2 / sizes), means)
        self.slopes_, _ = least_squares(design, residual)
        residual -= design @ self.slopes_
        squares = member @ np.square(residual, out=residual)
        means -= design_means @ self.slopes_
        grand = sizes[:, 0] @ means / len(X)
        pooled = np.sqrt(squares.sum(axis=0) / len(X))

        # Shifting the zeros of a feature that is nearly all zero would stamp each site on its rows.
        dense = np.count_nonzero(X, axis=0) >= _LEAST_NONZERO * len(X)
        varies = dense & ~is_rounding(pooled, np.abs(means).max(axis=0))
        shift, gain = (means - grand) * dense, self.gain_[:-1]
        if varies.any():
            sd = pooled[varies]
            location, variance = _shrink(
                shift[:, varies] / sd, squares[:, varies] / sd**2, sizes, constant[:, varies]
            )
            shift[:, varies], gain[:, varies] = location * sd, variance**-0.5
        self.offset_[:-1] = grand - (grand + shift) * gain


def _shrink(mean: Floats, squares: Floats, n: Floats, constant: Bools) -> tuple[Floats, Floats]:
    """The posterior location and variance of each site (row) and standardised feature (column).

    The priors come from a site's moments over features. The inverse gamma's parameters are
    multiplied out, which keeps the result finite when all features have one variance.
    """
    variance = np.where(constant | (squares == 0), 1.0, squares / (n - 1))
    prior_mean, prior_spread = _moments(mean)
    typical, spread = _moments(variance)
    location = mean
    for _ in range(_MOST_STEPS):
        weight = prior_spread * n
        previous, location = location, (weight * mean + variance * prior_mean) / (weight + variance)
        half_squares = (squares + n * (mean - location) ** 2) / 2
        variance = ((half_squares + typical) * spread + typical**3) / (
            (n / 2 + 1) * spread + typical**2
        )
        variance[constant] = 1  # there is no spread to stretch
        if np.abs(location - previous).max() < _TOLERANCE:
            break
    return location, variance


def _moments(values: Floats) -> tuple[Floats, Floats]:
    ddof = min(1, values.shape[1] - 1)
    return values.mean(axis=1, keepdims=True), values.var(axis=1, keepdims=True, ddof=ddof)
