"""Kernel ridge classification in which features and measures count by how well they separate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Gt, Interval

from cortexlearn import Feature, Floats, Ints, Sweep, Swept
from cortexlearn_plugins.classifiers.sweeping import as_scores, linear_scores, selections
from cortexlearn_plugins.kernels.factors import cholesky, solve
from cortexlearn_plugins.selectors.univariate import ttest
from cortexlearn_plugins.weighting import ClassWeight, row_weights

LANDMARKS = 2000  # with more rows than this, the model is built on this many of them
_BLOCK = 4000  # rows whose kernel values are held at once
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
    from cortexlearn_plugins.classifiers.estimator import FittedBy

    return FittedBy(WeightedKernel.fit, setting.pop("features"), setting)


def feature_weights(
    X: Floats, y: Ints, features: Sequence[Feature], setting: Mapping[str, Any]
) -> Floats:
    """Features of one measure and derivation share a factor: their mean F above chance."""
    f = np.minimum(ttest(X, y) ** (2 if y.max() == 1 else 1), len(y) ** 2)
    codes: dict[object, int] = {}
    kind = np.array(
        [codes.setdefault((own.measure, own.derived), len(codes)) for own in features]
        or [0] * len(f)
    )
    mean_f = np.bincount(kind, f) / np.maximum(np.bincount(kind, f > 0), 1)
    weights = f ** (setting["focus"] / 2)
    if setting["focus"]:
        weights *= np.sqrt(np.maximum(mean_f - _CHANCE_F, _FLOOR))[kind]
    return np.asarray(weights)


def _columns_used(features: Sequence[Feature], setting: Mapping[str, Any]) -> Any:
    measured = [] if setting["derived"] else [j for j, f in enumerate(features) if not f.derived]
    return np.array(measured) if measured else slice(None)


@dataclass
class WeightedKernel:
    """A fitted model. Rows are centred and scaled so that their mean squared distance is 1.

    A linear model on more rows than columns needs no `landmarks`: the columns span it.
    """

    rbf: bool
    columns: Any
    centre: Floats
    scale: Floats
    landmarks: Floats | None = None
    coefficients: Floats = field(init=False)
    offsets: Floats = field(init=False)

    @classmethod
    def fit(
        cls, X: Floats, y: Ints, features: Sequence[Feature], setting: Mapping[str, Any]
    ) -> Self:
        share = row_weights(y, setting["class_weight"]) / len(y)
        columns = _columns_used(features, setting)
        used, anatomy = X[:, columns], np.fromiter(features, object)[columns].tolist()
        scale = feature_weights(used, y, anatomy, setting)
        scale[(constant := np.ptp(used, axis=0) == 0)] = 0
        scale /= (np.sqrt(2 * scale @ scale) or 1.0) * np.where(constant, 1.0, used.std(axis=0))
        model = cls(setting["kernel"] == "rbf", columns, share @ used, scale)
        targets = np.eye(y.max() + 1)[y]
        prior = share @ targets
        system, right, means = model._equations(X, share, targets - prior, setting["alpha"])
        if (factor := cholesky(system)) is None:
            raise ArithmeticError("the kernel is singular at this penalty; raise `alpha`")
        model.coefficients = solve(factor, right)
        model.offsets = prior - means @ model.coefficients
        return model

    def _equations(
        self, X: Floats, share: Floats, targets: Floats, alpha: float
    ) -> tuple[Floats, Floats, Floats]:
        """Choose the landmarks. Gives the system, its right side, and the kernel's mean values."""

        def penalty(variance: float) -> float:
            return alpha * max(variance, 1e-12) / len(X)

        if not self.rbf and len(self.scale) < len(X):
            system, right, means = self._normal_equations(X, share, targets)
            return system + penalty(np.trace(system)) * np.eye(len(system)), right, means
        chosen = np.linspace(0, len(X) - 1, min(len(X), LANDMARKS)).round().astype(int)
        self.landmarks = self._scaled(X if len(chosen) == len(X) else X[chosen])
        among, part = self._kernel(self.landmarks), share[chosen] / share[chosen].sum()
        means = part @ among
        ridge = penalty(part @ (np.diag(among) - means))
        if len(chosen) == len(X):
            among -= means
            among -= (means - means @ share)[:, None]
            among[np.diag_indices(len(X))] += ridge / share
            return among, targets, means
        system, right, means = self._normal_equations(X, share, targets)
        system += ridge * among + 1e-10 * np.trace(system) / len(chosen) * np.eye(len(chosen))
        return system, right, means

    def _scaled(self, X: Floats) -> Floats:
        rows: Floats = X[:, self.columns] - self.centre
        rows *= self.scale
        return rows

    def _kernel(self, rows: Floats) -> Floats:
        if self.landmarks is None:
            return rows
        products = rows @ self.landmarks.T  # numpy halves the work if they are the same array
        if self.rbf:
            products *= 2
            products -= np.einsum("ij,ij->i", rows, rows)[:, None]
            products -= np.einsum("ij,ij->i", self.landmarks, self.landmarks)
            np.exp(products, out=products)
        return products

    def _normal_equations(
        self, X: Floats, share: Floats, targets: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Of weighted least squares on the centred kernel values at the landmarks."""
        count = len(self.scale if self.landmarks is None else self.landmarks)
        system, right = np.zeros((count, count)), np.zeros((count, targets.shape[1]))
        means = np.zeros(count)
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            root = np.sqrt(share[rows, None])
            values = self._kernel(self._scaled(X[rows]))
            values *= root
            system += values.T @ values
            right += values.T @ (targets[rows] * root)
            means += root[:, 0] @ values
        return system - np.outer(means, means), right, means

    def weights(self, width: int) -> Floats:
        """Of a linear model, as `Swept` takes them."""
        basis = self.landmarks
        slopes = self.coefficients if basis is None else basis.T @ self.coefficients
        slopes = slopes * self.scale[:, None]
        per_class = np.zeros((width + 1, len(self.offsets)))
        per_class[:-1][self.columns], per_class[-1] = slopes, self.offsets - self.centre @ slopes
        return np.atleast_2d(as_scores(per_class).T)

    def scores(self, X: Floats) -> Floats:
        if not self.rbf:
            return linear_scores(X, self.weights(X.shape[1]))
        blocks = (self._scaled(X[start : start + _BLOCK]) for start in range(0, len(X), _BLOCK))
        fitted = np.vstack([self._kernel(block) @ self.coefficients for block in blocks])
        return as_scores(fitted + self.offsets)


def sweep(request: Sweep) -> Swept:
    """The same fits as the estimator's, without loading scikit-learn."""
    scores, weights = request.blank(), None
    features = np.fromiter(request.features, object)
    for index, columns in enumerate(selections(request.subsets)):
        X, anatomy = request.X[:, columns], list(features[columns] if len(features) else ())
        for place, setting in enumerate(request.settings):
            try:
                model = WeightedKernel.fit(X, request.y, anatomy, setting)
            except ArithmeticError:  # the plain fit then fails too, and core counts it
                continue
            scores[index, place] = model.scores(request.X_test[:, columns])
            if request.explain and not model.rbf:
                weights = model.weights(X.shape[1])
    return Swept(scores, weights)
