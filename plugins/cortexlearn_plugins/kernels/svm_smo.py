"""Sequential minimal optimisation, for kernels that are not positive definite.

Such a dual has several local optima. Which one libsvm finds depends on its path, so this takes the
same path: from zero, with the pairs of Fan, Chen and Lin (2005), ties going to the later row.
"""

import numpy as np

from cortexlearn import Floats
from cortexlearn_plugins.kernels.jit import compiled, span
from cortexlearn_plugins.kernels.svm_dual import Duals, intercept, reset_residual

_TOLERANCE = 1e-7


@compiled
def solve_smo(K: Floats, duals: Duals, q: int) -> float:
    """Fill in β and give the intercept, or NaN if no optimum was reached."""
    y, cap, beta, r = duals.y[q], duals.cap[q], duals.beta[q], duals.residual[q]
    n = len(y)
    reset_residual(r, y)
    for row in range(n):
        beta[row] = 0.0
    for _ in range(200 * n):
        i, j, lowest, best = -1, -1, np.inf, 0.0
        for row in range(n):  # libsvm has the first class as its positive, so it starts by lowering
            if beta[row] > min(cap[row] * y[row], 0.0) and r[row] <= lowest:
                i, lowest = row, r[row]
        highest = lowest
        for row in range(n):
            if beta[row] < max(cap[row] * y[row], 0.0) and r[row] > lowest:
                highest = max(highest, r[row])
                gain = (r[row] - lowest) ** 2 / _curvature(K, i, row)
                if gain >= best:
                    j, best = row, gain
        if highest - lowest < _TOLERANCE:
            return intercept(r, y, cap, beta)
        floor, ceiling = min(cap[i] * y[i], 0.0), max(cap[j] * y[j], 0.0)
        step = min((r[j] - lowest) / _curvature(K, i, j), beta[i] - floor, ceiling - beta[j])
        beta[i] = floor if step == beta[i] - floor else beta[i] - step
        beta[j] = ceiling if step == ceiling - beta[j] else beta[j] + step
        for row in span(0, len(r)):
            r[row] += step * (K[i, row] - K[j, row])
    return np.nan


@compiled
def _curvature(K: Floats, i: int, j: int) -> float:
    curvature: float = K[i, i] + K[j, j] - 2 * K[i, j]
    return curvature if curvature > 0 else 1e-12
