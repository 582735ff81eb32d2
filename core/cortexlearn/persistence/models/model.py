"""A saved model, opened and ready to score rows."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.model_selection.estimators import (
    FitCount,
    FoldData,
    fit_one,
    linear_scores,
)
from cortexlearn.model_selection.preprocessing import FittedSteps, fit_steps
from cortexlearn.persistence.models.encoding import decode
from cortexlearn.persistence.models.familiarity import Familiarity
from cortexlearn.plugin.catalogue import Catalogue, Entry
from cortexlearn.plugin.options import options_of
from cortexlearn.record.layout import MODELS
from cortexlearn.record.store import read_json
from cortexlearn.study.methods import EstimatorMethod, Method, build_step, component_error
from cortexlearn.targets.base import Calibration
from cortexlearn.targets.classes.calibration import probabilities
from cortexlearn.targets.classes.contrast import Contrast

FORMAT_VERSION = 2


def load_models(folder: Path, catalogue: Catalogue) -> list[Model]:
    """The models of a results folder, or of a copy of its `models` folder."""
    home = folder / MODELS if (folder / MODELS).is_dir() else folder
    paths = sorted(home.glob("[0-9][0-9]*-*.json"))
    if not paths:
        raise InputError("there are no saved models here", "Name a finished run's --out.", folder)
    models = []
    for path in paths:
        try:
            models.append(Model(read_json(path, FORMAT_VERSION), catalogue))
        except InputError as error:
            raise error.at(path) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"the model is damaged ({error!r:.100})"
            raise InputError(cause, "Restore it, or run the study again.", path) from None
    return models


class Model:
    """Components come from the catalogue, never from the file, which holds only their numbers."""

    def __init__(self, stored: Mapping[str, Any], catalogue: Catalogue) -> None:
        self.contrast: str = stored["contrast"]
        self.classes: list[str] = stored["classes"]
        self.groups: list[list[str]] = stored["groups"]
        self.columns: dict[str, str | None] = stored["columns"]
        self.covariates: dict[str, str] = stored["covariates"]
        self.levels: dict[str, list[str]] = stored["levels"]  # of the covariates that are text
        self.inputs: tuple[Feature, ...] = decode(stored["inputs"])
        self.features: list[str] = stored["features"]
        self.medians = np.array(stored["medians"])
        self.familiarity = Familiarity(**decode(stored["familiarity"]))
        self.calibration = Calibration(**stored["calibration"])
        self._means, self._seed = np.array(stored["feature_means"]), stored["seed"]
        self._where = f"the saved model of contrast '{self.contrast}'"
        self._preprocessing = self._restore_steps(stored, catalogue)
        made = {f.name: (place, f) for place, f in enumerate(self._preprocessing.features)}
        self._places = [made[name][0] for name in self.features]
        self._used = np.array([made[name][1] for name in self.features], dtype=object)
        self._weights = None if stored["weights"] is None else np.array(stored["weights"])
        if self._weights is None:
            method = _method("classifier", stored["classifier"], catalogue)
            self._classifier = EstimatorMethod(method.name, method.entry, method.options, ())
            self._training = decode(stored["refit_classifier"])

    def _restore_steps(self, stored: Mapping[str, Any], catalogue: Catalogue) -> FittedSteps:
        steps = [_method("preprocessor", step, catalogue) for step in stored["steps"]]
        if "refit_steps" in stored:
            rows = decode(stored["refit_steps"])
            fitted, _ = fit_steps(
                steps, features=self.inputs, seed=self._seed, where=self._where, **rows
            )
            return fitted
        objects = [build_step(step, self._seed) for step in steps]
        for built, state in zip(objects, decode(stored["states"]), strict=True):
            vars(built).update(state)
        return FittedSteps(list(zip(steps, objects, strict=True)), decode(stored["features_out"]))

    def prepare(self, X: Floats, covariates: Mapping[str, Array]) -> Floats:
        """From rows of `inputs` with no gaps, to rows of `features`."""
        return self._preprocessing.apply(X, covariates, self._where).take(self._places, axis=1)

    def score(self, prepared: Floats) -> tuple[Floats, Array]:
        """Scores and class codes."""
        if self._weights is not None:
            scores = linear_scores(self._weights, prepared)
            return scores, Contrast.decide(scores, np.arange(len(self.classes)))
        X, y, fit_count = self._training["X"], self._training["y"], FitCount()
        view = FoldData(X, y, prepared, self._used, self._seed, self._where)
        fit = fit_one(self._classifier, view, self._classifier.options, fit_count)
        if fit is None:
            raise component_error(self._classifier, self._where, fit_count.cause)
        saved = self._training["scores"]
        if not np.allclose(fit.scores[: len(y)], saved, atol=1e-3 * np.abs(saved).max()):
            raise InputError(
                f"{self._where} no longer gives its training subjects the scores that it did",
                "Install the versions named in run.json, or run the study again.",
            )
        return fit.scores[len(y) :], fit.predicted[len(y) :]

    def contributions(self, prepared: Floats, codes: Array) -> Floats:
        """How far each row's score for its class falls when a feature is set to its mean."""
        rows, width = prepared.shape
        if self._weights is not None:
            slopes = self._weights[:, :-1]
            slopes = np.vstack([-slopes, slopes]) if len(slopes) == 1 else slopes - slopes.mean(0)
            return np.asarray((prepared - self._means) * slopes[codes])
        effects, step = np.empty((rows, width)), max(1, 10**7 // width**2)
        for start in range(0, rows, step):
            part, own = prepared[start : start + step, None], codes[start : start + step]
            varied = np.where(np.eye(width + 1, width, dtype=bool), self._means, part)
            chances = probabilities(self.calibration, self.score(varied.reshape(-1, width))[0])
            chances = chances.reshape(len(part), width + 1, -1)[np.arange(len(part)), :, own]
            effects[start : start + step] = chances[:, -1:] - chances[:, :-1]
        return effects


def _method(kind: str, stored: Mapping[str, Any], catalogue: Catalogue) -> Method[Any]:
    name, distribution = stored["name"], stored["distribution"]
    found: list[Entry[Any]] = catalogue.matches(kind, f"{distribution}:{name}")
    if not found:
        raise InputError(
            f"the model needs the {kind} '{name}' from the package {distribution} "
            f"{stored['version']}".rstrip(),
            "Install that package or, if it was a file, pass it with --plugin.",
        )
    options = options_of(found[0].component)
    defaults = {key: option.default for key, option in options.items() if key != "random_state"}
    defaults |= {key: found[0].component.grid[key][at] for key, at in stored["on_grid"].items()}
    return Method(name, found[0], defaults | decode(stored["options"]))
