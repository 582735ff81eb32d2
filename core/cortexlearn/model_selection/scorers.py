"""Scores candidates, which are subsets with parameters, on validation splits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn.model_selection.estimators import FitCount, Fits, FoldData, fit_grid
from cortexlearn.model_selection.splits import Split
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod
from cortexlearn.targets.base import Predictions, Target

TIE_DIGITS = 12  # equal scores must tie, whatever order their terms were added in


class Scorer(NamedTuple):
    """Holds the validation labels, and turns the answers of each split into one score.

    That is the mean over inner folds. Given the `outer` splits, it is the score that the summary
    would give, which is what the leaky protocol maximises.
    """

    target: Target
    labels: Sequence[Array]
    outer: Sequence[Split] = ()

    def __call__(self, predicted: Sequence[Array], scores: Sequence[Floats]) -> Floats:
        if not self.outer:
            return self.target.inner_score(self.labels, predicted, scores)
        counts, rows = [len(y) for y in self.labels], predicted[0].ndim - 1
        held_out = Predictions(
            np.concatenate(self.labels),
            np.concatenate(predicted, axis=rows),
            np.concatenate(scores, axis=rows),
            np.repeat([split.repeat for split in self.outer], counts),
            np.repeat([split.fold for split in self.outer], counts),
        )
        return self.target.study_score(held_out)


class Scored(NamedTuple):
    """`table` is (subsets, settings), and `-inf` where a fit failed or does not exist."""

    table: Floats
    fits: Sequence[Fits]

    def best_first(self) -> Iterator[tuple[int, int]]:
        """The usable candidates. Ties go to the earlier subset, then to the earlier setting."""
        flat = self.table.ravel()
        for index in np.argsort(-flat, kind="stable")[: np.isfinite(flat).sum()]:
            yield divmod(int(index), self.table.shape[1])


def score_candidates(
    method: EstimatorMethod,
    folds: Iterable[FoldData],
    scorer: Scorer,
    subsets: Subsets,
    settings: Sequence[Mapping[str, Any]],
    fit_count: FitCount,
) -> Scored:
    """Fit every candidate on every fold, and score it."""
    fits = [_fit_clipped(method, data, subsets, settings, fit_count) for data in folds]
    table = scorer([fit.predicted for fit in fits], [fit.scores for fit in fits])
    valid = np.logical_and.reduce([fit.valid for fit in fits])
    return Scored(np.where(valid, table.round(TIE_DIGITS), -np.inf), fits)


def _fit_clipped(
    method: EstimatorMethod,
    data: FoldData,
    subsets: Subsets,
    settings: Sequence[Mapping[str, Any]],
    fit_count: FitCount,
) -> Fits:
    """A threshold may leave a split fewer columns than a prefix asks for; it then uses all."""
    if subsets.shared[-1] <= data.X.shape[1]:
        return fit_grid(method, data, subsets, settings, fit_count)
    sizes, back = np.unique(np.minimum(subsets.shared, data.X.shape[1]), return_inverse=True)
    fits = fit_grid(method, data, Subsets.prefixes(sizes), settings, fit_count)
    return Fits(fits.scores[back], fits.predicted[back], fits.valid[back])
