"""Fits of one estimator on one fold: through its sweep where it has one, else one by one."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.plugin.components import Estimator, resolve
from cortexlearn.plugin.options import named
from cortexlearn.plugin.sweep import Subsets, Sweep, count_classes
from cortexlearn.study.methods import (
    EstimatorMethod,
    capacity,
    component_error,
    component_errors,
    seeded,
)
from cortexlearn.targets import kind_of

_WARNING_FILTERS = threading.Lock()  # they are global, so one thread at a time may set them


@dataclass(frozen=True)
class FoldData:
    """Preprocessed training and held-out rows. Held-out labels are kept apart from it."""

    X: Floats
    y: Array
    X_test: Floats
    features: Array  # of Feature objects
    seed: int
    where: str
    sample_weight: Floats | None = None  # of the training rows, for estimators that take it

    def take(self, columns: Ints) -> FoldData:
        """The same rows with these columns, in this order."""
        X, X_test = self.X.take(columns, axis=1), self.X_test.take(columns, axis=1)
        return replace(self, X=X, X_test=X_test, features=self.features[columns])


@dataclass
class FitCount:
    """How many fits were tried, how many raised or did not converge, and the first cause."""

    fits: int = 0
    failed: int = 0
    cause: str = ""

    def fail(self, cause: str, fits: int = 1) -> None:
        self.failed, self.cause = self.failed + fits, self.cause or cause


@dataclass(frozen=True)
class Fits:
    """Held-out answers for each subset and setting. Only those marked `valid` hold any."""

    scores: Floats
    predicted: Array
    valid: Bools
    weights: Floats | None = None


def fit_grid(
    method: EstimatorMethod,
    data: FoldData,
    subsets: Subsets,
    settings: Sequence[Mapping[str, Any]],
    fit_count: FitCount,
    wanted: Bools | None = None,
    explain: bool = False,
) -> Fits:
    """Fit every (subset, setting) that exists and is wanted."""
    features: Any = data.features  # an array serves as the sequence, and costs no copy
    weight = data.sample_weight if method.component.takes_sample_weight else None
    request = Sweep(
        data.X, data.y, data.X_test, subsets, settings, data.seed, explain, features, weight
    )
    n_classes = request.n_classes
    most = [capacity(method.component, s, len(data.y), n_classes) for s in settings]
    due = subsets.sizes[:, None] <= np.array(most)
    due = due if wanted is None else due & wanted
    scores, weights = call_sweep(method, request, data.where)
    predicted = kind_of(data.y).decide(scores, data.y)
    by_fit = scores.reshape(*due.shape, -1)
    valid, given_up = due & np.isfinite(by_fit).all(axis=-1), due & np.isinf(by_fit).any(axis=-1)
    fit_count.fits += int(due.sum())
    if given_up.any():
        fit_count.fail(
            "it did not converge, as can happen on unscaled features", int(given_up.sum())
        )
        scores[given_up] = np.nan
    for subset, setting in np.argwhere(due & ~valid & ~given_up):
        part = data.take(subsets[subset])
        try:
            answer = plain_fit(method.component, settings[setting], part)
            scores[subset, setting], predicted[subset, setting], weights = answer
            valid[subset, setting] = True
        except (InputError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            fit_count.fail(f"{type(error).__name__}: {error}".splitlines()[0])
    if n_classes > 2:  # logits have an arbitrary offset in each row, which would blur an AUC
        scores[~valid] = np.nan
        scores -= scores.mean(axis=-1, keepdims=True)
    return Fits(scores, predicted, valid, weights if explain else None)


def fit_one(
    method: EstimatorMethod, data: FoldData, setting: Mapping[str, Any], fit_count: FitCount
) -> Fits | None:
    """One model on all of a fold's columns, scoring its training rows and then the held-out."""
    both = replace(data, X_test=np.vstack([data.X, data.X_test]))
    subsets = Subsets.prefixes([data.X.shape[1]])
    fits = fit_grid(method, both, subsets, [setting], fit_count, explain=True)
    if not fits.valid.all():
        return None
    return Fits(fits.scores[0, 0], fits.predicted[0, 0], fits.valid, fits.weights)


def call_sweep(method: EstimatorMethod, request: Sweep, where: str) -> tuple[Floats, Floats | None]:
    """A sweep's scores and weights. Scores are NaN where it declines, or there is no sweep."""
    blank = request.blank()
    if method.component.sweep is None:
        return blank, None
    if not method.entry.built_in:  # the arrays are shared with other estimators
        X, y, X_test = request.X.copy(), request.y.copy(), request.X_test.copy()
        request = replace(request, X=X, y=y, X_test=X_test)
    with component_errors(method, where):
        swept = resolve(method.component.sweep)(request)
        if swept is None:
            return blank, None
        scores, weights = np.asarray(swept.scores, dtype=np.float64), swept.weights
    if scores.shape != blank.shape:
        raise component_error(
            method, where, f"its sweep gave shape {scores.shape}, not {blank.shape}."
        )
    return scores, weights


def build_estimator(
    component: Estimator,
    setting: Mapping[str, Any],
    features: Sequence[Feature],
    n_classes: int,
    seed: int,
) -> Any:
    """An unfitted scikit-learn estimator."""
    target = resolve(component.target)
    names = [feature.name for feature in features]
    context = named(target, seed=seed, n_classes=n_classes, features=features, feature_names=names)
    return seeded(target(**(context | dict(setting))), seed)


def plain_fit(
    component: Estimator, setting: Mapping[str, Any], data: FoldData
) -> tuple[Floats, Array, Floats | None]:
    """Scores, predictions and linear weights of one fit. Raises if it does not converge."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    n_classes = count_classes(data.y)
    with _WARNING_FILTERS, warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", ConvergenceWarning)
        estimator = build_estimator(component, setting, list(data.features), n_classes, data.seed)
        weighted = component.takes_sample_weight and data.sample_weight is not None
        weight = {"sample_weight": data.sample_weight} if weighted else {}
        estimator.fit(data.X.copy(), data.y.copy(), **weight)
        scores, predicted = kind_of(data.y).estimator_output(estimator, data.X_test, data.y)
    if not np.isfinite(scores).all():
        raise FloatingPointError("the scores are not finite")
    return scores, predicted, _weights(estimator, data, scores, predicted)


def linear_scores(weights: Floats, X: Floats) -> Floats:
    """The scores of a linear model. Each row's is the same whatever rows come with it."""
    scores = np.stack([(X * row[:-1]).sum(axis=1) + row[-1] for row in weights], axis=1)
    return scores[:, 0] if len(weights) == 1 else scores


def _weights(estimator: Any, data: FoldData, scores: Floats, predicted: Array) -> Floats | None:
    """The estimator's weights, if they are the whole of the model."""
    X, y = data.X_test, data.y
    coefficients = np.atleast_2d(getattr(estimator, "coef_", np.empty(0)))
    if coefficients.shape != (scores[0].size, X.shape[1]):
        return None
    intercepts = np.broadcast_to(getattr(estimator, "intercept_", 0.0), len(coefficients))
    weights = np.column_stack([coefficients, intercepts]).astype(np.float64)
    same = np.allclose(linear_scores(weights, X), scores, atol=1e-6 * np.abs(scores).max())
    plain_rule = (kind_of(y).decide(scores, y) == predicted).all()
    return weights if same and plain_rule else None
