"""The plan of a study's predictions: each target with its folds, feature sets and methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.errors import InputError, located
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.analyses.prediction import checks
from cortexlearn.analyses.prediction.covariates import Covariates, covariate_set, find_covariates
from cortexlearn.dataset.blocks import EVERYTHING
from cortexlearn.dataset.columns import find_column, group_labels, person_codes, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet, default_entries, select_features
from cortexlearn.dataset.sides import assign_sides
from cortexlearn.model_selection.problem import Design, Problem
from cortexlearn.model_selection.splits import Structure, derive_seed
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.cells import AUTO
from cortexlearn.record.nuisances import study_nuisances
from cortexlearn.record.run import ColumnRoles
from cortexlearn.study.components import configure
from cortexlearn.study.defaults import default_sections, sections_in_effect
from cortexlearn.study.methods import Methods
from cortexlearn.study.settings import LeaveOut, Stack, Study
from cortexlearn.targets import TARGET_KINDS
from cortexlearn.targets.base import Target


@dataclass(frozen=True, eq=False)
class TargetPlan:
    """One target's problems, by feature set. `baselines` predict it without brain measures."""

    design: Design
    methods: Methods
    covariates: Covariates
    problems: Mapping[str, Problem]
    baselines: Mapping[str, Problem]
    stacks: Mapping[str, Sequence[str]]  # each one's members
    dataset: Dataset

    @property
    def target(self) -> Target:
        return self.design.target

    @property
    def compares(self) -> bool:
        """Whether there are several pipelines, and so an `auto` row."""
        return sum(len(problem.methods.pipelines) for problem in self.problems.values()) > 1


def plan_targets(study: Study, dataset: Dataset, catalogue: Catalogue) -> dict[str, TargetPlan]:
    """Check a study against its dataset and lay out the work. Nothing is fitted."""
    targets: dict[str, tuple[Target, Methods, Covariates]] = {}
    for kind in TARGET_KINDS:
        if found := kind.plan(study, dataset):
            sections = sections_in_effect(study, kind.estimators)
            methods = configure(sections, kind.estimators, kind.kind, catalogue)
        elif getattr(study, kind.estimators):
            cause = f"there are [{kind.estimators}] and no [{kind.section}] for them to predict"
            raise InputError(cause, "Add those, or remove these.")
        for target in found:
            if target.name in targets:
                cause = f"a contrast and a target are both named '{target.name}'"
                raise InputError(cause, "Rename one.", place=f"[{kind.section}]")
            targets[target.name] = target, methods, find_covariates(dataset, methods.steps, target)
    if not targets:
        return {}
    feature_sets = _feature_sets(
        study,
        dataset,
        [target.column for target, _, _ in targets.values()],
        [column for _, _, covariates in targets.values() for column in covariates.named],
    )
    stacks = {name: _members(name, members, feature_sets) for name, members in study.stacks.items()}
    plans = {}
    for name, (target, methods, covariates) in targets.items():
        design = _design(study, dataset, target, covariates)
        problems = {
            key: Problem(design, chosen, methods.for_blocks(chosen.blocks))
            for key, chosen in feature_sets.items()
        }
        for key, problem in problems.items():
            with located(f"[feature_sets] {key}"):
                checks.check_predictors(problem.feature_set, target, dataset)
                checks.check_sides(problem)
            for selector in methods.selectors:
                checks.check_search(selector, len(problem.feature_set.features), study.validation)
        baselines = _baselines(design, dataset, covariates, catalogue)
        plans[name] = TargetPlan(design, methods, covariates, problems, baselines, stacks, dataset)
    checks.check_steps(
        study.preprocess or {}, [p for plan in plans.values() for p in plan.problems.values()]
    )
    return plans


def _feature_sets(
    study: Study, dataset: Dataset, targets: Sequence[str], covariates: Sequence[str]
) -> dict[str, FeatureSet]:
    sets = {}
    for name, entries in (study.feature_sets or {EVERYTHING: default_entries(dataset)}).items():
        with located(f"[feature_sets] {name}" if study.feature_sets else "[feature_sets]"):
            if name == AUTO:
                raise InputError(f"the name '{AUTO}' is reserved", "Rename the set.")
            if not isinstance(entries, Stack):
                sets[name] = select_features(name, entries, dataset, targets, covariates)
    return sets


def _members(stack: str, typed: Sequence[str], feature_sets: Mapping[str, FeatureSet]) -> list[str]:
    members: list[str] = []
    with located(f"[feature_sets] {stack}"):
        for name in typed:
            if (member := match_name(name, feature_sets)) is None:
                cause = f"the member '{name}' is not a feature set that lists measures or columns"
                raise InputError(cause, suggest(name, feature_sets) if feature_sets else "Add it.")
            if member in members:
                raise InputError(f"the member '{member}' is named twice", "Name it once.")
            members.append(member)
    return members


def _design(study: Study, dataset: Dataset, target: Target, covariates: Covariates) -> Design:
    ties = {"person": dataset.person, "site": covariates.site}
    if isinstance(outer := study.validation.outer, LeaveOut):
        place = "[validation] outer"
        ties["left_out"] = column = find_column(dataset, outer.leave_out, place)
        values = values_of(dataset, column)
        if (blank := np.isnan(values) if values.dtype.kind == "f" else values == "").any():
            cause = f"'{column}' is empty for {listing(dataset.participants.index[blank])}"
            raise InputError(cause, "Fill it in, or exclude them.", place=place)
    codes = {
        key: np.unique(values_of(dataset, column), return_inverse=True)[1]
        for key, column in ties.items()
        if column
    }
    person = codes.get("person")
    few_ties = not study.data.person and person is not None and person.max() > 0.9 * len(person)
    roles = ColumnRoles(
        **{role: getattr(dataset, role) for role in ("age", "sex", "site", "side")},
        scanners=list(dataset.scanner_columns),
        blocks=covariates.site,
    )
    right_sided = None
    if dataset.side:
        sides, seed = dataset.participants[dataset.side], derive_seed(study.seed, "side")
        right_sided = assign_sides(sides, person_codes(dataset), target.rows, seed)
    design = Design(
        target,
        study.validation,
        study.seed,
        Structure(person, codes.get("site"), codes.get("left_out"), few_ties),
        group_labels(dataset),
        {typed: values_of(dataset, column) for typed, column in covariates.columns.items()},
        right_sided,
        study_nuisances(study, dataset.table, dataset.participants, roles, target.column),
        covariates.references,
    )
    with located(f"[{target.section}] {target.name}"):
        checks.check_splits(design)
    return design


def _baselines(
    design: Design, dataset: Dataset, covariates: Covariates, catalogue: Catalogue
) -> dict[str, Problem]:
    if not covariates.named:
        return {}
    target, columns = design.target, covariate_set(dataset, covariates)
    sections = default_sections("covariates", target.estimators)
    methods = configure(sections, target.estimators, target.kind, catalogue)
    return {columns.name: Problem(design, columns, methods)}
