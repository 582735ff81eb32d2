"""What is refused before a run starts: folds, steps, searches and predictors that cannot work."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn._utils.errors import InputError
from cortexlearn.dataset.blocks import CLINICAL, REGIONS
from cortexlearn.dataset.columns import lineage, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.model_selection.preprocessing import fit_steps, impute
from cortexlearn.model_selection.problem import Design, Problem
from cortexlearn.study.methods import SelectorMethod, build_step, covariates_of
from cortexlearn.study.settings import Folds, Validation
from cortexlearn.targets.base import Target

MAX_SUBSETS = 100_000


def check_splits(design: Design) -> None:
    """Refuse a target that has too few people for the outer or the inner folds."""
    target, validation = design.target, design.validation
    strata, ties = target.strata(target.y[target.rows]), design.structure.take(target.rows)
    person = np.arange(len(strata)) if ties.person is None else ties.person
    unit, n_strata = "subjects" if ties.person is None else "people", int(strata.max()) + 1

    def smallest(rows: Ints) -> tuple[int, int]:
        distinct = np.unique(person[rows] * n_strata + strata[rows])
        counts = np.bincount(distinct % n_strata, minlength=n_strata)
        return int(counts.argmin()), int(counts.min())

    stratum, count = smallest(np.arange(len(strata)))
    mend = "Use fewer folds under [validation], pool the group with another, or leave it out."
    if isinstance(validation.outer, Folds) and count < (folds := validation.outer.folds):
        cause = f"{target.name_stratum(stratum)} has {count} {unit}, too few for {folds} folds"
        raise InputError(cause, mend)
    if (
        ties.left_out is not None
        and len(np.unique(person * len(strata) + ties.left_out)) > person.max() + 1
    ):
        raise InputError(
            "some people have scans under several values of the `leave_out` column, so would be "
            "on both sides of a split",
            "Exclude all but one value's scans of each.",
        )
    splits = design.splits
    leaves_one = validation.outer == "loo" and ties.person is None
    for split in [splits[int(np.argmax(strata == stratum))]] if leaves_one else splits:
        stratum, count = smallest(split.train)
        if count < validation.inner:
            raise InputError(
                f"{target.name_stratum(stratum)} has {count} {unit} in the training rows of outer "
                f"fold {split.fold}, too few for {validation.inner} inner folds",
                mend,
            )


def predictors_of(feature_set: FeatureSet) -> list[str]:
    """The participants' columns that a feature set uses."""
    clinical = feature_set.features[feature_set.blocks.get(CLINICAL, slice(0))]
    return list(dict.fromkeys(str(feature.measure) for feature in clinical))


def check_predictors(feature_set: FeatureSet, target: Target, dataset: Dataset) -> None:
    """Refuse a column about the person that is the target, or is derived from the same source."""
    named = [f.name for f in feature_set.features if f.role == "covariate" and not f.measure]
    for column in (*predictors_of(feature_set), *named):
        values = values_of(dataset, column)
        if lineage(dataset, column) & lineage(dataset, target.column):
            how = "is the target, or is derived from the same column"
        elif target.is_revealed_by(values):
            how = "is the target under other names"
        else:
            continue
        raise InputError(f"'{column}' cannot predict '{target.name}': it {how}", "Remove it.")


def check_sides(problem: Problem) -> None:
    """With a `side` or a `mirror`, refuse a block whose hemispheres cannot be swapped."""
    feature_set = problem.feature_set
    for block, columns in feature_set.blocks.items():
        sided = any(feature.hemisphere for feature in feature_set.features[columns])
        paired = np.isin(feature_set.pairs.left, np.arange(columns.start, columns.stop)).any()
        if problem.design.right_sided is not None and sided and not paired:
            raise InputError(
                f"`side` needs the same regions in both hemispheres, and its {block} have none",
                "Name measures of both hemispheres, or remove `side`.",
            )
        if problem.target.mirrored_y is not None and block not in (REGIONS, CLINICAL):
            raise InputError(
                "a surface cannot be mirrored, because the hemispheres of a template do not have "
                "matching vertices",
                "Remove `mirror`, or the surface from the feature set.",
            )


def check_steps(named: Collection[str], problems: Sequence[Problem]) -> None:
    """Refuse a step that the study names, and that changes none of its feature sets."""
    idle = dict.fromkeys(named)
    for problem in problems:
        for name in _active_steps(problem) if idle else ():
            idle.pop(name, None)
    for step in problems[0].methods.steps:
        if step.name in idle:
            wanted = covariates_of(build_step(step, 0))
            absent = [repr(name) for name in wanted if name not in problems[0].design.covariates]
            why = f"they have no {' or '.join(absent)}" if absent else "they lack what it works on"
            raise InputError(
                f"the step can change nothing in these data, because {why}",
                f"Remove it, or see what it needs in `cortex plugins show {step.entry.name}`.",
                place=f"[preprocess.{step.name}]",
            )


def _active_steps(problem: Problem) -> Iterator[str]:
    """The steps that change the target's rows. The trial fit is thrown away.

    A plugin is never shown held-out rows, so it and the steps after it are taken to be active.
    """
    design, chosen = problem.design, problem.feature_set
    rows = np.union1d(design.target.rows, design.borrowed)
    y, groups = design.target.y[rows], design.groups[rows]
    covariates = {name: values[rows] for name, values in design.covariates.items()}
    for block, columns in chosen.blocks.items():
        if block in problem.methods.block_steps:
            continue
        X, features = chosen.X[rows, columns], list(chosen.features[columns])
        impute(X)
        trusted = False
        for step in problem.methods.steps:
            if not (trusted := trusted or not step.entry.built_in):
                fitted, made = fit_steps([step], X, y, features, covariates, groups, 0, "a trial")
                # What a reference group shows may differ from fold to fold.
                if np.array_equal(made, X) and not getattr(
                    fitted.steps[0][1], "required_groups", ()
                ):
                    continue
                X, features = made, list(fitted.features)
            yield step.name


def count_subsets(pool: int, validation: Validation) -> int:
    """How many subsets an exhaustive search of a pool tries."""
    if not isinstance(validation.sizes, list):
        return int(2**pool) - 1
    return sum(math.comb(pool, size) for size in {min(size, pool) for size in validation.sizes})


def check_search(selector: SelectorMethod, width: int, validation: Validation) -> None:
    """Refuse an exhaustive search that would never end."""
    pool = min(selector.searching.pool or width, width)
    if (
        selector.searching.search == "exhaustive"
        and (count := count_subsets(pool, validation)) > MAX_SUBSETS
    ):
        shown = f"{count:,}" if count < 10**24 else f"about 10^{int(math.log10(count))}"
        raise InputError(
            f"an exhaustive search of {pool} features has {shown} subsets in every split, and "
            f"the limit is {MAX_SUBSETS:,}",
            "Set `pool` to 16 or less, list small `sizes` under [validation], or use `search = "
            '"floating"`.',
            place=f"[selectors.{selector.name}]",
        )
