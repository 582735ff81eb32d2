"""Turns each target's final choice into a saved model."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import listing
from cortexlearn.analyses.prediction.cells import (
    Candidate,
    LoadOutcomes,
    best_members,
    gather,
    headline,
    with_choices,
)
from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Kind, final_fold
from cortexlearn.dataset.columns import person_codes, values_of
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.model_selection.estimators import FoldData
from cortexlearn.model_selection.preprocessing import FittedSteps
from cortexlearn.model_selection.stacks import Member, blend_of
from cortexlearn.persistence.models.cohort_rules import CohortRules, level_sizes
from cortexlearn.persistence.models.encoding import Encoded, is_plain
from cortexlearn.persistence.models.files import write_model
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.model import Model, Validated
from cortexlearn.persistence.models.pipeline import (
    SavedComponent,
    SavedPipeline,
    SavedSteps,
    TrainingRows,
)
from cortexlearn.persistence.models.saved_targets import SAVED_TARGETS
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.sweep import Subsets, Sweep
from cortexlearn.record.layout import MODELS, model_files
from cortexlearn.record.record import Record
from cortexlearn.study.methods import EstimatorMethod, component_errors
from cortexlearn.targets.base import Target


def save_models(
    plans: Mapping[str, TargetPlan], load: LoadOutcomes, record: Record, folder: Path
) -> None:
    """Write one file for each target, and warn of each that must not be shared."""
    for name, file in model_files(plans).items():
        model = _model(plans[name], load, record)
        path = write_model(model, folder / file)
        if model.private:
            warnings.warn(
                f"{MODELS}/{path.name} can reveal single people, because {series(model.private)}. "
                "Share it only as you would share the feature table.",
                stacklevel=2,
            )


def _model(plan: TargetPlan, load: LoadOutcomes, record: Record) -> Model:
    if plan.dataset.site is None:  # a step may have been told which column it is
        plan = replace(plan, dataset=replace(plan.dataset, site=plan.covariates.site))
    target, cells = plan.target, gather(plan, load, Kind.FINAL)
    (chosen,) = headline(with_choices(plan, cells))
    candidates, blend = [chosen], None
    if names := plan.stacks.get(chosen.pipeline.feature_set):
        candidates = [best_members(plan, cells, name)[0] for name in names]
        measured = (plan.problems[name].feature_set.measured for name in names)
        parts = [Member(c.outcome, next(measured)) for c in candidates]
        blend = blend_of(target, parts)
    assert chosen.outcome.calibration
    saved = SAVED_TARGETS[target.kind](target, chosen.outcome.calibration)
    members = [_pipeline(plan, candidate, saved.healthy) for candidate in candidates]
    used = {target.column}.union(*(member.inputs.names for member in members))
    return Model(
        name=target.name,
        cohort=CohortRules.of(record.run.study, plan.dataset, used),
        target=saved,
        members=members,
        blend=blend,
        validated=_validated(target, record),
        private=list(dict.fromkeys(why for own in members for why in _why_private(plan, own))),
    )


def _validated(target: Target, record: Record) -> Validated:
    summary = target.summary(record)
    own = summary["headline"] & (summary[target.keys[0]] == target.name)
    (row,) = summary[own].to_dict("records")
    scores = {k: v for k, v in row.items() if type(v) in (int, float)}
    return Validated(scores=scores, verdict=row["verdict"])


def _training_rows(plan: TargetPlan) -> Ints:
    return np.union1d(plan.target.rows, plan.design.borrowed)


def _pipeline(plan: TargetPlan, chosen: Candidate, healthy: str | None) -> SavedPipeline:
    (feature_set, selector, estimator), final = chosen.pipeline, chosen.outcome.final
    assert final
    problem = plan.problems[feature_set]
    fold = final_fold(problem, f"the final model of '{plan.target.name}'")
    place = {feature.name: index for index, feature in enumerate(fold.data.features)}
    data = fold.data.take(np.array([place[name] for name in final.features]))
    method = next(own for own in problem.methods.estimators if own.name == estimator)
    setting, parameters, rows = method.grid[final.setting], None, None
    if final.weights is None and (parameters := _exported(method, setting, data)) is None:
        rows = TrainingRows(
            X=data.X, y=data.y, scores=final.training_scores, sample_weight=data.sample_weight
        )
    return SavedPipeline(
        feature_set=feature_set,
        selector=selector,
        seed=data.seed,
        inputs=Inputs.fit(
            problem.feature_set,
            plan.dataset,
            _training_rows(plan),
            plan.covariates.columns,
            healthy,
        ),
        sides=fold.preprocessing.sides,
        steps=[_steps(fitted) for _, fitted in fold.preprocessing.blocks],
        features=final.features,
        means=data.X.mean(axis=0),
        estimator=SavedComponent.of(method, setting),
        weights=final.weights,
        parameters=parameters,
        rows=rows,
    )


def _exported(
    method: EstimatorMethod, setting: Mapping[str, Any], data: FoldData
) -> Encoded | None:
    """The estimator's parameters, if it can do without its training rows."""
    if method.component.export is None:
        return None
    request = Sweep(
        data.X.copy(),
        data.y.copy(),
        data.X[:0],
        Subsets.prefixes([data.X.shape[1]]),
        [setting],
        data.seed,
        features=list(data.features),
        sample_weight=data.sample_weight if method.component.takes_sample_weight else None,
    )
    with component_errors(method, data.where):
        parameters = resolve(method.component.export)(request)
        return None if parameters is None else Encoded.of(parameters)


