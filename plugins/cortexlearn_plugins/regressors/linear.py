"""Ridge regression and the elastic net."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from annotated_types import Gt, Interval

from cortexlearn import Floats, Sweep, Swept
from cortexlearn_plugins.common.sweeping import grouped, selections
from cortexlearn_plugins.regressors.target_scales import on_standard_target

_STOPPING: dict[str, Any] = {"tol": 1e-6, "max_iter": 100_000}


def ridge(*, alpha: Annotated[float, Gt(0)] = 100.0) -> Any:
    """scikit-learn's `Ridge`."""
    from sklearn.linear_model import Ridge

    return Ridge(alpha=alpha)


def ridge_sweep(request: Sweep) -> Swept:
    """One eigendecomposition, of the smaller Gram matrix, serves every penalty."""
    weight = np.ones(len(request.y)) if request.sample_weight is None else request.sample_weight
    centre, mean = weight @ request.X / weight.sum(), weight @ request.y / weight.sum()
    X, y = (request.X - centre) * np.sqrt(weight[:, None]), (request.y - mean) * np.sqrt(weight)
    alphas = np.array([setting["alpha"] for setting in request.settings])
    slopes = []
    for columns in selections(request.subsets):
        part = X[:, columns]
        wide = part.shape[1] > len(part)
        values, vectors = np.linalg.eigh(part @ part.T if wide else part.T @ part)
        right = (y if wide else y @ part) @ vectors
        solved = (right / (np.maximum(values, 0) + alphas[:, None])) @ vectors.T
        slopes.append(solved @ part if wide else solved)
    return _answer(request, slopes, centre, mean)


def elastic_net(
    *,
    alpha: Annotated[float, Gt(0)] = 0.1,
    l1_ratio: Annotated[float, Interval(gt=0, le=1)] = 0.5,
) -> Any:
    """scikit-learn's `ElasticNet`, on the z-scores of the target. `l1_ratio = 1` is the lasso."""
    from sklearn.linear_model import ElasticNet

    return on_standard_target(ElasticNet(alpha=alpha, l1_ratio=l1_ratio, **_STOPPING))


def elastic_net_sweep(request: Sweep) -> Swept:
    """One path of coordinate descent serves every `alpha`."""
    from sklearn.linear_model import enet_path

    centre, mean, spread = request.X.mean(axis=0), request.y.mean(), request.y.std() or 1.0
    X, y = request.X - centre, (request.y - mean) / spread
    slopes = [np.empty((len(request.settings), size)) for size in request.subsets.sizes]
    for group in grouped(request, lambda setting: setting["l1_ratio"]):
        group.sort(key=lambda place: -request.settings[place]["alpha"])  # the order of the path
        alphas = [request.settings[place]["alpha"] for place in group]
        l1_ratio = request.settings[group[0]]["l1_ratio"]
        for found, columns in zip(slopes, selections(request.subsets), strict=True):
            path = enet_path(X[:, columns], y, l1_ratio=l1_ratio, alphas=alphas, **_STOPPING)[1]
            found[group] = spread * path.T
    return _answer(request, slopes, centre, mean)


def _answer(request: Sweep, slopes: list[Floats], centre: Floats, mean: float) -> Swept:
    """Predict from each subset's slopes, of shape (settings, columns), fitted on centred data."""
    held_out = request.X_test - centre
    each = zip(slopes, selections(request.subsets), strict=True)
    scores = np.array([found @ held_out[:, columns].T + mean for found, columns in each])
    first = slopes[0][0]
    weights = np.append(first, mean - first @ centre[request.subsets[0]])[None]
    return Swept(scores, weights if request.explain else None)
