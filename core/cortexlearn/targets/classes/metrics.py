"""Scores of held-out predictions, for many candidates at once.

`y` is (rows,) with classes 0..c-1. `predicted` is (..., rows). `scores` is (..., rows) for two
classes, higher for class 1, and (..., rows, classes) for more.
"""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn.statistics.ranks import midranks
from cortexlearn.study.settings import Metric

METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "auc")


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
    """The sets of rows over which AUC is averaged: folds, or repeats if a fold lacks a class."""
    _, split = np.unique(repeat * (fold.max() + 1) + fold, return_inverse=True)
    whole = len(np.unique(split * n_classes + y)) == (split.max() + 1) * n_classes
    block = split if whole else repeat
    return [np.flatnonzero(block == value) for value in np.unique(block)]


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
