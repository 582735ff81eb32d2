"""Comparing cross-validated scores that share their folds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Floats


class FoldScores(NamedTuple):
    """A cell's score in each outer split, such that their mean is its score. High is good."""

    metric: str
    scores: Floats
    n_folds: float  # in one repeat
    inflation: float  # of the variance, over that of independent trials
    resolution: float  # the least difference that can be known: about one subject's worth


class Difference(NamedTuple):
    """The mean of one cell's scores less another's, with its standard error."""

    value: float
    error: float
    df: int


def paired_difference(a: FoldScores, b: FoldScores) -> Difference:
    """The corrected resampled t test of Nadeau and Bengio (2003)."""
    differences = a.scores - b.scores
    splits, folds = len(differences), a.n_folds
    # Their factor alone rejects too often with repeated or many folds.
    factor = max(1 / splits + 1 / (folds - 1), (a.inflation + b.inflation) / 2 / folds)
    error = np.maximum(np.sqrt(differences.var(ddof=1) * factor), a.resolution)
    return Difference(float(differences.mean()), float(error), splits - 1)
