"""One feature set's saved pipeline, and that pipeline opened to score rows.

Components come from the catalogue. The file holds only their names and numbers.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import ComponentError, InputError
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.sides import HemisphereScale
from cortexlearn.model_selection.estimators import FitCount, FoldData, fit_one, linear_scores
from cortexlearn.model_selection.preprocessing import FittedSteps, Preprocessing, fit_steps
from cortexlearn.persistence.models.encoding import Encoded, is_plain
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.plugin.catalogue import Catalogue, Entry
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import options_of
from cortexlearn.study.methods import (
    EstimatorMethod,
    Method,
    build_step,
    component_error,
    component_errors,
)

_PROBES = 256  # sets of features that are tried at once for one scan's drivers
_CELLS = 10**7


class SavedComponent(Stored):
    """A component and its options. One that is no plain value is its place `on_grid`."""

    kind: str
    name: str
    distribution: str
    version: str
    options: Encoded
    on_grid: dict[str, int] = {}

    @classmethod
    def of(cls, method: Method[Any], options: Mapping[str, Any]) -> Self:
        entry, grid = method.entry, getattr(method.component, "grid", {})
        return cls(
            kind=entry.kind,
            name=entry.name,
            distribution=entry.distribution,
            version=entry.version,
            options=Encoded.of({key: value for key, value in options.items() if is_plain(value)}),
            on_grid={
                key: place
                for key, values in grid.items()
                for place, value in enumerate(values)
                if value is options[key] and not is_plain(value)
            },
        )

    def find(self, catalogue: Catalogue) -> Method[Any]:
        """The component with these options, and its defaults for the rest."""
        found: list[Entry[Any]] = catalogue.matches(self.kind, f"{self.distribution}:{self.name}")
        if not found:
            raise InputError(
                f"the model needs the {self.kind} '{self.name}' from the package "
                f"{self.distribution} {self.version}".rstrip(),
                "Install that package or, if it was a file, pass it with --plugin.",
            )
        component = found[0].component
        options = {k: v.default for k, v in options_of(component).items() if k != "random_state"}
        options |= {key: component.grid[key][place] for key, place in self.on_grid.items()}
        return Method(self.name, found[0], options | self.options.value)


class SavedSteps(Stored):
    """One block's steps: their `states` and output `features`, or else the `rows` to refit on."""

    steps: list[SavedComponent]
    states: Encoded | None = None
    features: list[Feature] = []
    rows: Encoded | None = None

    def open(self, catalogue: Catalogue, seed: int, where: str) -> FittedSteps:
        steps = [step.find(catalogue) for step in self.steps]
        if self.rows:
            return fit_steps(steps, seed=seed, where=where, **self.rows.value)[0]
        objects = [build_step(step, seed) for step in steps]
        for built, state in zip(objects, self.states.value if self.states else [], strict=True):
            vars(built).update(state)
        return FittedSteps(list(zip(steps, objects, strict=True)), self.features)


class TrainingRows(Stored):
    """What an estimator that has no parameters to save is fitted on again, and what it scored."""

    X: StoredArray
    y: StoredArray
    scores: StoredArray
    sample_weight: StoredArray | None = None


class SavedPipeline(Stored):
    """From inputs to scores. The estimator is one of `weights`, `parameters` and `rows`."""

    feature_set: str
    selector: str
    seed: int
    inputs: Inputs
    sides: HemisphereScale | None = None
    steps: list[SavedSteps]  # for each block of the inputs
    features: list[str]  # that the estimator gets
    means: StoredArray  # of those, in training
    estimator: SavedComponent
    weights: StoredArray | None = None
    parameters: Encoded | None = None
    rows: TrainingRows | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        width, rows = len(self.features), self.rows
        if (
            self.means.shape != (width,)
            or sum(part is not None for part in (self.weights, self.parameters, rows)) != 1
            or (self.weights is not None and self.weights.shape[1:] != (width + 1,))
            or (rows and {rows.X.shape, (len(rows.scores), width)} != {(len(rows.y), width)})
        ):
            raise ValueError("its estimator does not have the shape of its features")
        return self


