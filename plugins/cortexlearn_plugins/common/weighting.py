"""The option `class_weight`, which most built-ins share."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from cortexlearn import Floats, Ints

ClassWeight: TypeAlias = Literal["balanced", "none"]


def row_weights(y: Ints, class_weight: str, sample_weight: Floats | None = None) -> Floats:
    """Each row's weight. They average 1, and balanced classes each have the same total."""
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    totals = np.bincount(y, weight)
    return weight * len(y) / (len(totals) * totals[y]) if class_weight == "balanced" else weight


def class_priors(y: Ints, class_weight: str) -> Floats:
    """Each class's share of the weight."""
    return np.bincount(y, row_weights(y, class_weight)) / len(y)


def sklearn_weight(class_weight: str) -> str | None:
    """The same choice as scikit-learn's `class_weight`."""
    return "balanced" if class_weight == "balanced" else None


def sklearn_priors(class_weight: str, n_classes: int) -> Floats | None:
    """The same choice as scikit-learn's `priors`."""
    return np.full(n_classes, 1 / n_classes) if class_weight == "balanced" else None
