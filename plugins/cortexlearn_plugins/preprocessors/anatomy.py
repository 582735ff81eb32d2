"""Steps that use what each column is. A column whose anatomy they cannot use passes unchanged."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from cortexlearn import Bools, CovariateTable, Feature, Floats, Ints, pair_hemispheres
from cortexlearn_plugins.preprocessors.covariates import Covariates, least_squares

ASYMMETRY = "asymmetry"
_HEAD_SIZES = ("eTIV", "sTIV")
_POWER_OF_HEAD_SIZE = {"volume": 1.0, "subcortical": 1.0, "area": 2 / 3}


def _is_centred(X: Floats) -> Bools:
    """Which columns an earlier step has centred, so that a ratio of them would mean nothing."""
    return np.asarray((X < 0).mean(axis=0) > 0.25)


class HeadSize:
    """Brings volumes and areas to the mean head size, by regression or in proportion.

    Head size is `column`, or else eTIV, or else SynthSeg's sTIV.
    """

    def __init__(
        self, method: Literal["residual", "ratio"] = "residual", column: str | None = None
    ) -> None:
        self.method = method
        self.column = column or _HEAD_SIZES[0]
        self.required_covariates = [column] if column else []
        self.optional_covariates = [] if column else list(_HEAD_SIZES)

    def fit(
        self, X: Floats, y: object = None, *, features: Sequence[Feature], covariates: Covariates
    ) -> Self:
        if present := [name for name in self.optional_covariates if name in covariates]:
            self.column, self.optional_covariates = present[0], present[:1]
        self.mean_: float | None = None
        self.power_: Floats = np.array([self._power(feature) for feature in features])
        if self.power_.any() and (self.required_covariates or self.column in covariates):
            size = self._sizes(covariates)
            if (size > 0).any():
                self.mean_ = float(size[size > 0].mean())
                slopes, _ = least_squares(self._relative(covariates) - 1, X - X[0])
                self.slopes_: Floats = slopes * (self.power_ > 0)
        return self

    def transform(self, X: Floats, covariates: Covariates) -> Floats:
        if self.mean_ is None:
            return X.copy()
        relative = self._relative(covariates)
        if self.method == "ratio":
            return X / relative**self.power_
        return X - (relative - 1) * self.slopes_

    def _power(self, feature: Feature) -> float:
        if feature.derived == ASYMMETRY or feature.name == self.column:
            return 0.0
        if feature.measure and feature.unit == "mm^3":  # subfields, nuclei and white matter too
            return 1.0
        return _POWER_OF_HEAD_SIZE.get(feature.measure or "", 0.0)

    def _sizes(self, covariates: Covariates) -> Floats:
        return CovariateTable(covariates, 0).numbers(self.column)

    def _relative(self, covariates: Covariates) -> Floats:
        size = self._sizes(covariates)
        return np.where(size > 0, size / (self.mean_ or 1), 1.0)[:, None]


class GlobalMean:
    """Sets each region against the scan's own mean of that measure, keeping the unit.

    A measure that an earlier step has centred always takes the difference.
    """

    def __init__(self, method: Literal["ratio", "difference"] = "ratio") -> None:
        self.method = method

    def fit(self, X: Floats, y: object = None, *, features: Sequence[Feature]) -> Self:
        alike: dict[tuple[str | None, ...], list[int]] = {}
        for place, feature in enumerate(features):
            if feature.role == "region" and feature.measure and feature.derived != ASYMMETRY:
                kind = (feature.measure, feature.atlas, feature.derived)
                alike.setdefault(kind, []).append(place)
        self.columns_: list[Ints] = [np.array(kin) for kin in alike.values() if len(kin) > 1]
        means, centred = X.mean(axis=0), _is_centred(X)
        self.means_ = [float(means[kin].mean()) for kin in self.columns_]
        self.divides_ = [
            bool(self.method == "ratio" and mean > 0 and centred[kin].mean() < 0.5)
            for kin, mean in zip(self.columns_, self.means_, strict=True)
        ]
        return self

    def transform(self, X: Floats) -> Floats:
        out = np.array(X, dtype=float)
        for kin, mean, divides in zip(self.columns_, self.means_, self.divides_, strict=True):
            values = X.take(kin, axis=1)
            own = values.mean(axis=1, keepdims=True)
            if divides:
                out[:, kin] = values * (mean / np.where(own > 0, own, mean))
            else:
                out[:, kin] = values - own + mean
        return out


class Asymmetry:
    """Adds (left − right) / their mean for each region that has both sides.

    `replace` drops the two sides. A pair that an earlier step has centred gives left − right.
    """

    def __init__(self, replace: bool = False) -> None:
        self.replace = replace

    def fit(self, X: Floats, y: object = None, *, features: Sequence[Feature]) -> Self:
        pairs = pair_hemispheres(features)
        self.left_, self.right_ = np.array(pairs, dtype=np.int64).reshape(-1, 2).T.copy()
        centred = _is_centred(X)
        self.centred_: Bools = centred[self.left_] | centred[self.right_]
        dropped = {place for pair in pairs for place in pair} if self.replace else set()
        kept = [place for place in range(len(features)) if place not in dropped]
        self.kept_: Ints = np.array(kept, dtype=np.int64)
        taken = {feature.name for feature in features}
        indices = [_index_of(features[left], taken) for left, _ in pairs]
        self.features_out_ = [*(features[place] for place in kept), *indices]
        return self

    def transform(self, X: Floats) -> Floats:
        left, right = X.take(self.left_, axis=1), X.take(self.right_, axis=1)
        size = (np.abs(left) + np.abs(right)) / 2
        size[(size == 0) | self.centred_] = 1
        return np.hstack([X.take(self.kept_, axis=1), (left - right) / size])


def _index_of(left: Feature, taken: set[str]) -> Feature:
    """The asymmetry of `left` and its twin, under a name that is added to `taken`."""
    name = "_".join(filter(None, [left.region, left.measure, ASYMMETRY]))
    while name in taken:  # the same region in another atlas
        name = f"{left.atlas or left.name}_{name}"
    taken.add(name)
    return dataclasses.replace(left, name=name, hemisphere=None, unit=None, derived=ASYMMETRY)
