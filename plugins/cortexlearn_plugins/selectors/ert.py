"""Feature importance from extremely randomised trees."""

from __future__ import annotations

import numpy as np

from cortexlearn import Floats, Ints
from cortexlearn_plugins.kernels.trees import arrange, features_per_split, grow
from cortexlearn_plugins.tree_options import Count, Criterion, MaxDepth, MaxFeatures, growth
from cortexlearn_plugins.weighting import ClassWeight, class_priors


def ert(
    X: Floats,
    y: Ints,
    *,
    n_estimators: Count = 500,
    criterion: Criterion = "gini",
    max_features: MaxFeatures = "sqrt",
    max_depth: MaxDepth = "none",
    min_samples_leaf: Count = 1,
    class_weight: ClassWeight = "balanced",
    seed: int = 0,
) -> Floats:
    """Each feature's share of the fall in impurity, as in `ExtraTreesClassifier`. Sums to 100."""
    width = X.shape[1]
    data = arrange(X, y, X[:0], ranked=False)
    options = {"criterion": criterion, "max_depth": max_depth, "min_samples_leaf": min_samples_leaf}
    tries, gains = features_per_split(max_features, width), np.zeros(width)
    how = growth(options | {"splitter": "random"})
    grow(
        data,
        how,
        class_priors(y, class_weight),
        np.arange(width),
        tries,
        np.array([n_estimators]),
        seed,
        gains,
    )
    return 100 * gains / gains.sum() if gains.any() else np.full(width, 100 / width)
