"""Comparing cross-validated scores that share their folds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Floats

MANY_FOLDS = 10


class FoldScores(NamedTuple):
    """A cell's score in each outer split, such that their mean is its score. High is good."""

    metric: str
    scores: Floats
    n_folds: float  # in one repeat
    inflation: float  # its `overlap_correction`
    resolution: float  # the least difference that can be known: about one subject's worth


class Difference(NamedTuple):
    """The mean of one cell's scores less another's, with its standard error."""

    value: float
    error: float
    df: int


def overlap_correction(n_folds: float, n_repeats: float, skill: float) -> float:
    """How many times more a cross-validated score varies than one of independent trials.

    Each subject trains the models that judge the others. For J splits into k folds, Nadeau and
    Bengio (2003) put the variance at 1/J + 1/(k - 1) times that of one fold, which has 1/k of
    the rows. That is too little for many small folds, which share one lucky choice of features.
    Their floor was set by simulation, and fades as `skill` rises from 0 at chance to 1.
    """
    floor = 3 - 2 * max(skill, 0) ** 2 if n_folds > MANY_FOLDS else 1
    return max(1 / n_repeats + n_folds / max(n_folds - 1, 1), floor)


def paired_difference(a: FoldScores, b: FoldScores) -> Difference:
    """Nadeau and Bengio's corrected t test. Repeats add no degree of freedom."""
    differences, folds = a.scores - b.scores, a.n_folds
    factor = (a.inflation + b.inflation) / 2 / folds
    error = np.maximum(np.sqrt(differences.var(ddof=1) * factor), a.resolution)
    return Difference(float(differences.mean()), float(error), max(round(folds) - 1, 1))
