"""Every figure of the report, as a function that gives a matplotlib figure.

Most take the results, a contrast, a pipeline and optionally the axes to draw in. docs/plotting.md
lists them. Names load on first use, so that a run without a report never imports matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortexlearn.plotting.brain import plot_regions as plot_regions
    from cortexlearn.plotting.classification import plot_calibration as plot_calibration
    from cortexlearn.plotting.classification import plot_confusion as plot_confusion
    from cortexlearn.plotting.classification import plot_net_benefit as plot_net_benefit
    from cortexlearn.plotting.classification import plot_roc as plot_roc
    from cortexlearn.plotting.groups import plot_difference_map as plot_difference_map
    from cortexlearn.plotting.groups import plot_differences as plot_differences
    from cortexlearn.plotting.groups import plot_group_means as plot_group_means
    from cortexlearn.plotting.groups import plot_subject_flow as plot_subject_flow
    from cortexlearn.plotting.importance import plot_anatomy_sums as plot_anatomy_sums
    from cortexlearn.plotting.importance import (
        plot_importance_by_classifier as plot_importance_by_classifier,
    )
    from cortexlearn.plotting.importance import plot_importance_map as plot_importance_map
    from cortexlearn.plotting.importance import plot_top_features as plot_top_features
    from cortexlearn.plotting.importance import plot_weight_map as plot_weight_map
    from cortexlearn.plotting.norms import plot_centiles as plot_centiles
    from cortexlearn.plotting.norms import plot_extreme_shares as plot_extreme_shares
    from cortexlearn.plotting.regression import plot_gaps as plot_gaps
    from cortexlearn.plotting.regression import plot_predictions as plot_predictions
    from cortexlearn.plotting.regression import plot_residuals as plot_residuals
    from cortexlearn.plotting.scores import plot_audit as plot_audit
    from cortexlearn.plotting.scores import plot_feature_counts as plot_feature_counts
    from cortexlearn.plotting.scores import plot_learning_curve as plot_learning_curve
    from cortexlearn.plotting.scores import plot_permutations as plot_permutations
    from cortexlearn.plotting.scores import plot_pipelines as plot_pipelines
    from cortexlearn.plotting.surfaces import plot_cluster_values as plot_cluster_values
    from cortexlearn.plotting.surfaces import plot_group_map as plot_group_map
    from cortexlearn.plotting.surfaces import plot_region_map as plot_region_map
    from cortexlearn.plotting.surfaces import plot_surface_pattern as plot_surface_pattern

_EXPORTS = {
    "brain": ["plot_regions"],
    "classification": ["plot_calibration", "plot_confusion", "plot_net_benefit", "plot_roc"],
    "groups": ["plot_difference_map", "plot_differences", "plot_group_means", "plot_subject_flow"],
    "importance": [
        "plot_anatomy_sums",
        "plot_importance_by_classifier",
        "plot_importance_map",
        "plot_top_features",
        "plot_weight_map",
    ],
    "norms": ["plot_centiles", "plot_extreme_shares"],
    "regression": ["plot_gaps", "plot_predictions", "plot_residuals"],
    "scores": [
        "plot_audit",
        "plot_feature_counts",
        "plot_learning_curve",
        "plot_permutations",
        "plot_pipelines",
    ],
    "surfaces": [
        "plot_cluster_values",
        "plot_group_map",
        "plot_region_map",
        "plot_surface_pattern",
    ],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
