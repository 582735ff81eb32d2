"""Puts a model's scores on scales that mean the same in every fold."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Floats, Ints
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
    return _softmax(calibration.slope * per_class(scores) + calibration.offsets)


def fit_platt(scores: Floats, y: Ints) -> Calibration:
    """Platt scaling for any number of classes: a softmax with one slope, and an offset a class."""
    values = per_class(scores)
    rows, classes = values.shape
    spread = float(values.std()) or 1.0
    counts = np.bincount(y, minlength=classes)
    targets = (1 + counts[y, None] * np.eye(classes)[y]) / (counts[y, None] + classes)
    design = np.empty((rows, classes, classes + 1))
    design[..., 0], design[..., 1:] = values / spread, np.eye(classes)
    flat = design.reshape(-1, classes + 1)
    prior = np.log(targets.mean(axis=0))
    theta, step, loss = np.array([0.0, *prior]), np.zeros(classes + 1), np.inf
    for _ in range(100):
        p = _softmax(design @ (theta - step))
        trial = -(targets * np.log(p + 1e-300)).sum()
        if trial > loss:
            step /= 2
            continue
        theta, loss = theta - step, trial
        weighted = design * p[..., None]
        mean = weighted.sum(axis=1)
        hessian = flat.T @ weighted.reshape(flat.shape) - mean.T @ mean
        gradient = flat.T @ (p - targets).ravel()
        step = np.linalg.solve(hessian + 1e-8 * np.eye(classes + 1), gradient)
        if step @ gradient < 1e-10:
            break
    if theta[0] < 1e-6:  # no skill: give the prevalence, but keep the order of the scores
        theta = np.array([1e-6, *prior])
    return Calibration(slope=float(theta[0] / spread), offsets=tuple(theta[1:].tolist()))


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
