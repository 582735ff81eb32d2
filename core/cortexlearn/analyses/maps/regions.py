"""Each feature's mean in each group, and its differences between classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.anatomy.columns import anatomy
from cortexlearn.anatomy.feature import Feature
from cortexlearn.record.categories import class_members, labels
from cortexlearn.record.record import Record
from cortexlearn.statistics.group_tests import t_p_value
from cortexlearn.statistics.significance import Z, false_discovery_rate, t_margin

_ROUNDING = 1e-10


def region_tables(record: Record) -> dict[str, pd.DataFrame]:
    """The groups' means and differences, by the name of the table."""
    if record.run.columns.label is None:
        return {}
    return {
        "group_means": group_means(record),
        "group_differences": group_differences(record, subcortical=False),
        "subcortical_differences": group_differences(record, subcortical=True),
    }


def group_means(record: Record) -> pd.DataFrame:
    """Each feature's mean and SD in each group."""
    return build_frame(_means(record, _described(record)))


def group_differences(record: Record, *, subcortical: bool) -> pd.DataFrame:
    """Between the classes of each contrast: of the subcortical volumes, or of all the rest."""
    features = [f for f in _described(record) if (f.measure == "subcortical") == subcortical]
    return build_frame(_differences(record, features))


def _described(record: Record) -> list[Feature]:
    """Every regional feature, whether or not a model used it, and any other that one did."""
    used = set().union(*record.run.feature_sets.values())
    return [f for f in record.features.features.values() if f.role == "region" or f.name in used]


def _values(record: Record, features: Sequence[Feature]) -> tuple[Floats, dict[str, Array]]:
    X = record.features.frame[[feature.name for feature in features]].to_numpy(float)
    return X, {**anatomy(features), "unit": np.array([f.unit for f in features], dtype=object)}


def per_person(X: Floats, person: Ints, rows: Bools) -> Floats:
    """A row for each person among `rows`: the mean of their scans."""
    if np.bincount(person[rows]).max(initial=0) <= 1:
        return X[rows]
    return np.asarray(pd.DataFrame(X[rows]).groupby(person[rows]).mean())


