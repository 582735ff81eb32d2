"""Random forest regression."""

from __future__ import annotations

from typing import Any

from cortexlearn_plugins.regressors.target_scales import on_standard_target
from cortexlearn_plugins.tree_options import Count, MaxDepth, MaxFeatures, for_sklearn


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
