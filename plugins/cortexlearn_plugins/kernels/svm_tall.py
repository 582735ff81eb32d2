"""The linear SVM on more rows than a Gram matrix pays for.

Only rows near the margin decide the answer. Rough steps (ADMM, in single precision) find them, on
fewer rows each round, and the exact dual is solved on the last few. Every row is then checked.
Invariant: a solution is accepted only if all rows meet the optimality conditions, so the rough
steps change the time and never the answer.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cortexlearn import Array, Bools, Floats, Ints
from cortexlearn_plugins.kernels import factors, svm_dual
from cortexlearn_plugins.kernels.svm_paths import solve_one
from cortexlearn_plugins.kernels.svm_primal import MARGIN_TOLERANCE, best_intercept, solve_primal

_SHRINK = 4  # from one round's rows to the next's
_STEPS, _MOST_BATCHES = 6, 12
_RELAXATION = 1.7
# A round ends when a batch of steps moves the margins by this share of their spread.
_LOOSE, _SETTLED = 0.4, 0.06
_EXACT_ROUNDS = 12


class _Round(NamedTuple):
    """Rows in single precision, their products, and the pull of all other rows on the weights."""

    rows: Array
    moments: Array
    outside: Array


class TallProblem:
    """Rows of two classes, ready to be solved at any C. `y` is ±1 on the rows `involved`."""

    def __init__(self, X: Floats, y: Floats, involved: Bools) -> None:
        self._involved = slice(None) if involved.all() else involved
        X, self._y = X[self._involved], y[self._involved]
        self._signed = np.empty((len(X), X.shape[1] + 1))  # times the weights, gives the margins
        np.multiply(X, self._y[:, None], out=self._signed[:, :-1])
        self._signed[:, -1] = self._y

    def solve(self, cap: Floats, weights: Floats, alpha: Floats) -> bool:
        """Improve `weights` (intercept last) and the dual `alpha` in place; true once optimal."""
        cap, own = cap[self._involved], alpha[self._involved]
        with np.errstate(all="ignore"):  # rough steps that overflow are dropped
            slack = self._approach(cap, weights, own)
        solved = self._finish(cap, weights, own, slack)
        solved = solved or solve_primal(self._signed, cap, weights, own)
        alpha[self._involved] = own
        return solved

    @cached_property
    def _everyone(self) -> _Round:
        rough = self._signed.astype(np.float32)
        return _Round(rough, rough.T @ rough, np.zeros(rough.shape[1]))

    def _approach(self, cap: Floats, weights: Floats, alpha: Floats) -> Array:
        """Come close to the optimum, and give each row's shortfall from the margin there."""
        rough, part, count = self._everyone.rows, self._everyone, len(cap)
        near: Any = slice(None)
        while True:
            last = (count := count // _SHRINK) < _with_room(len(weights))
            start = cap[near], weights, alpha[near]
            weights[:], alpha[near] = _admm(part, *start, _SETTLED if last else _LOOSE)
            slack: Array = 1 - rough @ weights.astype(np.float32)
            if last:
                return slack
            near = _nearest(_clearance(alpha, cap, slack), count)
            rows, others = rough[near], alpha.astype(np.float32)
            others[near] = 0
            part = _Round(rows, rows.T @ rows, others @ rough)

    def _finish(self, cap: Floats, weights: Floats, alpha: Floats, slack: Array) -> bool:
        """Solve the dual of the rows nearest the margin, until no other row objects."""
        y, most = self._y, 3 * _with_room(len(weights))  # ties can put most rows on the margin
        _balance(alpha, cap, y, _clearance(alpha, cap, slack))
        clearance, slopes = _clearance(alpha, cap, slack), alpha @ self._signed[:, :-1]
        for _ in range(_EXACT_ROUNDS):
            unsettled = int((clearance <= MARGIN_TOLERANCE).sum())
            near = _nearest(clearance, min(_with_room(unsettled), most))
            X = self._signed[near, :-1] * y[near, None]
            duals = svm_dual.start(y[None, near], cap[None, near], 0)
            beta = duals.beta[0]
            beta[:] = alpha[near] * y[near]
            slopes -= beta @ X
            duals.target[0] -= X @ slopes
            if not solve_one(X @ X.T, duals):
                return False
            slopes += beta @ X
            alpha[near], weights[:-1], weights[-1] = np.abs(beta), slopes, 0
            slack = 1 - self._signed @ weights
            weights[-1] = best_intercept(y, cap, slack)
            clearance = _clearance(alpha, cap, slack - weights[-1] * y)
            if clearance.min() > -MARGIN_TOLERANCE:
                return True
        return False


def _with_room(rows: int) -> int:
    """Enough for these rows and for those that may take their place on the margin."""
    return int(1.4 * rows) + 64


def _clearance(alpha: Floats, cap: Floats, slack: Array) -> Floats:
    """How far each margin may move before its row's alpha must. Negative where it must already."""
    return np.minimum(np.where(alpha < cap, -slack, np.inf), np.where(alpha > 0, slack, np.inf))


def _nearest(clearance: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(clearance, min(count, len(clearance)) - 1)[:count])


def _balance(alpha: Floats, cap: Floats, y: Floats, clearance: Floats) -> None:
    """Make the two classes' alphas sum alike, as the dual needs, by changing the least settled."""
    excess, order = alpha @ y, np.argsort(clearance)
    lowers = y[order] * excess > 0
    room = np.where(lowers, alpha[order], (cap - alpha)[order])
    taken = np.clip(abs(excess) - (np.cumsum(room) - room), 0, room)
    alpha[order] += np.where(lowers, -taken, taken)
    np.clip(alpha, 0, cap, out=alpha)


def _admm(
    part: _Round, cap: Floats, weights: Floats, alpha: Floats, settled: float
) -> tuple[Floats, Floats]:
    """Better weights and alphas. A row's alpha is its `trial`, clipped to its cap."""
    rows, ridge = part.rows, np.append(np.ones(len(weights) - 1), 0)
    ceiling, found, w = cap.astype(np.float32), alpha.astype(np.float32), weights.copy()
    slack, stiffness, factor = 1 - rows @ w.astype(np.float32), 0.0, None
    for _ in range(_MOST_BATCHES):
        # The steps are quickest where alphas and slacks count alike.
        spread = max(float(np.linalg.norm(slack)), 1e-3)
        fitting = float(np.linalg.norm(found) or np.linalg.norm(cap)) / spread
        if not stiffness / 2 < fitting < stiffness * 2:
            stiffness, trial = fitting, found + fitting * slack
            factor = factors.preconditioner(part.moments, stiffness, ridge)
        if factor is None:
            return weights, alpha
        before = slack
        for _ in range(_STEPS):
            push = 2 * found - trial + stiffness * slack
            w += factors.solve(factor, push @ rows + part.outside - ridge * w)
            slack = 1 - rows @ w.astype(np.float32)
            trial += _RELAXATION * (found + stiffness * slack - trial)
            found = np.minimum(np.maximum(trial, 0), ceiling)
        if not np.linalg.norm(slack - before) > settled * spread:
            break
    if not np.isfinite(trial).all():
        return weights, alpha
    return w, np.where(found < ceiling, np.minimum(found, cap), cap)
