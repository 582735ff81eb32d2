"""Feature importance from extremely randomised trees."""

from __future__ import annotations

import numpy as np

from cortexlearn import Array, Floats, Subsets
from cortexlearn_plugins.common.tree_options import (
    Count,
    Criterion,
    MaxDepth,
    MaxFeatures,
    for_sklearn,
)
from cortexlearn_plugins.common.weighting import ClassWeight
from cortexlearn_plugins.kernels.trees import arrange, grow


def ert(
    X: Floats,
    y: Array,
    *,
    n_estimators: Count = 500,
    criterion: Criterion = "gini",
    max_features: MaxFeatures = "sqrt",
    max_depth: MaxDepth = "none",
    min_samples_leaf: Count = 1,
    class_weight: ClassWeight = "balanced",
    seed: int = 0,
) -> Floats:
    """Each feature's share of the fall in impurity, as in `ExtraTreesClassifier`. Sums to 100.

    For a continuous target it is `ExtraTreesRegressor`, whose impurity is the variance.
    """
    width = X.shape[1]
    limits = {
        "max_features": max_features,
        "max_depth": max_depth,
        "min_samples_leaf": min_samples_leaf,
    }
    if y.dtype.kind == "f":
        from sklearn.ensemble import ExtraTreesRegressor

        options = for_sklearn(seed=seed, **limits)
        trees = ExtraTreesRegressor(n_estimators, **options)
        gains = trees.fit(X, (y - y.mean()) / (y.std() or 1.0)).feature_importances_
    else:
        options = limits | {
            "criterion": criterion,
            "class_weight": class_weight,
            "splitter": "random",
        }
        data, whole = arrange(X, y, X[:0], ranked=False), Subsets.prefixes([width])
        gains = grow(data, options, whole, np.array([n_estimators]), seed, gains=True).gains
    return 100 * gains / gains.sum() if gains.any() else np.full(width, 100 / width)
