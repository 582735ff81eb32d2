"""The nested and the leaky protocol. Their outcomes are plain data, ready to be stored."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from typing import Any, TypeAlias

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
from cortexlearn.model_selection.folds import Fold, Ranking
from cortexlearn.model_selection.scorers import StudyScore
from cortexlearn.model_selection.splits import Split
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod, component_error
from cortexlearn.targets.classes.calibration import Calibration, per_class, standardise

Outcome: TypeAlias = dict[str, Any]
"""One pipeline in one outer fold, as lists, numbers and text."""

RANKS_KEPT = 2000


def nested_brief(
    training: Fold, selector: SelectorMethod, classifier: EstimatorMethod, compared: bool
) -> Outcome:
    """Just what a score needs. `compared` says that `auto` will read the inner score."""
    fit_count = FitCount()
    choice = choose_nested(training, selector, classifier, fit_count)
    if compared:
        choice = without_optimism(choice, training, selector, classifier, fit_count)
    return _outcome(choice, choice.fit, training.view.y, classifier, fit_count)


def nested(training: Fold, selector: SelectorMethod, classifier: EstimatorMethod) -> Outcome:
    """One outer fold in full. With no held-out rows, this is the final model."""
    fit_count = FitCount()
    choice = choose_nested(training, selector, classifier, fit_count)
    choice = without_optimism(choice, training, selector, classifier, fit_count)
    view, ranking = training.view, training.ranking(selector)
    calibration = Calibration.fit(
        np.concatenate(choice.validation_scores), np.concatenate(inner_scorer(training).labels)
    )
    details: Outcome
    if len(training.test):
        if len(choice.sizes) == 1 and not choice.path:  # the one point is the model itself
            predicted = choice.fit.predicted[len(view.y) :]
            curve = {"sizes": choice.sizes.tolist(), "predicted": [predicted.tolist()]}
        else:
            curve = _curve(choice, view.take(ranking.pool), classifier, fit_count)
        details = {
            "probability": calibration.probabilities(choice.fit.scores[len(view.y) :]).tolist(),
            "curve": curve,
            "selection": _selection(choice, view, ranking, selector.component.ranks),
        }
    else:
        weights = choice.fit.weights
        details = {
            "calibration": asdict(calibration),
            "features": [feature.name for feature in view.features[choice.columns]],
            "setting": classifier.grid.index(choice.setting),
            "weights": None if weights is None else weights.tolist(),
            "training_scores": choice.fit.scores.tolist(),
        }
    return _outcome(choice, choice.fit, view.y, classifier, fit_count) | details


def leaky(
    everyone: Fold, splits: list[Split], selector: SelectorMethod, classifier: EstimatorMethod
) -> list[Outcome]:
    """Rank on all subjects, then keep the candidate that does best on the outer folds."""
    pooled = everyone.view.take(everyone.ranking(selector).pool)

    def split_up(whole: FoldData, split: Split) -> FoldData:
        train = split.train
        return replace(whole, X=whole.X[train], y=whole.y[train], X_test=whole.X[split.test])

    metric = everyone.problem.plan.validation.metric
    scorer = StudyScore(metric, [pooled.y[split.test] for split in splits], splits)
    fit_count = FitCount()
    choice = choose(
        everyone,
        selector,
        classifier,
        lambda: (split_up(pooled, s) for s in splits),
        scorer,
        fit_count,
    )
    chosen = everyone.view.take(choice.columns)
    outcomes = []
    for split in splits:
        view = split_up(chosen, split)
        curve = _curve(choice, split_up(pooled, split), classifier, fit_count)
        fit = fit_one(classifier, view, choice.setting, fit_count)
        if fit is None:
            raise component_error(classifier, view.where, fit_count.cause)
        outcomes.append(_outcome(choice, fit, view.y, classifier, fit_count) | {"curve": curve})
        fit_count = FitCount()
    return outcomes


def _outcome(
    choice: Choice, fit: Fits, y: Ints, classifier: EstimatorMethod, fit_count: FitCount
) -> Outcome:
    own, held_out = np.split(per_class(fit.scores), [len(y)])
    return {
        "inner_score": round(choice.score, 12),
        "n_train": len(y),
        "n_features": len(choice.columns),
        "params": json.dumps(classifier.tuned(choice.setting), default=str),
        "predicted": fit.predicted[len(y) :].tolist(),
        "score": held_out[:, -1].tolist(),
        "standard_score": standardise(own, y, held_out).tolist(),
        "fits": fit_count.fits,
        "failed_fits": fit_count.failed,
        "failure": fit_count.cause,
    }


def _curve(
    choice: Choice, pooled: FoldData, classifier: EstimatorMethod, fit_count: FitCount
) -> Outcome:
    """Held-out predictions at each feature count."""
    sizes: list[int] = []
    predicted: list[Array] = []
    for size, found in choice.path.items():
        view, subsets = pooled.take(np.array(found.columns)), Subsets.prefixes([size])
        fits = fit_grid(classifier, view, subsets, [choice.setting], fit_count)
        if fits.valid.all():
            sizes.append(size)
            predicted.append(fits.predicted[0, 0])
    if choice.path:
        return {"sizes": sizes, "predicted": np.array(predicted).tolist()}
    table = choice.tried.table
    used, best = np.unique(table.argmax(axis=1), return_inverse=True)
    wanted = (best[:, None] == np.arange(len(used))) & np.isfinite(table[:, used])
    settings = [classifier.grid[index] for index in used]
    fits = fit_grid(classifier, pooled, Subsets.prefixes(choice.sizes), settings, fit_count, wanted)
    return {
        "sizes": choice.sizes[fits.valid.any(axis=1)].tolist(),
        "predicted": fits.predicted[fits.valid].tolist(),
    }


def _selection(choice: Choice, view: FoldData, ranking: Ranking, ranks: bool) -> Outcome:
    """Each feature's place, and its part in the model."""
    width = view.X.shape[1]
    selected = np.zeros(width, dtype=bool)
    selected[choice.columns] = True
    weight, importance = np.full((2, width), np.nan)
    pattern = _correlations(view.X, per_class(choice.fit.scores)[: len(view.y), -1])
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
    return {
        "feature": [feature.name for feature in view.features[kept]],
        "selected": selected[kept].tolist(),
        "rank": (places + 1).tolist(),
        "importance": importance[kept].tolist(),
        "weight": weight[kept].tolist(),
        "pattern": pattern[kept].tolist(),
    }


def _correlations(X: Floats, score: Floats) -> Floats:
    centred = score - score.mean()
    scale = X.std(axis=0) * centred.std() * len(X)
    return np.asarray(centred @ X / np.where(scale > 1e-12, scale, np.inf))
