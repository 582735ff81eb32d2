"""Penalised logistic regression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Gt, Interval
from scipy.linalg import qr

from cortexlearn import Floats, Sweep, Swept
from cortexlearn_plugins.classifiers.sweeping import grouped
from cortexlearn_plugins.kernels.logistic import fit_path
from cortexlearn_plugins.weighting import ClassWeight, row_weights, sklearn_weight


def logistic(
    *,
    penalty: Literal["l1", "l2", "elasticnet"] = "l2",
    C: Annotated[float, Gt(0)] = 1.0,
    l1_ratio: Annotated[float, Interval(ge=0, le=1)] = 0.5,
    max_iter: Annotated[int, Gt(0)] = 5000,
    class_weight: ClassWeight = "balanced",
    n_classes: int = 2,
    seed: int = 0,
) -> Any:
    """scikit-learn's `LogisticRegression`, with an unpenalised intercept.

    More than two classes are fitted each against the rest.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    share = _l1_share({"penalty": penalty, "l1_ratio": l1_ratio})
    model = LogisticRegression(
        C=C,
        l1_ratio=share,
        solver="saga" if share else "lbfgs",
        tol=1e-6,
        max_iter=max_iter,
        class_weight=sklearn_weight(class_weight),
        random_state=seed,
    )
    return model if n_classes == 2 else OneVsRestClassifier(model)


def ignores(setting: Mapping[str, Any]) -> tuple[str, ...]:
    return () if setting["penalty"] == "elasticnet" else ("l1_ratio",)


def _l1_share(setting: Mapping[str, Any]) -> float:
    return {"l1": 1.0, "l2": 0.0}.get(setting["penalty"], setting["l1_ratio"])


def sweep(request: Sweep) -> Swept:
    """Each fit starts from the one with fewer columns, or the one with a stronger penalty."""
    blank, width = request.blank(), request.X.shape[1]
    positives = [1] if request.n_classes == 2 else range(request.n_classes)
    scores = blank.reshape(*blank.shape[:3], -1)
    centre = request.X.mean(axis=0)
    columns, held_out = (
        np.vstack([np.subtract(X.T, centre[:, None], order="C"), np.ones(len(X))])
        for X in (request.X, request.X_test)
    )
    subsets = [np.append(subset, width) for subset in request.subsets]
    last = []
    for group in grouped(request, lambda s: (_l1_share(s), s["class_weight"], s["max_iter"])):
        group.sort(key=lambda place: request.settings[place]["C"])
        setting = request.settings[group[0]]
        strengths = 1 / np.array([request.settings[place]["C"] for place in group])
        l1, l2 = strengths * _l1_share(setting), strengths * (1 - _l1_share(setting))
        for output, positive in enumerate(positives):
            is_positive = (request.y == positive).astype(np.int64)
            signs, weight = 2.0 * is_positive - 1, row_weights(is_positive, setting["class_weight"])
            known = np.zeros((len(group), width + 1))
            for index, subset in enumerate(subsets):
                found = known.take(subset, axis=1)
                done = _fit(columns[subset], signs, weight, l1, l2, setting["max_iter"], found)
                known[:, subset] = np.where(done[:, None], found, 0)
                answer = found @ held_out[subset]
                scores[index, group, :, output] = np.where(done[:, None], answer, np.nan)
            last.append(
                np.append(found[0, :-1], found[0, -1] - found[0, :-1] @ centre[subset[:-1]])
            )
    return Swept(blank, np.array(last) if request.explain else None)


def _fit(
    columns: Floats,
    signs: Floats,
    weight: Floats,
    l1: Floats,
    l2: Floats,
    steps: int,
    found: Floats,
) -> Any:
    if l1.any() or len(columns) <= len(signs) + 16:
        return fit_path(columns, signs, weight, l1, l2, steps, found)
    # A ridge solution lies in the span of the rows, so fit in an orthonormal basis of that.
    basis, reduced = qr(columns[:-1], mode="economic", check_finite=False)
    inside = np.column_stack([found[:, :-1] @ basis, found[:, -1]])
    reduced = np.ascontiguousarray(np.vstack([reduced, columns[-1]]))
    done = fit_path(reduced, signs, weight, l1, l2, steps, inside)
    found[:, :-1], found[:, -1] = inside[:, :-1] @ basis.T, inside[:, -1]
    return done
