"""Linear discriminant analysis."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from cortexlearn import Floats, Ints, Sweep, Swept
from cortexlearn_plugins.classifiers.sweeping import grouped, linear_scores, selections
from cortexlearn_plugins.kernels.factors import cholesky, solve
from cortexlearn_plugins.weighting import ClassWeight, class_priors, sklearn_priors

_SINGULAR = 1e-8  # scikit-learn drops singular values below 1e-4, which are these squared


def lda(
    *,
    solver: Literal["svd", "lsqr", "eigen"] = "svd",
    shrinkage: Literal["none", "auto"] | Annotated[float, Interval(gt=0, le=1)] = "none",
    class_weight: ClassWeight = "balanced",
    n_classes: int = 2,
) -> Any:
    """scikit-learn's `LinearDiscriminantAnalysis`. `shrinkage = "auto"` is Ledoit and Wolf's.

    Balanced class weights are equal priors.
    """
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(
        solver=solver,
        shrinkage=None if shrinkage == "none" else shrinkage,
        priors=sklearn_priors(class_weight, n_classes),
    )


def capacity(setting: Mapping[str, Any], rows: int, classes: int) -> int | None:
    """svd cannot shrink; unshrunk, the others need a covariance that can be inverted."""
    if setting["solver"] == "svd":
        return None if setting["shrinkage"] == "none" else 0
    return rows - classes if setting["shrinkage"] == "none" else None


@dataclass(frozen=True)
class _Classes:
    """The training rows by class, about their class means."""

    means: Floats
    residuals: list[Floats]
    variances: Floats

    @classmethod
    def of(cls, X: Floats, y: Ints) -> _Classes:
        parts = [X[y == label] for label in range(y.max() + 1)]
        # A constant column must leave residuals of exactly zero.
        means = np.array([rows[0] + (rows - rows[0]).mean(axis=0) for rows in parts])
        residuals = [rows - mean for rows, mean in zip(parts, means, strict=True)]
        return cls(means, residuals, np.array([(rows**2).mean(axis=0) for rows in residuals]))

    def stacked(self, shares: Floats) -> Floats:
        """A matrix A for which AᵀA is the classes' covariances, mixed in these shares."""
        pairs = zip(self.residuals, shares, strict=True)
        return np.vstack([rows * np.sqrt(share / len(rows)) for rows, share in pairs])


def sweep(request: Sweep) -> Swept:
    """Each system is solved over rows or over columns, whichever are fewer."""
    scores, weights = request.blank(), None
    classes = _Classes.of(request.X, request.y)
    for group in grouped(
        request, lambda s: (s["solver"] == "svd", s["shrinkage"], s["class_weight"])
    ):
        setting = request.settings[group[0]]
        priors, svd = class_priors(request.y, setting["class_weight"]), setting["solver"] == "svd"
        centre = priors @ classes.means * svd
        means = classes.means - centre
        invert: _Unshrunk | _Shrunk
        if setting["shrinkage"] == "none":
            invert = _Unshrunk(classes, class_priors(request.y, "none") if svd else priors)
        else:
            invert = _Shrunk(classes, priors, setting["shrinkage"])
        most = capacity(setting, len(request.y), request.n_classes)
        for index, columns in enumerate(selections(request.subsets)):
            part = means[:, columns]
            slopes = invert(columns, part) if most is None or part.shape[1] <= most else None
            if slopes is None:
                continue
            offsets = np.log(priors) - (slopes * (part / 2 + centre[columns])).sum(axis=1)
            weights = np.column_stack([slopes, offsets])
            weights = weights[1:] - weights[:1] if len(weights) == 2 else weights
            scores[index, group] = linear_scores(request.X_test[:, columns], weights)
    return Swept(scores, weights)


class _Unshrunk:
    """Σ⁺μ on standardised columns. Nearly singular cases are left to scikit-learn."""

    def __init__(self, classes: _Classes, shares: Floats) -> None:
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


class _Shrunk:
    """(AᵀA + D)⁻¹μ, where each class's covariance is shrunk towards a diagonal."""

    def __init__(self, classes: _Classes, priors: Floats, shrinkage: str | float) -> None:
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
