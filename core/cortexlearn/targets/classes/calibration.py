"""Puts a model's scores on scales that mean the same in every fold."""

from __future__ import annotations

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn.statistics.logistic import fit_logistic
from cortexlearn.targets.base import Calibration


def per_class(scores: Floats) -> Floats:
    """(rows, classes), also for the single score of two classes."""
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])


def standardise(training_scores: Floats, y: Ints, scores: Floats) -> Floats:
    """Scores about the middle of the model's class means on its training rows, in their SDs."""
    counts = np.bincount(y)
    share = 1 / (counts[y] * len(counts))
    centre = share @ training_scores
    spread = np.sqrt(share @ (training_scores - centre) ** 2)
    # A model that gives every training row one score has nothing to scale by.
    informative = spread > 1e-9 * (1 + np.abs(centre))
    return np.asarray((scores - centre) / np.where(informative, spread, np.inf))


def probabilities(calibration: Calibration, scores: Floats) -> Floats:
    """Each class's probability, as (rows, classes)."""
    return np.asarray(
        special.softmax(calibration.slope * per_class(scores) + calibration.offsets, 1)
    )


def threshold(calibration: Calibration) -> float:
    """The probability of the positive class above which it is predicted. NaN beyond two classes."""
    offsets = calibration.offsets
    return float(special.expit(offsets[1] - offsets[0])) if len(offsets) == 2 else np.nan


def fit_platt(scores: Floats, y: Ints) -> Calibration:
    """Platt scaling for any number of classes: a softmax with one slope, and an offset a class."""
    spread = float(per_class(scores).std()) or 1.0
    values = per_class(scores) / spread
    classes = values.shape[1]
    counts = np.bincount(y, minlength=classes)
    targets = (1 + counts[y, None] * np.eye(classes)[y]) / (counts[y, None] + classes)
    prior = np.log(targets.mean(axis=0))
    if classes == 2:
        design = np.column_stack([values[:, 1] - values[:, 0], np.ones(len(y))])
        slope, intercept = fit_logistic(design, targets[:, 1])
        offsets = np.array([0, intercept])
    else:
        from scipy.optimize import minimize

        def loss(theta: Floats) -> tuple[float, Floats]:
            log_p = special.log_softmax(theta[0] * values + theta[1:], axis=1)
            excess = np.exp(log_p) - targets
            return -np.sum(targets * log_p), np.r_[np.sum(excess * values), excess.sum(axis=0)]

        theta = minimize(loss, np.r_[0, prior], jac=True, method="BFGS", tol=1e-7).x
        slope, offsets = theta[0], theta[1:]
    if slope < 1e-6:  # no skill: give the prevalence, but keep the order of the scores
        slope, offsets = 1e-6, prior
    return Calibration(slope=float(slope / spread), offsets=tuple(offsets.tolist()))
