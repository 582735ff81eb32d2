"""The SVM's dual, solved exactly by a warm-started active-set method.

With β = αy, it minimises ½βᵀKβ − yᵀβ subject to Σβ = 0 and 0 ≤ βy ≤ cap. A row whose cap is 0
takes no part, so every pair of classes shares one Gram matrix. The residual is r = y − Kβ: at the
optimum it equals the intercept on every free row. The factor is of K + shift on the free rows,
which gives the same steps within Σβ = 0 and is definite whenever they are unique.
"""

import numpy as np

from cortexlearn import Floats, Ints
from cortexlearn_plugins.kernels.cholesky import absorb, append, backward, forward, remove
from cortexlearn_plugins.kernels.jit import compiled, span

TOLERANCE = 1e-9
WORST_TOLERANCE = 1e-5  # past this, rounding in K has hidden the answer
COUNT, SHIFT = 0, 1  # places in a problem's `state`; a shift of 0 marks its factor as stale
WORK_ROWS = 6


@compiled
def add_column(K: Floats, x: Floats, sign: float) -> None:
    """K ± x xᵀ. K may have more columns than rows: those of held-out rows."""
    for i in span(0, K.shape[0]):
        value = sign * x[i]
        for j in span(0, K.shape[1]):
            K[i, j] += value * x[j]


@compiled
def update_factor(x: Floats, free: Ints, U: Floats, state: Floats, work: Floats) -> None:
    """Follow `add_column(K, x, 1)` in a problem's factor."""
    size = int(state[COUNT])
    for place in span(0, size):
        work[0, place] = x[free[place]]
    absorb(U, 0, size, work[0])


@compiled
def _free_row(
    K: Floats, row: int, free: Ints, size: int, U: Floats, shift: float, column: Floats
) -> None:
    for place in span(0, size):
        column[place] = K[row, np.uint64(free[place])] + shift
    append(U, size, column, K[row, row] + shift)
    free[size] = row


@compiled
def _apply(K: Floats, beta: Floats, applied: Floats, r: Floats) -> None:
    """Bring the residual up to date with β."""
    n = len(beta)
    for i in span(0, n):
        change = beta[i] - applied[i]
        if change != 0:
            applied[i] = beta[i]
            for j in span(0, n):
                r[j] -= change * K[i, j]


@compiled
def intercept(r: Floats, y: Floats, cap: Floats, beta: Floats) -> float:
    """As libsvm: the mean over free rows, or with none the middle of the allowed range."""
    total, count, low, high = 0.0, 0, -np.inf, np.inf
    largest = 0.0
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


@compiled
def solve(
    K: Floats,
    y: Floats,
    cap: Floats,
    beta: Floats,
    free: Ints,
    U: Floats,
    state: Floats,
    work: Floats,
) -> float:
    """Move a feasible β to the optimum and give the intercept, or NaN if it was not reached."""
    n = len(y)
    r, applied, step, ones, gap, column = work[0], work[1], work[2], work[3], work[4], work[5]
    scale = 1e-300
    for i in span(0, n):
        r[i], applied[i], scale = y[i], 0.0, max(scale, K[i, i])
    _apply(K, beta, applied, r)
    size, shift, level = int(state[COUNT]), state[SHIFT], 0.0
    stale, unsolved, refinements = not scale / 64 < shift <= scale * 64, True, 0
    for _ in range(50 * n + 100):
        if stale:
            size, shift, stale, unsolved = 0, scale / 4, False, True
            for i in range(n):
                if 0 < beta[i] * y[i] < cap[i]:
                    _free_row(K, i, free, size, U, shift, column)
                    size += 1
        if unsolved:  # gap = U⁻ᵀ(r − level) and ones = U⁻ᵀ1, on the free rows
            level, unsolved = r[free[0]] if size else 0.0, False
            for place in span(0, size):
                gap[place], ones[place] = r[free[place]] - level, 1.0
            forward(U, size, gap)
            forward(U, size, ones)
        if size:
            along, length = 0.0, 0.0
            for place in span(0, size):
                along, length = along + gap[place] * ones[place], length + ones[place] ** 2
            level += along / length
            for place in span(0, size):
                step[place] = gap[place] - along / length * ones[place]
            backward(U, size, step)
            blocker = _advance(y, cap, beta, free, size, step)
            _apply(K, beta, applied, r)
            if blocker >= 0:
                remove(U, size, blocker, column)
                size, unsolved = size - 1, True
                for place in range(blocker, size):
                    free[place] = free[place + 1]
                continue
        total, error = 0.0, 0.0
        for i in span(0, n):
            total += abs(beta[i])
        for place in span(0, size):
            error = max(error, abs(r[free[place]] - level))
        tolerance = max(TOLERANCE, 4e-16 * scale * total)
        if not np.isfinite(total):
            break
        if error > tolerance:  # the factor has drifted: refine, and now and then rebuild it
            refinements += 1
            stale, unsolved = refinements % 4 == 0, True
            if refinements > 200:
                break
            continue
        worst, violation = _worst_row(r, level if size else -1e300, y, cap, beta)
        if violation <= 2 * tolerance:
            state[COUNT], state[SHIFT] = size, shift
            return intercept(r, y, cap, beta) if tolerance <= WORST_TOLERANCE else np.nan
        _free_row(K, worst, free, size, U, shift, column)
        rest = 1.0
        for place in span(0, size):
            gap[place], rest = 0.0, rest - column[place] * ones[place]
        gap[size], ones[size] = (r[worst] - level) * U[size, size], rest * U[size, size]
        size += 1
    beta[:], state[SHIFT] = 0.0, 0.0
    return np.nan


@compiled
def _advance(y: Floats, cap: Floats, beta: Floats, free: Ints, size: int, step: Floats) -> int:
    """Take as much of the step as the bounds allow. Gives the place that stopped it, or -1."""
    drift = 0.0
    for place in span(0, size):
        drift += step[place]
    share, blocker = 1.0, -1
    for place in range(size):
        step[place] -= drift / size  # or rounding would let Σβ wander
        i = free[place]
        alpha, move = beta[i] * y[i], step[place] * y[i]
        room = cap[i] - alpha if move > 0 else alpha
        if abs(move) * share > room:
            share, blocker = room / abs(move), place
    for place in range(size):
        i = free[place]
        alpha = (beta[i] + share * step[place]) * y[i]
        if place == blocker:
            alpha = cap[i] if step[place] * y[i] > 0 else 0.0
        beta[i] = min(max(alpha, 0.0), cap[i]) * y[i]
    return blocker


@compiled
def _worst_row(r: Floats, level: float, y: Floats, cap: Floats, beta: Floats) -> tuple[int, float]:
    """The row that most wants to move in a direction that its bounds allow."""
    worst, violation = -1, 0.0
    for i in range(len(y)):
        pull, alpha = (r[i] - level) * y[i], beta[i] * y[i]
        room = cap[i] - alpha if pull > 0 else alpha
        if abs(pull) > violation and room > 0:
            worst, violation = i, abs(pull)
    return worst, violation
