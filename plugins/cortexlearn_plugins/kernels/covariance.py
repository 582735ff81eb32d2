"""Σ⁻¹μ for discriminant analysis, solved over rows or over columns, whichever are fewer.

Over rows it uses Woodbury's identity, and shrinkage is Ledoit and Wolf's. Invariant: a covariance
that is nearly singular gets no answer here, and is left to scikit-learn.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from cortexlearn import Floats, Ints, Subsets
from cortexlearn_plugins.kernels.factors import cholesky, inverted, solve

_SINGULAR = 1e-8  # scikit-learn drops singular values below 1e-4, which are these squared


@dataclass(frozen=True)
class Classes:
    """The training rows by class, about their class means."""

    means: Floats
    residuals: list[Floats]
    variances: Floats

    @classmethod
    def of(cls, X: Floats, y: Ints) -> Classes:
        parts = [X[y == label] for label in range(y.max() + 1)]
        # A constant column must leave residuals of exactly zero.
        means = np.array([rows[0] + (rows - rows[0]).mean(axis=0) for rows in parts])
        residuals = [rows - mean for rows, mean in zip(parts, means, strict=True)]
        return cls(means, residuals, np.array([(rows**2).mean(axis=0) for rows in residuals]))

    def stacked(self, shares: Floats) -> Floats:
        """A matrix A for which AᵀA is the classes' covariances, mixed in these shares."""
        pairs = zip(self.residuals, shares, strict=True)
        return np.vstack([rows * np.sqrt(share / len(rows)) for rows, share in pairs])


class Unshrunk:
    """Σ⁺μ on standardised columns. Nearly singular cases are left to scikit-learn."""

    def __init__(self, classes: Classes, shares: Floats) -> None:
        spread = np.sqrt(shares @ classes.variances)
        self.constant = spread == 0
        self.scale = 1 / np.where(self.constant, np.inf, spread)
        self.rows = classes.stacked(shares) * self.scale
        self.counts = [len(rows) for rows in classes.residuals]

    def __call__(self, columns: Any, means: Floats) -> Floats | None:
        rows, scale, constant = self.rows[:, columns], self.scale[columns], self.constant[columns]
        target = (means * scale).T
        if len(scale) - constant.sum() <= len(rows) - len(self.counts):
            factor = cholesky(rows.T @ rows + np.diag(constant), _SINGULAR)
            return None if factor is None else solve(factor, target).T * scale
        # Each class's residuals sum to zero. Filling that null space leaves the rest unchanged.
        gram, start = rows @ rows.T, 0
        for count in self.counts:
            gram[start : start + count, start : start + count] += 1 / count
            start += count
        if (factor := cholesky(gram, _SINGULAR)) is None:
            return None
        twice = solve(factor, solve(factor, rows @ target))
        return np.asarray(twice.T @ rows * scale)

    def fill_nested(self, subsets: Subsets, means: Floats, slopes: Floats) -> None:
        """Answer prefixes, and prefixes with one more column, from the longest one's factor.

        Σ⁻¹ is a sum of outer products, one for each column: what the earlier ones leave of it.
        """
        fitting = np.flatnonzero(subsets.sizes <= len(self.rows) - len(self.counts))
        shared, extra = subsets.shared[fitting], subsets.extra[fitting]
        if not shared.any() or extra.shape[1] > 1:
            return
        lead, target = self.rows[:, : shared[-1]], means * self.scale
        factor = cholesky(lead.T @ lead + np.diag(self.constant[: shared[-1]]))
        if factor is None:
            return
        whitening, inside = inverted(factor), np.arange(len(factor)) < shared[:, None]
        found = np.zeros((len(shared), *means.shape))
        projected = inside[:, None] * (target[:, : len(factor)] @ whitening.T)
        found[..., : len(factor)] = np.tensordot(projected, whitening, 1)
        trace = inside @ (whitening**2).sum(axis=1)  # of Σ⁻¹, and so above its largest eigenvalue
        if extra.size:
            added = self.rows[:, extra[:, 0]]
            explained = inside * (added.T @ lead @ whitening.T)
            left = np.maximum((added**2).sum(axis=0) - (explained**2).sum(axis=1), _SINGULAR / 2)
            new = np.zeros((len(shared), means.shape[1]))
            new[:, : len(factor)] = -explained @ whitening
            new[np.arange(len(shared)), extra[:, 0]] += 1
            new /= np.sqrt(left)[:, None]
            found += (new @ target.T)[..., None] * new[:, None]
            trace += (new**2).sum(axis=1)
        sound = trace < 1 / _SINGULAR
        slopes[fitting[sound]] = found[sound] * self.scale


class Shrunk:
    """(AᵀA + D)⁻¹μ, where each class's covariance is shrunk towards a diagonal."""

    def __init__(self, classes: Classes, priors: Floats, shrinkage: str | float) -> None:
        self.classes, self.priors, self.shrinkage = classes, priors, shrinkage
        self.rows = classes.stacked(priors)
        self.counts = [len(rows) for rows in classes.residuals]
        self.targets = np.where(classes.variances > 0, classes.variances, 1.0)
        pairs = zip(classes.residuals, np.sqrt(self.targets), strict=True)
        self.standardised = [rows / spread for rows, spread in pairs]

    def __call__(self, columns: Any, means: Floats) -> Floats | None:
        width = means.shape[1]
        if self.shrinkage == "auto":
            amounts, levels = np.array([_ledoit_wolf(Z[:, columns]) for Z in self.standardised]).T
            diagonal = (self.priors * amounts * levels) @ self.targets[:, columns]
        else:
            amounts = np.full(len(self.counts), self.shrinkage)
            level = self.priors @ self.classes.variances[:, columns].mean(axis=1)
            diagonal = np.full(width, amounts[0] * level)
        rows = self.rows[:, columns] * np.repeat(np.sqrt(1 - amounts), self.counts)[:, None]
        if width <= len(rows):
            factor = cholesky(rows.T @ rows + np.diag(diagonal))
            return None if factor is None else solve(factor, means.T).T
        if not diagonal.all():
            return None
        scale = 1 / np.sqrt(diagonal)
        rows *= scale
        if (factor := cholesky(rows @ rows.T + np.eye(len(rows)))) is None:
            return None
        target = means * scale
        return np.asarray((target - solve(factor, rows @ target.T).T @ rows) * scale)


def _ledoit_wolf(Z: Floats) -> tuple[float, float]:
    """The shrinkage of centred rows, and the mean variance that it shrinks towards."""
    rows, width = Z.shape
    gram = (Z @ Z.T if rows < width else Z.T @ Z).ravel()
    lengths = np.einsum("ij,ij->i", Z, Z)
    level, square = float(lengths.sum()) / (rows * width), float(gram @ gram) / rows**2
    distance = square / width - level**2
    error = (float(lengths @ lengths) / rows - square) / (rows * width)
    return (min(max(error, 0.0) / distance, 1.0) if width > 1 and distance > 0 else 0.0), level
