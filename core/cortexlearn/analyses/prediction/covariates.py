"""Finds the columns and groups that a study's steps need, and checks them against a target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError, located
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.columns import find_column, in_groups, look_up, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.statistics.design import CovariateTable
from cortexlearn.study.methods import Step, build_step, component_errors
from cortexlearn.targets.base import Target


@dataclass(frozen=True)
class Covariates:
    """`columns` maps the names that steps use to the dataset's; `named` are those they require."""

    columns: dict[str, str]
    named: list[str]
    site: str | None
    categorical: frozenset[str]  # even where their values are numbers
    references: list[str]  # the groups that steps are fitted on


def find_covariates(dataset: Dataset, steps: Sequence[Step], target: Target) -> Covariates:
    """Ask each step what it needs, and check that the dataset has it and that it cannot leak."""
    columns: dict[str, str] = {}
    named, categorical, references, site = [], [], [], dataset.site

    def leaks(column: str) -> bool:
        return column == target.column or target.is_revealed_by(values_of(dataset, column))

    for step in steps:
        with located(place := f"[preprocess.{step.name}]"):
            with component_errors(step, "its set-up"):
                built = build_step(step, 0)
            if groups := getattr(built, "required_groups", ()):
                references += in_groups(dataset, groups, "the step")[0]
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
    coded = frozenset(filter(None, [site, *categorical]))
    return Covariates(columns, list(dict.fromkeys(named)), site, coded, references)


def covariate_set(dataset: Dataset, covariates: Covariates) -> FeatureSet:
    """The named covariates as features, with a column for each value of a categorical one."""
    columns = {name: values_of(dataset, name) for name in covariates.named}
    table = CovariateTable(columns, len(dataset.participants))
    terms = table.learn_terms(covariates.named, covariates.categorical)
    # Only the kinds and levels are taken from all the rows. Each fold imputes and scales anew.
    coded: dict[str, Array] = {}
    for name, values in columns.items():
        if levels := terms.get(name, {}).get("levels"):
            codes = table.level_codes(name, levels)
            coded |= {f"{name}={level}": codes == code for code, level in enumerate(levels)}
        else:
            coded[name] = values if name in terms else np.zeros(len(values))
    features = tuple(Feature(name, "covariate") for name in coded)
    X = np.column_stack([*coded.values()]).astype(np.float64)
    return FeatureSet("covariates", X, features, {"covariates": slice(0, len(features))})
