"""Turns a contrast's final choice into a saved model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cortexlearn.analyses.prediction.cells import (
    Candidate,
    LoadOutcomes,
    gather,
    headline,
    with_choices,
)
from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Kind, final_fold
from cortexlearn.dataset.blocks import REGIONS
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.preprocessing import medians
from cortexlearn.persistence.models.encoding import NotPlain, encode
from cortexlearn.persistence.models.familiarity import Familiarity
from cortexlearn.persistence.models.model import FORMAT_VERSION
from cortexlearn.record.layout import MODELS, model_files
from cortexlearn.record.run import Run
from cortexlearn.study.methods import Method


def save_models(
    plans: Mapping[str, TargetPlan], load: LoadOutcomes, run: Run, folder: Path
) -> None:
    """Write one file for each target."""
    (folder / MODELS).mkdir()
    for name, file in model_files(plans).items():
        plan = plans[name]
        (chosen,) = headline(with_choices(plan, gather(plan, load, Kind.FINAL)))
        problem = plan.problems.get(chosen.pipeline.feature_set)
        if (
            name not in run.contrasts
            or not problem
            or list(problem.feature_set.blocks) != [REGIONS]
            or run.columns.side
        ):
            continue
        everyone = final_fold(problem, f"the final model of '{name}'")
        columns = run.columns.model_dump(exclude={"predictors"})
        about = run.contrasts[name].model_dump(include={"classes", "groups"})
        model = {"format_version": FORMAT_VERSION, "columns": columns, **about} | _describe(
            plan, everyone, chosen
        )
        (folder / file).write_text(json.dumps(model), "utf-8")


def _component(method: Method[Any], options: Any) -> dict[str, Any]:
    entry = method.entry
    # Any other value is a default of the component's own or on its grid, and is found there again.
    stored = encode({key: value for key, value in options.items() if _is_plain(value)})
    origin = {"distribution": entry.distribution, "version": entry.version}
    on_grid = {
        key: place
        for key, values in getattr(entry.component, "grid", {}).items()
        for place, value in enumerate(values)
        if value is options[key] and not _is_plain(value)
    }
    return {"name": entry.name, **origin, "options": stored, "on_grid": on_grid}


def _is_plain(value: Any) -> bool:
    try:
        encode(value)
    except NotPlain:
        return False
    return True


def _describe(plan: TargetPlan, everyone: Fold, chosen: Candidate) -> dict[str, Any]:
    problem, view, rows, design = everyone.problem, everyone.data, everyone.train, plan.design
    X, final, calibration = (
        problem.feature_set.X[rows],
        chosen.outcome.final,
        chosen.outcome.calibration,
    )
    assert final and calibration
    _, selector, classifier_name = chosen.pipeline
    classifier = next(c for c in plan.methods.estimators if c.name == classifier_name)
    fill = medians(X)
    place = {feature.name: index for index, feature in enumerate(view.features)}
    used = view.X[:, [place[name] for name in final.features]]
    model = {
        "contrast": problem.target.name,
        "feature_set": problem.feature_set.name,
        "selector": selector,
        "seed": view.seed,
        "inputs": encode(problem.feature_set.features),
        "covariates": plan.covariates.columns,
        "levels": {
            name: sorted(set(values.tolist()) - {""})
            for name, values in design.covariates.items()
            if values.dtype.kind != "f"
        },
        "medians": fill.tolist(),
        "familiarity": encode(vars(Familiarity.of(X, fill))),
        "steps": [_component(step, step.options) for step in plan.methods.steps],
        "features": final.features,
        "feature_means": used.mean(axis=0).tolist(),
        "classifier": _component(classifier, classifier.grid[final.setting]),
        "weights": None if final.weights is None else final.weights.tolist(),
        "calibration": calibration.model_dump(),
    }
    fitted = [
        getattr(step, "__dict__", step) for _, step in everyone.preprocessing.blocks[0][1].steps
    ]
    if _is_plain(fitted):
        model |= {"states": encode(fitted), "features_out": encode(tuple(view.features))}
    else:
        raw = {"X": np.where(np.isnan(X), fill, X), "y": view.y, "groups": design.groups[rows]}
        model["refit_steps"] = encode(
            raw | {"covariates": {k: v[rows] for k, v in design.covariates.items()}}
        )
    if final.weights is None:
        scores = np.array(final.training_scores)
        model["refit_classifier"] = encode({"X": used, "y": view.y, "scores": scores})
    return model
