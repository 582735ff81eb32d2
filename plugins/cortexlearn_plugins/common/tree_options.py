"""The options that the trees and forests share."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Interval

Criterion: TypeAlias = Literal["gini", "entropy"]
Count: TypeAlias = Annotated[int, Ge(1)]
MaxFeatures: TypeAlias = (
    Literal["all", "sqrt", "log2"] | Count | Annotated[float, Interval(gt=0, le=1)]
)
MaxDepth: TypeAlias = Count | Literal["none"]
MinSplit: TypeAlias = Annotated[int, Ge(2)]


def for_sklearn(**options: Any) -> dict[str, Any]:
    """The options in scikit-learn's terms, which has None where TOML needs a word."""
    options["random_state"] = options.pop("seed")
    return options | {key: None for key, value in options.items() if value in ("all", "none")}
