"""A Cholesky factor H = UᵀDU that changes by a row or an outer product, for active-set methods.

U is unit upper triangular, in the first `size` rows and columns of a larger array whose diagonal
holds 1/D. Rows are short, so the solves take four at a time: entering a loop costs more than
running it. Invariant: every pivot is positive, so the factor is that of a definite matrix.
"""

from cortexlearn import Floats
from cortexlearn_plugins.kernels.jit import compiled, inlined, span, unsigned

PIVOT_FLOOR = 1e-14
"""Relative. A dependent row then gives a long step along the null space, which a bound stops."""


@inlined
def four_from(start: int) -> tuple[int, int, int, int]:
    return unsigned(start), unsigned(start + 1), unsigned(start + 2), unsigned(start + 3)


@compiled
def forward(U: Floats, size: int, x: Floats) -> None:
    """Solve Uᵀz = x in place."""
    for start in range(0, size - 3, 4):
        a, b, c, d = four_from(start)
        xa = x[a]
        x[b] = xb = x[b] - xa * U[a, b]
        x[c] = xc = x[c] - xa * U[a, c] - xb * U[b, c]
        x[d] = xd = x[d] - xa * U[a, d] - xb * U[b, d] - xc * U[c, d]
        for j in span(start + 4, size):
            x[j] -= xa * U[a, j] + xb * U[b, j] + xc * U[c, j] + xd * U[d, j]
    for i in span(size - size % 4, size):
        for j in span(i + 1, size):
            x[j] -= x[i] * U[i, j]


@compiled
def backward(U: Floats, size: int, x: Floats) -> None:
    """Solve DUz = x in place."""
    for i in range(size - 1, size - size % 4 - 1, -1):
        x[i] *= U[i, i]
        for j in range(i + 1, size):
            x[i] -= U[i, j] * x[j]
    for start in range(size - size % 4 - 4, -1, -4):
        a, b, c, d = four_from(start)
        sa, sb, sc, sd = 0.0, 0.0, 0.0, 0.0
        for j in span(start + 4, size):
            sa, sb = sa + U[a, j] * x[j], sb + U[b, j] * x[j]
            sc, sd = sc + U[c, j] * x[j], sd + U[d, j] * x[j]
        x[d] = xd = x[d] * U[d, d] - sd
        x[c] = xc = x[c] * U[c, c] - sc - U[c, d] * xd
        x[b] = xb = x[b] * U[b, b] - sb - U[b, d] * xd - U[b, c] * xc
        x[a] = x[a] * U[a, a] - sa - U[a, d] * xd - U[a, c] * xc - U[a, b] * xb


@inlined
def append(U: Floats, size: int, column: Floats, diagonal: float) -> None:
    """Add a last row and column to H. `column` is overwritten with that of U."""
    forward(U, size, column)
    rest = diagonal
    for i in span(0, size):
        U[i, size] = entry = column[i] * U[i, i]
        rest -= entry * column[i]
        column[i] = entry
    # A negative rest is rounding. A pivot below its size would magnify it in later rows.
    U[size, size] = 1 / max(abs(rest), PIVOT_FLOOR * diagonal, 1e-300)


@compiled
def absorb(U: Floats, start: int, size: int, x: Floats, divisor: float) -> bool:
    """Add x xᵀ / divisor to H, overwriting x, which is zero before `start`.

    This is method C1 of Gill, Golub, Murray and Saunders (1974). False says that a subtraction
    left H too nearly singular, and that the factor is spoilt.
    """
    t = divisor
    for i in span(start, size):
        value, before = x[i], t
        t += value * value * U[i, i]
        if t * divisor < 1e-4 * divisor * divisor:
            return False
        share = U[i, i] / t
        U[i, i] = share * before
        for j in span(i + 1, size):
            x[j] = left = x[j] - value * U[i, j]
            U[i, j] += share * value * left
    return True


@compiled
def remove(U: Floats, size: int, place: int, work: Floats) -> None:
    """Take one row and column out of H."""
    one, divisor = unsigned(1), U[place, place]
    for j in span(place, size - 1):
        work[j] = U[place, j + one]
    for i in span(0, place):
        for j in span(place, size - 1):
            U[i, j] = U[i, j + one]
    for i in span(place, size - 1):
        for j in span(i, size - 1):
            U[i, j] = U[i + one, j + one]
    absorb(U, place, size - 1, work, divisor)
