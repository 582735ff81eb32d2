"""A scikit-learn classifier around a model that scikit-learn does not have."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from cortexlearn import Array, Feature, Floats


class FittedBy(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`method(X, y, features, setting)` gives an object with `scores(X)`."""

    def __init__(
        self, method: Callable[..., Any], features: Sequence[Feature], setting: Mapping[str, Any]
    ) -> None:
        self.method, self.features, self.setting = method, features, setting

    def fit(self, X: Floats, y: Array) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.model_ = self.method(np.asarray(X, np.float64), codes, self.features, self.setting)
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.asarray(self.model_.scores(np.asarray(X, np.float64)))

    def predict(self, X: Floats) -> Array:
        scores = self.decision_function(X)
        return np.asarray(self.classes_[(scores > 0) * 1 if scores.ndim == 1 else scores.argmax(1)])
