"""The SVM's dual, solved exactly by a warm-started active-set method.

This is the textbook method for a convex quadratic program, with an updated Cholesky factor.
Invariant: β is always feasible, and rows outside the free set are at a bound.

With β = αy, it minimises ½βᵀKβ − yᵀβ subject to Σβ = 0 and 0 ≤ βy ≤ cap. A row whose cap is 0
takes no part, so every pair of classes shares one Gram matrix. The residual is r = y − Kβ: at the
optimum it equals the intercept on every free row. The factor is of K + shift on the free rows,
which gives the same steps within Σβ = 0 and is definite whenever they are unique.
"""

from typing import NamedTuple

import numpy as np

from cortexlearn import Floats, Ints
from cortexlearn_plugins.kernels.cholesky import (
    absorb,
    append,
    backward,
    forward,
    four_from,
    remove,
)
from cortexlearn_plugins.kernels.jit import compiled, inlined, signed, span, unsigned
from cortexlearn_plugins.kernels.vectorised import argmax

TOLERANCE = 1e-9
WORST_TOLERANCE = 1e-5  # past this, rounding in K has hidden the answer
_FREE_PER_JOINER = 16  # a step costs the square of the free rows, so many let more join at once


class Duals(NamedTuple):
    """Problems on one Gram matrix, each with what it keeps from one solve to the next."""

    y: Floats
    target: Floats  # y, less the part in the scores of any rows that were left out
    cap: Floats
    beta: Floats
    residual: Floats  # then −Kβ on any held-out rows, which K has as further columns
    free: Ints
    size: Ints  # of the free set, and -1 until the first solve
    factor: Floats
    shift: Floats  # 0 says that the factor and the residual are stale
    work: Floats
    changed: Ints


def start(signs: Floats, caps: Floats, held_out: int) -> Duals:
    """A problem for each row of `signs` and `caps`, with β at zero."""
    count, n = signs.shape
    return Duals(
        np.ascontiguousarray(signs),
        signs.copy(),
        np.ascontiguousarray(caps),
        np.zeros((count, n)),
        np.zeros((count, n + held_out)),
        np.zeros((count, n), dtype=np.int64),
        np.full(count, -1),
        np.empty((count, n, n)),
        np.zeros(count),
        np.empty((7, n + 4)),
        np.zeros(n + 4, dtype=np.int64),
    )


@compiled
def add_column(K: Floats, duals: Duals, x: Floats, sign: float) -> None:
    """K ± x xᵀ, with each problem's factor and residual kept in step.

    K may have more columns than rows: those of held-out rows.
    """
    beta, r, free, column = duals.beta, duals.residual, duals.free, duals.work[0]
    for i in span(0, K.shape[0]):
        value = sign * x[i]
        for j in span(0, K.shape[1]):
            K[i, j] += value * x[j]
    for q in span(0, len(beta)):
        if not duals.shift[q]:
            continue
        weight = 0.0
        for i in span(0, len(K)):
            weight += x[i] * beta[q, i]
        for i in span(0, len(x)):
            r[q, i] -= sign * weight * x[i]
        for place in span(0, duals.size[q]):
            column[place] = x[unsigned(free[q, place])]
        if not absorb(duals.factor[q], 0, duals.size[q], column, sign):
            duals.shift[q] = 0.0


