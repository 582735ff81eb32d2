"""The linear SVM on columns so unlike in size that a Gram matrix would round the answer away.

The augmented Lagrangian method (method of multipliers), with semismooth Newton steps.
Invariant: each multiplier stays between 0 and its row's cap.

The hinge is rounded off within a band of the margin, and the band narrows as the multipliers
settle, so the answer is that of the hinge itself. Only rows inside the band enter the Hessian.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn import Floats
from cortexlearn_plugins.kernels.factors import cholesky, solve

MARGIN_TOLERANCE = 1e-7


class _Rows(NamedTuple):
    """A row's multiplier is its `trial`, clipped to its cap."""

    signed: Floats
    cap: Floats
    stiffness: Floats
    trial: Floats


def solve_primal(signed: Floats, cap: Floats, weights: Floats, alpha: Floats) -> bool:
    """Improve `weights` and the dual `alpha` in place; true once optimal.

    `signed` holds the rows times their label, with the label last.
    """
    slack, band = 1 - signed @ weights, 1.0
    for _ in range(100):
        stiffness = cap / band
        exact = _minimise(_Rows(signed, cap, stiffness, alpha + stiffness * slack), weights, band)
        if not np.isfinite(weights).all():
            return False
        slack = 1 - signed @ weights
        reached = np.clip(alpha + stiffness * slack, 0, cap)
        change, alpha[:] = (np.abs(reached - alpha) / stiffness).max(), reached
        if exact and change < MARGIN_TOLERANCE:
            weights[-1] += best_intercept(signed[:, -1], cap, slack)
            return True
        free = alpha[(alpha > 0) & (alpha < cap)]
        # The band only has to be narrow beside the alphas, which are tiny on unscaled columns.
        band = max(band / 4, min(band, 1e-6 * cap.max() / free.max(initial=1e-100)))
    return False


def best_intercept(y: Floats, cap: Floats, slack: Floats) -> float:
    """The move to the least hinge loss: a weighted quantile, or a flat stretch's middle."""
    kinks = y * slack
    order = np.argsort(kinks)
    levels = cap[y > 0].sum() * np.array([1 - 1e-10, 1 + 1e-10])
    return float(kinks[order[np.searchsorted(np.cumsum(cap[order]), levels)]].mean())


def _minimise(rows: _Rows, weights: Floats, enough: float) -> bool:
    """Newton steps to the minimum, which gives true.

    While the band is crowded, a step that moves no margin by `enough` is close enough.
    """
    signed, cap, stiffness, trial = rows
    for _ in range(100):
        gradient = np.append(weights[:-1], 0) - np.clip(trial, 0, cap) @ signed
        above, below = trial > 0, trial < cap
        part = signed[above & below] * np.sqrt(stiffness[above & below, None])
        hessian, crowd = part.T @ part, len(part)
        diagonal = np.einsum("ii->i", hessian)
        diagonal *= 1 + 1e-14
        diagonal[:-1] += 1
        diagonal[-1] += 0 if crowd else stiffness.max()
        if (factor := cholesky(hessian)) is None:
            weights[:] = np.nan
            return False
        step = solve(factor, -gradient)
        gain = signed @ step
        if (largest := np.abs(gain).max()) < MARGIN_TOLERANCE / 10:
            return True
        along, square = float(weights[:-1] @ step[:-1]), float(step[:-1] @ step[:-1])
        length = _line_search(along, square, rows, gain)
        weights += length * step
        trial -= length * stiffness * gain
        if crowd and ((trial > 0) == above).all() and ((trial < cap) == below).all():
            return True  # the loss is quadratic between here and there, so the step was exact
        if largest * max(length, 1) < enough and crowd > len(weights):
            return False
    return False


def _line_search(offset: float, curvature: float, rows: _Rows, gain: Floats) -> float:
    """The zero of the slope along the step, which is piecewise linear and rising."""
    rate = rows.stiffness * gain
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(100):
        active = np.clip(rows.trial - length * rate, 0, rows.cap)
        slope = float(offset + length * curvature - active @ gain)
        rise = float(curvature + (rate * gain) @ ((active > 0) & (active < rows.cap)))
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / max(rise, 1e-300)
        if abs(guess - length) < 1e-9 * length:
            return guess
        length = guess if low < guess < min(high, 4 * length) else min((low + high) / 2, 4 * length)
    return length
