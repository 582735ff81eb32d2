"""Calling a selector, and checking its answer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn.model_selection.estimators import FoldData
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import named
from cortexlearn.study.methods import SelectorMethod, component_error, component_errors


class Ranking(NamedTuple):
    """A selector's ranking of one set of training rows."""

    scores: Floats
    order: Ints  # every column, best first
    pool: Ints  # the start of `order` that goes on


def rank(selector: SelectorMethod, data: FoldData) -> Ranking:
    """Call a selector on a fold's training rows, and check its answer."""
    target = resolve(selector.component.target)
    context = named(target, seed=data.seed, features=data.features, feature_names=None)
    if "feature_names" in context:
        context["feature_names"] = [feature.name for feature in data.features]
    # A plugin gets copies, because the arrays are shared with other pipelines.
    X, y = (data.X, data.y) if selector.entry.built_in else (data.X.copy(), data.y.copy())
    with component_errors(selector, data.where), np.errstate(divide="ignore", invalid="ignore"):
        answer = target(X, y, **(context | dict(selector.options)))
        # scikit-learn's scorers give p-values too.
        paired = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 1
        scores = np.array(answer[0] if paired else answer, dtype=np.float64)
    if scores.shape != (data.X.shape[1],):
        cause = f"it gave scores of shape {scores.shape} for {data.X.shape[1]} features."
        raise component_error(selector, data.where, cause)
    if (undefined := np.isnan(scores)).any():
        if np.ptp(data.X[:, undefined], axis=0).any():  # 0/0 on a constant column is harmless
            raise component_error(
                selector, data.where, "it gave NaN for a feature that is not constant."
            )
        scores[undefined] = -np.inf
    order = np.argsort(-scores, kind="stable")
    allowed = max(1, int((scores > -np.inf).sum()))
    return Ranking(scores, order, order[: min(allowed, selector.searching.pool or allowed)])
