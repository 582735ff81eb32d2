"""scikit-learn estimators around the models that scikit-learn does not have.

Importing this module imports scikit-learn, so the sweeps stay clear of it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from cortexlearn import Array, Floats


class _FittedBy(BaseEstimator):  # type: ignore[misc]
    """`method(X, y, sample_weight, setting)` gives an object with `scores(X)`."""

    def __init__(self, method: Callable[..., Any], setting: Mapping[str, Any]) -> None:
        self.method, self.setting = method, setting

    def _fit(self, X: Floats, y: Array, sample_weight: Floats | None) -> Self:
        X = np.asarray(X, np.float64)
        self.model_ = self.method(X, y, sample_weight, self.setting)
        return self

    def _scores(self, X: Floats) -> Floats:
        return np.asarray(self.model_.scores(np.asarray(X, np.float64)))


class FittedClassifier(ClassifierMixin, _FittedBy):  # type: ignore[misc]
    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(X, codes, sample_weight)

    def decision_function(self, X: Floats) -> Floats:
        return self._scores(X)

    def predict(self, X: Floats) -> Array:
        scores = self._scores(X)
        return np.asarray(self.classes_[(scores > 0) * 1 if scores.ndim == 1 else scores.argmax(1)])


class FittedRegressor(RegressorMixin, _FittedBy):  # type: ignore[misc]
    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        return self._fit(X, np.asarray(y, np.float64), sample_weight)

    def predict(self, X: Floats) -> Floats:
        return self._scores(X)