def moments(X: Floats) -> tuple[Ints, Floats, Floats]:
    """Each column's number of known values, their mean and their SD."""
    n = np.count_nonzero(~np.isnan(X), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(X, axis=0) / n
        return n, mean, np.sqrt(np.nansum((X - mean) ** 2, axis=0) / np.maximum(n - 1, 0))


def _means(record: Record, features: Sequence[Feature]) -> Iterator[Columns]:
    (X, about), person = _values(record, features), record.person_codes
    group, names = pd.factorize(labels(record), sort=True)
    for code, name in enumerate(names):
        n, mean, sd = moments(per_person(X, person, group == code))
        yield {"group": name, **about, "n": n, "mean": mean, "sd": sd}


def _differences(record: Record, features: Sequence[Feature]) -> Iterator[Columns]:
    if not features:
        return
    (X, about), person = _values(record, features), record.person_codes
    covariates = _covariates(record)
    for contrast in record.run.contrasts:
        for (name_a, a), (name_b, b) in combinations(class_members(record, contrast).items(), 2):
            found = {**about, **_compare(X, covariates, person, a, b)}
            order = np.argsort(-np.abs(found["t"]), kind="stable")
            columns = {name: values[order] for name, values in found.items()}
            yield {"contrast": contrast, "class_a": name_a, "class_b": name_b, **columns}


def _covariates(record: Record) -> dict[str, Floats]:
    """Age and sex as columns of a regression, NaN where they are missing."""
    found = {}
    for role in ("age", "sex"):
        if (name := getattr(record.run.columns, role)) is None:
            continue
        values = record.participants[name]
        if role == "age" and values.dtype.kind in "iuf":
            found[name] = values.to_numpy(float)[:, None]
        else:
            code, levels = pd.factorize(values.mask(values == ""))
            found[name] = np.where(code[:, None] < 0, np.nan, code[:, None] == range(len(levels)))
    return found


def _compare(
    X: Floats, covariates: dict[str, Floats], person: Ints, a: Bools, b: Bools
) -> dict[str, Array]:
    first, second = per_person(X, person, a), per_person(X, person, b)
    Y = np.vstack([first, second])
    in_a = np.arange(len(Y)) < len(first)
    plain = np.column_stack([np.ones(len(Y)), in_a])
    design, adjusted_for = plain, list[str]()
    for name, values in covariates.items():
        wider = np.hstack([design, np.vstack([per_person(values, person, c) for c in (a, b)])])
        if _can_adjust(design, wider):
            design, adjusted_for = wider, [*adjusted_for, name]
    complete = ~np.isnan(design).any(axis=1)
    found = _adjusted(Y[complete], design[complete])
    unadjusted = _adjusted(Y, plain) if adjusted_for else found
    return {
        **found,
        "p_fdr": false_discovery_rate(found["p_value"]),
        "t_unadjusted": unadjusted["t"],
        "p_unadjusted": unadjusted["p_value"],
        "adjusted_for": np.full(X.shape[1], ", ".join(adjusted_for) or "nothing", dtype=object),
    }


def _can_adjust(design: Floats, wider: Floats) -> bool:
    """Whether a covariate varies, is known for half of each class, and is not the class itself."""
    known, in_a = ~np.isnan(wider.sum(axis=1)), design[:, 1] == 1
    if min(known[in_a].mean(), known[~in_a].mean()) < 0.5:
        return False
    before, after, without_class = (
        np.linalg.matrix_rank(matrix[known]) for matrix in (design, wider, np.delete(wider, 1, 1))
    )
    return bool(before < after and without_class < after < known.sum())


def _adjusted(Y: Floats, design: Floats) -> dict[str, Array]:
    """Least squares of each column's known values on `design`, whose column 1 marks class a."""
    in_a = design[:, 1] == 1
    (n_a, mean_a, _), (n_b, mean_b, _) = moments(Y[in_a]), moments(Y[~in_a])
    difference, inflation, sd, df = _regress(Y - mean_b, design)
    with np.errstate(invalid="ignore", divide="ignore"):
        sd[~(sd > _ROUNDING * (np.abs(mean_a) + np.abs(mean_b)))] = np.nan  # nothing to test
        error, d = sd * np.sqrt(inflation), difference / sd
        hedges = 1 - 3 / (4 * df - 1)
        d_margin = Z * np.sqrt(inflation + (hedges * d) ** 2 / (2 * df))
    return {
        "n_a": n_a,
        "n_b": n_b,
        "mean_a": mean_a,
        "mean_b": mean_b,
        "difference": difference,
        "difference_low": difference - t_margin(error, df),
        "difference_high": difference + t_margin(error, df),
        "effect_size": hedges * d,
        "effect_size_low": hedges * d - d_margin,
        "effect_size_high": hedges * d + d_margin,
        "t": difference / error,
        "df": df,
        "p_value": t_p_value(difference / error, df),
    }


def _regress(Y: Floats, design: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The coefficient of column 1, its variance per unit of residual variance, residual SD, df.

    Each feature has its own missing rows, so each has its own small system of normal equations.
    """
    known, width = ~np.isnan(Y), design.shape[1]
    Y = np.where(known, Y, 0)
    design = design.copy()
    design[:, 2:] = (design[:, 2:] - design[:, 2:].mean(0)) / (design[:, 2:].std(0) + _ROUNDING)
    gram = np.repeat((design.T @ design)[None], Y.shape[1], axis=0)
    for column in np.flatnonzero(~known.all(axis=0)):
        rows = design[known[:, column]]
        gram[column] = rows.T @ rows
    inverse = np.linalg.pinv(gram, rtol=_ROUNDING, hermitian=True)
    projection = inverse @ gram
    slopes = np.einsum("fij,jf->if", inverse, design.T @ Y)
    residual = (Y - design @ slopes) * known
    df = known.sum(axis=0) - np.trace(projection, axis1=1, axis2=2).round()
    estimable = np.isclose(projection[:, 1], np.eye(width)[1], atol=1e-6).all(axis=1) & (df > 0)
    df = np.where(estimable, df, np.nan)
    sd = np.sqrt(np.einsum("ij,ij->j", residual, residual) / df)
    return np.where(estimable, slopes[1], np.nan), inverse[:, 1, 1].astype(float), sd, df
