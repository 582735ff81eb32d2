"""Matches new subjects' columns to a model's by name, and tabulates its answers."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident, match_name
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.columns import column_values
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.sheet import as_text
from cortexlearn.persistence.models.model import Model
from cortexlearn.targets.classes.calibration import probabilities

_MOST_MISSING = 0.5  # past this share, a prediction would rest on imputed values


def apply_model(
    model: Model, table: FeatureTable, people: pd.DataFrame, explain: int
) -> pd.DataFrame:
    """A row for each subject. docs/predicting.md gives the columns."""
    X = _inputs(model, table)
    missing = np.isnan(X)
    X = np.where(missing, model.medians, X)
    prepared = model.prepare(X, _covariates(model, table, people))
    scores, codes = model.score(prepared)
    positive, *others = probabilities(model.calibration, scores).T[::-1]
    answers = {
        "predicted": np.array(model.classes[::-1], dtype=object)[codes],
        "probability": positive,
    }
    if len(others) > 1:
        answers |= {f"probability_{place}": values for place, values in enumerate(others, 2)}
    if explain:
        effects = model.contributions(prepared, codes)
        answers["drivers"] = np.array([_drivers(model, row, explain) for row in effects], object)
    measured = missing.mean(axis=1) <= _MOST_MISSING
    return pd.DataFrame(
        {
            "subject": table.frame.index,
            "contrast": model.contrast,
            **{name: pd.Series(values).where(measured) for name, values in answers.items()},
            "missing_features": missing.sum(axis=1),
            "far_outside": model.familiarity.far_outside(X),
            "in_training": model.familiarity.in_training(X),
        }
    )


def _drivers(model: Model, effects: Floats, count: int) -> str:
    strongest = np.argsort(-effects, kind="stable")[:count]
    return "; ".join(model.features[place] for place in strongest if effects[place] > 0)


def _inputs(model: Model, table: FeatureTable) -> Floats:
    needs = f"the model of contrast '{model.contrast}'"
    for wanted in model.inputs:
        found = table.features.get(wanted.name)
        if found and wanted.atlas and found.atlas and wanted.atlas != found.atlas:
            raise InputError(
                f"{needs} was trained on the atlas {wanted.atlas}, and these are {found.atlas}",
                f"Give the subjects' {wanted.atlas} measures.",
            )
    names = [feature.name for feature in model.inputs]
    columns = [
        name if name in table.features else match_name(name, table.features) for name in names
    ]
    if absent := [name for name, column in zip(names, columns, strict=True) if column is None]:
        cause = f"{needs} needs {len(absent)} features that the sources lack: {listing(absent)}"
        raise InputError(cause, "Add the sources that hold them.")
    chosen = table.frame[columns]
    if text := [name for name, dtype in chosen.dtypes.items() if dtype.kind != "f"]:
        raise InputError(f"{needs} needs numbers in {listing(text)}", "Correct those columns.")
    return np.ascontiguousarray(chosen.to_numpy(np.float64))


def _covariates(model: Model, table: FeatureTable, people: pd.DataFrame) -> dict[str, Array]:
    kinds = {column: kind for kind, column in model.columns.items() if kind != "covariates"}
    covariates, absent = {}, []
    for typed, name in model.covariates.items():
        alike = (
            evident(kinds[name], people)[:1] if kinds.get(name) in ("age", "sex", "site") else []
        )
        if (column := match_name(name, people) or next(iter(alike), None)) is not None:
            covariates[typed] = _as_trained(model, typed, people[column])
        elif (column := match_name(name, table.features)) is not None:
            covariates[typed] = _as_trained(model, typed, table.frame[column])
        else:
            absent.append(name)
    if absent:
        cause = f"the model of contrast '{model.contrast}' needs the covariates {listing(absent)}"
        raise InputError(cause, "Give a table that has them with --participants.")
    return covariates


def _as_trained(model: Model, typed: str, column: pd.Series) -> Array:
    """Numbers or text as in training, and each level in the training data's spelling."""
    values, levels = column_values(column), model.levels.get(typed)
    if levels is None:
        if values.dtype.kind != "f" and (values != "").any():
            cause = f"the covariate '{column.name}' held numbers in training, and holds text here"
            raise InputError(cause, "Code it as in the study.")
        return values if values.dtype.kind == "f" else np.full(len(values), np.nan)
    texts = ["" if value != value else as_text(value) for value in values.tolist()]
    spelt = {text: match_name(text, levels) or text for text in set(texts)}
    if model.covariates[typed] == model.columns["sex"]:  # M and male, but never a code
        initials = {level[:1].casefold(): level for level in levels if level[:1].isalpha()}
        spelt = {text: initials.get(same[:1].casefold(), same) for text, same in spelt.items()}
        if strange := sorted(set(spelt.values()) - {"", *levels}):
            cause = f"'{column.name}' has {listing(strange)}, and training had {listing(levels)}"
            raise InputError(cause, "Code it as in the study, or leave it empty.")
    return np.array([spelt[text] for text in texts], dtype=str)
