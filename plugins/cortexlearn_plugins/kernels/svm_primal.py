"""The linear SVM without a Gram matrix, for many rows or columns of very different size.

An augmented Lagrangian with Newton steps. The hinge is rounded off within a band of the margin,
and the band narrows as the multipliers settle, so the answer is that of the hinge itself. Only rows
inside the band enter the Hessian, and only rows near it enter a step.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from cortexlearn import Floats

_TOLERANCE = 1e-7  # on the margins
_FEW_ROWS = 500  # leaving out fewer saves nothing


class _Rows(NamedTuple):
    """Rows times their label, with the label last. A multiplier is `trial` clipped to its cap."""

    signed: Floats
    cap: Floats
    stiffness: Floats
    trial: Floats


def with_labels(X: Floats, y: Floats) -> Floats:
    """The form in which `solve_primal` takes rows: their product with the weights is the margin."""
    signed = np.empty((len(X), X.shape[1] + 1))
    np.multiply(X, y[:, None], out=signed[:, :-1])
    signed[:, -1] = y
    return signed


def solve_primal(signed: Floats, cap: Floats, weights: Floats, alpha: Floats) -> bool:
    """Improve `weights` (intercept last) and the dual `alpha` in place; true once optimal."""
    slack, pull = 1 - signed @ weights, alpha @ signed
    band, moved = 1.0, np.inf
    for _ in range(100):
        stiffness = cap / band
        trial = alpha + stiffness * slack
        # Rows further than this from the band are assumed to stay outside it.
        reach = max(3 * band, min(moved, 1e9)) * stiffness
        near: Any = np.flatnonzero((trial > -reach) & (trial < cap + reach) & (cap > 0))
        assumed = np.clip(trial, 0, cap)
        if len(near) and 2 * len(near) + _FEW_ROWS < len(cap):
            pull = _changed(pull, assumed - alpha, signed)
        else:
            near, pull = slice(None), assumed @ signed
        rows = _Rows(signed[near], cap[near], stiffness[near], trial[near].copy())
        exact = _minimise(rows, weights, pull, band)
        if not np.isfinite(weights).all():
            return False
        assumed[near] = np.clip(rows.trial, 0, rows.cap)
        before, slack = slack, 1 - signed @ weights
        reached, moved = np.clip(alpha + stiffness * slack, 0, cap), np.abs(slack - before).max()
        strayed = reached != assumed
        strayed[near] = False
        if strayed.any():  # take the same band again, with more rows
            pull, moved = _changed(pull, alpha - assumed, signed), 2 * moved
            continue
        change = (np.abs(reached - alpha)[cap > 0] / stiffness[cap > 0]).max()
        alpha[:], pull = reached, _changed(pull, reached - assumed, signed)
        if exact and change < _TOLERANCE:
            weights[-1] += _intercept_change(signed[:, -1], cap, slack)
            return True
        free = alpha[(alpha > 0) & (alpha < cap)]
        # The band only has to be narrow beside the alphas, which are tiny on unscaled columns.
        band = max(band / 4, min(band, 1e-6 * cap.max() / free.max(initial=1e-100)))
    return False


def _intercept_change(y: Floats, cap: Floats, slack: Floats) -> float:
    """To the least hinge loss, a weighted quantile; or to its middle where the loss is flat."""
    kinks = y * slack
    order = np.argsort(kinks)
    levels = cap[y > 0].sum() * np.array([1 - 1e-10, 1 + 1e-10])
    return float(kinks[order[np.searchsorted(np.cumsum(cap[order]), levels)]].mean())


def _changed(pull: Floats, change: Floats, signed: Floats) -> Floats:
    rows = np.flatnonzero(change)
    return pull + (change @ signed if 4 * len(rows) > len(change) else change[rows] @ signed[rows])


def _minimise(rows: _Rows, weights: Floats, pull: Floats, enough: float) -> bool:
    """Newton steps to the minimum, which gives true.

    While the band is crowded, a step that moves no margin by `enough` is close enough.
    """
    signed, cap, stiffness, trial = rows
    active = np.clip(trial, 0, cap)
    curvature, counted = np.empty(0), np.zeros(len(cap), dtype=bool)
    for _ in range(100):
        gradient = np.append(weights[:-1], 0) - pull
        inside = (trial > 0) & (trial < cap)
        crowd, changed = inside.sum(), np.flatnonzero(inside != counted)
        if crowd > _FEW_ROWS // 5 and 2 * len(changed) < crowd:
            part = signed[changed]
            curvature += part.T * np.where(inside, stiffness, -stiffness)[changed] @ part
        else:
            part = signed[inside] * np.sqrt(stiffness[inside, None])
            curvature = part.T @ part
        hessian, counted = curvature.copy(), inside
        diagonal = np.einsum("ii->i", hessian)
        diagonal *= 1 + 1e-14
        diagonal[:-1] += 1
        diagonal[-1] += 0 if crowd else stiffness.max()
        _, step, failed = lapack.dposv(hessian.T, -gradient, lower=True, overwrite_a=True)
        if failed:
            weights[:] = np.nan
            return False
        gain = signed @ step
        if (largest := np.abs(gain).max()) < _TOLERANCE / 10:
            return True
        fixed = (pull @ step) - active @ gain  # of the rows that are left out
        length = _line_search(weights[:-1] @ step[:-1] - fixed, step[:-1] @ step[:-1], rows, gain)
        weights += length * step
        above = trial > 0, trial < cap
        trial -= length * stiffness * gain
        before, active = active, np.clip(trial, 0, cap)
        pull[:] = _changed(pull, active - before, signed)
        if crowd and ((trial > 0) == above[0]).all() and ((trial < cap) == above[1]).all():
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
