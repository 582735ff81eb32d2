"""Covariates as the columns of a regression. What is learnt is plain data, so it can be saved."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cortexlearn import Array, Floats, InputError, Ints

Covariates: TypeAlias = Mapping[str, Array]
Names: TypeAlias = str | Sequence[str]
Terms: TypeAlias = dict[str, dict[str, Any]]
"""By covariate: the `mean` and `sd` of a number, or the `levels` of a category and their `mean`."""

_CODED = re.compile(r"(.*[\W_])?(site|scanner|centre|center|batch)[\W_]?(id|code|no|number)?", re.I)


def as_list(names: str | int | Sequence[str | int]) -> list[str]:
    """An option that takes one name or several."""
    given = [names] if isinstance(names, str | int) else names
    return list(dict.fromkeys(str(name) for name in given))


def column(covariates: Covariates, name: str) -> Array:
    """A covariate that the step cannot do without."""
    if name not in covariates:
        raise InputError(f"the covariate '{name}' is absent", "Add it to the participants table.")
    return np.asarray(covariates[name])


def numbers(covariates: Covariates, name: str) -> Floats:
    """A numeric covariate, NaN where it is missing."""
    values = column(covariates, name)
    if values.dtype.kind not in "biuf":
        raise InputError(
            f"the covariate '{name}' holds text where numbers are needed",
            "Give numbers, and leave a missing value empty.",
        )
    return np.where(np.isfinite(values), values, np.nan)


def _level(value: object) -> str:
    if isinstance(value, float):  # so that site 3 is the same site as a number and as text
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value)


def level_names(values: Array) -> list[str]:
    """The categories that occur, sorted."""
    return sorted({_level(value) for value in set(values.tolist())} - {""})


def level_codes(values: Array, levels: Sequence[str]) -> Ints:
    """Each row's place in `levels`, or -1 if it is missing or not among them."""
    listed, places = values.tolist(), {level: place for place, level in enumerate(levels)}
    known = {value: places.get(_level(value), -1) for value in set(listed)}
    return np.array([known[value] for value in listed], dtype=np.int64)


def learn_terms(
    covariates: Covariates, names: Sequence[str], categorical: Collection[str] = ()
) -> Terms:
    """How to code each covariate. One that does not vary in these rows is left out."""
    terms: Terms = {}
    for name in names:
        values = column(covariates, name)
        if values.dtype.kind not in "biuf" or name in categorical or _CODED.fullmatch(name):
            levels = level_names(values)
            counts = np.bincount(level_codes(values, levels) + 1)[1:]
            if len(levels) > 1:
                terms[name] = {"levels": levels, "mean": counts / counts.sum()}
        elif len(known := values[np.isfinite(values)]) and known.min() < known.max():
            terms[name] = {"mean": float(known.mean()), "sd": float(known.std())}
    return terms


def design_matrix(terms: Terms, covariates: Covariates, n_rows: int) -> Floats:
    """Centred columns. A missing value or an unknown category is 0: the training average."""
    parts = [np.empty((n_rows, 0))]
    for name, term in terms.items():
        if "levels" in term:
            code = level_codes(column(covariates, name), term["levels"])[:, None]
            parts.append(((code == np.arange(len(term["levels"]))) - term["mean"]) * (code >= 0))
        else:
            standard = (numbers(covariates, name) - term["mean"]) / term["sd"]
            parts.append(np.where(np.isnan(standard), 0, standard)[:, None])
    return np.hstack(parts)


def least_squares(design: Floats, X: Floats) -> tuple[Floats, int]:
    """The least-norm slopes of X on a centred design, and the design's rank."""
    values, vectors = np.linalg.eigh(design.T @ design)
    real = values > 1e-10 * len(design)  # absolute, since the columns are standardised
    inverse = (vectors[:, real] / values[real]) @ vectors[:, real].T
    return inverse @ (design.T @ X), int(real.sum())
