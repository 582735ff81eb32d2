"""Kernel ridge regression on weighted features, for `weighted-kernel` and `kernel-ridge`.

It is weighted least squares with an unpenalised intercept, solved in the dual. Beyond `LANDMARKS`
rows the kernel is Nyström's approximation, so that time grows linearly with the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from cortexlearn import Floats, Ints
from cortexlearn_plugins.common.reduced_set import reduced_scores, reduced_set
from cortexlearn_plugins.kernels.factors import cholesky, solve

LANDMARKS = 2000
_BLOCK = 4000  # rows whose kernel values are held at once


def column_scales(weights: Floats, spreads: Floats) -> Floats:
    """Factors that give the columns these weights, and rows a mean squared distance of 1."""
    weights = weights * (spreads > 0)
    norm = np.sqrt(2 * weights @ weights) or 1.0
    return np.asarray(weights / (norm * np.where(spreads > 0, spreads, 1.0)))


def rbf_kernel(rows: Floats, others: Floats) -> Floats:
    """exp(−‖row − other‖²), of shape (rows, others)."""
    values = rows @ others.T  # numpy halves the work if they are the same array
    values *= 2
    values -= np.einsum("ij,ij->i", rows, rows)[:, None]
    values -= np.einsum("ij,ij->i", others, others)
    return np.exp(values, out=values)


@dataclass
class KernelRidge:
    """Models of several outputs that share one kernel.

    A linear model on more rows than columns needs no `landmarks`: the columns span it.
    """

    rbf: bool
    columns: Ints  # those whose scale is not zero
    centre: Floats
    scale: Floats
    landmarks: Floats | None = None
    coefficients: Floats = field(init=False)  # (landmarks or columns, outputs)
    offsets: Floats = field(init=False)

    @classmethod
    def fit(
        cls,
        X: Floats,
        targets: Floats,
        weight: Floats,
        scale: Floats,
        rbf: bool,
        alphas: Sequence[float],
    ) -> Self:
        """Fit each column of `targets` at each penalty. Outputs are in the order (alpha, target).

        A penalty is a multiple of the kernel's variance. Up to about ten penalties, a Cholesky
        factor for each costs less than one eigendecomposition for all.
        """
        share = weight / weight.sum()
        columns = np.flatnonzero(scale) if scale.any() else np.arange(1)
        model = cls(rbf, columns, (share @ X)[columns], scale[columns])
        mean = share @ targets
        system, penalty, right, means = model._equations(X, share, targets - mean)
        solutions = []
        for alpha in alphas:
            if penalty.ndim == 2:
                matrix = system + alpha * penalty
            else:
                matrix = system.copy() if len(alphas) > 1 else system
                matrix[np.diag_indices(len(matrix))] += alpha * penalty
            if (factor := cholesky(matrix)) is None:
                raise ArithmeticError("the kernel is singular at this penalty; raise `alpha`")
            solutions.append(solve(factor, right))
        model.coefficients = np.hstack(solutions)
        model.offsets = np.tile(mean, len(alphas)) - means @ model.coefficients
        return model

    def _equations(
        self, X: Floats, share: Floats, targets: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Choose the landmarks. Gives the unpenalised system, the penalty (a matrix or its
        diagonal), the right side, and the kernel's mean values."""
        if not self.rbf and len(self.scale) < len(X):
            system, right, means = self._normal_equations(X, share, targets)
            return system, np.full(len(system), max(system.trace(), 1e-12) / len(X)), right, means
        chosen = np.linspace(0, len(X) - 1, min(len(X), LANDMARKS)).round().astype(int)
        self.landmarks = self.scaled(X if len(chosen) == len(X) else X[chosen])
        among, part = self._kernel(self.landmarks), share[chosen] / share[chosen].sum()
        means = part @ among
        ridge = max(part @ (np.diag(among) - means), 1e-12) / len(X)
        if len(chosen) == len(X):
            among -= means
            among -= (means - means @ share)[:, None]
            return among, ridge / share, targets, means
        system, right, means = self._normal_equations(X, share, targets)
        system[np.diag_indices(len(system))] += 1e-10 * system.trace() / len(system)
        return system, ridge * among, right, means

    def _normal_equations(
        self, X: Floats, share: Floats, targets: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Those of weighted least squares on the centred kernel values at the landmarks."""
        count = len(self.scale if self.landmarks is None else self.landmarks)
        system, right = np.zeros((count, count)), np.zeros((count, targets.shape[1]))
        means = np.zeros(count)
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            root = np.sqrt(share[rows, None])
            values = self._kernel(self.scaled(X[rows]))
            values *= root
            system += values.T @ values
            right += values.T @ (targets[rows] * root)
            means += root[:, 0] @ values
        return system - np.outer(means, means), right, means

    def scaled(self, X: Floats) -> Floats:
        """Rows as the kernel sees them."""
        rows: Floats = X.take(self.columns, axis=1) - self.centre
        rows *= self.scale
        return rows

    def _kernel(self, rows: Floats) -> Floats:
        if self.landmarks is None:
            return rows
        return rbf_kernel(rows, self.landmarks) if self.rbf else rows @ self.landmarks.T

    def weights(self, width: int) -> Floats:
        """A linear model's slopes and then its intercept, of shape (width + 1, outputs)."""
        basis = self.landmarks
        slopes = self.coefficients if basis is None else basis.T @ self.coefficients
        slopes = slopes * self.scale[:, None]
        weights = np.zeros((width + 1, len(self.offsets)))
        weights[self.columns], weights[-1] = slopes, self.offsets - self.centre @ slopes
        return weights

    def predict(self, X: Floats) -> Floats:
        """The outputs, of shape (rows, outputs)."""
        if not self.rbf:
            return exported_outputs({"weights": self.weights(X.shape[1])}, X)
        blocks = (self.scaled(X[start : start + _BLOCK]) for start in range(0, len(X), _BLOCK))
        fitted = np.vstack([self._kernel(block) @ self.coefficients for block in blocks])
        return np.asarray(fitted + self.offsets)

    def export(self, width: int, tolerance: float = np.inf) -> dict[str, Any] | None:
        """Parameters for `exported_outputs` that hold no row. See `reduced_set`."""
        if not self.rbf or self.landmarks is None:
            return {"weights": self.weights(width)}
        if not self.landmarks.any():  # no feature varies, so the model is a constant
            return {"weights": np.vstack([np.zeros((width, len(self.offsets))), self.offsets])}
        if (reduced := reduced_set(self.landmarks, self.coefficients, tolerance)) is None:
            return None
        return reduced | {
            name: vars(self)[name] for name in ("columns", "centre", "scale", "offsets")
        }


def exported_outputs(parameters: dict[str, Any], X: Floats) -> Floats:
    """What `KernelRidge.predict` gives, or nearly, from the parameters of `KernelRidge.export`."""
    if "weights" in parameters:
        return np.asarray(X @ parameters["weights"][:-1] + parameters["weights"][-1])
    rows = (X[:, parameters["columns"]] - parameters["centre"]) * parameters["scale"]
    return np.asarray(reduced_scores(parameters, rows) + parameters["offsets"])
