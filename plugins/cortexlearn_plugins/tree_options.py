"""The options that `cart`, `rf` and `ert` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Interval

from cortexlearn_plugins.kernels.tree_cuts import Growth
from cortexlearn_plugins.weighting import sklearn_weight

Criterion: TypeAlias = Literal["gini", "entropy"]
Count: TypeAlias = Annotated[int, Ge(1)]
MaxFeatures: TypeAlias = (
    Literal["all", "sqrt", "log2"] | Count | Annotated[float, Interval(gt=0, le=1)]
)
MaxDepth: TypeAlias = Count | Literal["none"]
MinSplit: TypeAlias = Annotated[int, Ge(2)]


def growth(options: Mapping[str, Any]) -> Growth:
    """The options in the builder's terms."""
    depth = options["max_depth"]
    return Growth(
        options["criterion"] == "entropy",
        options.get("splitter") == "random",
        options.get("bootstrap", False),
        2**31 if depth == "none" else depth,
        options.get("min_samples_split", 2),
        options["min_samples_leaf"],
    )


def for_sklearn(**options: Any) -> dict[str, Any]:
    """The options in scikit-learn's terms, which has None where TOML needs a word."""
    unlimited = {key: None for key, value in options.items() if value in ("all", "none")}
    return options | unlimited | {"class_weight": sklearn_weight(options["class_weight"])}
