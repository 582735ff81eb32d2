"""Random forest regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from cortexlearn import Sweep
from cortexlearn_plugins.common.reduced_set import PEOPLE
from cortexlearn_plugins.common.saved_trees import saved_trees
from cortexlearn_plugins.common.tree_options import Count, MaxDepth, MaxFeatures, for_sklearn
from cortexlearn_plugins.regressors.target_scales import on_standard_target


def forest(
    *,
    n_estimators: Count = 100,
    max_features: MaxFeatures = 0.33,
    max_depth: MaxDepth = "none",
    min_samples_leaf: Count = 5,
    seed: int = 0,
) -> Any:
    """scikit-learn's `RandomForestRegressor`, on the z-scores of the target."""
    options = for_sklearn(**locals())
    from sklearn.ensemble import RandomForestRegressor

    return on_standard_target(RandomForestRegressor(**options))


def export(request: Sweep) -> dict[str, Any] | None:
    """The trees, unless a leaf may be so small that its mean tells a person's target."""
    X, y, setting = request.X, request.y, request.settings[0]
    if setting["min_samples_leaf"] < PEOPLE:
        return None
    trees = [each.tree_ for each in forest(**setting, seed=request.seed).fit(X, y).regressor_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])

    def joined(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees])

    children = np.column_stack([joined("children_left"), joined("children_right")])
    children += (children >= 0) * np.repeat(roots[:-1], np.diff(roots))[:, None]
    scores = y.mean() + y.std() * joined("value").ravel()
    return saved_trees(X, roots[:-1], joined("feature"), joined("threshold"), children, scores)
