"""Scores candidates, which are subsets with parameters, on validation splits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.model_selection.estimators import FitCount, Fits, FoldData, fit_grid
from cortexlearn.model_selection.splits import Split
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod
from cortexlearn.targets.classes import metrics

TIE_DIGITS = 12  # equal scores must tie, whatever order their terms were added in


class Scorer(Protocol):
    """Holds the validation labels, and turns the answers of each split into one score."""

    @property
    def labels(self) -> Sequence[Ints]: ...

    def __call__(self, predicted: Sequence[Array], scores: Sequence[Floats]) -> Floats: ...


@dataclass(frozen=True)
class MeanOverFolds:
    """The inner score."""

    metric: metrics.Metric
    labels: Sequence[Ints]
    n_classes: int

    def __call__(self, predicted: Sequence[Array], scores: Sequence[Floats]) -> Floats:
        folds = list(zip(self.labels, predicted, scores, strict=True))
        if self.metric == "auc":  # a fold that lacks a class has none
            pooled = (np.concatenate(self.labels), *_joined(predicted, scores))
            folds = [fold for fold in folds if len(set(fold[0])) == self.n_classes] or [pooled]
        each = [metrics.score(self.metric, *fold, self.n_classes) for fold in folds]
        return np.asarray(sum(each) / len(each))


@dataclass(frozen=True)
class StudyScore:
    """The score that the summary would give, which the leaky protocol maximises."""

    metric: metrics.Metric
    labels: Sequence[Ints]
    splits: Sequence[Split]

    def __call__(self, predicted: Sequence[Array], scores: Sequence[Floats]) -> Floats:
        counts = [len(y) for y in self.labels]
        repeat = np.repeat([split.repeat for split in self.splits], counts)
        fold = np.repeat([split.fold for split in self.splits], counts)
        y = np.concatenate(self.labels)
        return metrics.study_score(self.metric, y, *_joined(predicted, scores), repeat, fold)


def _joined(predicted: Sequence[Array], scores: Sequence[Floats]) -> tuple[Array, Floats]:
    rows = predicted[0].ndim - 1
    return np.concatenate(predicted, axis=rows), np.concatenate(scores, axis=rows)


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
    classifier: EstimatorMethod,
    views: Iterable[FoldData],
    scorer: Scorer,
    subsets: Subsets,
    settings: Sequence[Mapping[str, Any]],
    fit_count: FitCount,
) -> Scored:
    """Fit every candidate on every view, and score it."""
    fits = [_fit_clipped(classifier, view, subsets, settings, fit_count) for view in views]
    table = scorer([fit.predicted for fit in fits], [fit.scores for fit in fits])
    valid = np.logical_and.reduce([fit.valid for fit in fits])
    return Scored(np.where(valid, table.round(TIE_DIGITS), -np.inf), fits)


def _fit_clipped(
    classifier: EstimatorMethod,
    view: FoldData,
    subsets: Subsets,
    settings: Sequence[Mapping[str, Any]],
    fit_count: FitCount,
) -> Fits:
    """A threshold may leave a split fewer columns than a prefix asks for; it then uses all."""
    if subsets.shared[-1] <= view.X.shape[1]:
        return fit_grid(classifier, view, subsets, settings, fit_count)
    sizes, back = np.unique(np.minimum(subsets.shared, view.X.shape[1]), return_inverse=True)
    fits = fit_grid(classifier, view, Subsets.prefixes(sizes), settings, fit_count)
    return Fits(fits.scores[back], fits.predicted[back], fits.valid[back])
