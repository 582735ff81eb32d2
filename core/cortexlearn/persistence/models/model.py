"""The saved model of one target: a pipeline, or a stack of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.columns import person_codes, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.model_selection.stacks import Blend
from cortexlearn.persistence.models.base import Answers, Saved
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import NewSubjects
from cortexlearn.persistence.models.pipeline import Pipeline, SavedPipeline
from cortexlearn.persistence.models.saved_targets import AnyTarget
from cortexlearn.persistence.models.screening import Screened, explain_statuses, screen, statuses
from cortexlearn.persistence.models.status import Status
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.nuisances import nuisances_among
from cortexlearn.record.run import ColumnRoles
from cortexlearn.statistics.verdicts import Verdict
from cortexlearn.targets import validate_predictions


class Validated(Stored):
    """How the procedure did under nested validation: the numbers of its headline row."""

    scores: dict[str, float]
    verdict: Verdict


class Model(Saved):
    """`blend` combines the `members` of a stack. `private` says why the file must not be shared."""

    kind: str = "prediction"
    target: AnyTarget
    members: list[SavedPipeline] = Field(min_length=1)
    blend: Blend | None = None
    validated: Validated | None = None
    private: list[str] = []

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        count = len(self.target.classes) if len(self.target.classes) > 2 else 1
        if any(m.weights is not None and len(m.weights) != count for m in self.members):
            raise ValueError("its weights do not have a row for each class")
        return self

    @property
    def inputs(self) -> list[Inputs]:
        return [member.inputs for member in self.members]

    @property
    def is_private(self) -> bool:
        return bool(self.private)

    @property
    def groups(self) -> Sequence[str]:
        return self.target.labels

    def check(self, catalogue: Catalogue) -> None:
        for member in self.members:
            Pipeline(member, catalogue, f"the model of '{self.name}'").check()

    def apply(self, new: NewSubjects) -> Answers:
        dataset, where = new.dataset(self.cohort), f"the model of '{self.name}'"
        pipelines = [Pipeline(member, new.catalogue, where) for member in self.members]
        parts = [screen(new, self.cohort, own, where, bool(self.blend)) for own in self.inputs]
        present = np.array([~np.isnan(part.X).all(axis=1) for part in parts])
        faults = {key: np.any([part.faults[key] for part in parts], axis=0) for key in Status}
        faults[Status.MISSING] |= ~present.any(axis=0)
        status = statuses(faults, new.as_is)
        answered, subjects = status == Status.OK.value, dataset.participants.index.to_numpy(object)
        views = [self._views(p, part, dataset) for p, part in zip(pipelines, parts, strict=True)]
        scores, codes = self._scores(pipelines, views, present)
        truth = self.target.truth(dataset)
        answers = dict(self.target.answers(scores, codes, truth, new.prevalence))
        if new.explain:
            asked = present & answered
            answers["drivers"] = self._drivers(pipelines, views, asked, scores, new.explain)
        frame = pd.DataFrame(
            {
                "subject": subjects,
                "contrast": self.name,
                **{name: pd.Series(values).where(answered) for name, values in answers.items()},
                "status": status,
                "missing_features": sum(np.isnan(part.X).sum(axis=1) for part in parts),
                "far_outside": faults[Status.FAR],
                "in_training": np.any([part.in_training for part in parts], axis=0),
            }
        )
        if new.as_is:
            doubts = statuses(faults, as_is=False)
            frame["caution"] = pd.Series(doubts).mask(doubts == status)
        if new.controls:
            frame["used_as_control"] = np.any([part.is_control for part in parts], axis=0)
        if truth is not None:
            frame["truth"] = truth
        findings = [
            *explain_statuses(faults, new.as_is, subjects),
            *(finding for part in parts for finding in part.findings),
            *self._cautions(frame, present),
        ]
        tables = {} if truth is None else self._validation(frame, truth, dataset, parts)
        return Answers({"subjects": frame, **tables}, findings)

    def _views(self, pipeline: Pipeline, part: Screened, dataset: Dataset) -> list[Floats]:
        """The prepared rows. If some have no side, they are prepared as left and as right."""
        sides = np.full(len(part.X), "lh")
        if pipeline.saved.sides:
            if dataset.side is None:
                column = self.cohort.settings.data.side
                raise InputError(
                    f"the model of '{self.name}' needs the side of the disease, in '{column}'",
                    "Give that column with --participants. Its cells may be empty.",
                )
            sides = values_of(dataset, dataset.side)
        right, maybe_right = sides == "rh", sides != "lh"
        ways = [right] if (right == maybe_right).all() else [right, maybe_right]
        return [pipeline.prepare(part.X, part.covariates, right_sided) for right_sided in ways]

    def _scores(
        self, pipelines: Sequence[Pipeline], views: Sequence[Sequence[Floats]], present: Bools
    ) -> tuple[Floats, Array | None]:
        found = [[p.score(rows) for rows in own] for p, own in zip(pipelines, views, strict=True)]
        scores = np.array([np.mean([scores for scores, _ in own], axis=0) for own in found])
        if scores.ndim > 2:  # as in training, since logits have an arbitrary offset in each row
            scores -= scores.mean(axis=-1, keepdims=True)
        if self.blend is None:
            return scores[0], found[0][0][1] if len(found[0]) == 1 else None
        scores[~present] = np.nan
        return self.blend.scores(scores), None

    def _drivers(
        self,
        pipelines: Sequence[Pipeline],
        views: Sequence[Sequence[Floats]],
        asked: Bools,
        scores: Floats,
        count: int,
    ) -> Array:
        towards, effects = self.target.towards(scores), [dict[str, float]() for _ in scores]
        weights = self.blend.weights if self.blend else [1.0]
        for pipeline, own, wanted, weight in zip(pipelines, views, asked, weights, strict=True):
            # Without a side, no feature is ipsilateral or contralateral.
            if len(rows := np.flatnonzero(wanted & (own[0] == own[-1]).all(axis=1))):
                places, falls = pipeline.drivers(own[0][rows], towards[rows] * weight, count)
                for row, place, fall in zip(rows, places, falls, strict=True):
                    strongest = np.argsort(-fall, kind="stable")[: 2 * count]
                    effects[row] |= {pipeline.saved.features[place[j]]: fall[j] for j in strongest}
        ranked = (sorted((n for n in own if own[n] > 0), key=lambda n: -own[n]) for own in effects)
        return np.array(["; ".join(names[:count]) for names in ranked], dtype=object)

    def _cautions(self, frame: pd.DataFrame, present: Bools) -> Iterator[Finding]:
        if trained := tuple(frame["subject"][frame["in_training"]]):
            message = "In the training data, and so not an external test."
            if len(frame) / 2 < len(trained) < len(frame):
                message += " That is most of the batch, and a few more may have gone unrecognised."
            yield Finding("training", message, subjects=trained)
        for member, own in zip(self.members, present, strict=True) if self.blend else ():
            if lacking := tuple(frame["subject"][~own & frame["predicted"].notna()]):
                message = f"Answered without the feature set '{member.feature_set}'."
                yield Finding("stacks", message, "note", lacking)
        if self.validated and self.validated.verdict is not Verdict.ABOVE_CHANCE:
            meaning = self.validated.verdict.meaning
            yield Finding("verdict", f"Do not rely on '{self.name}': in its own study, {meaning}.")
        if any(inputs.measures and not inputs.baseline for inputs in self.inputs):
            message = "The model is too old, or its study too small, to notice another scanner."
            yield Finding("scanner", message, "note")

    def _validation(
        self, frame: pd.DataFrame, truth: Array, dataset: Dataset, parts: Sequence[Screened]
    ) -> dict[str, pd.DataFrame]:
        """On answered scans of people who were neither in training nor used as controls."""
        person = person_codes(dataset)
        used = np.any([part.in_training | part.is_control for part in parts], axis=0)
        known = pd.notna(truth) & frame["predicted"].notna().to_numpy()
        known &= ~np.isin(person, person[used])
        if not len(rows := np.flatnonzero(self.target.validates(dataset, truth, known))):
            return {}
        roles = ColumnRoles(
            **{role: getattr(dataset, role) for role in ("age", "sex", "site", "side")},
            scanners=list(dataset.scanner_columns),
        )
        clinical = [f.measure for own in self.inputs for f in own.features if f.role == "covariate"]
        inputs = pd.DataFrame(np.hstack([part.X for part in parts]))
        spared = [self.target.column, *clinical]
        nuisances = nuisances_among(dataset.participants, roles, inputs, dataset.table, spared)
        found = validate_predictions(
            frame.assign(person=person).iloc[rows], self.target.classes, nuisances.take(rows)
        )
        tables = {"validation": found.metrics, "calibration": found.calibration}
        return {
            k: t.assign(contrast=self.name)[["contrast", *t]] for k, t in tables.items() if len(t)
        }
