"""Support vector regression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt

from cortexlearn_plugins.regressors.target_scales import on_standard_target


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
