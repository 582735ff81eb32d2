"""Scores of held-out predictions, for many candidates at once.

`y` is (rows,) with classes 0..c-1. `predicted` is (..., rows). `scores` is (..., rows) for two
classes, higher for class 1, and (..., rows, classes) for more.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn.statistics.ranks import midranks
from cortexlearn.statistics.verdicts import Yardstick
from cortexlearn.study.settings import Metric
from cortexlearn.targets.base import Predictions

METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "auc")
YARDSTICK = Yardstick("auc", chance=0.5, useful=0.65)


def chance_level(metric: str, sizes: Sequence[float] | Array) -> float:
    """The best score that can be expected without a feature, for classes of these sizes."""
    if metric == "accuracy":
        return float(max(sizes) / sum(sizes))
    return YARDSTICK.chance if metric.endswith("auc") else 1 / len(sizes)


def accuracy(y: Ints, predicted: Array) -> Floats:
    """The share of rows that are right."""
    return np.asarray((predicted == y).mean(axis=-1))


def balanced_accuracy(y: Ints, predicted: Array) -> Floats:
    """The mean recall of the classes that are present."""
    counts = np.bincount(y)
    return np.asarray((predicted == y) @ (1 / (counts[y] * np.count_nonzero(counts))))


def _binary_auc(positive: Bools, scores: Floats) -> Floats:
    hits, misses = int(positive.sum()), int((~positive).sum())
    if not hits or not misses:
        return np.full(scores.shape[:-1], np.nan)
    return np.asarray((midranks(scores) @ positive - hits * (hits + 1) / 2) / (hits * misses))


def auc(y: Ints, scores: Floats, n_classes: int) -> Floats:
    """The area under the ROC curve; beyond two classes, the mean of each against the rest.

    NaN where a class is absent.
    """
    if n_classes == 2:
        return _binary_auc(y == 1, scores)
    return np.asarray(np.mean([_binary_auc(y == k, scores[..., k]) for k in range(n_classes)], 0))


def score(metric: Metric, y: Ints, predicted: Array, scores: Floats, n_classes: int) -> Floats:
    """One metric on one set of held-out rows."""
    if metric == "auc":
        return auc(y, scores, n_classes)
    return accuracy(y, predicted) if metric == "accuracy" else balanced_accuracy(y, predicted)


def auc_blocks(y: Ints, repeat: Ints, fold: Ints, n_classes: int) -> list[Ints]:
    """The sets of rows over which AUC is averaged, each of which has every class.

    They are the folds that do, if those hold at least half of the rows, and else the repeats.
    """
    for block in (repeat * (fold.max() + 1) + fold, repeat):
        order = np.argsort(block, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(block[order])) + 1)
        whole = [rows for rows in parts if np.bincount(y[rows], minlength=n_classes).all()]
        if 2 * sum(map(len, whole)) >= len(y):
            break
    return whole


def weighted_auc(
    y: Ints, scores: Floats, weights: Floats, blocks: Sequence[Ints]
) -> tuple[float, Floats]:
    """The AUC in which a pair counts by the product of its weights, and each row's influence.

    Pairs are formed within blocks. With equal weights it is the mean of the blocks' areas, and the
    influences are those of DeLong's placements.
    """
    rows = np.concatenate(blocks)
    block = np.repeat(np.arange(len(blocks)), [len(part) for part in blocks])
    against_rest = [(1, scores)] if scores.ndim == 1 else list(enumerate(scores.T))
    area, influence = 0.0, np.zeros(len(y))
    for code, column in against_rest:
        inside = y[rows] == code
        side = 2 * block + inside
        weight = weights[rows] / np.bincount(side)[side]
        rivals = np.bincount(side, weight)[side ^ 1]
        below = [_weight_below(column[rows], block, weight * part) for part in (~inside, inside)]
        won, pairs = np.where(inside, below[0], rivals - below[1]), (weight * rivals) @ inside
        own = (weight * won) @ inside / pairs
        area += own / len(against_rest)
        influence[rows] += weight * (won - own * rivals) / pairs / len(against_rest)
    # Both sides of its pairs show how a block differs from the whole, which must count once.
    influence[rows] -= (np.bincount(block, influence[rows]) / np.bincount(block) / 2)[block]
    return min(max(float(area), 0), 1), influence


def _weight_below(scores: Floats, block: Ints, weight: Floats) -> Floats:
    """For each row, the weight of the lower scores in its block, and half that of equal ones."""
    place = block * len(scores) + np.unique(scores, return_inverse=True)[1]
    tie = np.unique(place, return_inverse=True)[1]
    tied, totals = np.bincount(tie, weight), np.bincount(block, weight)
    return np.asarray((np.cumsum(tied) - tied / 2)[tie] - (np.cumsum(totals) - totals)[block])


def weighted_score(metric: Metric, held_out: Predictions, weights: Floats) -> float:
    """One metric of one candidate, under weights that give every class the same total."""
    y, predicted, scores, repeat, fold = held_out
    if metric == "auc":
        return weighted_auc(y, scores, weights, auc_blocks(y, repeat, fold, y.max() + 1))[0]
    return float(np.average(predicted == y, weights=weights))


def study_score(
    metric: Metric, y: Ints, predicted: Array, scores: Floats, repeat: Ints, fold: Ints
) -> Floats:
    """One metric over every held-out prediction of a study, as the summary gives it."""
    n_classes = int(y.max()) + 1
    if metric != "auc":
        return score(metric, y, predicted, scores, n_classes)
    axis = -1 if n_classes == 2 else -2
    blocks = auc_blocks(y, repeat, fold, n_classes)
    areas = [auc(y[rows], scores.take(rows, axis), n_classes) for rows in blocks]
    return np.asarray(np.mean(areas, axis=0))
