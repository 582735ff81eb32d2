"""Gaussian naive Bayes."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from annotated_types import Gt

from cortexlearn import Floats, Subsets, Sweep, Swept
from cortexlearn_plugins.common.sweeping import as_scores, subset_sums
from cortexlearn_plugins.common.weighting import ClassWeight, class_priors, sklearn_priors


def naive_bayes(
    *,
    var_smoothing: Annotated[float, Gt(0)] = 1e-9,
    class_weight: ClassWeight = "balanced",
    n_classes: int = 2,
) -> Any:
    """scikit-learn's `GaussianNB`. Balanced class weights are equal priors."""
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB(var_smoothing=var_smoothing, priors=sklearn_priors(class_weight, n_classes))


def sweep(request: Sweep) -> Swept:
    """Running sums of log-likelihoods, begun again where the variance floor changes."""
    X, subsets, scores = request.X, request.subsets, request.blank()
    classes = [X[request.y == label] for label in range(request.n_classes)]
    variances = np.array([rows.var(axis=0) for rows in classes])
    squares = (request.X_test[:, None] - np.array([rows.mean(axis=0) for rows in classes])) ** 2
    spread = X.var(axis=0)
    leading = np.maximum.accumulate(np.append(0, spread))[subsets.shared]
    widest = np.maximum(leading, spread[subsets.extra].max(axis=1, initial=0))
    usable = widest > 0
    # Scaled columns differ in variance by rounding alone, and so share a floor.
    level = np.log(widest, where=usable, out=np.zeros_like(widest)).round(12)
    for value in np.unique(level[usable]):
        alike = np.flatnonzero(usable & (level == value))
        part = Subsets(subsets.shared[alike], subsets.extra[alike])
        width = max(part.shared[-1], part.extra.max(initial=0) + 1)
        for place, setting in enumerate(request.settings):
            floored = variances[:, :width] + setting["var_smoothing"] * widest[alike[0]]
            terms = squares[..., :width] / floored + np.log(floored)
            terms -= terms[:, :1]  # what all classes share would only cost digits
            logits = np.moveaxis(-subset_sums(terms, part) / 2, -1, 0)
            logits += np.log(class_priors(request.y, setting["class_weight"]))
            scores[alike, place] = _scores(logits)
    return Swept(scores)


def export(request: Sweep) -> dict[str, Floats]:
    """Each class's prior, means and variances."""
    X, y, setting = request.X, request.y, request.settings[0]
    classes = [X[y == label] for label in range(request.n_classes)]
    floor = setting["var_smoothing"] * X.var(axis=0).max()
    return {
        "priors": class_priors(y, setting["class_weight"]),
        "means": np.array([rows.mean(axis=0) for rows in classes]),
        "variances": np.array([rows.var(axis=0) for rows in classes]) + floor,
    }


def apply(parameters: dict[str, Floats], X: Floats) -> Floats:
    variances = parameters["variances"]
    terms = (X[:, None] - parameters["means"]) ** 2 / variances + np.log(variances)
    return _scores(np.log(parameters["priors"]) - (terms - terms[:, :1]).sum(axis=-1) / 2)


def _scores(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return as_scores(odds / odds.sum(axis=-1, keepdims=True))
