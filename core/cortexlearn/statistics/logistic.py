"""Logistic regression on a few columns, for propensities and calibrations.

It is fitted in every training split. scikit-learn's would add over a fifth to a small study
(tests/benchmarks/bench_libraries.py), so it serves only beyond two classes.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Floats, Ints


def fit_logistic(
    design: Floats, shares: Floats, ridge: Floats | float = 1e-8, offset: Floats | float = 0
) -> Floats:
    """The coefficients that best predict `shares` of 0 to 1, by Newton's method.

    A step is halved until the penalised loss falls, so the loss never rises.
    """
    penalty = np.diag(np.broadcast_to(ridge, design.shape[1]))
    theta, step, loss = np.zeros(design.shape[1]), np.zeros(design.shape[1]), np.inf
    for _ in range(100):
        trial = theta - step
        logit = design @ trial + offset
        reached = np.logaddexp(0, logit).sum() - shares @ logit + trial @ penalty @ trial / 2
        if reached > loss:
            step /= 2
            continue
        theta, loss, p = trial, reached, special.expit(logit)
        gradient = (p - shares) @ design + penalty @ theta
        step = np.linalg.solve((design.T * (p * (1 - p))) @ design + penalty, gradient)
        if step @ gradient < 1e-10:
            break
    return theta - step


def class_probabilities(design: Floats, y: Ints, ridge: float) -> Floats:
    """Each row's fitted probability of each class, with an intercept that is not penalised."""
    if y.max() == 1:
        design = np.column_stack([np.ones(len(y)), design])
        penalty = np.r_[1e-8, np.full(design.shape[1] - 1, ridge)]
        logit = design @ fit_logistic(design, y.astype(float), penalty)
        return np.asarray(special.expit(np.column_stack([-logit, logit])))
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=1 / ridge, solver="newton-cholesky").fit(design, y)
    return np.asarray(model.predict_proba(design))
