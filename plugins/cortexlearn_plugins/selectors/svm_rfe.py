"""Recursive feature elimination with a linear SVM."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Interval

from cortexlearn import Array, Floats, Ints
from cortexlearn_plugins.common.weighting import ClassWeight
from cortexlearn_plugins.kernels.factors import cholesky, solve
from cortexlearn_plugins.kernels.svm_paths import eliminate
from cortexlearn_plugins.kernels.svm_problems import gram_pays, pair_problems
from cortexlearn_plugins.kernels.svm_tall import TallProblem


def svm_rfe(
    X: Floats,
    y: Array,
    *,
    C: Annotated[float, Gt(0)] = 1.0,
    step: Annotated[int, Ge(1)] | Annotated[float, Interval(gt=0, lt=1)] = 1,
    class_weight: ClassWeight = "balanced",
) -> Floats:
    """Fit a linear SVM, drop the feature of least squared weight, and repeat.

    `step` is how many go at a time, or below 1 their share of all. The last survivor scores the
    number of features, and the first to go scores 1. For a continuous target the SVM is the
    least-squares one, which is ridge regression with the penalty 1 / C.
    """
    centred = X - X.mean(axis=0, dtype=np.float64)
    left = X.shape[1]
    order, step = np.arange(left), int(step if step >= 1 else max(1, step * left))
    if y.dtype.kind == "f":
        _eliminate_ridge(centred, y - y.mean(), 1 / C, step, order)
    else:
        signs, caps = pair_problems(y, class_weight)
        if gram_pays(len(X), left, left // step):
            left = eliminate(centred.T.copy(), signs, C * caps, step, order)
        _eliminate_tall(centred, signs, C * caps, step, order[:left])
    scores = np.empty(len(order))
    scores[order] = np.arange(len(order), 0, -1)
    return scores


def _eliminate_ridge(X: Floats, y: Floats, penalty: float, step: int, order: Ints) -> None:
    """Sort `order`, best first. Each fit uses the smaller Gram matrix, which is kept up to date."""
    gram, wide = None, True
    for left in range(len(order), 1, -step):
        columns = np.sort(order[:left])
        if gram is None or (wide and left <= len(X)):
            wide, held, part = left > len(X), columns, X[:, columns]
            gram, moments = part @ part.T if wide else part.T @ part, y @ part
        places = np.searchsorted(held, columns)
        system = gram if wide else gram[places][:, places]
        if (factor := cholesky(system + penalty * np.eye(len(system)))) is None:
            raise ArithmeticError("the fit is singular; scale the features or lower C")
        slopes = (solve(factor, y) @ X)[columns] if wide else solve(factor, moments[places])
        order[:left] = columns[np.argsort(slopes**2, kind="stable")[::-1]]
        if wide:
            dropped = X[:, order[max(left - step, 0) : left]]
            gram -= dropped @ dropped.T


def _eliminate_tall(X: Floats, signs: Floats, caps: Floats, step: int, order: Ints) -> None:
    left = len(order)
    weights, alphas = np.zeros((len(signs), X.shape[1] + 1)), np.zeros_like(caps)
    while left > 1:
        columns = np.sort(order[:left])
        part, places = X.take(columns, axis=1), np.append(columns, -1)
        for pair in range(len(signs)):
            problem, found = TallProblem(part, signs[pair], caps[pair] > 0), weights[pair, places]
            if not problem.solve(caps[pair], found, alphas[pair]):
                raise ArithmeticError("the SVM did not converge; scale the features or lower C")
            weights[pair, places] = found
        weakest_first = np.argsort((weights[:, columns] ** 2).sum(axis=0), kind="stable")
        order[:left] = columns[weakest_first[::-1]]
        left -= step
