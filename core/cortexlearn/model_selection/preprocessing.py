"""Imputation and the study's steps: fitted on training rows, then applied to any rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.dataset.sides import HemisphereScale
from cortexlearn.plugin.options import named
from cortexlearn.study.methods import (
    Step,
    build_step,
    component_error,
    component_errors,
    covariates_of,
)


@dataclass(frozen=True)
class FittedSteps:
    """Fitted steps, and the features that come out of them."""

    steps: Sequence[tuple[Step, Any]]
    features: Sequence[Feature]
    given: Mapping[str, Any] | None = None  # to `fit_steps`, for a saved model to fit them again

    def apply(self, X: Floats, covariates: Mapping[str, Array], where: str) -> Floats:
        """Transform rows that have no missing value."""
        if not len(X):
            return np.empty((0, len(self.features)))
        for step, fitted in self.steps:
            X = _transform(step, fitted, X, covariates, where)
        return X


@dataclass(frozen=True)
class Preprocessing:
    """All that lies between a feature set's imputed values and its selectors."""

    sides: HemisphereScale | None
    blocks: Sequence[tuple[slice, FittedSteps]]  # each block's columns, and its steps

    @property
    def features(self) -> list[Feature]:
        return [feature for _, steps in self.blocks for feature in steps.features]

    def apply(
        self, X: Floats, covariates: Mapping[str, Array], right_sided: Bools | None, where: str
    ) -> Floats:
        """Transform rows that have no missing value."""
        if self.sides is not None and right_sided is not None:
            X = self.sides.ipsilateral_first(X, right_sided)
        return side_by_side(
            [s.apply(X[:, columns], covariates, where) for columns, s in self.blocks]
        )


def side_by_side(parts: Sequence[Floats]) -> Floats:
    """The blocks' columns as one array, with no copy if there is one block."""
    return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts))


def medians(X: Floats) -> Floats:
    """What stands in for a missing value: its column's median, or 0 if the column is empty."""
    ordered = np.sort(X, axis=0)  # NaN sorts last
    present = len(X) - np.isnan(X).sum(axis=0)
    columns = np.arange(X.shape[1])
    middle = ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]
    return np.asarray(np.nan_to_num(middle / 2))


def broadened_medians(X: Floats) -> Floats:
    """Each column's mean of its middle five or six values, which unlike a median is nobody's."""
    present = len(X) - np.isnan(X).sum(axis=0)
    middle = np.abs(np.arange(len(X))[:, None] - (present - 1) / 2) <= FEWEST_SHOWN / 2
    return np.asarray(
        np.nansum(np.sort(X, axis=0), axis=0, where=middle) / present.clip(1, 6 - present % 2)
    )


def impute(training: Floats, *others: Floats) -> None:
    """Fill the gaps of all the arrays, in place, from the training rows alone."""
    arrays = (training, *others)
    gaps = np.flatnonzero(np.isnan(sum(X.sum(axis=0) for X in arrays)))
    if len(gaps):
        fill = medians(training[:, gaps])
        for X in arrays:
            X[:, gaps] = np.where(np.isnan(X[:, gaps]), fill, X[:, gaps])


def fit_steps(
    steps: Sequence[Step],
    X: Floats,
    y: Array,
    features: Sequence[Feature],
    covariates: Mapping[str, Array],
    groups: Array,
    seed: int,
    where: str,
    saved: bool = False,
    n_training: int | None = None,
) -> tuple[FittedSteps, Floats]:
    """Fit each step on the output of the one before. Also gives the transformed training rows.

    Steps that will be `saved` are told how to take medians that are no person's values. Rows
    beyond the first `n_training` are fitted on only by steps that name a reference group.
    """
    done, medians = [], broadened_medians if saved else None
    inputs = {"X": X, "y": y, "features": features, "covariates": covariates, "groups": groups}
    for step in steps:
        with component_errors(step, where):
            fitted = build_step(step, seed)
            rows = slice(None if getattr(fitted, "required_groups", ()) else n_training)
            given = {name: values[rows] for name, values in _declared(fitted, covariates).items()}
            context = named(
                fitted.fit,
                features=features,
                groups=groups[rows],
                covariates=given,
                medians=medians,
            )
            fitted.fit(X[rows], y[rows].copy(), **context)
        X = _transform(step, fitted, X, covariates, where)
        features = _features_out(step, fitted, features, X.shape[1], where)
        done.append((step, fitted))
    return FittedSteps(done, features, inputs | {"n_training": n_training} if saved else None), X[
        :n_training
    ]


def _declared(fitted: Any, covariates: Mapping[str, Array]) -> dict[str, Array]:
    return {name: covariates[name] for name in covariates_of(fitted) if name in covariates}


def _transform(
    step: Step, fitted: Any, X: Floats, covariates: Mapping[str, Array], where: str
) -> Floats:
    with component_errors(step, where):
        context = named(fitted.transform, covariates=_declared(fitted, covariates))
        out = np.ascontiguousarray(fitted.transform(X, **context), dtype=np.float64)
    if out.ndim != 2 or len(out) != len(X) or not out.shape[1]:
        raise component_error(
            step, where, f"it turned an array of shape {X.shape} into {out.shape}."
        )
    if not np.isfinite(out.sum()):
        raise component_error(step, where, "it gave values that are not finite.")
    return out


def _features_out(
    step: Step, fitted: Any, features: Sequence[Feature], width: int, where: str
) -> Sequence[Feature]:
    if hasattr(fitted, "features_out_"):
        features = fitted.features_out_
    elif hasattr(fitted, "get_feature_names_out"):
        known = {feature.name: feature for feature in features}
        with component_errors(step, where):
            names = fitted.get_feature_names_out(list(known))
        features = [known.get(name) or Feature(str(name)) for name in names]
    if len(features) != width:
        raise component_error(
            step, where, f"it names {len(features)} features but gave {width}; set `features_out_`."
        )
    return features
