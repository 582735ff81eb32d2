"""The nested protocol, and the leaky one that the audit sets beside it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from enum import Flag, auto
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.model_selection.candidates import (
    Choice,
    choose,
    choose_nested,
    inner_scorer,
    without_optimism,
)
from cortexlearn.model_selection.estimators import FitCount, Fits, FoldData, fit_grid, fit_one
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.outcomes import Curve, FinalFit, InnerScores, Outcome, Selection
from cortexlearn.model_selection.rankings import Ranking
from cortexlearn.model_selection.scorers import TIE_DIGITS, Scorer
from cortexlearn.model_selection.splits import Split
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod, component_error
from cortexlearn.targets.base import Target

RANKS_KEPT = 2000


class Detail(Flag):
    """What an outcome holds beyond its predictions. Permutations need little, and are many."""

    NONE = 0
    HONEST_SCORE = auto()  # an inner score for `auto`: free of optimism and of nuisances
    INNER_SCORES = auto()  # for a stack
    CALIBRATION = auto()
    FEATURES = auto()  # the curve and the selection
    FINAL_FIT = auto()


def nested(
    fold: Fold, selector: SelectorMethod, method: EstimatorMethod, detail: Detail
) -> Outcome:
    """Choose features and options on the inner folds, refit, and predict the held-out rows."""
    target, fit_count = fold.problem.target, FitCount()
    choice = choose_nested(fold, selector, method, fit_count)
    if detail:
        choice = without_optimism(choice, fold, selector, method, fit_count)
    data, parts = fold.data, dict[str, Any]()
    scores, truth = (
        np.concatenate(choice.validation_scores),
        np.concatenate(inner_scorer(fold).labels),
    )
    rows = [inner.test for inner in fold.inner]
    inner = InnerScores(
        rows=np.concatenate(rows),
        truth=truth,
        scores=scores,
        counts=list(map(len, rows)),
        weights=fold.inner_weights if Detail.HONEST_SCORE in detail else None,
    )
    if inner.weights is not None:
        choice = replace(choice, score=inner.score(target))
    if Detail.INNER_SCORES in detail:
        parts["inner"] = inner
    if Detail.CALIBRATION in detail:
        parts["calibration"] = target.calibrate(scores, truth)
    if Detail.FEATURES in detail:
        ranking = fold.ranking(selector)
        if len(choice.sizes) == 1 and not choice.path:  # the one point is the model itself
            parts["curve"] = Curve(
                sizes=choice.sizes, predicted=choice.fit.predicted[None, len(data.y) :]
            )
        else:
            parts["curve"] = _curve(choice, data.take(ranking.pool), method, fit_count)
        parts["selection"] = _selection(choice, data, ranking, selector.component.ranks)
    if Detail.FINAL_FIT in detail:
        parts["final"] = FinalFit(
            features=[feature.name for feature in data.features[choice.columns]],
            setting=method.grid.index(choice.setting),
            weights=choice.fit.weights,
            training_scores=choice.fit.scores[: len(data.y)],
        )
    outcome = _outcome(target, fold.test, choice, choice.fit, data.y, method, fit_count)
    return outcome.model_copy(update={**parts, "n_train": len(fold.train)})


def leaky(
    everyone: Fold, splits: Sequence[Split], selector: SelectorMethod, method: EstimatorMethod
) -> list[Outcome]:
    """Rank on all subjects, then keep the candidate that does best on the outer folds."""
    target, pooled = everyone.problem.target, everyone.data.take(everyone.ranking(selector).pool)

    def split_up(whole: FoldData, split: Split) -> FoldData:
        train = split.train
        weight = None if whole.sample_weight is None else whole.sample_weight[train]
        X, X_test = whole.X[train], whole.X[split.test]
        return replace(whole, X=X, y=whole.y[train], X_test=X_test, sample_weight=weight)

    scorer, fit_count = (
        Scorer(target, [pooled.y[split.test] for split in splits], splits),
        FitCount(),
    )
    choice = choose(
        everyone, selector, method, lambda: (split_up(pooled, s) for s in splits), scorer, fit_count
    )
    chosen, outcomes = everyone.data.take(choice.columns), []
    for split in splits:
        data = split_up(chosen, split)
        curve = _curve(choice, split_up(pooled, split), method, fit_count)
        fit = fit_one(method, data, choice.setting, fit_count)
        if fit is None:
            raise component_error(method, data.where, fit_count.cause)
        outcome = _outcome(
            target, everyone.train[split.test], choice, fit, data.y, method, fit_count
        )
        outcomes.append(
            outcome.model_copy(update={"curve": curve, "repeat": split.repeat, "fold": split.fold})
        )
        fit_count = FitCount()
    return outcomes


def _outcome(
    target: Target,
    rows: Ints,
    choice: Choice,
    fit: Fits,
    y: Array,
    method: EstimatorMethod,
    fit_count: FitCount,
) -> Outcome:
    own, held_out = np.split(fit.scores, [len(y)])
    return Outcome(
        rows=rows,
        truth=target.y[rows],
        predicted=fit.predicted[len(y) :],
        scores=held_out,
        standard_scores=target.standardise(own, y, held_out),
        inner_score=round(choice.score, TIE_DIGITS),
        n_train=len(y),
        n_features=len(choice.columns),
        params=json.dumps(method.tuned(choice.setting), default=str),
        fits=fit_count.fits,
        failed_fits=fit_count.failed,
        failure=fit_count.cause,
    )


def _curve(choice: Choice, pooled: FoldData, method: EstimatorMethod, fit_count: FitCount) -> Curve:
    """Held-out predictions at each feature count."""
    sizes: list[int] = []
    predicted: list[Array] = []
    for size, found in choice.path.items():
        data, subsets = pooled.take(np.array(found.columns)), Subsets.prefixes([size])
        fits = fit_grid(method, data, subsets, [choice.setting], fit_count)
        if fits.valid.all():
            sizes.append(size)
            predicted.append(fits.predicted[0, 0])
    if choice.path:
        return Curve(sizes=np.array(sizes, np.int64), predicted=np.array(predicted))
    table = choice.tried.table
    used, best = np.unique(table.argmax(axis=1), return_inverse=True)
    wanted = (best[:, None] == np.arange(len(used))) & np.isfinite(table[:, used])
    settings = [method.grid[index] for index in used]
    fits = fit_grid(method, pooled, Subsets.prefixes(choice.sizes), settings, fit_count, wanted)
    return Curve(sizes=choice.sizes[fits.valid.any(axis=1)], predicted=fits.predicted[fits.valid])


def _selection(choice: Choice, data: FoldData, ranking: Ranking, ranks: bool) -> Selection:
    """Each feature's place, and its part in the model."""
    width = data.X.shape[1]
    selected = np.zeros(width, dtype=bool)
    selected[choice.columns] = True
    weight, importance = np.full((2, width), np.nan)
    pattern = _correlations(
        data.X, choice.fit.scores.reshape(len(choice.fit.scores), -1)[: len(data.y), -1]
    )
    size = np.abs(pattern[choice.columns])
    if (weights := choice.fit.weights) is not None:
        weight[choice.columns] = weights[-1, :-1]
        size = np.linalg.norm(weights[:, :-1], axis=0)
    order = ranking.order
    if ranks:
        finite = np.nan_to_num(ranking.scores, posinf=1e300, neginf=0.0)
        size = finite[choice.columns] - min(finite.min(), 0.0)
    else:
        part = np.full(width, -1.0)
        part[choice.columns] = size
        order = np.lexsort((-np.abs(pattern), -part))
    if (ranks or weights is not None) and size.sum() > 0:  # patterns are not shares of a whole
        importance[choice.columns] = 100 * size / size.sum()
    places = np.flatnonzero(selected[order] | (np.arange(width) < RANKS_KEPT))
    kept = order[places]
    return Selection(
        feature=[feature.name for feature in data.features[kept]],
        selected=selected[kept],
        rank=places + 1,
        importance=importance[kept],
        weight=weight[kept],
        pattern=pattern[kept],
    )


def _correlations(X: Floats, score: Floats) -> Floats:
    centred = score - score.mean()
    scale = X.std(axis=0) * centred.std() * len(X)
    return np.asarray(centred @ X / np.where(scale > 1e-12, scale, np.inf))
