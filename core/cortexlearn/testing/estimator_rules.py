"""The rules for an estimator's optional parts: row weights, and parameters for a saved model."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Floats
from cortexlearn.model_selection.estimators import call_sweep
from cortexlearn.persistence.models.encoding import decode, encode
from cortexlearn.plugin.components import resolve
from cortexlearn.targets import kind_of
from cortexlearn.testing.rules import NotChecked, Rule, require
from cortexlearn.testing.trials import EstimatorTrial

_EXPORT_ERROR = 0.1  # the mean difference of scores, in their SDs


def _honours_weights(trial: EstimatorTrial) -> None:
    """Half of the rows teach the opposite of the rest, so the weights decide what is learnt."""
    fold = trial.fold(width=3, planted=1)
    contrary = np.arange(len(fold.y)) % 2 == 0
    fold.X[contrary, 1] *= -1
    slopes = []
    for weight in (np.where(contrary, 0.02, 1.98), np.where(contrary, 1.98, 0.02)):
        fitted = trial.build(fold)
        fitted.fit(fold.X, fold.y, sample_weight=weight)
        plain = kind_of(fold.y).estimator_output(fitted, fold.X_test, fold.y)[0]
        request = replace(trial.request(fold), sample_weight=weight)
        swept = call_sweep(trial.method, request, fold.where)[0][0, 0]
        answers = plain, np.where(np.isnan(swept), plain, swept)
        slopes.append([np.corrcoef(scores, fold.X_test[:, 1])[0, 1] for scores in answers])
    for (rising, falling), part in zip(np.transpose(slopes), ("`fit`", "its sweep"), strict=True):
        require(rising > 0.5 and falling < -0.5, f"{part} does not follow the heavier rows")


def _exports_no_rows(trial: EstimatorTrial) -> None:
    component, exported = trial.entry.component, False
    for classes in trial.class_counts:
        fold = trial.fold(classes=classes)
        for setting in (trial.options, trial.method.grid[0]):
            request = replace(trial.request(fold), settings=[setting])
            if (parameters := resolve(component.export)(request)) is None:
                continue
            parameters, exported = decode(json.loads(json.dumps(encode(parameters)))), True
            require(not _holds_rows(parameters, fold.X), "its parameters hold training rows")
            expected = call_sweep(trial.method, request, fold.where)[0][0, 0]
            if np.isnan(expected).any():
                expected = trial.plain(fold, setting)[0]
            scores = np.asarray(resolve(component.apply)(parameters, fold.X_test))
            require(scores.shape == expected.shape, f"`apply` gave the shape {scores.shape}")
            error = np.abs(scores - expected).mean() / (expected.std() + 1e-9)
            require(error <= _EXPORT_ERROR, f"`apply` is {error:.2f} SDs from the fit's scores")
    if not exported:
        raise NotChecked("`export` declined every fit")


def _holds_rows(parameters: Any, X: Floats) -> bool:
    """Whether a row's values are stored as they are, or an array's column is one of X rescaled."""
    arrays = list(_arrays(parameters))
    if np.isin(X, np.concatenate([[], *(each.ravel() for each in arrays)])).all(axis=1).any():
        return True
    tables = [table for each in arrays if each.ndim == 2 for table in (each, each.T)]
    return any(
        (np.abs(np.corrcoef(X.T, table.T)[: X.shape[1], X.shape[1] :]) > 0.99).any()
        for table in tables
        if len(table) == len(X)
    )


def _arrays(value: Any) -> Iterator[Floats]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays(item)
    elif np.asarray(value).dtype.kind == "f":
        yield np.asarray(value)


WEIGHTS_RULE = Rule(
    "sample-weight",
    _honours_weights,
    "Use `sample_weight` in `fit` and in the sweep, or leave `takes_sample_weight` false.",
)
EXPORT_RULE = Rule(
    "export",
    _exports_no_rows,
    "Give fitted parameters as numbers, text, arrays and containers of those, from which `apply` "
    "gets the fit's scores. Give None where that needs training rows.",
)
