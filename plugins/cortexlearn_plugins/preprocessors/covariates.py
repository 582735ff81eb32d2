"""What the steps that use covariates share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cortexlearn import Array, Floats

Covariates: TypeAlias = Mapping[str, Array]
Medians: TypeAlias = Callable[[Floats], Floats] | None  # given where a step will be saved
Names: TypeAlias = str | Sequence[str]
Terms: TypeAlias = dict[str, dict[str, Any]]


def as_list(names: str | int | Sequence[str | int]) -> list[str]:
    """An option that takes one name or several."""
    given = [names] if isinstance(names, str | int) else names
    return list(dict.fromkeys(str(name) for name in given))


def least_squares(design: Floats, X: Floats) -> tuple[Floats, int]:
    """The least-norm slopes of X on a centred design, and the design's rank."""
    values, vectors = np.linalg.eigh(design.T @ design)
    real = values > 1e-10 * len(design)  # absolute, since the columns are standardised
    inverse = (vectors[:, real] / values[real]) @ vectors[:, real].T
    return inverse @ (design.T @ X), int(real.sum())
