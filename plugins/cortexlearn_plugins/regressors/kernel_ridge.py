"""Kernel ridge regression on a power-transformed target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt

from cortexlearn import Floats, Sweep, Swept
from cortexlearn_plugins.common.kernel_ridge import KernelRidge, column_scales, exported_outputs
from cortexlearn_plugins.common.reduced_set import TOLERANCE
from cortexlearn_plugins.common.sweeping import grouped, selections
from cortexlearn_plugins.regressors.target_scales import PowerScale
from cortexlearn_plugins.selectors.univariate import f_statistic


def kernel_ridge(
    *,
    kernel: Literal["rbf", "linear"] = "rbf",
    alpha: Annotated[float, Gt(0)] = 0.7,
    gamma: Annotated[float, Gt(0)] = 0.5,
    focus: Annotated[float, Ge(0)] = 2.0,
    transform: Literal["power", "none"] = "power",
) -> Any:
    """Kernel ridge regression with an intercept, on standardised and weighted features.

    `alpha` is the penalty as a multiple of the kernel's variance, and `gamma` is in units of the
    mean squared distance between subjects. A feature's weight is √(1 + `focus`·b²), where b is its
    slope in a first, linear fit, over the root mean square of all. `transform = "power"` fits a
    target that is made near normal, and so predicts its median.
    """
    setting = dict(locals())
    from cortexlearn_plugins.common.estimators import FittedRegressor

    return FittedRegressor(_fit_one, setting)


def ignores(setting: Mapping[str, Any]) -> tuple[str, ...]:
    return ("gamma",) if setting["kernel"] == "linear" else ()


@dataclass
class _Model:
    """One output of a fit, and the way back from it to the target."""

    fitted: KernelRidge
    output: int
    target_scale: PowerScale

    def scores(self, X: Floats) -> Floats:
        return self.target_scale.inverse(self.fitted.predict(X)[:, self.output])


def _fit(
    X: Floats,
    y: Floats,
    sample_weight: Floats | None,
    settings: Sequence[Mapping[str, Any]],
) -> list[_Model]:
    """A model for each of some settings that differ only in `alpha` and `transform`."""
    first, weight = settings[0], np.ones(len(y)) if sample_weight is None else sample_weight
    scales = PowerScale(0.0, 1.0), PowerScale.fit(y, weight)
    targets = np.column_stack([y, scales[1].forward(y)])
    spreads = f_statistic(X, y, sample_weight)[1]
    scale = column_scales(np.ones(len(spreads)), spreads)
    if first["focus"]:  # one weighting serves both transforms, so that they share the kernel
        pilot = KernelRidge.fit(X, targets[:, 1:], weight, scale, False, [1.0])
        squares = (pilot.weights(len(scale))[:-1, 0] * spreads) ** 2
        relative = squares / (squares.mean() or 1.0)
        scale = column_scales(np.sqrt(1 + first["focus"] * relative), spreads)
    scale *= first["gamma"] ** 0.5
    alphas = sorted({setting["alpha"] for setting in settings})
    fitted = KernelRidge.fit(X, targets, weight, scale, first["kernel"] == "rbf", alphas)
    powered = [setting["transform"] == "power" for setting in settings]
    return [
        _Model(fitted, 2 * alphas.index(setting["alpha"]) + power, scales[power])
        for setting, power in zip(settings, powered, strict=True)
    ]


def _fit_one(
    X: Floats,
    y: Floats,
    sample_weight: Floats | None,
    setting: Mapping[str, Any],
) -> _Model:
    return _fit(X, y, sample_weight, [setting])[0]


def sweep(request: Sweep) -> Swept:
    """One kernel matrix serves every penalty, and each factor of it serves both transforms."""
    scores, weights = request.blank(), None
    for group in grouped(request, lambda s: (s["kernel"], s["gamma"], s["focus"])):
        settings = [request.settings[place] for place in group]
        for index, columns in enumerate(selections(request.subsets)):
            X = request.X[:, columns]
            try:
                models = _fit(X, request.y, request.sample_weight, settings)
            except ArithmeticError:  # the plain fits then tell which penalty fails
                continue
            fitted = models[0].fitted
            outputs = fitted.predict(request.X_test[:, columns]).T
            scores[index, group] = [m.target_scale.inverse(outputs[m.output]) for m in models]
            if request.explain and not fitted.rbf and settings[0]["transform"] == "none":
                weights = fitted.weights(X.shape[1]).T[:1]
    return Swept(scores, weights)


def export(request: Sweep) -> dict[str, Any] | None:
    """The fit, with the training rows of an rbf kernel replaced by a few centres.

    A few centres cannot follow a narrow kernel, so with `gamma` above 1 this may decline.
    """
    setting = request.settings[0]
    model = _fit_one(request.X, request.y, request.sample_weight, setting)
    fitted, output = model.fitted, [model.output]
    fitted.coefficients, fitted.offsets = fitted.coefficients[:, output], fitted.offsets[output]
    exported = fitted.export(request.X.shape[1], TOLERANCE if setting["gamma"] > 1 else np.inf)
    return exported and exported | {"target_scale": list(model.target_scale)}


def apply(parameters: dict[str, Any], X: Floats) -> Floats:
    return PowerScale(*parameters["target_scale"]).inverse(exported_outputs(parameters, X)[:, 0])
