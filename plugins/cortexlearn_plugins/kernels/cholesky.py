"""A Cholesky factor H = UᵀU that grows and shrinks by a row, for active-set methods.

U is upper triangular in the first `size` rows and columns of a larger array. Its diagonal holds
reciprocals, since the solves would otherwise wait on a division in every row.
"""

import numpy as np

from cortexlearn import Floats
from cortexlearn_plugins.kernels.jit import compiled, span

PIVOT_FLOOR = 1e-14
"""Relative. A dependent row then gives a long step along the null space, which a bound stops."""


@compiled
def forward(U: Floats, size: int, x: Floats) -> None:
    """Solve Uᵀz = x in place."""
    for i in span(0, size):
        x[i] = value = x[i] * U[i, i]
        for j in span(i + 1, size):
            x[j] -= value * U[i, j]


@compiled
def backward(U: Floats, size: int, x: Floats) -> None:
    """Solve Uz = x in place."""
    for i in range(size - 1, -1, -1):
        row, total = np.uint64(i), 0.0
        for j in span(i + 1, size):
            total += U[row, j] * x[j]
        x[row] = (x[row] - total) * U[row, row]


@compiled
def append(U: Floats, size: int, column: Floats, diagonal: float) -> None:
    """Add a last row and column to H. `column` is overwritten with that of U."""
    forward(U, size, column)
    rest = diagonal
    for i in span(0, size):
        U[i, size] = column[i]
        rest -= column[i] * column[i]
    # A negative rest is rounding. A pivot below its size would magnify it in later rows.
    U[size, size] = 1 / np.sqrt(max(abs(rest), PIVOT_FLOOR * diagonal, 1e-300))


@compiled
def absorb(U: Floats, start: int, size: int, x: Floats) -> None:
    """Add x xᵀ to H by Givens rotations. x is zero before `start`, and is overwritten."""
    for i in span(start, size):
        ratio = x[i] * U[i, i]
        cosine = 1 / np.sqrt(1 + ratio * ratio)
        sine = ratio * cosine
        U[i, i] *= cosine
        for j in span(i + 1, size):
            above, below = U[i, j], x[j]
            U[i, j] = cosine * above + sine * below
            x[j] = cosine * below - sine * above


@compiled
def remove(U: Floats, size: int, place: int, work: Floats) -> None:
    """Take one row and column out of H."""
    for j in span(place, size - 1):
        work[j] = U[place, j + np.uint64(1)]
    for i in span(0, place):
        for j in span(place, size - 1):
            U[i, j] = U[i, j + np.uint64(1)]
    for i in span(place, size - 1):
        for j in span(i, size - 1):
            U[i, j] = U[i + np.uint64(1), j + np.uint64(1)]
    absorb(U, place, size - 1, work)
