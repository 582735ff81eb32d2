"""Finds the columns that a study's steps, splits and report name."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.study.methods import Step, build_step, component_errors
from cortexlearn.targets.classes.contrasts import match_group


@dataclass(frozen=True)
class Covariates:
    """`columns` maps the names that steps use to the cohort's; `named` are those they require."""

    columns: dict[str, str]
    named: list[str]
    site: str | None
    categorical: frozenset[str | None]  # even where their values are numbers


def column_values(column: pd.Series) -> Array:
    """A column as a step gets it: floats with NaN, or text with "", for missing."""
    if column.dtype.kind == "f":
        return np.asarray(column, dtype=np.float64)
    return np.asarray(column.to_numpy(object, na_value=""), dtype=str)


def values_of(cohort: Dataset, column: str) -> Array:
    """A column of the participants, or else of the feature table."""
    frame = cohort.participants if column in cohort.participants else cohort.table.frame
    return column_values(frame[column])


def _lookup(cohort: Dataset, typed: str) -> str | None:
    evident = {"age": cohort.age, "sex": cohort.sex, "site": cohort.site}
    found = match_name(typed, cohort.participants) or match_name(typed, cohort.table.features)
    return found or evident.get(typed.casefold())


def find_column(cohort: Dataset, typed: str, place: str) -> str:
    """The column that a typed name means."""
    if (column := _lookup(cohort, typed)) is None:
        hint = suggest(typed, [*cohort.participants, *cohort.table.named("summary", "quality")])
        raise InputError(f"there is no column '{typed}'", hint, place=place)
    return cohort.column(column)


def find_covariates(cohort: Dataset, steps: tuple[Step, ...]) -> Covariates:
    """Ask each step what it needs, and check that the cohort has it."""
    columns: dict[str, str] = {}
    named, categorical, site = [], [], cohort.site
    labels = values_of(cohort, cohort.label)
    for step in steps:
        place = f"[preprocess.{step.name}]"
        try:
            with component_errors(step, "its set-up"):
                built = build_step(step, 0)
            for group in getattr(built, "required_groups", ()):
                match_group(group, np.unique(labels).tolist())
        except InputError as error:
            raise InputError(error.cause, error.mend, place=place) from None
        for typed in getattr(built, "required_covariates", ()):
            columns[typed] = column = find_column(cohort, typed, place)
            named.append(column)
            if _same_partition(values_of(cohort, column), labels):
                raise InputError(
                    f"the covariate '{column}' is the label, or the label under other names",
                    "Remove it: a step that reads a held-out subject's label leaks it.",
                    place=place,
                )
        for typed in getattr(built, "optional_covariates", ()):
            found = _lookup(cohort, typed)
            if found and not _same_partition(values_of(cohort, found), labels):
                columns[typed] = found
        site = columns.get(getattr(built, "site_column", ""), site)
        categorical += [columns.get(typed) for typed in getattr(built, "categorical", ())]
    return Covariates(columns, list(dict.fromkeys(named)), site, frozenset([site, *categorical]))


def _same_partition(values: Array, labels: Array) -> bool:
    codes, classes = (np.unique(column, return_inverse=True)[1] for column in (values, labels))
    pairs = len(np.unique(codes * (classes.max() + 1) + classes))
    return bool(pairs == codes.max() + 1 == classes.max() + 1)


def as_features(cohort: Dataset, covariates: Covariates) -> tuple[Floats, tuple[Feature, ...]]:
    """The named covariates as numbers, with a column for each value of a categorical one."""
    columns = {}
    for name in covariates.named:
        values = values_of(cohort, name)
        if values.dtype.kind == "f" and name not in covariates.categorical:
            columns[name] = values
        else:
            columns |= {f"{name}={level}": values == level for level in np.unique(values)}
    features = tuple(Feature(name, "covariate") for name in columns)
    return np.column_stack([*columns.values()]).astype(np.float64), features
