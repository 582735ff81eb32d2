"""Chooses a pipeline's features and parameters on validation splits, and fits the choice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.model_selection.estimators import FitCount, Fits, FoldData, fit_one
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.scorers import MeanOverFolds, Scored, Scorer, score_candidates
from cortexlearn.model_selection.splits import feature_counts
from cortexlearn.model_selection.subset_search import Found, search
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod, component_error

FoldSource = Callable[[], Iterable[FoldData]]
"""The validation splits, with the pool as their columns. Made on demand, to save memory."""


@dataclass(frozen=True)
class Choice:
    """A fitted model, and the validation that led to it."""

    columns: Ints  # of the training view
    setting: Mapping[str, Any]
    fit: Fits  # on the training rows, then the held-out
    score: float
    validation_scores: Sequence[Floats]
    tried: Scored
    sizes: Ints  # of the rows of `tried.table`
    path: Mapping[int, Found]  # the best subset of each size, from a subset search


def choose(
    training: Fold,
    selector: SelectorMethod,
    classifier: EstimatorMethod,
    views: FoldSource,
    scorer: Scorer,
    fit_count: FitCount,
) -> Choice:
    """Take the best candidate that can also be fitted on all the training rows."""
    pool = training.ranking(selector).pool
    allowed = training.problem.plan.validation.sizes
    path: dict[int, Found] = {}
    if selector.searching.search == "prefix":
        sizes = feature_counts(allowed if selector.component.ranks else [len(pool)], len(pool))
        ordered = views()
    else:
        sizes = feature_counts(allowed if isinstance(allowed, list) else "all", len(pool))

        def score(columns: Ints, subsets: Subsets) -> Floats:
            taken = (view.take(columns) for view in views())
            usual = [classifier.options]
            return score_candidates(classifier, taken, scorer, subsets, usual, fit_count).table[
                :, 0
            ]

        path = search(selector.searching, len(pool), sizes.tolist(), score)
        places = np.array(max(path.values(), key=lambda found: found.score).columns)
        pool, sizes = pool[places], np.array([len(places)])
        ordered = (view.take(places) for view in views())
    grid = classifier.grid
    tried = score_candidates(classifier, ordered, scorer, Subsets.prefixes(sizes), grid, fit_count)
    for size, setting in tried.best_first():
        columns = pool[: sizes[size]]
        if fit := fit_one(classifier, training.view.take(columns), grid[setting], fit_count):
            held_out = [fits.scores[size, setting] for fits in tried.fits]
            best = float(tried.table[size, setting])
            return Choice(columns, grid[setting], fit, best, held_out, tried, sizes, path)
    cause = fit_count.cause or "no setting of its grid exists for this many rows and features"
    raise component_error(classifier, training.view.where, f"no candidate could be fitted. {cause}")


def inner_scorer(training: Fold) -> MeanOverFolds:
    """The scorer of the inner loop, which sees the labels of training rows only."""
    problem = training.problem
    labels = [problem.y(inner.test) for inner in training.inner]
    return MeanOverFolds(problem.plan.validation.metric, labels, len(problem.contrast.classes))


def choose_nested(
    training: Fold, selector: SelectorMethod, classifier: EstimatorMethod, fit_count: FitCount
) -> Choice:
    """Choose on the inner splits of the training rows."""
    if selector.searching.search == "prefix":

        def views() -> Iterable[FoldData]:
            return (inner.view.take(inner.ranking(selector).pool) for inner in training.inner)

    else:  # a subset is a set of named features, so every split must offer the same pool
        pool = training.view.features[training.ranking(selector).pool]
        pooled = [_with_features(inner.view, pool) for inner in training.inner]

        def views() -> Iterable[FoldData]:
            return pooled

    return choose(training, selector, classifier, views, inner_scorer(training), fit_count)


def without_optimism(
    choice: Choice,
    training: Fold,
    selector: SelectorMethod,
    classifier: EstimatorMethod,
    fit_count: FitCount,
) -> Choice:
    """A search's inner score has seen its own validation rows, in the ranking and in the search.

    So score it instead by repeating ranking, search and tuning inside each inner split.
    """
    if selector.searching.search == "prefix":
        return choice
    scores, predicted = [], []
    for inner in training.inner:
        fit = choose_nested(inner, selector, classifier, fit_count).fit
        scores.append(fit.scores[len(inner.train) :])
        predicted.append(fit.predicted[len(inner.train) :])
    honest = float(inner_scorer(training)(predicted, scores))
    return replace(choice, score=honest, validation_scores=scores)


def _with_features(view: FoldData, features: Array) -> FoldData:
    """These features of a view. One that a step dropped in this split is left constant."""
    place = {feature.name: index for index, feature in enumerate(view.features)}
    columns = np.array([place.get(feature.name, -1) for feature in features])
    taken = view.take(columns)
    taken.X[:, columns < 0] = taken.X_test[:, columns < 0] = 0
    return taken
