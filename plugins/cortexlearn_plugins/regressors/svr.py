"""Support vector regression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt

from cortexlearn import Floats, Sweep
from cortexlearn_plugins.common.kernel_ridge import KernelRidge, exported_outputs
from cortexlearn_plugins.common.reduced_set import TOLERANCE
from cortexlearn_plugins.regressors.target_scales import on_standard_target

_MOST_ROWS = 5000  # for a reduced set, which takes the square of this in memory


def svr(
    *,
    kernel: Literal["rbf", "linear"] = "rbf",
    C: Annotated[float, Gt(0)] = 1.0,
    epsilon: Annotated[float, Ge(0)] = 0.1,
    gamma: Literal["scale", "auto"] | Annotated[float, Gt(0)] = "scale",
) -> Any:
    """scikit-learn's `SVR`, on the z-scores of the target. So `epsilon` is in its SDs."""
    from sklearn.svm import SVR

    model = SVR(kernel=kernel, C=C, epsilon=epsilon, gamma=gamma, max_iter=10_000_000)
    return on_standard_target(model)


def ignores(setting: Mapping[str, Any]) -> tuple[str, ...]:
    return ("gamma",) if setting["kernel"] == "linear" else ()


def export(request: Sweep) -> dict[str, Any] | None:
    """Linear weights, or a few centres in place of the support vectors if they come close."""
    X, y, setting = request.X, request.y, request.settings[0]
    model, width, rbf = svr(**setting).fit(X, y).regressor_, X.shape[1], setting["kernel"] == "rbf"
    named = {"scale": 1 / (width * X.var() or 1.0), "auto": 1 / width}
    gamma = named.get(setting["gamma"], setting["gamma"]) if rbf else 1.0
    # The same model in the terms of kernel ridge. Centring moves only a linear model's intercept.
    fitted = KernelRidge(rbf, np.arange(width), X.mean(axis=0) * rbf, np.full(width, gamma**0.5))
    fitted.landmarks, fitted.coefficients = fitted.scaled(X), np.zeros((len(X), 1))
    fitted.coefficients[model.support_] = y.std() * model.dual_coef_.T
    fitted.offsets = y.mean() + y.std() * model.intercept_
    return fitted.export(width, TOLERANCE) if not rbf or len(X) <= _MOST_ROWS else None


def apply(parameters: dict[str, Any], X: Floats) -> Floats:
    return exported_outputs(parameters, X)[:, 0]
