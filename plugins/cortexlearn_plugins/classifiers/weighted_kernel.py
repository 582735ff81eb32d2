"""Kernel ridge classification in which features and measures count by how well they separate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Gt, Interval
from scipy.linalg import cho_factor, cho_solve

from cortexlearn import Feature, Floats, Ints, Sweep, Swept
from cortexlearn_plugins.classifiers.sweeping import as_scores, selections
from cortexlearn_plugins.selectors.univariate import ttest
from cortexlearn_plugins.weighting import ClassWeight, row_weights

LANDMARKS = 2000  # with more rows than this, the model is built on this many of them
_BLOCK = 4000  # rows whose kernel values are held at once
_CHANCE_F = 0.7  # a little under the mean F of noise, so that a weak measure fades but stays
_FLOOR = 0.1


def weighted_kernel(
    *,
    kernel: Literal["rbf", "linear"] = "rbf",
    focus: Annotated[float, Interval(ge=0, le=4)] = 1.0,
    alpha: Annotated[float, Gt(0)] = 1.0,
    derived: bool = True,
    class_weight: ClassWeight = "balanced",
    features: Sequence[Feature] = (),
) -> Any:
    """Kernel ridge regression on class codes, with each feature standardised and weighted first.

    A feature's weight is its |t| to the power `focus`, times a weight for its measure. `alpha` is
    the penalty as a multiple of the kernel's variance. `derived = false` leaves out the features
    that steps derived.
    """
    setting = dict(locals())
    from cortexlearn_plugins.classifiers.estimator import FittedBy

    return FittedBy(WeightedKernel.fit, setting.pop("features"), setting)


def feature_weights(
    X: Floats, y: Ints, features: Sequence[Feature], setting: Mapping[str, Any]
) -> Floats:
    """Features of one measure and derivation share a factor: their mean F above chance."""
    f = np.minimum(ttest(X, y) ** (2 if y.max() == 1 else 1), len(y) ** 2)
    kinds = [repr((feature.measure, feature.derived)) for feature in features] or [""] * len(f)
    _, kind = np.unique(kinds, return_inverse=True)
    mean_f = np.bincount(kind, f) / np.maximum(np.bincount(kind, f > 0), 1)
    weights = f ** (setting["focus"] / 2)
    if setting["focus"]:
        weights *= np.sqrt(np.maximum(mean_f - _CHANCE_F, _FLOOR))[kind]
    measured = np.array([feature.derived is None for feature in features], dtype=bool)
    return np.asarray(weights * measured if not setting["derived"] and measured.any() else weights)


@dataclass
class WeightedKernel:
    """A fitted model. Rows are centred and scaled so that their mean squared distance is 1."""

    rbf: bool
    centre: Floats
    scale: Floats
    landmarks: Floats
    coefficients: Floats
    offsets: Floats

    @classmethod
    def fit(
        cls, X: Floats, y: Ints, features: Sequence[Feature], setting: Mapping[str, Any]
    ) -> Self:
        share = row_weights(y, setting["class_weight"]) / len(y)
        scale = feature_weights(X, y, features, setting)
        scale[(constant := np.ptp(X, axis=0) == 0)] = 0
        scale /= (np.sqrt(2 * scale @ scale) or 1.0) * np.where(constant, 1.0, X.std(axis=0))
        centre, targets = share @ X, np.eye(y.max() + 1)[y]
        chosen = np.linspace(0, len(y) - 1, min(len(y), LANDMARKS)).round().astype(int)
        landmarks = (X[chosen] - centre) * scale
        model = cls(setting["kernel"] == "rbf", centre, scale, landmarks, *np.empty((2, 0)))
        prior, among = share @ targets, model.kernel(X[chosen])
        variance = share[chosen] @ (np.diag(among) - among @ share[chosen] / share[chosen].sum())
        penalty = setting["alpha"] * max(variance / share[chosen].sum(), 1e-12) / len(y)
        if len(chosen) == len(y):
            means = share @ among
            centred = among - means - means[:, None] + means @ share
            system, right = centred + np.diag(penalty / share), targets - prior
        else:
            system, right, means = model.normal_equations(X, share, targets - prior)
            system += penalty * among + 1e-10 * np.trace(system) / len(chosen) * np.eye(len(chosen))
        model.coefficients = cho_solve(cho_factor(system, check_finite=False), right)
        model.offsets = prior - means @ model.coefficients
        return model

    def kernel(self, X: Floats) -> Floats:
        rows = (X - self.centre) * self.scale
        products = rows @ self.landmarks.T
        if self.rbf:
            products *= 2
            products -= np.einsum("ij,ij->i", rows, rows)[:, None]
            products -= np.einsum("ij,ij->i", self.landmarks, self.landmarks)
            np.exp(products, out=products)
        return products

    def normal_equations(
        self, X: Floats, share: Floats, targets: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Of weighted least squares on the centred kernel values at the landmarks."""
        count = len(self.landmarks)
        system, right = np.zeros((count, count)), np.zeros((count, targets.shape[1]))
        means = np.zeros(count)
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            root = np.sqrt(share[rows, None])
            values = self.kernel(X[rows]) * root
            system += values.T @ values
            right += values.T @ (targets[rows] * root)
            means += root[:, 0] @ values
        return system - np.outer(means, means), right, means

    def scores(self, X: Floats) -> Floats:
        blocks = (X[start : start + _BLOCK] for start in range(0, len(X), _BLOCK))
        fitted = np.vstack([self.kernel(block) @ self.coefficients for block in blocks])
        return as_scores(fitted + self.offsets)


def sweep(request: Sweep) -> Swept:
    """The same fits as the estimator's, without loading scikit-learn."""
    scores, weights = request.blank(), None
    features = np.array(request.features, dtype=object)
    for index, columns in enumerate(selections(request.subsets)):
        X, anatomy = request.X[:, columns], list(features[columns] if len(features) else ())
        for place, setting in enumerate(request.settings):
            model = WeightedKernel.fit(X, request.y, anatomy, setting)
            scores[index, place] = model.scores(request.X_test[:, columns])
            if request.explain and not model.rbf:
                slopes = model.landmarks.T @ model.coefficients * model.scale[:, None]
                per_class = np.vstack([slopes, model.offsets - model.centre @ slopes])
                weights = np.atleast_2d(as_scores(per_class).T)
    return Swept(scores, weights)
