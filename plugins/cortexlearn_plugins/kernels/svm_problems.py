"""States a fit of several classes as problems of two, in the terms that the solvers take."""

from __future__ import annotations

import itertools

import numpy as np

from cortexlearn import Floats, Ints
from cortexlearn_plugins.common.weighting import row_weights

MAX_GRAM_ROWS = 3000
_FEW_ROWS, _FEW_ROWS_FOR_SMALL_STEPS = 1000, 1800


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(n_classes), 2))


def pair_problems(y: Ints, class_weight: str) -> tuple[Floats, Floats]:
    """Signs, and caps at C = 1, of each pair of classes. The later class is the positive."""
    first, second = np.array(class_pairs(int(y.max()) + 1)).T[:, :, None]
    involved = (y == first) | (y == second)
    return np.where(y == second, 1.0, -1.0), involved * row_weights(y, class_weight)


def gram_pays(rows: int, columns: int, fits: int) -> bool:
    """Whether the dual is the faster way to a run of linear SVMs on up to this many columns.

    It starts slowly on many rows, but then follows small changes almost for nothing.
    """
    small_steps = fits >= max(16, columns / 4)
    return rows <= max(columns, _FEW_ROWS_FOR_SMALL_STEPS if small_steps else _FEW_ROWS)
