"""Penalised logistic regression by proximal Newton steps.

It minimises Σ weight·log(1 + exp(−y·f)) + l1·‖w‖₁ + l2·‖w‖²/2. The last row of `columns` is all
ones, and its coefficient, the intercept, is not penalised. A Hessian is kept for as long as steps
converge fast with it, and each quadratic model is solved exactly, so the scale of a column does
not matter. The model's solver is the feature-sign search for the lasso. Invariant: a step is
halved until the objective falls, and a fit ends only when the exact gradient promises no more.
"""

from typing import NamedTuple

import numpy as np

from cortexlearn import Bools, Floats, Ints
from cortexlearn_plugins.kernels.cholesky import append, backward, forward, remove
from cortexlearn_plugins.kernels.jit import allocating_kernel, compiled, span
from cortexlearn_plugins.kernels.vectorised import copy, decay, log1p

MAX_MEMBERS = 2500  # columns in a Hessian
TOLERANCE = 1e-12  # the fall that a step promises, as a share of the objective
_BLOCK = 64


class Loss(NamedTuple):
    """`y` is ±1 and `weight` is for each row; `l1` and `l2` are for each fit."""

    y: Floats
    weight: Floats
    l1: Floats
    l2: Floats
    max_steps: int


@compiled
def _objective(loss: Loss, fit: int, f: Floats, w: Floats, miss: Floats) -> float:
    """At scores f. Also leaves in `miss` each row's probability of the wrong class."""
    y, weight, l1, l2, total = loss.y, loss.weight, loss.l1[fit], loss.l2[fit], 0.0
    for i in span(0, len(f)):
        margin = y[i] * f[i]
        odds = decay(margin)
        miss[i] = (odds if margin > 0 else 1.0) / (1 + odds)
        total += weight[i] * (log1p(odds) + max(-margin, 0.0))
    for j in span(0, len(w) - 1):
        total += l1 * abs(w[j]) + l2 / 2 * w[j] ** 2
    return total


