"""Chooses a pipeline's features and parameters on validation splits, and fits the choice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.model_selection.estimators import FitCount, Fits, FoldData, fit_one
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.scorers import Scored, Scorer, score_candidates
from cortexlearn.model_selection.splits import feature_counts
from cortexlearn.model_selection.subset_search import Found, search
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod, component_error

FoldSource = Callable[[], Iterable[FoldData]]
"""The validation splits, with the pool as their columns. Made on demand, to save memory."""


@dataclass(frozen=True)
class Choice:
    """A fitted model, and the validation that led to it."""

    columns: Ints  # of the fold's data
    setting: Mapping[str, Any]
    fit: Fits  # on the training rows, then the held-out
    score: float
    validation_scores: Sequence[Floats]
    tried: Scored
    sizes: Ints  # of the rows of `tried.table`
    path: Mapping[int, Found]  # the best subset of each size, from a subset search


def choose(
    fold: Fold,
    selector: SelectorMethod,
    method: EstimatorMethod,
    validation: FoldSource,
    scorer: Scorer,
    fit_count: FitCount,
) -> Choice:
    """Take the best candidate that can also be fitted on all the training rows."""
    pool = fold.ranking(selector).pool
    allowed = fold.problem.design.validation.sizes
    path: dict[int, Found] = {}
    if selector.searching.search == "prefix":
        sizes = feature_counts(allowed if selector.component.ranks else [len(pool)], len(pool))
        ordered = validation()
    else:
        sizes = feature_counts(allowed if isinstance(allowed, list) else "all", len(pool))

        def score(columns: Ints, subsets: Subsets) -> Floats:
            taken = (data.take(columns) for data in validation())
            usual = [method.options]
            return score_candidates(method, taken, scorer, subsets, usual, fit_count).table[:, 0]

        path = search(selector.searching, len(pool), sizes.tolist(), score)
        places = np.array(max(path.values(), key=lambda found: found.score).columns)
        pool, sizes = pool[places], np.array([len(places)])
        ordered = (data.take(places) for data in validation())
    grid = method.grid
    tried = score_candidates(method, ordered, scorer, Subsets.prefixes(sizes), grid, fit_count)
    for size, setting in tried.best_first():
        columns = pool[: sizes[size]]
        if fit := fit_one(method, fold.data.take(columns), grid[setting], fit_count):
            held_out = [fits.scores[size, setting] for fits in tried.fits]
            best = float(tried.table[size, setting])
            return Choice(columns, grid[setting], fit, best, held_out, tried, sizes, path)
    cause = fit_count.cause or "no setting of its grid exists for this many rows and features"
    raise component_error(method, fold.data.where, f"no candidate could be fitted. {cause}")


def inner_scorer(fold: Fold) -> Scorer:
    """The scorer of the inner loop, which sees the labels of training rows only."""
    target = fold.problem.target
    return Scorer(target, [target.y[inner.test] for inner in fold.inner])


def choose_nested(
    fold: Fold, selector: SelectorMethod, method: EstimatorMethod, fit_count: FitCount
) -> Choice:
    """Choose on the inner splits of the training rows."""
    if selector.searching.search == "prefix":

        def validation() -> Iterable[FoldData]:
            return (inner.data.take(inner.ranking(selector).pool) for inner in fold.inner)

    else:  # a subset is a set of named features, so every split must offer the same pool
        pool = fold.data.features[fold.ranking(selector).pool]
        pooled = [_with_features(inner.data, pool) for inner in fold.inner]

        def validation() -> Iterable[FoldData]:
            return pooled

    return choose(fold, selector, method, validation, inner_scorer(fold), fit_count)


def without_optimism(
    choice: Choice,
    fold: Fold,
    selector: SelectorMethod,
    method: EstimatorMethod,
    fit_count: FitCount,
) -> Choice:
    """A search's inner score has seen its own validation rows, in the ranking and in the search.

    So score it instead by repeating ranking, search and tuning inside each inner split.
    """
    if selector.searching.search == "prefix":
        return choice
    scores, predicted = [], []
    for inner in fold.inner:
        fit = choose_nested(inner, selector, method, fit_count).fit
        scores.append(fit.scores[-len(inner.test) :])
        predicted.append(fit.predicted[-len(inner.test) :])
    honest = float(inner_scorer(fold)(predicted, scores))
    return replace(choice, score=honest, validation_scores=scores)


def _with_features(data: FoldData, features: Array) -> FoldData:
    """These features of a fold. One that a step dropped in this split is left constant."""
    place = {feature.name: index for index, feature in enumerate(data.features)}
    columns = np.array([place.get(feature.name, -1) for feature in features])
    taken = data.take(columns)
    taken.X[:, columns < 0] = taken.X_test[:, columns < 0] = 0
    return taken
