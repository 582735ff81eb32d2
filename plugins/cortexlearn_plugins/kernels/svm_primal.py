"""The linear SVM without a Gram matrix, for many rows or columns of very different size.

An augmented Lagrangian with Newton steps. Only rows near the margin enter the Hessian, and the
answer is that of the dual, not of a smoothed loss.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from cortexlearn import Floats
from cortexlearn_plugins.kernels.svm_dual import intercept

_TOLERANCE = 1e-7  # on the margins


def solve_primal(X: Floats, y: Floats, cap: Floats, weights: Floats, alpha: Floats) -> bool:
    """Improve `weights` (intercept last) and the dual `alpha` in place; true once optimal."""
    slack = 1 - y * (X @ weights[:-1] + weights[-1])
    band = 1.0  # rows whose slack is within about this of 0 are treated as free
    for _ in range(200):
        stiffness = cap / band
        try:
            solved = _minimise(X, y, cap, weights, alpha, slack, stiffness)
        except LinAlgError:
            return False
        moved = np.clip(alpha + stiffness * slack, 0, cap)
        change = np.abs(moved - alpha)[cap > 0] / stiffness[cap > 0]
        alpha[:] = moved
        if solved and change.max() < _TOLERANCE:
            weights[-1] = intercept(y - X @ weights[:-1], y, cap, alpha * y)
            return True
        free = alpha[(alpha > 0) & (alpha < cap)]
        # The band only has to be narrow beside the alphas, which are tiny on unscaled columns.
        band = max(band / 4, min(band, 1e-6 * cap.max() / free.max(initial=1e-300)))
    return False


def _minimise(
    X: Floats,
    y: Floats,
    cap: Floats,
    weights: Floats,
    alpha: Floats,
    slack: Floats,
    stiffness: Floats,
) -> bool:
    counted, pull = np.zeros(len(y)), np.zeros(X.shape[1])
    for _ in range(100):
        trial = alpha + stiffness * slack
        active = np.clip(trial, 0, cap)
        changed = np.flatnonzero(active != counted)
        if len(changed) > len(y) // 4:
            pull = (active * y) @ X
        else:
            pull += ((active - counted) * y)[changed] @ X[changed]
        counted = active
        gradient = np.append(weights[:-1] - pull, -active @ y)
        near = np.flatnonzero((trial > 0) & (trial < cap))
        rows = np.column_stack([X[near], np.ones(len(near))]) * np.sqrt(stiffness[near, None])
        hessian = rows.T @ rows
        diagonal = np.diag_indices_from(hessian)
        hessian[diagonal] *= 1 + 1e-14
        hessian[diagonal] += np.append(np.ones(X.shape[1]), 0 if len(near) else stiffness.max())
        step = -cho_solve(cho_factor(hessian, check_finite=False), gradient, check_finite=False)
        gain = y * (X @ step[:-1] + step[-1])
        if np.abs(gain).max() < _TOLERANCE / 10:
            return True
        length = _line_search(weights[:-1], step[:-1], trial, stiffness, gain, cap)
        weights += length * step
        slack -= length * gain
        after = alpha + stiffness * slack
        if (
            len(near)
            and ((after > 0) == (trial > 0)).all()
            and ((after < cap) == (trial < cap)).all()
        ):
            return True  # the loss is quadratic between here and there, so the step was exact
    return False


def _line_search(
    weights: Floats, step: Floats, trial: Floats, stiffness: Floats, gain: Floats, cap: Floats
) -> float:
    """The zero of the slope along the step, which is piecewise linear and rising."""
    rate, offset, curvature = stiffness * gain, weights @ step, step @ step
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(60):
        active = np.clip(trial - length * rate, 0, cap)
        slope = float(offset + length * curvature - active @ gain)
        rise = curvature + (rate * gain) @ ((active > 0) & (active < cap))
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / max(float(rise), 1e-300)
        if abs(guess - length) < 1e-9 * length:
            break
        length = guess if low < guess < min(high, 4 * length) else min((low + high) / 2, 4 * length)
    return length
