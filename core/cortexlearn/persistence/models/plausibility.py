"""Checks of one scan against the training data: gaps, units, swapped hemispheres and distance."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.hemispheres import pair_hemispheres
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.persistence.models.status import Status

_FAR = 1.5  # times the distance that 99% of the training subjects stay within
_WILD = 4.0  # times a feature's usual range, beyond that range
_OTHER_UNIT = 4.0  # a factor on a whole measure that no disease explains, and below any unit's


class Handedness(Stored):
    """A naive Bayes score on the normal asymmetries, which is positive the right way round."""

    pairs: StoredArray  # (2, pairs): the left and the right column
    weights: StoredArray
    bounds: StoredArray  # of each asymmetry's size, so that one lesion cannot decide
    least: float = 0.0

    @classmethod
    def fit(cls, X: Floats, features: Sequence[Feature], groups: Array) -> Self | None:
        """Use only asymmetries that every group shows, so that no disease is taken for normal."""
        pairs = np.array(pair_hemispheres(features), dtype=np.int64).reshape(-1, 2).T
        index = _asymmetry(X, pairs)
        sd = np.where(np.ptp(index, axis=0) > 0, index.std(axis=0), np.inf)
        names, sizes = np.unique(groups, return_counts=True)
        parts = [index[groups == name] for name in names[sizes >= 2 * FEWEST_SHOWN]] or [index]
        means = np.array([part.mean(axis=0) for part in parts])
        mean = means.min(axis=0).clip(min=0) + means.max(axis=0).clip(max=0)
        if not (used := np.abs(mean) > sd * max(0.3, 3 / np.sqrt(len(X)))).any():
            return None
        found = cls(
            pairs=pairs[:, used],
            weights=(mean / sd**2)[used],
            bounds=(np.abs(mean) + 2 * sd)[used],
        )
        scores = found.scores(X)
        return found.model_copy(update={"least": min(scores.mean() - 3.5 * scores.std(), 0.0)})

    def scores(self, X: Floats) -> Floats:
        return np.asarray(_asymmetry(X, self.pairs).clip(-self.bounds, self.bounds) @ self.weights)


class Plausibility(Stored):
    """What the training scans' measures were like. Each array has an entry for each measure."""

    centre: StoredArray
    spread: StoredArray  # infinite for a structure that is nearly always absent
    low: StoredArray  # beyond these, one value is enough to put a scan far outside
    high: StoredArray
    expected: StoredArray  # whether nine training scans in ten had it
    usual_distance: float
    handedness: Handedness | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        arrays = (self.centre, self.spread, self.low, self.high, self.expected)
        if len({array.shape for array in arrays}) > 1:
            raise ValueError("the ranges of its measures differ in length")
        return self

    @classmethod
    def fit(cls, X: Floats, centre: Floats, handedness: Handedness | None) -> Self:
        """From training rows, which may have gaps."""
        filled = np.where(np.isnan(X), centre, X)
        ordered = np.sort(filled, axis=0)  # an extreme is one person's value, but this mean is not
        low, high = ordered[:FEWEST_SHOWN].mean(axis=0), ordered[-FEWEST_SHOWN:].mean(axis=0)
        ranged = (filled == centre).mean(axis=0) < 0.5
        ranged &= (low < centre) & (centre < high)
        spread = np.where(ranged, filled.std(axis=0), np.inf)
        margin = np.where(ranged, _WILD * (high - low), np.inf)
        return cls(
            centre=centre,
            spread=spread,
            low=low - margin,
            high=high + margin,
            expected=np.isnan(X).mean(axis=0) < 0.1,
            usual_distance=float(np.quantile(_distance((filled - centre) / spread), 0.99)),
            handedness=handedness,
        )

    def spoilt(self, X: Floats, features: Sequence[Feature]) -> dict[Status, Bools]:
        """Which scans have each fault. A measure is judged in each hemisphere on its own."""
        sized = self.centre > 3 * self.spread  # so neither zero nor a tenth of it can be real
        absent = np.isnan(X) | ((X == 0) & sized)
        missing, units = np.isnan(X).mean(axis=1) > 0.5, np.zeros(len(X), bool)
        for columns in families((feature.measure, feature.hemisphere) for feature in features):
            if len(due := columns[self.expected[columns]]):
                missing |= absent[:, due].mean(axis=1) > 0.5
            if len(due := columns[sized[columns]]):
                ratio = X[:, due] / self.centre[due]
                units |= ((ratio < 1 / _OTHER_UNIT) | (ratio > _OTHER_UNIT)).mean(axis=1) > 0.5
        faults = {Status.MISSING: missing, Status.UNITS: units}
        if self.handedness:
            faults[Status.SWAPPED] = self.handedness.scores(X) < self.handedness.least
        return faults

    def far_outside(self, X: Floats) -> Bools:
        """Which scans are far away over all measures together, or wildly so in one."""
        wild = ((self.low > X) | (self.high < X)).any(axis=1)
        distance = _distance(np.nan_to_num((X - self.centre) / self.spread))
        return np.asarray(wild | (distance > _FAR * self.usual_distance))


def families(keys: Iterable[Hashable]) -> list[Ints]:
    """The places of each distinct key."""
    places: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return [np.array(own) for own in places.values()]


def _distance(z: Floats) -> Floats:
    return np.asarray(np.sqrt((z**2).mean(axis=1)))


def _asymmetry(X: Floats, pairs: Ints) -> Floats:
    left, right = X[:, pairs[0]], X[:, pairs[1]]
    return np.asarray(np.nan_to_num((left - right) / (np.abs(left) + np.abs(right) + 1e-300)))
