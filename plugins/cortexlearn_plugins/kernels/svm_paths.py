"""Runs of SVM fits that differ by a column: the sweep over subsets, and recursive elimination.

A *problem* is one row of `signs` and `caps`: one pair of classes at one C. Each keeps its solution
and its factor from one fit to the next.
"""

import numpy as np

from cortexlearn import Bools, Floats, Ints
from cortexlearn_plugins.kernels.jit import allocating, compiled, span
from cortexlearn_plugins.kernels.svm_dual import add_column, follow_column, solve, start
from cortexlearn_plugins.kernels.svm_smo import solve_smo
from cortexlearn_plugins.kernels.vectorised import copy, decay, tanh

LINEAR, RBF, POLY, SIGMOID = range(4)
_FEW = 4  # columns; for more, a matrix product and a new factor beat one update each


@allocating
def _grow(G: Floats, columns: Floats) -> None:
    """Add the outer products of some columns, each holding training then held-out rows."""
    if len(columns) <= _FEW:
        for column in columns:
            add_column(G, column, 1.0)
    else:
        product = np.dot(columns[:, : len(G)].copy().T, columns)
        for i in span(0, G.shape[0]):
            for j in span(0, G.shape[1]):
                G[i, j] += product[i, j]


@compiled
def _kernel(
    G: Floats, norms: Floats, kind: int, gamma: float, coef0: float, degree: int, K: Floats
) -> None:
    width = G.shape[1]
    for i in span(0, len(G)):
        if kind == RBF:
            norm = norms[i]
            for j in span(0, width):
                K[i, j] = decay(gamma * (norm + norms[j] - 2 * G[i, j]))
        elif kind == SIGMOID:
            for j in span(0, width):
                K[i, j] = tanh(gamma * G[i, j] + coef0)
        else:
            for j in span(0, width):
                K[i, j] = gamma * G[i, j] + coef0
            for _ in range(degree - 1):
                for j in span(0, width):
                    K[i, j] *= gamma * G[i, j] + coef0


@allocating
def sweep(
    columns: Floats,
    shared: Ints,
    extra: Ints,
    signs: Floats,
    caps: Floats,
    follows: Bools,
    kind: int,
    gammas: Floats,
    coef0: float,
    degree: int,
) -> tuple[Floats, Floats]:
    """Held-out scores (subsets, problems, rows), NaN where unsolved; and the last subset's β.

    `follows[q]` says that problem q is the one before it at a larger C.
    """
    problems, n = signs.shape
    width = columns.shape[1]
    base, scores = np.zeros((n, width)), np.empty((len(shared), problems, width - n))
    G = np.empty((n, width)) if extra.shape[1] else base
    K = G if kind == LINEAR else np.empty((n, width))
    base_norms, norms = np.zeros(width), np.zeros(width)
    duals = start(signs, caps, width - n)
    beta = duals.beta
    done = 0
    for subset in range(len(shared)):
        added = columns[done : shared[subset]]
        done = shared[subset]
        _grow(base, added)
        if extra.shape[1]:
            copy(base.reshape(-1), G.reshape(-1))
            for index in extra[subset]:
                add_column(G, columns[index], 1.0)
        if kind != LINEAR:
            for column in added:
                _add_squares(base_norms, column)
            copy(base_norms, norms)
            for index in extra[subset]:
                _add_squares(norms, columns[index])
            _kernel(G, norms, kind, gammas[subset], coef0, degree, K)
        updatable = kind == LINEAR and not extra.shape[1] and len(added) <= _FEW
        unbounded = False
        for q in range(problems):
            out = scores[subset, q]
            if follows[q] and unbounded:  # no row is at its cap, so a larger C changes nothing
                copy(scores[subset, q - 1], out)
                copy(beta[q - 1], beta[q])
                duals.shift[q] = 0.0
                continue
            if follows[q] and subset == 0:
                for i in range(n):
                    if abs(beta[q - 1, i]) < caps[q - 1, i]:
                        beta[q, i] = beta[q - 1, i] * caps[q, i] / caps[q - 1, i]
                    else:
                        beta[q, i] = signs[q, i] * caps[q, i]
            if updatable:
                for column in added:
                    follow_column(duals, q, column, 1.0)
            else:
                duals.shift[q] = 0.0
            if kind == SIGMOID or (kind == POLY and coef0 < 0):
                bias = solve_smo(K, duals, q)
            else:
                bias = solve(K, duals, q)
            for j in range(width - n):
                out[j] = bias - duals.residual[q, n + j]
            unbounded = not np.isnan(bias)
            for i in span(0, n):
                unbounded &= abs(beta[q, i]) <= caps[q, i] * (1 - 1e-9)
    return scores, beta


@compiled
def _add_squares(total: Floats, values: Floats) -> None:
    for i in span(0, len(total)):
        total[i] += values[i] ** 2


@allocating
def eliminate(columns: Floats, signs: Floats, caps: Floats, step: int, order: Ints) -> int:
    """Put columns into `order`, last survivor first. Gives how many are left unranked at its start,
    which is more than one only if a fit did not converge. `columns` is overwritten."""
    problems, n = signs.shape
    duals = start(signs, caps, 0)
    beta = duals.beta
    left, G, squares = len(order), np.zeros((n, n)), np.empty(len(order))
    built = np.inf
    while left > 1:
        trace = 0.0
        for i in span(0, n):
            trace += G[i, i]
        if trace < built / 16:  # subtracting large columns has left their rounding behind
            G[:], duals.shift[:], built = 0.0, 0.0, 0.0
            _grow(G, columns[:left])
            for i in span(0, n):
                built += G[i, i]
        squares[:left] = 0.0
        for q in range(problems):
            if np.isnan(solve(G, duals, q)):
                return left
            for j in span(0, left):
                weight = 0.0
                for i in span(0, n):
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
            add_column(G, columns[least], -1.0)
            for q in range(problems):
                follow_column(duals, q, columns[least], -1.0)
            copy(columns[left], columns[least])
            order[least], order[left], squares[least] = order[left], order[least], squares[left]
    return left
