"""Nuisances: what may differ between people's scans without being the condition under study."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn.statistics.design import CovariateTable, linear_spline
from cortexlearn.statistics.logistic import class_probabilities

MISSING_VALUES = "missing values"

_RIDGE = 0.02  # a prior SD of 7 on the log odds: it only keeps separated classes finite
_LEAST_KNOWN = 0.2


class Balance(NamedTuple):
    """Weights under which the classes are alike in their nuisances."""

    weights: Floats  # of each row, with mean 1
    overlap: Floats  # for each class, the share of its rows that the weighted ones are worth
    names: list[str]


class Residuals(NamedTuple):
    """What the nuisances leave unexplained."""

    values: Floats
    overlap: float  # the share of the degrees of freedom that is left
    names: list[str]


class Link(NamedTuple):
    """How labels depend on the nuisances. Both arrays are (rows, any).

    The log likelihood that row i has the label of row j is `predictor[i] @ response[j]`, apart from
    terms that no permutation changes.
    """

    predictor: Floats
    response: Floats


@dataclass(frozen=True, eq=False)
class Nuisances:
    """Arrays with a row for each scan. Each method fits on these rows and no others.

    `columns` are floats with NaN for a quantity, and text with "" for a category. `gaps` has a
    column for each feature that has missing values.
    """

    columns: Mapping[str, Array] = field(default_factory=dict)
    gaps: Bools | None = None

    def take(self, rows: Ints) -> Nuisances:
        """Some of the rows."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Nuisances(columns, None if self.gaps is None else self.gaps[rows])

    def propensities(self, y: Ints) -> tuple[Floats, list[str]] | None:
        """Each row's probability of each class, and the nuisances that it rests on, if any."""
        if not y.any() or not (terms := dict(self._terms(np.eye(y.max() + 1)[y], y))):
            return None
        chances = class_probabilities(np.hstack([*terms.values()]), y, _RIDGE)
        return np.maximum(chances, 1e-12), list(terms)

    def balance(self, y: Ints) -> Balance | None:
        """Overlap weights: of two classes, each row's probability of the other one."""
        if (fitted := self.propensities(y)) is None:
            return None
        chances, names = fitted
        shared = 1 / (1 / chances).sum(axis=1)
        weights = shared / chances[np.arange(len(y)), y]
        # Kish's effective size. Classes that do not overlap have tiny but equal weights, so the
        # sum of squares is taken as no less than the model expects.
        squares = np.maximum(np.bincount(y, weights**2), shared**2 @ (1 / chances))
        overlap = np.bincount(y, weights) ** 2 / squares / np.bincount(y)
        return Balance(weights / weights.mean(), overlap, names)

    def residuals(self, y: Floats, values: Floats) -> Residuals | None:
        """`values`, of shape (rows, any), less their least-squares fit. `y` is the target."""
        if not (terms := dict(self._terms(y[:, None], np.zeros(len(y), np.int64)))):
            return None
        design = np.column_stack([np.ones(len(y)), *terms.values()])
        slopes, _, rank, _ = np.linalg.lstsq(design, values, rcond=1e-9)
        overlap = max(len(y) - rank, 0.1) / (len(y) - 1)
        return Residuals(values - design @ slopes, overlap, list(terms))

    def _terms(self, response: Floats, classes: Ints) -> Iterator[tuple[str, Floats]]:
        """The regression columns of each nuisance that varies, and is known in every class."""
        table = CovariateTable(self.columns, len(response))
        for name, values in self.columns.items():
            is_number = values.dtype.kind == "f"
            known = np.isfinite(values) if is_number else values != ""
            if (np.bincount(classes, known) < _LEAST_KNOWN * np.bincount(classes)).any():
                continue
            coded = (
                linear_spline(values)
                if is_number
                else table.design_matrix(table.learn_terms([name]))
            )
            if coded.shape[1]:
                yield name, np.column_stack([coded, ~known])
        if self.gaps is not None and (varies := self.gaps.any(0) & ~self.gaps.all(0)).any():
            yield MISSING_VALUES, _gap_terms(self.gaps[:, varies].astype(float), response)


def _gap_terms(gaps: Floats, response: Floats) -> Floats:
    """Whether a scan has gaps, how many, and how many among those that go with the response."""
    count = gaps.sum(axis=1)
    centred = response - response.mean(axis=0)
    spread = np.outer(gaps.std(axis=0), centred.std(axis=0)) * np.sqrt(len(gaps))
    z, limit = gaps.T @ centred / (spread + 1e-300), -special.ndtri(0.05 / gaps.shape[1])
    linked = np.hstack([z > limit, z < -limit])
    shares = gaps @ linked / np.maximum(linked.sum(axis=0), 1)
    return np.column_stack([count > 0, count / count.max(), shares, shares > 0])
