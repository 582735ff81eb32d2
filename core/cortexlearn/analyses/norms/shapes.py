"""The skew and tails of residuals, as a sinh-arcsinh distribution (Jones and Pewsey, 2009).

A residual r has mean 0 and mean absolute value 1, and sinh(tail · asinh(centre + width · r) − skew)
is standard normal. `centre` and `width` follow from the other two. A shape is these four numbers.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from cortexlearn._utils.arrays import Floats

_REACH, _STEP = 10.0, 0.1  # of the histogram of residuals
_PRIOR_SD = 0.15  # of the skew and of the logarithm of the tail, around a normal distribution
_FAILURES = 1e-5  # a floor on the density, so that one failed scan does not decide the shape


def fit_shapes(residuals: Floats) -> Floats:
    """(4, features): the posterior mean over a grid of shapes. Missing residuals do not count."""
    skew, tail, log_density = _grid()
    bins, count = log_density.shape[1], residuals.shape[1]
    places = np.rint((residuals.clip(-_REACH, _REACH) + _REACH) / _STEP) * count + np.arange(count)
    counts = np.bincount(places[~np.isnan(places)].astype(int), minlength=bins * count)
    prior = -(skew**2 + np.log(tail) ** 2) / (2 * _PRIOR_SD**2)
    posterior = log_density @ counts.reshape(bins, count) + prior[:, None]
    weights = np.exp(posterior - posterior.max(axis=0))
    weights /= weights.sum(axis=0)
    # Tails lighter than a normal distribution's would inflate z-scores beyond the reference's.
    return _shapes(skew @ weights, np.minimum(tail @ weights, 1))


def to_normal(residuals: Floats, shapes: Floats) -> Floats:
    """Residuals as standard normal scores."""
    skew, tail, centre, width = shapes
    return np.asarray(np.sinh(tail * np.arcsinh(centre + width * residuals) - skew))


def from_normal(scores: Floats, shapes: Floats) -> Floats:
    """The inverse of `to_normal`."""
    skew, tail, centre, width = shapes
    return np.asarray((np.sinh((np.arcsinh(scores) + skew) / tail) - centre) / width)


def _shapes(skew: Floats, tail: Floats) -> Floats:
    scores = np.linspace(-5, 5, 101)
    weights = np.exp(-(scores**2) / 2)
    weights /= weights.sum()
    values = np.sinh((np.arcsinh(scores)[:, None] + skew) / tail)
    centre = weights @ values
    return np.array([skew, tail, centre, weights @ np.abs(values - centre)])


@cache
def _grid() -> tuple[Floats, Floats, Floats]:
    """Each shape's skew and tail, and its log probability in each bin of the histogram."""
    skew, tail = np.reshape(
        np.meshgrid(np.linspace(-0.7, 0.7, 29), np.geomspace(0.4, 1.4, 22)), (2, -1)
    )
    middles = np.linspace(-_REACH, _REACH, round(2 * _REACH / _STEP) + 1)
    scores = to_normal(middles[:, None], _shapes(skew, tail))
    density = np.exp(-(scores**2) / 2) * np.gradient(scores, _STEP, axis=0) / np.sqrt(2 * np.pi)
    return skew, tail, np.log(density + _FAILURES).T
