"""Runs of SVM fits that differ by a few columns: a sweep over subsets, and recursive elimination.

A *problem* is one row of `signs` and `caps`: one pair of classes at one C. Invariant: between fits
each problem's β is feasible, so it can start the next, and its factor either matches the Gram
matrix or is marked stale. Every run goes through one kernel, so the solver is compiled once.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cortexlearn import Bools, Floats, Ints, Subsets
from cortexlearn_plugins.common.sweeping import subset_sums
from cortexlearn_plugins.kernels.jit import inlined, kernel, span
from cortexlearn_plugins.kernels.svm_dual import Duals, add_column, solve, start
from cortexlearn_plugins.kernels.svm_kernels import LINEAR, Kernel, kernel_matrices
from cortexlearn_plugins.kernels.svm_smo import solve_smo

_FEW = 4  # columns; for more, a matrix product and a new factor beat one update each
_BATCH = 50_000  # kernel values made at once, which should stay in the processor's cache
_NO_ORDER, _NO_SQUARES = np.empty(0, dtype=np.int64), np.empty(0)


def sweep(
    columns: Floats, subsets: Subsets, signs: Floats, caps: Floats, follows: Bools, form: Kernel
) -> tuple[Floats, Floats]:
    """Held-out scores (subsets, problems, rows), NaN where unsolved; and the last subset's β.

    Each of `columns` holds training and then held-out rows. `follows[q]` says that problem q is the
    one before it at a larger C.
    """
    n, width, done = signs.shape[1], columns.shape[1], 0
    duals, scores = start(signs, caps, width - n), np.empty((len(subsets), len(signs), width - n))
    gram, updated = np.zeros((1, n, width)), form.kind == LINEAR and not subsets.extra.shape[1]
    most = len(subsets) if updated else max(1, _BATCH // gram.size)
    if not updated:
        matrices, norms = np.empty((most, n, width)), subset_sums(columns.T**2, subsets).T.copy()
    for run in _runs(subsets.shared, most):
        if (first := subsets.shared[run.start]) - done > _FEW:
            gram[0] += columns[done:first, :n].T @ columns[done:first]
            duals.shift[:], done = 0.0, first
        stops, done = np.append(done, subsets.shared[run]), subsets.shared[run.stop - 1]
        if updated:
            _fit_each(gram, duals, follows, scores[run], columns, stops, 0, _NO_ORDER, _NO_SQUARES)
            continue
        made = matrices[: len(stops) - 1]
        kernel_matrices(
            gram[0], columns, stops, subsets.extra[run], norms[run], form, run.start, made
        )
        if form.is_definite():
            duals.shift[:] = 0.0
            _fit_each(
                made, duals, follows, scores[run], columns, 0 * stops, 0, _NO_ORDER, _NO_SQUARES
            )
        else:
            solve_smo(made, duals, follows, scores[run])
    return scores, duals.beta


def _runs(shared: Ints, most: int) -> Iterator[slice]:
    """Stretches of at most `most` subsets, within which each adds only a few columns."""
    jumps = np.flatnonzero(np.diff(shared) > _FEW) + 1
    for begin, end in pairwise([0, *jumps.tolist(), len(shared)]):
        yield from (slice(at, min(at + most, end)) for at in range(begin, end, most))


def eliminate(columns: Floats, signs: Floats, caps: Floats, step: int, order: Ints) -> int:
    """Put columns into `order`, last survivor first. `columns` is overwritten.

    Gives how many are left unranked at its start: more than one only if a fit did not converge.
    """
    duals, left, follows = start(signs, caps, 0), len(order), np.zeros(len(signs), dtype=np.bool_)
    while left > 1:
        gram, fits = (columns[:left].T @ columns[:left])[None], math.ceil((left - 1) / step)
        scores, stops = np.empty((fits, len(signs), 0)), np.zeros(fits + 1, int)
        duals.shift[:] = 0.0
        made = _fit_each(
            gram, duals, follows, scores, columns, stops, step, order[:left], np.empty(left)
        )
        if not made:
            break
        left = max(1, left - made * step)
    return left


def solve_one(gram: Floats, duals: Duals) -> bool:
    """Move the β of a single problem to its optimum, and say whether that was reached."""
    alone, scores, stops = np.zeros(1, dtype=np.bool_), np.empty((1, 1, 0)), np.zeros(2, int)
    _fit_each(gram[None], duals, alone, scores, gram, stops, 0, _NO_ORDER, _NO_SQUARES)
    return bool(duals.shift[0])


@kernel
def _fit_each(
    grams: Floats,
    duals: Duals,
    follows: Bools,
    scores: Floats,
    columns: Floats,
    stops: Ints,
    step: int,
    order: Ints,
    squares: Floats,
) -> int:
    """Make a fit for each row of `scores`, and give the number made.

    Each fit has a Gram matrix of its own, or else they share one that changes: it gains the columns
    from one stop to the next before a fit, and loses the `step` weakest of `order` after it.
    """
    left, built = len(order), _trace(grams[0])
    for fit in range(len(scores)):
        gram = grams[min(fit, len(grams) - 1)]
        for at in range(stops[fit], stops[fit + 1]):
            add_column(gram, duals, columns[at], 1.0)
        solved = _solve_problems(gram, duals, follows, scores[fit], len(grams) > 1)
        if not step:
            continue
        if not solved:
            return fit
        left = _drop_weakest(gram, duals, columns, step, order, left, squares)
        if _trace(gram) < built / 16:  # subtracting large columns has left their rounding behind
            return fit + 1
    return len(scores)


@inlined
def _trace(gram: Floats) -> float:
    trace = 0.0
    for i in range(len(gram)):
        trace += gram[i, i]
    return trace


@inlined
def _solve_problems(gram: Floats, duals: Duals, follows: Bools, scores: Floats, new: bool) -> bool:
    """Fill in each problem's held-out scores, and say whether all were solved."""
    n, beta, caps, unbounded, solved = len(gram), duals.beta, duals.cap, False, True
    for q in range(len(beta)):
        if follows[q] and unbounded:  # no row is at its cap, so a larger C changes nothing
            for i in range(n):
                beta[q, i] = beta[q - 1, i]
            for j in range(scores.shape[1]):
                scores[q, j] = scores[q - 1, j]
            duals.shift[q], duals.size[q] = 0.0, 0
            continue
        if follows[q] and duals.size[q] < 0:  # never solved, so start from the C before
            for i in range(n):
                scaled = beta[q - 1, i] * caps[q, i] / max(caps[q - 1, i], 1e-300)
                at_cap = abs(beta[q - 1, i]) >= caps[q - 1, i]
                beta[q, i] = duals.y[q, i] * caps[q, i] if at_cap else scaled
        if new:
            duals.shift[q] = 0.0
        bias = solve(gram, duals, q)
        for j in span(0, scores.shape[1]):
            scores[q, j] = bias - duals.residual[q, n + j]
        unbounded = bias == bias  # not NaN
        solved &= unbounded
        for i in span(0, n):
            unbounded &= abs(beta[q, i]) <= caps[q, i] * (1 - 1e-9)
    return solved


@inlined
def _drop_weakest(
    gram: Floats, duals: Duals, columns: Floats, step: int, order: Ints, left: int, squares: Floats
) -> int:
    """Move the columns of least squared weight past the first `left`. Gives the number now left."""
    beta = duals.beta
    for j in span(0, left):
        squares[j] = 0.0
        for q in range(len(beta)):
            weight = 0.0
            for i in span(0, len(gram)):
                weight += columns[j, i] * beta[q, i]
            squares[j] += weight * weight
    for _ in range(min(step, left - 1)):
        least = 0
        for j in range(left):
            if squares[j] <= squares[least] and (
                squares[j] < squares[least] or order[j] < order[least]
            ):
                least = j
        left -= 1
        add_column(gram, duals, columns[least], -1.0)
        for i in span(0, len(gram)):
            columns[least, i] = columns[left, i]
        order[least], order[left], squares[least] = order[left], order[least], squares[left]
    return left
