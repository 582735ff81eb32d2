"""Sequential minimal optimisation, for kernels that are not positive definite.

Such a dual has several local optima. Which one libsvm finds depends on its path, so this takes the
same path: from zero, with the pairs of Fan, Chen and Lin (2005), ties going to the later row.
Invariant: every step keeps β within its bounds and Σβ at 0.
"""

import numpy as np

from cortexlearn import Bools, Floats
from cortexlearn_plugins.kernels.jit import compiled, inlined, kernel, span, unsigned
from cortexlearn_plugins.kernels.svm_dual import Duals, intercept, reset_residual
from cortexlearn_plugins.kernels.vectorised import LOWEST, PLACE_BITS, tagged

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


@compiled
def _solve(K: Floats, duals: Duals, q: int) -> float:
    """Fill in β and give the intercept, or NaN if no optimum was reached."""
    y, cap, beta, r = duals.y[q], duals.cap[q], duals.beta[q], duals.residual[q]
    floor, ceiling, own = duals.work[0], duals.work[1], duals.work[2]
    n, i, j, step, lowest = len(y), unsigned(0), unsigned(0), 0.0, 0.0
    reset_residual(r, y)
    for row in range(n):
        beta[row], own[row] = 0.0, K[row, row]
        floor[row], ceiling[row] = min(cap[row] * y[row], 0.0), max(cap[row] * y[row], 0.0)
    for _ in range(200 * n):
        best = LOWEST
        for row in span(0, n):  # libsvm's positive class is the first, so it starts by lowering
            r[row] = moved = r[row] + step * (K[i, row] - K[j, row])
            best = max(best, tagged(lowest - moved if beta[row] > floor[row] else -np.inf, row))
        i = unsigned(best & PLACE_BITS)
        lowest, own_i, violators, best = r[i], own[i], 0, LOWEST
        for row in span(0, n):
            gap = max(r[row] - lowest, 0.0) * (beta[row] < ceiling[row])
            best = max(best, tagged(gap * gap / _curvature(own_i, own[row], K[i, row]), row))
            violators += gap >= _TOLERANCE
        if not violators:
            for row in span(0, n):
                share = beta[row]
                for held_out in span(n, len(r)):
                    r[held_out] -= share * K[row, held_out]
            return intercept(r, y, cap, beta)
        j = unsigned(best & PLACE_BITS)
        down, up = beta[i] - floor[i], ceiling[j] - beta[j]
        step = min((r[j] - lowest) / _curvature(own_i, own[j], K[i, j]), down, up)
        beta[i] = floor[i] if step == down else beta[i] - step
        beta[j] = ceiling[j] if step == up else beta[j] + step
    return np.nan


@inlined
def _curvature(first: float, second: float, between: float) -> float:
    curvature = first + second - 2 * between
    return curvature if curvature > 0 else 1e-12