@inlined
def solve(K: Floats, duals: Duals, q: int) -> float:
    """Move a feasible β to the optimum and give the intercept, or NaN if it was not reached."""
    y, cap, beta, r = duals.y[q], duals.cap[q], duals.beta[q], duals.residual[q]
    free, U, size, shift = duals.free[q], duals.factor[q], duals.size[q], duals.shift[q]
    applied, step, ones, gap = duals.work[1], duals.work[2], duals.work[3], duals.work[4]
    column, excess, wants = duals.work[0], duals.work[5], duals.work[6]
    n, scale, level = len(y), 1e-300, 0.0
    for i in span(0, n):
        applied[i], scale = beta[i], max(scale, K[i, i])
    stale, measure, refinements = not scale / 64 < shift <= scale * 64, True, 0
    for _ in range(50 * n + 100):
        if stale:
            size, shift, stale, measure = 0, scale / 4, False, True
            reset_residual(r, duals.target[q])
            for i in range(n):
                applied[i] = 0.0
                if 0 < beta[i] * y[i] < cap[i]:
                    size = _free_row(K, i, free, size, U, shift, column)
            _apply(K, beta, applied, r, duals.changed, duals.work[6])
        if measure:  # `excess` is r − level on the free rows; gap = U⁻ᵀexcess and ones = U⁻ᵀ1
            level, measure = r[free[0]] if size else 0.0, False
            for place in span(0, size):
                excess[place] = r[unsigned(free[place])] - level
            _project(U, size, excess, gap, ones)
        while size:  # Newton steps, until one is taken whole
            along, length = 0.0, 0.0
            for place in span(0, size):
                along += gap[place] * ones[place] * U[place, place]
                length += ones[place] * ones[place] * U[place, place]
            level += along / length
            for place in span(0, size):
                step[place] = gap[place] - along / length * ones[place]
            backward(U, size, step)
            share, blocker = _advance(y, cap, beta, free, size, step)
            if blocker < 0:
                break
            remove(U, size, blocker, column)
            size -= 1
            for place in range(size):
                source = place + (place >= blocker)
                free[place] = free[source]
                excess[place] = (1 - share) * (excess[source] - along / length)
            _project(U, size, excess, gap, ones)
        _apply(K, beta, applied, r, duals.changed, duals.work[6])
        total, error, inside = 0.0, 0.0, False
        for i in span(0, n):
            total += abs(beta[i])
        for place in span(0, size):
            i = unsigned(free[place])
            error, excess[place], gap[place] = max(error, abs(r[i] - level)), 0.0, 0.0
            inside |= (1e-10 * total < abs(beta[i])) & (abs(beta[i]) < cap[i] * (1 - 1e-10))
        tolerance = max(TOLERANCE, 4e-16 * scale * total)
        if refinements > 200 or not np.isfinite(total):
            break
        if error > tolerance:  # the factor has drifted: refine, and now and then rebuild it
            refinements += 1
            stale, measure = refinements % 4 == 0, True
            continue
        # With no free row there is no level. From below all, the highest residual wants most.
        against = level if size else -2 * (1 + scale * total)
        _violations(r, against, y, cap, beta, wants)
        worst = argmax(wants, n)
        violation = wants[worst]
        if violation <= 2 * tolerance:
            duals.size[q], duals.shift[q] = size, shift * (tolerance <= WORST_TOLERANCE)
            if tolerance > WORST_TOLERANCE:
                return np.nan
            return level if inside else intercept(r, y, cap, beta)
        for _ in range(1 + size // _FREE_PER_JOINER):
            rest, own = 1.0, r[worst] - level
            _free_row(K, worst, free, size, U, shift, column)
            excess[size] = own
            for place in span(0, size):
                rest, own = rest - column[place] * ones[place], own - column[place] * gap[place]
            ones[size], gap[size], wants[worst], size = rest, own, 0.0, size + 1
            if size < _FREE_PER_JOINER or U[size - 1, size - 1] * shift > 1e6:  # nearly dependent
                break
            worst = argmax(wants, n)
            if wants[worst] < max(violation / 4, 4 * tolerance):
                break
    for i in range(n):
        beta[i] = 0.0
    duals.shift[q] = 0.0
    return np.nan


@compiled
def reset_residual(r: Floats, y: Floats) -> None:
    """To that of β = 0."""
    for i in range(len(r)):
        r[i] = y[i] if i < len(y) else 0.0


@compiled
def _project(U: Floats, size: int, excess: Floats, gap: Floats, ones: Floats) -> None:
    for place in span(0, size):
        gap[place], ones[place] = excess[place], 1.0
    forward(U, size, gap)
    forward(U, size, ones)


@compiled
def _free_row(
    K: Floats, row: int, free: Ints, size: int, U: Floats, shift: float, column: Floats
) -> int:
    for place in span(0, size):
        column[place] = K[row, unsigned(free[place])] + shift
    append(U, size, column, K[row, row] + shift)
    free[size] = row
    return size + 1


@compiled
def _apply(K: Floats, beta: Floats, applied: Floats, r: Floats, rows: Ints, by: Floats) -> None:
    """Bring the residual up to date with β, four rows at a time."""
    count = unsigned(0)
    for i in span(0, len(beta)):
        change = beta[i] - applied[i]
        rows[count], by[count], applied[i] = i, change, beta[i]
        count += unsigned(change != 0)
    for place in span(count, count + unsigned(3)):
        rows[place], by[place] = 0, 0.0
    for first in range(0, signed(count), 4):
        a, b, c, d = four_from(first)
        ra, rb, rc, rd = unsigned(rows[a]), unsigned(rows[b]), unsigned(rows[c]), unsigned(rows[d])
        wa, wb, wc, wd = by[a], by[b], by[c], by[d]
        for j in span(0, len(r)):
            r[j] -= wa * K[ra, j] + wb * K[rb, j] + wc * K[rc, j] + wd * K[rd, j]


@compiled
def _advance(
    y: Floats, cap: Floats, beta: Floats, free: Ints, size: int, step: Floats
) -> tuple[float, int]:
    """Take as much of the step as the bounds allow: that share, and the place that stopped it."""
    drift = 0.0
    for place in span(0, size):
        drift += step[place]
    drift /= size
    share, blocker = 1.0, -1
    for place in span(0, size):
        i = unsigned(free[place])
        step[place] = move = (step[place] - drift) * y[i]  # or rounding would let Σβ wander
        reached = abs(beta[i]) + share * move
        if (reached < 0) | (reached > cap[i]):
            share, blocker = ((move > 0) * cap[i] - abs(beta[i])) / move, signed(place)
    for place in span(0, size):
        i = unsigned(free[place])
        beta[i] = min(max(abs(beta[i]) + share * step[place], 0.0), cap[i]) * y[i]
    if blocker >= 0:
        row = free[blocker]
        beta[row] = (step[blocker] > 0) * cap[row] * y[row]
    return share, blocker


@compiled
def _violations(
    r: Floats, level: float, y: Floats, cap: Floats, beta: Floats, wants: Floats
) -> None:
    """Fill `wants` with how much each row wants to move in a direction that its bounds allow."""
    for i in span(0, len(y)):
        pull, alpha = (r[i] - level) * y[i], abs(beta[i])
        wants[i] = abs(pull) * (((pull > 0) & (alpha < cap[i])) | ((pull < 0) & (alpha > 0)))


@compiled
def intercept(r: Floats, y: Floats, cap: Floats, beta: Floats) -> float:
    """As libsvm: the mean over free rows, or with none the middle of the allowed range."""
    total, count, low, high, largest = 0.0, 0, -np.inf, np.inf, 0.0
    for i in range(len(beta)):
        largest = max(largest, beta[i] * y[i])
    for i in range(len(beta)):
        if cap[i] > 0:
            alpha = beta[i] * y[i]
            at_zero = alpha <= 1e-10 * largest
            if not at_zero and alpha < cap[i] * (1 - 1e-10):
                total, count = total + r[i], count + 1
            elif at_zero == (y[i] > 0):
                low = max(low, r[i])
            else:
                high = min(high, r[i])
    return total / count if count else (low + high) / 2
