"""Tells whether a new subject is far outside the training data, or was part of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Bools, Floats

_FAR = 1.5  # times the distance that 99% of the training subjects stay within
_WILD = 3.0  # times a feature's training range, beyond that range
_SKETCH = 8
_ROUNDING = 0.03  # a distance in SDs a feature; two people are about 1.4 apart


@dataclass(frozen=True)
class Familiarity:
    """The training data's spread, and a few random projections of each row.

    The projections recognise a scan however it was rounded, and are too few to rebuild it from.
    """

    centre: Floats
    spread: Floats
    low: Floats
    high: Floats
    usual_distance: float
    sketches: Floats

    @classmethod
    def of(cls, X: Floats, medians: Floats) -> Familiarity:
        X = np.where(np.isnan(X), medians, X)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        z = (X - medians) / spread
        usual = float(np.quantile(_distance(z), 0.99))
        return cls(medians, spread, X.min(axis=0), X.max(axis=0), usual, _sketch(z).round(4))

    def far_outside(self, X: Floats) -> Bools:
        """Far away over all features together, or wildly so in one."""
        beyond = np.maximum(self.low - X, X - self.high)
        # A structure that is nearly always absent has no range to speak of.
        ranged = (self.low < self.centre) & (self.centre < self.high)
        wild = (beyond > _WILD * (self.high - self.low)) & ranged
        z = np.where(ranged | ~ranged.any(), (X - self.centre) / self.spread, 0)
        return np.asarray(wild.any(axis=1) | (_distance(z) > _FAR * self.usual_distance))

    def in_training(self, X: Floats) -> Bools:
        """Whether each row is a training row."""
        from scipy.spatial import KDTree

        distance, _ = KDTree(self.sketches).query(_sketch((X - self.centre) / self.spread))
        few = X.shape[1] < 4 * _SKETCH  # strangers can then be close by chance
        return np.asarray(distance < (1e-3 if few else _ROUNDING * np.sqrt(_SKETCH)))


def _distance(z: Floats) -> Floats:
    return np.asarray(np.sqrt((z**2).mean(axis=1)))


def _sketch(z: Floats) -> Floats:
    width = z.shape[1]
    # RandomState's stream is frozen, so models stay valid in later releases of numpy.
    directions = np.random.RandomState(0).standard_normal((width, _SKETCH))
    return np.asarray(z @ directions[:, : max(1, width // 2)] / np.sqrt(width))
