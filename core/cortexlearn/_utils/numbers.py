"""Numbers and lists as a paper prints them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

ABSENT = "–"
METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "auc": "AUC",
    "adjusted_auc": "adjusted AUC",
    "adjusted_balanced_accuracy": "adjusted balanced accuracy",
    "mae": "mean absolute error",
    "rmse": "root mean squared error",
    "r2": "R²",
    "r": "correlation",
    "adjusted_r": "adjusted correlation",
}


def is_rate(metric: str) -> bool:
    """Whether a metric is a share of people, and so is printed as a percentage."""
    return metric.endswith(("accuracy", "sensitivity", "specificity", "ppv", "npv"))


def number(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    if math.isnan(value):
        return ABSENT
    whole = abs(value) >= 99.95 or value % 1 == 0
    return format(value, "z,.0f" if whole else "#.3g").replace("-", "−")


def fixed(value: float, digits: int = 2) -> str:
    """A set number of decimals."""
    return ABSENT if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def percent(share: float, digits: int = 1) -> str:
    """A share of 1 as a percentage."""
    return ABSENT if math.isnan(share) else f"{share:.{digits}%}"


def p_value(value: float) -> str:
    """Three decimals, and never a zero."""
    return "<0.001" if value < 0.001 else fixed(value, 3)


def stated_p(value: float) -> str:
    """Such as "p = 0.012" or "p < 0.001"."""
    return f"p = {p_value(value)}".replace("= <", "< ")


def score(metric: str, value: float) -> str:
    """Rates as percentages, areas and correlations to three decimals, and the rest as numbers."""
    if metric.removeprefix("adjusted_") in ("auc", "brier", "r", "r2"):
        return fixed(value, 3)
    return percent(value) if is_rate(metric) else number(value)


def interval(row: Mapping[str, Any], metric: str) -> str:
    """Such as "52.1–73.0%", or "−0.12 to 0.04"."""
    low, high = (score(metric, row[f"{metric}_{end}"]) for end in ("low", "high"))
    between = " to " if low.startswith("−") else "–"
    return ABSENT if low == ABSENT else f"{low.removesuffix('%')}{between}{high}"


def estimate(row: Mapping[str, Any], metric: str, between: str = "\n") -> str:
    """The score and its interval, which a table's cell puts on a second line."""
    value, bounds = score(metric, row[metric]), interval(row, metric)
    return value if bounds == ABSENT else f"{value}{between}({bounds})"


def signed_estimate(
    row: Mapping[str, Any], name: str, factor: float = 1, digits: int = 2, between: str = "\n"
) -> str:
    """The same for a difference, to a set number of decimals."""
    value, low, high = (fixed(row[name + end] * factor, digits) for end in ("", "_low", "_high"))
    return value if low == ABSENT else f"{value}{between}({low} to {high})"


def series(items: Iterable[object], last: str = "and") -> str:
    """`a, b and c`."""
    texts = [str(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
