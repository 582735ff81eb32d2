"""The linear model that is fitted at every vertex or region, to the data and to permutations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints

_NEGLIGIBLE = 1e-8  # of a unit vector's length


class Fit(NamedTuple):
    """Least squares for each column of the data. NaN where a column leaves nothing to test."""

    statistic: Floats  # t, or the square root of F where several terms are tested together
    coefficients: Floats  # of the tested terms, shape (terms, columns)
    sd: Floats  # of the residuals
    scale: Floats  # 1 / length of what the covariates leave of each column; 0 if untested

    @property
    def t(self) -> Floats:
        """Student's t, or F where several terms are tested together."""
        return self.statistic if len(self.coefficients) == 1 else np.square(self.statistic)

    @property
    def effect(self) -> Floats:
        """The coefficient; of several classes, the largest difference between any two."""
        if len(self.coefficients) == 1:
            return np.asarray(self.coefficients[0])
        return np.asarray(self.coefficients.max(0, initial=0) - self.coefficients.min(0, initial=0))


@dataclass(frozen=True)
class LinearModel:
    """Tested terms and covariates, as orthonormal bases that are at right angles to each other."""

    tested: Floats  # (observations, terms)
    nuisance: Floats  # (observations, rank); it spans the intercept too
    to_coefficients: Floats  # from projections on `tested` to the tested terms' coefficients

    @classmethod
    def of(cls, tested: Floats, covariates: Floats) -> LinearModel | None:
        """None if the covariates explain a tested term, or no degree of freedom is left."""
        if len(tested) < 3:
            return None
        columns = np.column_stack([np.ones(len(tested)), covariates])
        columns = columns[:, columns.any(axis=0)]
        left, lengths, _ = np.linalg.svd(columns / np.linalg.norm(columns, axis=0), False)
        nuisance = left[:, lengths > _NEGLIGIBLE]
        if nuisance.shape[1] + tested.shape[1] >= len(tested):
            return None
        basis, triangle = np.linalg.qr(tested - nuisance @ (nuisance.T @ tested))
        own = triangle.diagonal()
        if (np.abs(own) <= _NEGLIGIBLE * np.linalg.norm(tested, axis=0)).any():
            return None
        return cls(basis * np.sign(own), nuisance, np.linalg.inv(triangle) * np.sign(own))

    @property
    def terms(self) -> int:
        """How many terms are tested together: 1 gives a t test, and more an F test."""
        return int(self.tested.shape[1])

    @property
    def df(self) -> int:
        """The residual degrees of freedom."""
        return int(len(self.tested) - self.terms - self.nuisance.shape[1])

    def fit(self, Y: Floats) -> Fit:
        """Fit each column of Y, which has a row for each observation and no NaN."""
        residuals = Y - self.nuisance @ (self.nuisance.T @ Y)
        projections = self.tested.T @ residuals
        total = np.einsum("ij,ij->j", residuals, residuals)
        explained = np.square(projections).sum(axis=0)
        # What is left of a constant, or of a column that the design gives exactly, is rounding.
        rounding = np.maximum(1e-20 * np.einsum("ij,ij->j", Y, Y), 1e-13 * total)
        varies = total - explained > rounding
        sd = np.sqrt(np.where(varies, total - explained, np.nan) / self.df)
        size = projections[0] if self.terms == 1 else np.sqrt(explained / self.terms)
        scale = 1 / np.sqrt(np.where(varies, total, np.inf))
        coefficients = np.where(varies, self.to_coefficients @ projections, np.nan)
        return Fit(size / sd, coefficients, sd, scale)

    def p_value(self, statistic: Floats) -> Floats:
        """Two-sided for a t test."""
        return np.asarray(special.fdtrc(self.terms, self.df, np.square(statistic)))

    def critical(self, p: float) -> float:
        """The size of statistic that has this p value."""
        return float(np.sqrt(special.fdtri(self.terms, self.df, 1 - p)))

    def permuted_weights(self, permutations: Ints, blocks: Ints) -> Floats:
        """Weights (terms and covariates, permutations, observations) to multiply the data by.

        Freedman and Lane permute the covariates' residuals and fit the whole model again. Moving
        the permutation onto the bases leaves the data untouched, so many are one matrix product.
        A covariate that is constant within each block is not moved, and needs no weights.
        """
        sums = np.zeros((blocks.max() + 1, self.nuisance.shape[1]))
        np.add.at(sums, blocks, self.nuisance)
        within = self.nuisance - sums[blocks] / np.bincount(blocks)[blocks, None]
        _, lengths, directions = np.linalg.svd(within, full_matrices=False)
        moving = directions[lengths > _NEGLIGIBLE] @ self.nuisance.T
        weights = np.vstack([self.tested.T, moving])[:, permutations]
        return np.asarray(weights - (weights @ self.nuisance) @ self.nuisance.T)

    def permuted_statistics(self, weights: Array, Y: Array, scale: Array) -> Array:
        """The statistic of each permutation and column, in the precision of the arguments."""
        shares = (weights.reshape(-1, len(Y)) @ Y).reshape(*weights.shape[:2], -1)
        shares *= scale
        tested = shares[: self.terms]
        size = tested[0] if self.terms == 1 else np.sqrt(np.square(tested).mean(axis=0))
        unexplained = 1 - np.einsum("kpc,kpc->pc", shares, shares)
        return np.asarray(size * np.sqrt(self.df / unexplained.clip(min=1e-7)))


def draw_permutations(blocks: Ints, count: int, random: np.random.Generator) -> Ints:
    """Orders of the observations, shape (count, observations), that keep each in its block."""
    permutations = np.empty((count, len(blocks)), dtype=np.int64)
    shuffled = np.argsort(blocks + random.random(permutations.shape), axis=1)
    permutations[:, np.argsort(blocks, kind="stable")] = shuffled
    return permutations


def restrict(permutations: Ints, known: Bools) -> Ints:
    """The same permutations for the `known` observations alone, numbered among themselves.

    Skipping the others in each cycle keeps a permutation uniformly random, and changes so little
    of it that columns with different gaps stay as correlated as they are in the data.
    """
    kept = permutations[:, known]
    while (lost := ~known[kept]).any():
        kept[lost] = permutations[np.nonzero(lost)[0], kept[lost]]
    return (np.cumsum(known) - 1)[kept]


def by_missing_rows(Y: Floats) -> Iterator[tuple[Bools, list[int]]]:
    """The columns that have the same gaps, with the rows in which they are known."""
    groups: dict[bytes, list[int]] = {}
    for column, known in enumerate(~np.isnan(Y.T)):
        groups.setdefault(known.tobytes(), []).append(column)
    return ((np.frombuffer(known, dtype=bool), columns) for known, columns in groups.items())
