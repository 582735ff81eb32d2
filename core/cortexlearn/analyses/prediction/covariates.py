"""Finds the columns and groups that a study's steps need, and checks them against a target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.errors import InputError, located
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.columns import find_column, in_groups, look_up, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.study.methods import Step, build_step, component_errors
from cortexlearn.targets.base import Target


@dataclass(frozen=True)
class Covariates:
    """`columns` maps the names that steps use to the dataset's; `named` are those they require."""

    columns: dict[str, str]
    named: list[str]
    site: str | None
    categorical: frozenset[str | None]  # even where their values are numbers


def find_covariates(dataset: Dataset, steps: Sequence[Step], target: Target) -> Covariates:
    """Ask each step what it needs, and check that the dataset has it and that it cannot leak."""
    columns: dict[str, str] = {}
    named, categorical, site = [], [], dataset.site

    def leaks(column: str) -> bool:
        return column == target.column or target.is_revealed_by(values_of(dataset, column))

    for step in steps:
        with located(place := f"[preprocess.{step.name}]"):
            with component_errors(step, "its set-up"):
                built = build_step(step, 0)
            if groups := getattr(built, "required_groups", ()):
                in_groups(dataset, groups, "the step")
            for typed in getattr(built, "required_covariates", ()):
                columns[typed] = column = find_column(dataset, typed, place)
                named.append(column)
                if leaks(column):
                    raise InputError(
                        f"the covariate '{column}' is the label of '{target.name}', or the label "
                        "under other names",
                        "Remove it: a step that reads a held-out subject's label leaks it.",
                    )
        for typed in getattr(built, "optional_covariates", ()):
            if (found := look_up(dataset, typed)) and not leaks(found):
                columns[typed] = found
        site = columns.get(getattr(built, "site_column", ""), site)
        categorical += [columns.get(typed) for typed in getattr(built, "categorical", ())]
    return Covariates(columns, list(dict.fromkeys(named)), site, frozenset([site, *categorical]))


def covariate_set(dataset: Dataset, covariates: Covariates) -> FeatureSet:
    """The named covariates as features, with a column for each value of a categorical one."""
    columns = {}
    for name in covariates.named:
        values = values_of(dataset, name)
        if values.dtype.kind == "f" and name not in covariates.categorical:
            columns[name] = values
        else:
            columns |= {f"{name}={level}": values == level for level in np.unique(values)}
    features = tuple(Feature(name, "covariate") for name in columns)
    X = np.column_stack([*columns.values()]).astype(np.float64)
    return FeatureSet("covariates", X, features, {"covariates": slice(0, len(features))})