class Pipeline:
    """A saved pipeline with its components. `where` names it in messages."""

    def __init__(self, saved: SavedPipeline, catalogue: Catalogue, where: str) -> None:
        self.saved, self._where = saved, where
        blocks = zip(saved.inputs.spans.values(), saved.steps, strict=True)
        self._preprocessing = Preprocessing(
            saved.sides,
            [(span, steps.open(catalogue, saved.seed, where)) for span, steps in blocks],
        )
        made = {f.name: (place, f) for place, f in enumerate(self._preprocessing.features)}
        self._places = [made[name][0] for name in saved.features]
        self._features = np.fromiter((made[name][1] for name in saved.features), object)
        if saved.weights is None:  # weights need no component, so it need not be installed
            method = saved.estimator.find(catalogue)
            self._method = EstimatorMethod(method.name, method.entry, method.options, ())

    def check(self) -> None:
        """Raise `ValueError` if built-in steps cannot take an average row, as after damage."""
        inputs, blocks = self.saved.inputs, self._preprocessing.blocks
        if all(step.entry.built_in for _, fitted in blocks for step, _ in fitted.steps):
            unknown = dict.fromkeys(inputs.covariates, np.full(1, np.nan))
            try:
                self.prepare(inputs.fill[None], unknown, np.zeros(1, bool))
            except ComponentError:
                raise ValueError("its steps do not fit its features") from None

    def prepare(self, X: Floats, covariates: Mapping[str, Array], right_sided: Bools) -> Floats:
        """From rows of the inputs, which may have gaps, to rows of the estimator's features."""
        X = np.where(np.isnan(X), self.saved.inputs.fill, X)
        prepared = self._preprocessing.apply(X, covariates, right_sided, self._where)
        return prepared.take(self._places, axis=1)

    def score(self, prepared: Floats) -> tuple[Floats, Array | None]:
        """The scores and, from an estimator that may have a rule of its own, its predictions."""
        saved = self.saved
        if saved.weights is not None:
            return linear_scores(saved.weights, prepared), None
        if saved.rows:
            return self._refit(saved.rows, prepared)
        with component_errors(self._method, self._where):
            assert saved.parameters and self._method.component.apply
            scores = resolve(self._method.component.apply)(saved.parameters.value, prepared)
            return np.asarray(scores, dtype=np.float64), None

    def _refit(self, rows: TrainingRows, prepared: Floats) -> tuple[Floats, Array]:
        method, count, n = self._method, FitCount(), len(rows.y)
        data = FoldData(
            rows.X.copy(),
            rows.y.copy(),
            prepared,
            self._features,
            self.saved.seed,
            self._where,
            rows.sample_weight,
        )
        if (fit := fit_one(method, data, method.options, count)) is None:
            raise component_error(method, self._where, count.cause)
        if not np.allclose(fit.scores[:n], rows.scores, atol=1e-3 * np.abs(rows.scores).max()):
            raise InputError(
                f"{self._where} no longer gives its training subjects the scores that it did",
                "Install the versions named in run.json, or run the study again.",
            )
        return fit.scores[n:], fit.predicted[n:]

    def drivers(self, prepared: Floats, towards: Floats, count: int) -> tuple[Ints, Floats]:
        """For each row, some features and how far its score falls when one is set to its mean.

        `towards` is (rows, scores), and weighs a row's scores into the one that supports its
        answer. The features include the `count` strongest.
        """
        saved, (rows, width) = self.saved, prepared.shape
        places = np.tile(np.arange(width), (rows, 1))
        if saved.weights is not None:
            return places, (prepared - saved.means) * (towards @ saved.weights[:, :-1])
        # Trying each of many features would take the square of their number. So they are tried
        # in sets, and the strongest quarter of the sets is split again.
        probes = max(_PROBES, 4 * count)
        while places.shape[1] > probes:
            size = -(-places.shape[1] // probes)
            sets = places[:, np.arange(size * probes) % places.shape[1]].reshape(rows, size, probes)
            best = np.argsort(-self._falls(prepared, towards, sets), axis=1)[:, : probes // 4]
            places = np.take_along_axis(sets, best[:, None], axis=2).reshape(rows, -1)
        return places, self._falls(prepared, towards, places[:, None])

    def _falls(self, prepared: Floats, towards: Floats, sets: Ints) -> Floats:
        """(rows, sets): the fall in the score when each set of (rows, size, sets) is averaged."""
        count, falls = sets.shape[2], []
        step = max(1, _CELLS // ((count + 1) * prepared.shape[1]))
        for rows in (slice(start, start + step) for start in range(0, len(prepared), step)):
            varied = np.repeat(prepared[rows, None], count + 1, axis=1)
            columns = sets[rows].transpose(0, 2, 1)
            np.put_along_axis(varied[:, :-1], columns, self.saved.means[columns], axis=2)
            scores = self.score(varied.reshape(-1, prepared.shape[1]))[0]
            support = np.einsum("ijk,ik->ij", scores.reshape(*varied.shape[:2], -1), towards[rows])
            falls.append(support[:, -1:] - support[:, :-1])
        return np.vstack(falls)
