"""The plan of a study: all that a worker needs to fit any part of it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import plan_feature_sets
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.study.components import configure
from cortexlearn.study.covariates import (
    Covariates,
    as_features,
    find_column,
    find_covariates,
    values_of,
)
from cortexlearn.study.methods import Methods, SelectorMethod
from cortexlearn.study.settings import LeaveOut, Study, Validation, default_methods
from cortexlearn.targets.classes.contrasts import Contrast, plan_contrasts

MAX_SUBSETS = 100_000
LARGE_CELLS = 8_000_000


@dataclass(frozen=True)
class FeatureSet:
    """Columns of the whole cohort, and the methods that run on them."""

    name: str
    X: Floats
    features: tuple[Feature, ...]
    methods: Methods

    @property
    def is_large(self) -> bool:
        """Whether copies of the data, and not calls, are what costs."""
        return self.X.size > LARGE_CELLS


@dataclass(frozen=True)
class Plan:
    """Arrays and descriptors only, so that it travels well. `baseline` holds the covariates."""

    seed: int
    validation: Validation
    contrasts: Mapping[str, Contrast]
    feature_sets: Mapping[str, FeatureSet]
    baseline: FeatureSet | None
    methods: Methods
    groups: Array  # each row's label
    covariates: Mapping[str, Array]  # by the names that steps use
    columns: Covariates

    @property
    def compares(self) -> bool:
        """Whether there are several pipelines, and so an `auto` row."""
        return len(self.feature_sets) * len(self.methods.pipelines) > 1


def make_plan(study: Study, methods: Methods, cohort: Dataset, catalogue: Catalogue) -> Plan:
    """Check a study against its cohort and lay out the work. Nothing is fitted."""
    columns = find_covariates(cohort, methods.steps)
    groups = values_of(cohort, cohort.label)
    contrasts = plan_contrasts(study, groups, _ties(study, cohort, columns))
    feature_sets = {}
    for name, names in plan_feature_sets(study.feature_sets, cohort, columns.named).items():
        X = np.ascontiguousarray(cohort.table.frame[names].to_numpy(np.float64))
        features = tuple(cohort.table.features[column] for column in names)
        feature_sets[name] = FeatureSet(name, X, features, methods)
        for selector in methods.selectors:
            if selector.searching.search == "exhaustive":
                _refuse_endless_search(selector, len(names), study.validation)
    baseline = None
    if columns.named:
        simple = configure(default_methods("covariates").__getitem__, catalogue)
        baseline = FeatureSet("covariates", *as_features(cohort, columns), simple)
    covariates = {typed: values_of(cohort, column) for typed, column in columns.columns.items()}
    return Plan(
        study.seed,
        study.validation,
        contrasts,
        feature_sets,
        baseline,
        methods,
        groups,
        covariates,
        columns,
    )


def _ties(study: Study, cohort: Dataset, columns: Covariates) -> dict[str, Array]:
    names = {"person": cohort.person, "site": columns.site}
    if isinstance(outer := study.validation.outer, LeaveOut):
        place = "[validation] outer"
        names["left_out"] = column = find_column(cohort, outer.leave_out, place)
        values = values_of(cohort, column)
        if (blank := np.isnan(values) if values.dtype.kind == "f" else values == "").any():
            cause = f"'{column}' is empty for {listing(cohort.participants.index[blank])}"
            raise InputError(cause, "Fill it in, or exclude them.", place=place)
    return {key: values_of(cohort, name) for key, name in names.items() if name}


def count_subsets(pool: int, validation: Validation) -> int:
    """How many subsets an exhaustive search of a pool tries."""
    if not isinstance(validation.sizes, list):
        return int(2**pool) - 1
    return sum(math.comb(pool, size) for size in {min(size, pool) for size in validation.sizes})


def _refuse_endless_search(selector: SelectorMethod, width: int, validation: Validation) -> None:
    pool = min(selector.searching.pool or width, width)
    if (count := count_subsets(pool, validation)) > MAX_SUBSETS:
        shown = f"{count:,}" if count < 10**24 else f"about 10^{int(math.log10(count))}"
        raise InputError(
            f"an exhaustive search of {pool} features has {shown} subsets in every split, and "
            f"the limit is {MAX_SUBSETS:,}",
            "Set `pool` to 16 or less, list small `sizes` under [validation], or use `search = "
            '"floating"`.',
            place=f"[selectors.{selector.name}]",
        )
