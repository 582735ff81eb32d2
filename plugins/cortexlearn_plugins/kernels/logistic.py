"""Penalised logistic regression by proximal Newton steps.

It minimises Σ weight·log(1 + exp(−y·f)) + l1·‖w‖₁ + l2·‖w‖²/2. The last row of `columns` is all
ones, and its coefficient, the intercept, is not penalised. A Hessian is kept for as long as steps
converge fast with it, and each quadratic model is solved exactly, so the scale of a column does
not matter.
"""

import numpy as np

from cortexlearn import Bools, Floats, Ints
from cortexlearn_plugins.kernels.cholesky import append, backward, forward, remove
from cortexlearn_plugins.kernels.jit import allocating, compiled, span

MAX_MEMBERS = 2500  # columns in a Hessian
_TOLERANCE = 1e-12  # the fall that a step promises, as a share of the objective


@compiled
def _objective(
    f: Floats, y: Floats, weight: Floats, w: Floats, l1: float, l2: float, miss: Floats
) -> float:
    """Also leaves in `miss` each row's probability of the wrong class."""
    total = 0.0
    for i in span(0, len(f)):
        margin = y[i] * f[i]
        odds = np.exp(-abs(margin))
        miss[i] = (odds if margin > 0 else 1.0) / (1 + odds)
        total += weight[i] * (np.log1p(odds) + max(-margin, 0.0))
    for j in span(0, len(w) - 1):
        total += l1 * abs(w[j]) + l2 / 2 * w[j] ** 2
    return total


@allocating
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


@allocating
def _hessian(columns: Floats, members: Ints, weight: Floats, miss: Floats) -> Floats:
    n = len(miss)
    root, scaled = np.empty(n), np.empty((len(members), n))
    for i in span(0, n):
        root[i] = np.sqrt(weight[i] * miss[i] * (1 - miss[i]))
    for place in span(0, len(members)):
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


@allocating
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


@allocating
def fit_path(
    columns: Floats,
    y: Floats,
    weight: Floats,
    l1s: Floats,
    l2s: Floats,
    max_steps: int,
    coefficients: Floats,
) -> Bools:
    """Move each row of `coefficients` to the optimum of its penalties. Says which got there."""
    width, n = columns.shape
    converged = np.zeros(len(l1s), dtype=np.bool_)
    miss, pull, trial_f, trial_w = np.empty(n), np.empty(n), np.empty(n), np.empty(width)
    members, H, f = np.arange(0), np.empty((0, 0)), np.empty(n)
    for fit in range(len(l1s)):
        l1, l2, w = l1s[fit], l2s[fit], coefficients[fit]
        # Start from the fit before if that is closer. Its Hessian then still serves.
        before = _objective(f, y, weight, coefficients[fit - 1], l1, l2, miss) if fit else np.inf
        own_f = np.dot(w, columns)
        value = _objective(own_f, y, weight, w, l1, l2, pull)
        renew = not before <= value
        if renew:
            f, miss, pull = own_f, pull, miss
        else:
            value = before
            for j in range(width):
                w[j] = coefficients[fit - 1, j]
        size, last_fall, U, free = -1, np.inf, np.empty((0, 0)), np.arange(0)
        for _ in range(max_steps):
            for i in span(0, n):
                pull[i] = -weight[i] * y[i] * miss[i]
            gradient = np.dot(columns, pull)
            place = 0
            for j in range(width - 1):
                gradient[j] += l2 * w[j]
                inside = place < len(members) and members[place] == j
                place += inside
                renew |= not inside and abs(gradient[j]) > l1 * (1 + 1e-7)
            if renew:
                members = _members(w, gradient, l1, n)
                if len(members) > MAX_MEMBERS:
                    return converged
                H, size = _hessian(columns, members, weight, miss), -1
            count = len(members)
            slope, z = np.empty(count), np.empty(count)
            if size < 0:
                size, U, free = 0, np.empty((count, count)), np.empty(count, dtype=np.int64)
            held = np.zeros(count, dtype=np.bool_)
            for place in range(size):
                held[free[place]] = True
            for place in range(count):
                if not held[place] and (l1 == 0 or w[members[place]] != 0 or place == count - 1):
                    size = _join(H, l2, U, free, size, place, slope)
            for place in range(count):
                slope[place], z[place] = gradient[members[place]], w[members[place]]
            size = _solve_model(H, l1, l2, slope, z, U, free, size)
            step, change, fall = np.zeros(width), np.zeros(n), 0.0
            for place in range(count):
                j = members[place]
                move = z[place] - w[j]
                if move != 0:
                    step[j] = move
                    fall -= gradient[j] * move + l1 * (abs(z[place]) - abs(w[j])) * (j < width - 1)
                    for i in span(0, n):
                        change[i] += move * columns[j, i]
            share = 1.0
            while True:
                for i in span(0, n):
                    trial_f[i] = f[i] + share * change[i]
                for j in span(0, width):
                    trial_w[j] = w[j] + share * step[j]
                reached = _objective(trial_f, y, weight, trial_w, l1, l2, miss)
                if reached <= value * (1 + 1e-13) - 1e-3 * share * fall or share < 1e-30:
                    break
                share /= 2
            if share < 1e-30:
                if renew:
                    break
                _objective(f, y, weight, w, l1, l2, miss)
                renew = True
                continue
            f, trial_f, value = trial_f, f, reached
            for j in span(0, width):
                w[j] = trial_w[j]
            if abs(fall) <= _TOLERANCE * value:
                converged[fit] = True
                break
            # A Hessian costs about `count / 16` steps, so the larger it is the longer it is kept.
            slow = 0.02 if count < 48 else 0.1
            renew, last_fall = share < 1 or (not renew and fall > slow * last_fall), fall
    return converged