@compiled
def _members(w: Floats, gradient: Floats, l1: float, rows: int) -> Ints:
    """The columns worth a place in the Hessian: those in use, and those most likely to join."""
    width = len(w)
    if l1 == 0 or 8 * width < rows:
        return np.arange(width)
    bar = 0.8 * l1
    while True:
        members, count, joining = np.empty(width, dtype=np.int64), 0, 0
        strongest = 0.0
        for j in range(width):
            joins = w[j] == 0 and abs(gradient[j]) >= bar
            if joins or w[j] != 0 or j == width - 1:
                members[count], count, joining = j, count + 1, joining + joins
                strongest = max(strongest, abs(gradient[j]) * joins)
        if joining <= 16 + max(rows // 4, count - joining) or bar > 0.999 * strongest:
            return members[:count]
        bar = min(bar * 1.2, (bar + strongest) / 2)


@compiled
def _hessian(
    columns: Floats, members: Ints, weight: Floats, miss: Floats, penalty: float
) -> Floats:
    """Of the loss alone. It only steers the steps, so single precision serves where its rounding
    is far below the penalty."""
    count, n = len(members), len(miss)
    root, H, largest = np.empty(n), np.empty((count, count)), 0.0
    for i in span(0, n):
        root[i] = np.sqrt(weight[i] * miss[i] * (1 - miss[i]))
    if _BLOCK // 2 < count < n:
        rough = np.empty((count, n), dtype=np.float32)
        for place in span(0, count):
            square, member = 0.0, members[place]
            for i in span(0, n):
                rough[place, i] = value = columns[member, i] * root[i]
                square += value * value
            largest = max(largest, square)
        if largest < 1e4 * penalty:
            for start in range(0, count, _BLOCK):  # the lower triangle, a band at a time
                band = np.dot(rough[start : start + _BLOCK], rough[: start + _BLOCK].T)
                for row in range(len(band)):
                    for other in span(0, start + row + 1):
                        H[start + row, other] = H[other, start + row] = band[row, other]
            return H
    scaled = np.empty((count, n))
    for place in span(0, count):
        for i in span(0, n):
            scaled[place, i] = columns[members[place], i] * root[i]
    return np.asarray(np.dot(scaled, scaled.T))


@compiled
def _join(
    H: Floats, ridge: float, U: Floats, free: Ints, size: int, member: int, work: Floats
) -> int:
    for place in span(0, size):
        work[place] = H[member, free[place]]
    append(U, size, work, H[member, member] + (ridge if member < len(H) - 1 else 0.0))
    free[size] = member
    return size + 1


@compiled
def _solve_model(
    H: Floats,
    l1: float,
    l2: float,
    slope: Floats,
    z: Floats,
    U: Floats,
    free: Ints,
    size: int,
) -> int:
    """Minimise the quadratic model with `slope` at z, in place, by feature-sign search.

    `free[:size]` are the members that the factor U holds. Gives their new number.
    """
    count = len(z)
    sign, step, work = np.zeros(count), np.empty(count), np.empty(count)
    held = np.zeros(count, dtype=np.bool_)
    for place in range(size):
        member = free[place]
        held[member] = True
        if l1 > 0 and member < count - 1:
            sign[member] = np.sign(z[member]) if z[member] else -np.sign(slope[member])
    for _ in range(10 * count + 10):
        for place in span(0, size):
            step[place] = -slope[free[place]] - l1 * sign[free[place]]
        forward(U, size, step)
        backward(U, size, step)
        share, blocker = 1.0, -1
        for place in range(size):
            member = free[place]
            if (z[member] + share * step[place]) * sign[member] < 0:
                share, blocker = -z[member] / step[place], place
        for place in range(size):
            member, move = free[place], share * step[place]
            z[member] = 0.0 if place == blocker else z[member] + move
            if l1 > 0 and move != 0:
                slope[member] += l2 * move * (member < count - 1)
                for other in span(0, count):
                    slope[other] += move * H[member, other]
        if blocker >= 0:
            held[free[blocker]] = False
            remove(U, size, blocker, work)
            size -= 1
            for place in range(blocker, size):
                free[place] = free[place + 1]
            continue
        worst, pull = -1, l1 * (1 + 1e-9)
        for member in range(count):
            if not held[member] and abs(slope[member]) > pull:
                worst, pull = member, abs(slope[member])
        if worst < 0:
            break
        held[worst], sign[worst] = True, -np.sign(slope[worst])
        size = _join(H, l2, U, free, size, worst, work)
    return size


@compiled
def _hold_members(
    H: Floats, l1: float, l2: float, z: Floats, U: Floats, free: Ints, size: int
) -> int:
    """Add to the factor each member that is in use, and give the factor's new size."""
    held, work = np.zeros(len(z), dtype=np.bool_), np.empty(len(z))
    for place in range(size):
        held[free[place]] = True
    for member in range(len(z)):
        if not held[member] and (l1 == 0 or z[member] != 0 or member == len(z) - 1):
            size = _join(H, l2, U, free, size, member, work)
    return size


@compiled
def _gradient(columns: Floats, loss: Loss, l2: float, w: Floats, miss: Floats) -> Floats:
    """Of all but the L1 term."""
    pull = np.empty(len(miss))
    for i in span(0, len(miss)):
        pull[i] = -loss.weight[i] * loss.y[i] * miss[i]
    gradient: Floats = np.dot(columns, pull)
    for j in span(0, len(w) - 1):
        gradient[j] += l2 * w[j]
    return gradient


@compiled
def _outsider_pulls(members: Ints, gradient: Floats, l1: float) -> bool:
    """Whether a column that the Hessian lacks should come into use."""
    place = 0
    for j in range(len(gradient) - 1):
        if place < len(members) and members[place] == j:
            place += 1
        elif abs(gradient[j]) > l1 * (1 + 1e-7):
            return True
    return False


@compiled
def _advance(
    columns: Floats,
    loss: Loss,
    fit: int,
    w: Floats,
    f: Floats,
    miss: Floats,
    step: Floats,
    value: float,
    fall: float,
) -> tuple[float, float]:
    """Halve a step until it helps, and take it. Gives that share, 0 if none, and the objective."""
    change, trial_f, trial_w = np.zeros(len(f)), np.empty(len(f)), np.empty(len(w))
    for j in span(0, len(w)):
        if step[j] != 0:
            move = step[j]
            for i in span(0, len(f)):
                change[i] += move * columns[j, i]
    share = 1.0
    while share > 1e-30:
        for i in span(0, len(f)):
            trial_f[i] = f[i] + share * change[i]
        for j in span(0, len(w)):
            trial_w[j] = w[j] + share * step[j]
        reached = _objective(loss, fit, trial_f, trial_w, miss)
        if reached <= value * (1 + 1e-13) - 1e-3 * share * fall:
            copy(trial_f, f)
            copy(trial_w, w)
            return share, reached
        share /= 2
    return 0.0, _objective(loss, fit, f, w, miss)


@allocating_kernel
def fit_path(columns: Floats, loss: Loss, coefficients: Floats) -> Bools:
    """Move each row of `coefficients` to the optimum of its penalties. Says which got there."""
    width, n = columns.shape
    converged = np.zeros(len(coefficients), dtype=np.bool_)
    members, H, f, miss = np.arange(0), np.empty((0, 0)), np.empty(n), np.empty(n)
    for fit in range(len(coefficients)):
        l1, l2, w = loss.l1[fit], loss.l2[fit], coefficients[fit]
        # Start from the fit before if that is closer. Its Hessian then still serves.
        before = _objective(loss, fit, f, coefficients[fit - 1], miss) if fit else np.inf
        own_f, own_miss = np.dot(w, columns), np.empty(n)
        value = _objective(loss, fit, own_f, w, own_miss)
        renew = not before <= value
        if renew:
            f, miss = own_f, own_miss
        else:
            value = before
            copy(coefficients[fit - 1], w)
        size, last_fall, U, free = -1, np.inf, np.empty((0, 0)), np.arange(0)
        for _ in range(loss.max_steps):
            gradient = _gradient(columns, loss, l2, w, miss)
            renew = renew or _outsider_pulls(members, gradient, l1)
            if renew:
                members = _members(w, gradient, l1, n)
                if len(members) > MAX_MEMBERS:
                    return converged
                H, size = _hessian(columns, members, loss.weight, miss, l1 + l2), -1
            count = len(members)
            if size < 0:
                size, U, free = 0, np.empty((count, count)), np.empty(count, dtype=np.int64)
            slope, z = np.empty(count), np.empty(count)
            for place in range(count):
                slope[place], z[place] = gradient[members[place]], w[members[place]]
            size = _hold_members(H, l1, l2, z, U, free, size)
            size = _solve_model(H, l1, l2, slope, z, U, free, size)
            step, fall = np.zeros(width), 0.0
            for place in range(count):
                j = members[place]
                step[j] = z[place] - w[j]
                fall -= gradient[j] * step[j] + l1 * (abs(z[place]) - abs(w[j])) * (j < width - 1)
            share, value = _advance(columns, loss, fit, w, f, miss, step, value, fall)
            converged[fit] = share > 0 and abs(fall) <= TOLERANCE * value
            if converged[fit] or (renew and share == 0):
                break
            # A Hessian costs about `count / 16` steps, so the larger it is the longer it is kept.
            slow = 0.02 if count < 48 else 0.1
            renew, last_fall = share < 1 or (not renew and fall > slow * last_fall), fall
    return converged
