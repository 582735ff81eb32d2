"""Recognises training subjects by a few random projections of their measures.

There is at most one projection for every three measures, and none sees a measure's overall level.
Most of what is particular to a person is therefore lost, and no value can be worked out.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.persistence.models.plausibility import families

MOST_MEASURES = 1000
_FOR_COPIES, _FOR_LIKENESS = range(2, 9), range(20, 97)  # numbers of projections
_SHARED_AXES, _CLIP, _SAMPLE = 15, 3.0, 1000
_FALSE_SHARE = 0.02  # of those who are recognised by likeness, on average
_PLAIN_EVIDENCE, _LEAST_EVIDENCE = 0.01, 0.1  # p-values
_LEAST_LIKENESS = 0.45  # in Fisher's z. A small study says too little about strangers to go lower
_FEWEST_FOR_OWN_SCALE = 10


class Signatures(Stored):
    """Projections of the training scans, sorted so that their order says nothing.

    `strangers` is the location and scale of a Gumbel distribution: that of a training scan's
    greatest likeness to another person. Without it only copies of a scan are recognised.
    """

    names: list[str]
    centre: StoredArray
    spread: StoredArray
    projection: StoredArray  # (measures, projections)
    sketches: StoredArray  # (training scans, projections)
    clip: float = _CLIP
    strangers: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.projection.shape != (len(self.names), *self.sketches.shape[1:]):
            raise ValueError("the signatures of its training subjects have the wrong shape")
        return self

    @classmethod
    def fit(
        cls, X: Floats, features: Sequence[Feature], person: Ints, *, likeness: bool
    ) -> Self | None:
        """None if the measures are too few to tell people apart without giving them away."""
        sample = slice(None, None, len(X) // _SAMPLE + 1)
        centre, spread = _location_and_scale(X[sample])
        count = int(np.isfinite(spread).sum()) // 3
        if count < _FOR_COPIES[0]:
            return None
        likeness = likeness and count >= _FOR_LIKENESS[0]
        count = min(count, (_FOR_LIKENESS if likeness else _FOR_COPIES)[-1])
        z = np.nan_to_num((X - centre) / spread).clip(-_CLIP, _CLIP)
        directions = np.linalg.qr(np.random.default_rng(0).normal(size=(X.shape[1], count)))[0]
        kin = families(feature.measure for feature in features)
        if likeness:  # what many people share, such as a site or an age, tells nobody apart
            _, sizes, axes = np.linalg.svd(_centred(z[sample], kin), full_matrices=False)
            top = min(_SHARED_AXES, len(sizes) // 10)
            damping = 1 - sizes[top] / sizes[:top]
            directions -= axes[:top].T @ (damping[:, None] * (axes[:top] @ directions))
        projection = _centred(directions.T, kin).T.astype(np.float32)
        sketches = z @ projection
        strangers = None
        if likeness:
            alike = _unit(sketches[sample]) @ _unit(sketches).T
            alike[person[sample, None] == person] = 0
            lower, middle, upper = np.quantile(_fisher(alike.max(axis=1)), [0.25, 0.5, 0.75])
            scale = max((upper - lower) / 1.5725, 1e-6)  # Gumbel's quartiles, in its scale
            strangers = float(middle - 0.3665 * scale), float(scale)
        return cls(
            names=[feature.name for feature in features],
            centre=centre,
            spread=spread,
            projection=projection,
            sketches=sketches[np.argsort(sketches[:, 0])].astype(np.float32).round(4),
            strangers=strangers,
        )

    def recognise(self, X: Floats) -> Bools:
        """Which rows are training scans, or the same people processed in another way."""
        from scipy.spatial import KDTree

        sketches = self._sketch(X, self.centre, self.spread)
        measured = np.isnan(X).mean(axis=1) <= 0.5
        if self.strangers is None:
            # Among few measures, strangers come close by chance and only exact copies count.
            near = 0.03 * np.sqrt(sketches.shape[1]) if len(self.names) >= 32 else 1e-3
            return np.asarray(measured & (KDTree(self.sketches).query(sketches)[0] < near))
        alike = self._likeness(sketches)
        if measured.sum() >= _FEWEST_FOR_OWN_SCALE:  # another version shifts every scan alike
            centre, spread = _location_and_scale(X[measured])
            share = measured.sum() / (measured.sum() + _FEWEST_FOR_OWN_SCALE)
            spread = np.where(np.isfinite(spread), spread, self.spread) ** share
            shifted = self._sketch(X, centre, spread * self.spread ** (1 - share))
            alike = np.maximum(alike, self._likeness(shifted))
        location, scale = self.strangers
        p_values = -np.expm1(-np.exp(np.minimum((location - alike) / scale, 50)))
        return np.asarray(measured & (alike > _LEAST_LIKENESS) & _discoveries(p_values))

    def _sketch(self, X: Floats, centre: Floats, spread: Floats) -> Floats:
        z = np.nan_to_num((X - centre) / spread).clip(-self.clip, self.clip)
        return np.asarray(z.astype(self.projection.dtype) @ self.projection)

    def _likeness(self, sketches: Floats) -> Floats:
        stored = _unit(self.sketches).T
        blocks = np.array_split(_unit(sketches), len(sketches) // _SAMPLE + 1)
        return _fisher(np.concatenate([(block @ stored).max(axis=1) for block in blocks]))


def _discoveries(p_values: Floats) -> Bools:
    """Benjamini and Hochberg's rule, counting as possible strangers only the doubtful.

    So a likeness that proves nothing alone counts where most of the batch is plainly recognised.
    """
    strangers, ordered = max((p_values > _PLAIN_EVIDENCE).sum(), 1), np.sort(p_values)
    passed = ordered * strangers <= _FALSE_SHARE * np.arange(1, len(ordered) + 1)
    return np.asarray(p_values <= ordered[passed & (ordered < _LEAST_EVIDENCE)].max(initial=-1))


def _location_and_scale(X: Floats) -> tuple[Floats, Floats]:
    """The mean and SD after clipping outliers. The SD is infinite where most values are equal."""
    clipped = winsorised(X)
    spread = clipped.std(axis=0)
    return clipped.mean(axis=0), np.where(np.ptp(clipped, axis=0) > 0, spread, np.inf)


def winsorised(X: Floats) -> Floats:
    """X with gaps filled by the median, and values kept within three interquartile ranges of it."""
    ordered, last = np.sort(X, axis=0), (~np.isnan(X)).sum(axis=0) - 1
    places = np.rint(np.outer([0.25, 0.5, 0.75], last)).astype(int)
    lower, median, upper = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    reach = 3 * (upper - lower)
    return np.asarray(np.where(np.isnan(X), median, X).clip(median - reach, median + reach))


def _centred(z: Floats, kin: Sequence[Ints]) -> Floats:
    """Each row less its mean of each measure that has several regions."""
    out = z.copy()
    for columns in (own for own in kin if len(own) > 2):
        out[:, columns] -= z[:, columns].mean(axis=1, keepdims=True)
    return out


def _unit(rows: Array) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30))


def _fisher(correlations: Floats) -> Floats:
    return np.asarray(np.arctanh(correlations.clip(-0.999, 0.999)))