def _steps(fitted: FittedSteps) -> SavedSteps:
    steps = [SavedComponent.of(step, step.options) for step, _ in fitted.steps]
    states = [getattr(built, "__dict__", built) for _, built in fitted.steps]
    if is_plain(states):
        return SavedSteps(steps=steps, states=Encoded.of(states), features=list(fitted.features))
    assert fitted.given
    given = {**fitted.given, "features": list(fitted.given["features"]), "saved": True}
    return SavedSteps(steps=steps, rows=Encoded.of(given))


def _why_private(plan: TargetPlan, saved: SavedPipeline) -> Iterator[str]:
    """Each part of a pipeline that holds, or may hold, the data of fewer than five people."""
    if saved.rows:
        yield f"the {saved.estimator.kind} '{saved.estimator.name}' needs its training rows"
    methods = plan.problems[saved.feature_set].methods
    for block, steps in zip(saved.inputs.blocks, saved.steps, strict=True):
        for step in methods.steps_of(block):
            if steps.rows or not step.entry.built_in:
                yield f"the step '{step.name}' may keep its training rows"
    rows, covariates = _training_rows(plan), plan.covariates
    person = person_codes(plan.dataset)
    known = (~np.isnan(plan.problems[saved.feature_set].feature_set.X)[rows]).sum(axis=0)
    if len(rare := np.flatnonzero((known > 0) & (known < FEWEST_SHOWN))):
        names = listing((saved.inputs.features[place].name for place in rare), 3)
        yield f"under {FEWEST_SHOWN} people have a value of {names}"
    target = plan.target
    classes = level_sizes(target.strata(target.y[target.rows]), person[target.rows])
    if min(classes.values()) < FEWEST_SHOWN:
        yield f"a class has fewer than {FEWEST_SHOWN} people"
    for name in covariates.columns.values():
        values = values_of(plan.dataset, name)[rows]
        if values.dtype.kind != "f" or name in covariates.categorical or len(np.unique(values)) < 3:
            sizes = level_sizes(values, person[rows])
            if any(size < FEWEST_SHOWN for level, size in sizes.items() if level != ""):
                yield f"under {FEWEST_SHOWN} people share a value of the covariate '{name}'"
