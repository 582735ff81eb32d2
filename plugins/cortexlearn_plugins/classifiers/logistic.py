"""Penalised logistic regression."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from inspect import signature
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Gt, Interval

from cortexlearn import Bools, Floats, Sweep, Swept
from cortexlearn_plugins.common.sweeping import grouped, selections
from cortexlearn_plugins.common.weighting import ClassWeight, row_weights, sklearn_weight
from cortexlearn_plugins.kernels.logistic import Loss, fit_path
from cortexlearn_plugins.kernels.logistic_ridge import fit_tall, fit_wide

_TALL = 1000  # rows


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
    # scikit-learn 1.10 deprecates C in favour of its inverse.
    strength = {"alpha": 1 / C} if "alpha" in signature(LogisticRegression).parameters else {"C": C}
    model = LogisticRegression(
        **strength,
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
    blank, design = request.blank(), _Design(request.X)
    positives = [1] if request.n_classes == 2 else range(request.n_classes)
    scores = blank.reshape(*blank.shape[:3], -1)
    subsets = list(selections(request.subsets))
    held_out, last = request.X_test - design.centre, []
    for group in grouped(request, lambda s: (_l1_share(s), s["class_weight"], s["max_iter"])):
        group.sort(key=lambda place: request.settings[place]["C"])
        setting = request.settings[group[0]]
        strengths = 1 / np.array([request.settings[place]["C"] for place in group])
        l1, l2 = strengths * _l1_share(setting), strengths * (1 - _l1_share(setting))
        for output, positive in enumerate(positives):
            is_positive = (request.y == positive).astype(np.int64)
            weight = row_weights(is_positive, setting["class_weight"])
            loss = Loss(2.0 * is_positive - 1, weight, l1, l2, setting["max_iter"])
            slopes, offsets = np.zeros((len(group), request.X.shape[1])), np.zeros((len(group), 1))
            for index, subset in enumerate(subsets):
                found = np.ascontiguousarray(np.concatenate([slopes[:, subset], offsets], axis=1))
                failed = ~design.fit(subset, loss, found)
                found[failed] = 0
                slopes[:, subset], offsets = found[:, :-1], found[:, -1:]
                answer = found[:, :-1] @ held_out[:, subset].T + offsets
                answer[failed] = np.nan
                scores[index, group, :, output] = answer
            last.append(
                np.append(found[0, :-1], offsets[0] - found[0, :-1] @ design.centre[subset])
            )
    return Swept(blank, np.array(last) if request.explain else None)


def _route(rows: int, width: int) -> Literal["newton", "tall", "wide"]:
    """The fastest way to a ridge fit of this shape."""
    if rows > max(_TALL, 2 * width):
        return "tall"
    return "wide" if width > rows + 16 else "newton"


class _Design:
    """The training rows, centred, in the layout of whichever solver suits a subset's shape."""

    def __init__(self, X: Floats) -> None:
        self._X, self.centre = X, X.mean(axis=0)

    @cached_property
    def _centred(self) -> Floats:
        return np.asarray(self._X - self.centre)

    def fit(self, subset: Any, loss: Loss, found: Floats) -> Bools:
        rows, width = len(self._X), found.shape[1]
        route = "newton" if loss.l1.any() else _route(rows, width)
        if route == "tall":
            rough, tried = np.ones((rows, width), dtype=np.float32), found.copy()
            np.subtract(self._X[:, subset], self.centre[subset], out=rough[:, :-1])
            with np.errstate(all="ignore"):  # what overflows does not settle
                settled = fit_tall(rough, loss, tried)
            found[settled] = tried[settled]
            if settled.all():
                return settled
        if route == "wide":
            return fit_wide(self._centred[:, subset].T, loss, found)
        columns = np.ones((width, rows))
        columns[:-1] = self._centred[:, subset].T
        return fit_path(columns, loss, found)
