"""Sparsity-constrained dimensionality reduction: least squares with an l2,1 penalty."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from annotated_types import Interval

from cortexlearn import Array, Floats
from cortexlearn_plugins.kernels.jit import allocating_kernel, span

_TOLERANCE = 1e-8  # of the optimality conditions, as a share of the penalty
_MAX_PASSES = 200_000


def scdrm(X: Floats, y: Array, *, penalty: Annotated[float, Interval(gt=0, le=1)] = 0.1) -> Floats:
    """The norm of each row of W in min ‖XW + b − Y‖² + λ·Σ‖row of W‖, with Y one-hot.

    `penalty` is λ as a share of the least λ that makes W zero. Rows that are zero score just below
    0, in the order of their gradients. For a continuous target, Y is its z-scores: the lasso.
    """
    columns = np.ascontiguousarray((X - X[0].astype(np.float64)).T)
    columns -= columns.mean(axis=1, keepdims=True)
    if y.dtype.kind == "f":
        targets = y[:, None] / (y.std() or 1.0)
    else:
        # Centred one-hot rows span one dimension fewer than the classes, and rotating keeps norms.
        classes = int(y.max()) + 1
        targets = np.linalg.eigh(np.eye(classes) - 1 / classes)[1][y, 1:]
    residual = np.ascontiguousarray((targets - targets.mean(axis=0)).T, dtype=np.float64)
    threshold = penalty * np.linalg.norm(columns @ residual.T, axis=1).max()
    weights = np.zeros((len(columns), len(residual)))
    if not threshold:
        return np.zeros(len(columns))
    if not _descend(columns, residual, threshold, weights):
        raise ArithmeticError("the fit did not converge; scale the features or raise `penalty`")
    norms = np.linalg.norm(weights, axis=1)
    closeness = np.linalg.norm(columns @ residual.T, axis=1) / threshold
    return np.asarray(np.where(norms > 0, norms, 1e-15 * (closeness - 2)))


@allocating_kernel
def _descend(columns: Floats, residual: Floats, threshold: float, weights: Floats) -> bool:
    """Block coordinate descent for the group lasso, with passes over the non-zero rows in between.

    Invariant: `residual` is that of `weights`, and no step raises the objective.
    """
    width, n = columns.shape
    squares, pull = np.zeros(width), np.empty(len(residual))
    for j in span(0, width):
        for i in span(0, n):
            squares[j] += columns[j, i] ** 2
    active, everything = np.zeros(width, dtype=np.bool_), True
    for sweep in range(_MAX_PASSES):
        largest = 0.0
        for j in span(0, width):
            if squares[j] == 0 or not (everything or active[j]):
                continue
            norm = 0.0
            for k in span(0, len(pull)):
                total = squares[j] * weights[j, k]
                for i in span(0, n):
                    total += columns[j, i] * residual[k, i]
                pull[k], norm = total, norm + total * total
            active[j] = np.sqrt(norm) > threshold
            shrink = (1 - threshold / np.sqrt(norm)) / squares[j] if active[j] else 0.0
            for k in span(0, len(pull)):
                change = shrink * pull[k] - weights[j, k]
                if change != 0:
                    weights[j, k] = shrink * pull[k]
                    largest = max(largest, abs(change) * squares[j])
                    for i in span(0, n):
                        residual[k, i] -= change * columns[j, i]
        settled = largest <= _TOLERANCE * threshold
        if settled and everything:
            return True
        everything = settled or sweep % 32 == 31
    return False
