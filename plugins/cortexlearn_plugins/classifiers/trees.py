"""Decision trees and random forests."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from cortexlearn import Sweep, Swept
from cortexlearn_plugins.common.saved_trees import saved_trees
from cortexlearn_plugins.common.sweeping import as_scores, grouped
from cortexlearn_plugins.common.tree_options import (
    Count,
    Criterion,
    MaxDepth,
    MaxFeatures,
    MinSplit,
    for_sklearn,
)
from cortexlearn_plugins.common.weighting import ClassWeight
from cortexlearn_plugins.kernels.trees import arrange, grow


def cart(
    *,
    criterion: Criterion = "gini",
    splitter: Literal["best", "random"] = "best",
    max_features: MaxFeatures = "all",
    max_depth: MaxDepth = "none",
    min_samples_split: MinSplit = 2,
    min_samples_leaf: Count = 1,
    class_weight: ClassWeight = "balanced",
    seed: int = 0,
) -> Any:
    """scikit-learn's `DecisionTreeClassifier`."""
    options = for_sklearn(**locals())
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(**options)


def forest(
    *,
    n_estimators: Count = 100,
    criterion: Criterion = "gini",
    max_features: MaxFeatures = "sqrt",
    max_depth: MaxDepth = "none",
    min_samples_split: MinSplit = 2,
    min_samples_leaf: Count = 1,
    bootstrap: bool = True,
    class_weight: ClassWeight = "balanced",
    seed: int = 0,
) -> Any:
    """scikit-learn's `RandomForestClassifier`."""
    options = for_sklearn(**locals())
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(**options)


def sweep(request: Sweep) -> Swept:
    """Columns are sorted once, and one forest is read at each number of trees."""
    scores = request.blank()
    data = arrange(request.X, request.y, request.X_test, ranked=True)
    for group in grouped(request, lambda setting: repr({**setting, "n_estimators": None})):
        setting = request.settings[group[0]]
        trees = [request.settings[place].get("n_estimators", 1) for place in group]
        stops, back = np.unique(trees, return_inverse=True)
        votes = grow(data, setting, request.subsets, stops, request.seed).votes
        scores[:, group] = as_scores(votes)[:, back]
    return Swept(scores)


def export(request: Sweep) -> dict[str, Any]:
    """The same trees as the sweep's, grown whole."""
    X, setting = request.X, request.settings[0]
    data, trees = arrange(X, request.y, X[:0], ranked=True), setting.get("n_estimators", 1)
    nodes = grow(data, setting, request.subsets, np.array([trees]), request.seed, nodes=True).nodes
    columns, first = nodes[:, [0, 2]].astype(np.int64).T
    children = np.where(first[:, None] > 0, first[:, None] + [0, 1], -1)
    return saved_trees(X, np.arange(trees), columns, nodes[:, 1], children, as_scores(nodes[:, 3:]))
