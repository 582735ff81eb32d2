"""Turns a contrast's final choice into a saved model."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from cortexlearn.analyses.prediction.frames import Load, best_of, gather
from cortexlearn.analyses.prediction.plan import Plan
from cortexlearn.analyses.prediction.tasks import Kind, Task, problem_of, train_on_everyone
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.preprocessing import medians
from cortexlearn.persistence.layout import MODELS, model_files
from cortexlearn.persistence.models.encoding import NotPlain, encode
from cortexlearn.persistence.models.familiarity import Familiarity
from cortexlearn.persistence.models.model import FORMAT_VERSION
from cortexlearn.study.methods import Method


def save_models(plan: Plan, load: Load, columns: dict[str, Any], folder: Path) -> None:
    """Write one file for each contrast. `columns` names the label and the evident covariates."""
    (folder / MODELS).mkdir()
    for contrast, file in model_files(plan.contrasts).items():
        tasks = {name: Task(Kind.FINAL, contrast, name) for name in plan.feature_sets}
        chosen = best_of(only for (only,) in gather(plan, tasks.values(), load).values())
        task = tasks[chosen["pipeline"][0]]
        everyone = train_on_everyone(problem_of(plan, task)[0], task)
        model = {"format_version": FORMAT_VERSION, "columns": columns} | _describe(everyone, chosen)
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


def _describe(everyone: Fold, chosen: dict[str, Any]) -> dict[str, Any]:
    problem, view, rows = everyone.problem, everyone.view, everyone.train
    plan, X = problem.plan, problem.X(rows)
    _, selector, classifier_name = chosen["pipeline"]
    classifier = next(c for c in plan.methods.classifiers if c.name == classifier_name)
    fill = medians(X)
    place = {feature.name: index for index, feature in enumerate(view.features)}
    used = view.X[:, [place[name] for name in chosen["features"]]]
    model = {
        "contrast": problem.contrast.name,
        "classes": problem.contrast.classes,
        "groups": problem.contrast.groups,
        "feature_set": problem.feature_set.name,
        "selector": selector,
        "seed": view.seed,
        "inputs": encode(problem.feature_set.features),
        "covariates": plan.columns.columns,
        "levels": {
            name: sorted(set(values.tolist()) - {""})
            for name, values in plan.covariates.items()
            if values.dtype.kind != "f"
        },
        "medians": fill.tolist(),
        "familiarity": encode(vars(Familiarity.of(X, fill))),
        "steps": [_component(step, step.options) for step in plan.methods.steps],
        "features": chosen["features"],
        "feature_means": used.mean(axis=0).tolist(),
        "classifier": _component(classifier, classifier.grid[chosen["setting"]]),
        "weights": chosen["weights"],
        "calibration": chosen["calibration"],
    }
    fitted = [getattr(step, "__dict__", step) for _, step in everyone.preprocessing.steps]
    if _is_plain(fitted):
        model |= {"states": encode(fitted), "features_out": encode(tuple(view.features))}
    else:
        raw = {"X": np.where(np.isnan(X), fill, X), "y": view.y, "groups": problem.groups(rows)}
        model["refit_steps"] = encode(raw | {"covariates": problem.covariates(rows)})
    if chosen["weights"] is None:
        scores = np.array(chosen["training_scores"])
        model["refit_classifier"] = encode({"X": used, "y": view.y, "scores": scores})
    return model
