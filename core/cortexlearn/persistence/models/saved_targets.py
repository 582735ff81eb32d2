"""What each kind of target makes of a saved model's scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.frames import Columns
from cortexlearn._utils.names import match_name
from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.columns import group_labels
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.persistence.models.new_subjects import column_of, numbers_of
from cortexlearn.targets.base import Calibration
from cortexlearn.targets.classes.calibration import probabilities
from cortexlearn.targets.classes.contrast import Contrast, class_columns
from cortexlearn.targets.continuous.target import ContinuousTarget, corrected_gap


class SavedTarget(Stored, ABC):
    """A target without its training data. `classes` has the positive one first, if it has any."""

    column: str | None
    calibration: Calibration
    classes: list[str] = []

    @property
    def labels(self) -> Sequence[str]:
        """The groups that it tells apart, the reference group last."""
        return ()

    @property
    def healthy(self) -> str | None:
        """The group that the study's settings show to be the normal one."""
        return None

    @abstractmethod
    def truth(self, dataset: Dataset) -> Array | None:
        """The new scans' true values, None or NaN where unknown; None if there is no column."""

    @abstractmethod
    def answers(
        self, scores: Floats, codes: Array | None, truth: Array | None, prevalence: float | None
    ) -> Columns:
        """`predicted` and its companions. `codes` are the estimator's own predictions, if any."""

    @abstractmethod
    def towards(self, scores: Floats) -> Floats:
        """(rows, scores): the direction in which each row's scores support its answer."""

    @abstractmethod
    def validates(self, dataset: Dataset, truth: Array, known: Bools) -> Bools:
        """Those of the `known` scans that make an external validation; none if they are too few."""


class SavedContrast(SavedTarget):
    """Classes, each made of `groups`. `counts` are their sizes in training, where known."""

    kind: Literal["classes"] = "classes"
    groups: list[list[str]]
    counts: list[int] | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if not 2 <= len(self.classes) == len(self.groups) == len(self.calibration.offsets):
            raise ValueError("its classes and their calibration differ in number")
        return self

    @classmethod
    def of(cls, target: Contrast, calibration: Calibration) -> Self:
        return cls(
            column=target.column,
            calibration=calibration,
            classes=target.classes,
            groups=[list(pooled) for pooled in target.groups],
            counts=target.counts,
        )

    @property
    def labels(self) -> list[str]:
        return [group for pooled in self.groups for group in pooled]

    def truth(self, dataset: Dataset) -> Array | None:
        if dataset.label is None:
            return None
        pairs = zip(self.classes, self.groups, strict=True)
        class_of = {group: name for name, pooled in pairs for group in pooled}
        labels, codes = np.unique(group_labels(dataset), return_inverse=True)
        known = [class_of.get(match_name(label, class_of) or "") for label in labels.tolist()]
        return np.array(known, dtype=object)[codes]

    def answers(
        self, scores: Floats, codes: Array | None, truth: Array | None, prevalence: float | None
    ) -> Columns:
        calibration = self.calibration if prevalence is None else self._calibration_at(prevalence)
        codes = Contrast.decide(scores, np.arange(len(self.classes))) if codes is None else codes
        return {
            "predicted": np.array(self.classes[::-1], dtype=object)[codes],
            **class_columns("probability", probabilities(calibration, scores)),
            **class_columns("threshold", probabilities(calibration, np.zeros_like(scores))),
        }

    def _calibration_at(self, prevalence: float) -> Calibration:
        """By Bayes' rule: the last class gets the rest, and the others keep their proportions."""
        if self.counts is None:
            cause = "the model is too old to know its share of patients, which --prevalence needs"
            raise InputError(cause, "Run the study again.")
        shift = np.log(prevalence / (1 - prevalence) * self.counts[-1] / sum(self.counts[:-1]))
        first, *others = self.calibration.offsets
        return self.calibration.model_copy(update={"offsets": (first - shift, *others)})

    def towards(self, scores: Floats) -> Floats:
        if scores.ndim == 1:
            return np.where(scores > 0, 1.0, -1.0)[:, None]
        return np.asarray(np.eye(scores.shape[1])[scores.argmax(axis=1)] - 1 / scores.shape[1])

    def validates(self, dataset: Dataset, truth: Array, known: Bools) -> Bools:
        return known & (len(set(truth[known])) == len(self.classes))


class SavedNumber(SavedTarget):
    """A number that was fitted on `groups`, or on everyone. `mean` is its mean in training."""

    kind: Literal["continuous"] = "continuous"
    groups: list[str]
    mean: float

    @classmethod
    def of(cls, target: ContinuousTarget, calibration: Calibration) -> Self:
        mean = float(target.y[target.rows].mean())
        return cls(
            column=target.column, calibration=calibration, groups=list(target.groups), mean=mean
        )

    @property
    def healthy(self) -> str | None:
        return self.groups[0] if len(self.groups) == 1 else None

    def truth(self, dataset: Dataset) -> Array | None:
        name = self.column or ""
        column = match_name(name, dataset.participants) or column_of(name, dataset.table)
        return None if column is None else numbers_of(dataset, column, "the model")

    def answers(
        self, scores: Floats, codes: Array | None, truth: Array | None, prevalence: float | None
    ) -> Columns:
        gap = {} if truth is None else {"gap": corrected_gap(self.calibration, scores, truth)}
        return {"predicted": scores, **gap}

    def towards(self, scores: Floats) -> Floats:
        return np.where(scores > self.mean, 1.0, -1.0)[:, None]

    def validates(self, dataset: Dataset, truth: Array, known: Bools) -> Bools:
        """Labelled people outside the training groups are left out: their gap is no error."""
        if self.groups:
            known = known & np.isin(group_labels(dataset), [*self.groups, ""])
        return known & (len(set(truth[known])) > 3)


AnyTarget: TypeAlias = Annotated[SavedContrast | SavedNumber, Field(discriminator="kind")]
SAVED_TARGETS: dict[str, Callable[[Any, Calibration], AnyTarget]] = {
    Contrast.kind: SavedContrast.of,
    ContinuousTarget.kind: SavedNumber.of,
}
