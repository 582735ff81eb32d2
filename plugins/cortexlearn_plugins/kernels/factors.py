"""Cholesky factors from LAPACK, without the checks and copies of its wrappers."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from cortexlearn import Array, Floats


def cholesky(matrix: Floats, least: float = 0.0) -> Floats | None:
    """The lower factor, written over `matrix`. None if an eigenvalue may be below `least`."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed or (least and lapack.dpocon(factor, 1.0, "L")[0] < least):
        return None
    return np.asarray(factor)


def solve(factor: Floats, right: Array) -> Floats:
    """x in matrix·x = right."""
    return np.asarray(lapack.dpotrs(factor, right, lower=True)[0])


def inverted(factor: Floats) -> Floats:
    """The factor's own inverse."""
    return np.asarray(lapack.dtrtri(factor, lower=True)[0])


def preconditioner(moments: Array, scale: float, ridge: Floats) -> Floats | None:
    """The factor of scale·moments + ridge, kept definite though `moments` is single precision."""
    matrix = np.multiply(moments, scale, dtype=np.float64)
    diagonal = np.einsum("ii->i", matrix)
    diagonal += 1e-5 * diagonal + ridge
    return cholesky(matrix)
