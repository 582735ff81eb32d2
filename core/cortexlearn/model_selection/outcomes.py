"""What one pipeline gives in one outer fold. These records are saved as tasks finish."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.targets.base import Calibration, Predictions, Target


class Curve(Stored):
    """The held-out predictions at each feature count, as (sizes, rows)."""

    sizes: StoredArray
    predicted: StoredArray


class Selection(Stored):
    """Each feature's place and its part in the model, in the columns of `selections.parquet`."""

    feature: list[str]
    selected: StoredArray
    rank: StoredArray
    importance: StoredArray
    weight: StoredArray
    pattern: StoredArray


class InnerScores(Stored):
    """The chosen candidate's scores on the inner folds' held-out rows, fold after fold."""

    rows: StoredArray  # of the dataset
    truth: StoredArray
    scores: StoredArray
    counts: list[int]  # of each inner fold's rows
    weights: StoredArray | None = None  # that balance the rows' nuisances

    def score(self, target: Target) -> float:
        """The target's metric of these scores, among people who are alike in their nuisances."""
        predicted = target.decide(self.scores, self.truth)
        if self.weights is None:
            cuts = np.cumsum(self.counts)[:-1]
            by_fold = (np.split(values, cuts) for values in (self.truth, predicted, self.scores))
            return float(target.inner_score(*by_fold))
        fold = np.repeat(np.arange(len(self.counts)), self.counts)
        held_out = Predictions(self.truth, predicted, self.scores, np.zeros_like(fold), fold)
        return target.weighted_score(held_out, self.weights)


class FinalFit(Stored):
    """What a saved model needs of the fit to all of a target's rows."""

    features: list[str]
    setting: int  # the place in the estimator's grid
    weights: StoredArray | None
    training_scores: StoredArray


class Outcome(Stored):
    """The held-out answers and the choices behind them. The optional parts depend on the task."""

    repeat: int = 0
    fold: int = 0
    rows: StoredArray  # of the dataset
    truth: StoredArray
    predicted: StoredArray
    scores: StoredArray
    standard_scores: StoredArray
    inner_score: float
    n_train: int
    n_features: int
    params: str  # the tuned options, as JSON
    fits: int = 0
    failed_fits: int = 0
    failure: str = ""
    calibration: Calibration | None = None
    curve: Curve | None = None
    selection: Selection | None = None
    inner: InnerScores | None = None
    final: FinalFit | None = None
    features_out: list[Feature] | None = None  # what the steps make of the features
