"""Ridge logistic regression at the two shapes where a Hessian for each fit costs too much.

Both take and fill `coefficients`, a row for each strength with the intercept last, and say which
rows reached the optimum. One uses the representer theorem, and the other Polak and Ribière's
preconditioned conjugate gradients. Invariant: both stop by `fit_path`'s test or a stricter one.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import qr

from cortexlearn import Array, Bools, Floats
from cortexlearn_plugins.kernels.factors import cholesky, preconditioner, solve
from cortexlearn_plugins.kernels.logistic import TOLERANCE, Loss, fit_path

_HESSIANS, _STEPS_A_HESSIAN = 5, 12


def fit_wide(columns: Floats, loss: Loss, coefficients: Floats) -> Bools:
    """The solution lies in the span of the rows, so fit in an orthonormal basis of that.

    `columns` has no row of ones here.
    """
    gram = columns.T @ columns
    size = np.trace(gram) / len(gram)
    # Centred rows span one dimension too few. The intercept takes all that a constant could.
    factor = cholesky(gram + size / len(gram), 1e-8 * size)
    if factor is None:  # as on unscaled columns, whose smallest the Gram matrix has rounded away
        basis, reduced = qr(columns, mode="economic", check_finite=False)
        start = coefficients[:, :-1] @ basis
    else:
        reduced = factor.T
        start = solve(factor, (coefficients[:, :-1] @ columns).T).T @ factor
    inside = np.column_stack([start, coefficients[:, -1]])
    done = fit_path(np.ascontiguousarray(np.vstack([reduced, np.ones(len(gram))])), loss, inside)
    if factor is None:
        coefficients[:, :-1] = inside[:, :-1] @ basis.T
    else:
        coefficients[:, :-1] = (columns @ solve(factor, factor @ inside[:, :-1].T)).T
    coefficients[:, -1] = inside[:, -1]
    return done


def fit_tall(rows: Array, loss: Loss, coefficients: Floats) -> Bools:
    """Conjugate gradients, with all strengths sharing each pass over the rows, and one Hessian.

    `rows` is in single precision, which halves that pass, and its last column is all ones.
    """
    y, weight = loss.y.astype(np.float32), loss.weight.astype(np.float32)
    ridge = np.outer(loss.l2, np.append(np.ones(rows.shape[1] - 1), 0))
    margins = _margins(rows, y, coefficients)
    earlier = earlier_size = np.empty(0)  # of the step before
    for step in range(min(loss.max_steps, _HESSIANS * _STEPS_A_HESSIAN)):
        miss = 1 / (1 + np.exp(np.minimum(margins, 60)))
        errors = weight * miss
        curvature = errors * (1 - miss)
        gradient = ridge * coefficients - (errors * y) @ rows
        if restart := step % _STEPS_A_HESSIAN == 0:
            typical = curvature.mean(axis=0)
            scaled = rows * np.sqrt(typical)[:, None]
            moments, scales = scaled.T @ scaled, curvature.sum(axis=1) / typical.sum()
            factors = [preconditioner(moments, *own) for own in zip(scales, ridge, strict=True)]
        pairs = zip(factors, gradient, strict=True)
        newton = np.array([g * np.nan if f is None else solve(f, g) for f, g in pairs])
        if restart:
            direction = -newton
        else:  # Polak and Ribière's rule
            kept = np.maximum(_dots(newton, gradient - earlier) / earlier_size, 0)
            direction = kept[:, None] * direction - newton
        earlier, earlier_size = gradient, _dots(newton, gradient)
        change = _margins(rows, y, direction)
        slope = _dots(gradient, direction)
        length = -slope / (_dots(curvature * change, change) + _dots(ridge * direction, direction))
        length[slope == 0] = 0
        coefficients += length[:, None] * direction
        margins += length.astype(np.float32)[:, None] * change
        # The errors sum to less than the objective, so this is the stricter test.
        settled = np.maximum(-length * slope, earlier_size) <= TOLERANCE * errors.sum(axis=1)
        if settled.all() or not np.isfinite(length).all():
            break
    return np.asarray(settled)


def _margins(rows: Array, y: Array, coefficients: Floats) -> Array:
    # BLAS is quicker with the long side first.
    return np.asarray(np.multiply((rows @ coefficients.T.astype(np.float32)).T, y, order="C"))


def _dots(first: Array, second: Array) -> Floats:
    return np.asarray(np.vecdot(first, second), dtype=np.float64)
