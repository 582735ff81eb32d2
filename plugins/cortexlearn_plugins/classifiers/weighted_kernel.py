"""Kernel ridge classification in which features and measures count by how well they separate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Gt, Interval

from cortexlearn import Feature, Floats, Ints, Sweep, Swept
from cortexlearn_plugins.common.kernel_ridge import KernelRidge, column_scales, exported_outputs
from cortexlearn_plugins.common.sweeping import as_scores, selections
from cortexlearn_plugins.common.weighting import ClassWeight, row_weights
from cortexlearn_plugins.selectors.univariate import f_statistic

_CHANCE_F = 0.7  # a little under the mean F of noise, so that a weak measure fades but stays
_FLOOR = 0.1


def weighted_kernel(
    *,
    kernel: Literal["rbf", "linear"] = "rbf",
    focus: Annotated[float, Interval(ge=0, le=4)] = 1.0,
    alpha: Annotated[float, Gt(0)] = 1.0,
    derived: bool = True,
    class_weight: ClassWeight = "balanced",
    features: Sequence[Feature] = (),
) -> Any:
    """Kernel ridge regression on class codes, with each feature standardised and weighted first.

    A feature's weight is its |t| to the power `focus`, times a weight for its measure. `alpha` is
    the penalty as a multiple of the kernel's variance. `derived = false` leaves out the features
    that steps derived.
    """
    setting = dict(locals())
    from cortexlearn_plugins.common.estimators import FittedClassifier

    return FittedClassifier(WeightedKernel.fit, setting)


def _feature_weights(f: Floats, setting: Mapping[str, Any]) -> Floats:
    """Features of one measure and derivation share a factor: the root of their F above chance."""
    features = setting["features"]
    weights = f ** (setting["focus"] / 2)
    if not setting["derived"] and not all(own.derived for own in features):
        weights *= [not own.derived for own in features]
    if setting["focus"]:
        codes: dict[object, int] = {}
        kinds = [codes.setdefault((own.measure, own.derived), len(codes)) for own in features]
        kind = np.array(kinds or [0] * len(f))
        mean_f = np.bincount(kind, f) / np.maximum(np.bincount(kind, f > 1e-24), 1)
        weights *= np.sqrt(np.maximum(mean_f - _CHANCE_F, _FLOOR))[kind]
    return np.asarray(weights)


@dataclass
class WeightedKernel:
    """A fitted model, with an output for each class."""

    fitted: KernelRidge

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: Ints,
        sample_weight: Floats | None,
        setting: Mapping[str, Any],
    ) -> Self:
        weight = row_weights(y, setting["class_weight"], sample_weight)
        f, spreads = f_statistic(X, y, sample_weight)
        weights = _feature_weights(np.minimum(f, len(y) ** 2), setting)
        scale = column_scales(weights, spreads)
        codes, rbf = np.eye(y.max() + 1)[y], setting["kernel"] == "rbf"
        return cls(KernelRidge.fit(X, codes, weight, scale, rbf, [setting["alpha"]]))

    def scores(self, X: Floats) -> Floats:
        return as_scores(self.fitted.predict(X))


def sweep(request: Sweep) -> Swept:
    """The same fits as the estimator's, without loading scikit-learn."""
    scores, weights = request.blank(), None
    anatomy = np.fromiter(request.features, object)
    for index, columns in enumerate(selections(request.subsets)):
        X, features = request.X[:, columns], anatomy[columns].tolist() if len(anatomy) else []
        for place, setting in enumerate(request.settings):
            try:
                model = WeightedKernel.fit(
                    X, request.y, request.sample_weight, {**setting, "features": features}
                )
            except ArithmeticError:  # the plain fit then fails too, and core counts it
                continue
            scores[index, place] = model.scores(request.X_test[:, columns])
            if request.explain and not model.fitted.rbf:
                weights = np.atleast_2d(as_scores(model.fitted.weights(X.shape[1])).T)
    return Swept(scores, weights)


def export(request: Sweep) -> dict[str, Any] | None:
    """The fit, with the training rows of an rbf kernel replaced by a few centres."""
    setting = {**request.settings[0], "features": list(request.features)}
    model = WeightedKernel.fit(request.X, request.y, request.sample_weight, setting)
    return model.fitted.export(request.X.shape[1])


def apply(parameters: dict[str, Any], X: Floats) -> Floats:
    return as_scores(exported_outputs(parameters, X))
