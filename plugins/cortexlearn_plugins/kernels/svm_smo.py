"""Sequential minimal optimisation, for kernels that are not positive definite.

Such a dual has several local optima. Which one libsvm finds depends on its path, so this takes the
same path: from zero, with the pairs of Fan, Chen and Lin (2005), ties going to the later row.
Invariant: every step keeps β within its bounds and Σβ at 0.
"""

import numpy as np

from cortexlearn import Bools, Floats
from cortexlearn_plugins.kernels.jit import inlined, kernel, span, unsigned
from cortexlearn_plugins.kernels.svm_dual import Duals, intercept, reset_residual
from cortexlearn_plugins.kernels.vectorised import argmax

_TOLERANCE = 1e-7


@kernel
def solve_smo(matrices: Floats, duals: Duals, follows: Bools, scores: Floats) -> None:
    """Fill in each problem's held-out scores on each matrix, with NaN where it is unsolved."""
    n = matrices.shape[1]
    for at in range(len(matrices)):
        unbounded, last, bias = False, 0, 0.0
        for q in range(len(follows)):
            if not (follows[q] and unbounded):  # with no row at its cap, a larger C changes nothing
                bias, last = _solve(matrices[at], duals, q), q
                unbounded = not np.isnan(bias)
                for i in span(0, n):
                    unbounded &= abs(duals.beta[q, i]) <= duals.cap[q, i] * (1 - 1e-9)
            for j in range(scores.shape[2]):
                scores[at, q, j] = bias - duals.residual[last, n + j]


@inlined
def _solve(K: Floats, duals: Duals, q: int) -> float:
    """Fill in β and give the intercept, or NaN if no optimum was reached."""
    y, cap, beta, r = duals.y[q], duals.cap[q], duals.beta[q], duals.residual[q]
    floor, ceiling, own, merit = duals.work[0], duals.work[1], duals.work[2], duals.work[3]
    n, lowest = len(y), 0.0
    reset_residual(r, y)
    for row in range(n):
        beta[row], own[row] = 0.0, K[row, row]
        floor[row], ceiling[row] = min(cap[row] * y[row], 0.0), max(cap[row] * y[row], 0.0)
    for _ in range(200 * n):
        for row in span(0, n):  # libsvm's positive class is the first, so it starts by lowering
            below = lowest - r[row]
            merit[row] = below if beta[row] > floor[row] else -np.inf
        i = unsigned(argmax(merit, n))
        lowest, own_i, violators = r[i], own[i], 0
        for row in span(0, n):
            gap = max(r[row] - lowest, 0.0) * (beta[row] < ceiling[row])
            merit[row] = gap * gap / _curvature(own_i, own[row], K[i, row])
            violators += gap >= _TOLERANCE
        if not violators:
            return intercept(r, y, cap, beta)
        j = unsigned(argmax(merit, n))
        down, up = beta[i] - floor[i], ceiling[j] - beta[j]
        step = min((r[j] - lowest) / _curvature(own_i, own[j], K[i, j]), down, up)
        beta[i] = floor[i] if step == down else beta[i] - step
        beta[j] = ceiling[j] if step == up else beta[j] + step
        for row in span(0, len(r)):
            r[row] += step * (K[i, row] - K[j, row])
    return np.nan


@inlined
def _curvature(first: float, second: float, between: float) -> float:
    curvature = first + second - 2 * between
    return curvature if curvature > 0 else 1e-12
