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
}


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


def score(metric: str, value: float) -> str:
    """Areas and Brier scores as fractions, rates as percentages."""
    return fixed(value, 3) if metric in ("auc", "brier") else percent(value)


def interval(row: Mapping[str, Any], metric: str) -> str:
    """Such as "52.1–73.0%"."""
    low, high = (score(metric, row[f"{metric}_{end}"]) for end in ("low", "high"))
    return ABSENT if low == ABSENT else f"{low.removesuffix('%')}–{high}"


def estimate(row: Mapping[str, Any], metric: str) -> str:
    """A table's cell: the score, and on a second line its interval."""
    value, bounds = score(metric, row[metric]), interval(row, metric)
    return value if bounds == ABSENT else f"{value}\n({bounds})"


def signed_estimate(row: Mapping[str, Any], name: str, factor: float = 1) -> str:
    """The same for a difference, whose bounds may be negative."""
    value, low, high = (fixed(row[name + end] * factor) for end in ("", "_low", "_high"))
    return value if low == ABSENT else f"{value}\n({low} to {high})"


def series(items: Iterable[object], last: str = "and") -> str:
    """`a, b and c`."""
    texts = [str(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
