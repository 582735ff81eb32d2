"""A contrast: a target whose values are classes, each made of one or more groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.errors import InputError, located
from cortexlearn._utils.frames import Columns
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.columns import group_labels, match_group
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.plugin.sweep import count_classes
from cortexlearn.record.cells import KEYS, Key
from cortexlearn.record.record import Record
from cortexlearn.record.run import ContrastInfo, Run
from cortexlearn.statistics.nuisances import Link, Nuisances
from cortexlearn.statistics.resampled import FoldScores
from cortexlearn.statistics.verdicts import Yardstick
from cortexlearn.study.settings import Metric, Study
from cortexlearn.targets.base import Calibration, Predictions, Target
from cortexlearn.targets.classes import calibration, metrics, tables
from cortexlearn.targets.classes.comparisons import comparable
from cortexlearn.targets.classes.default_contrasts import default_contrasts
from cortexlearn.targets.classes.held_out import held_out_cells

MAX_DEFAULT_GROUPS = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Contrast(Target):
    """`groups` lists the labels of each class, the positive class first.

    Codes in `y` run the other way, so that the positive one of two classes is 1. A scan that is in
    no class has -1.
    """

    kind: ClassVar[str] = "classes"
    dtypes: ClassVar[str] = "iub"
    section: ClassVar[str] = "contrasts"
    estimators: ClassVar[str] = "classifiers"
    keys: ClassVar[Sequence[str]] = KEYS
    prefix: ClassVar[str] = ""
    summary_name: ClassVar[str] = "summary"
    null_metrics: ClassVar[Sequence[str]] = metrics.METRICS
    leading_metrics: ClassVar[Mapping[str, str]] = {
        "adjusted_auc": "AUC",
        "adjusted_balanced_accuracy": "balanced accuracy",
        "auc": "AUC",
        "balanced_accuracy": "balanced accuracy",
    }
    yardstick: ClassVar[Yardstick] = metrics.YARDSTICK

    metric: Metric
    groups: Sequence[Sequence[str]]

    @classmethod
    def plan(cls, study: Study, dataset: Dataset) -> list[Contrast]:
        return list(plan_contrasts(study, dataset).values()) if study.compares_groups else []

    @property
    def classes(self) -> list[str]:
        """The names of the classes, the positive one first."""
        return ["+".join(pooled) for pooled in self.groups]

    @property
    def counts(self) -> list[int]:
        """The sizes of the classes, the positive one first."""
        return [int(count) for count in np.bincount(self.y[self.rows])[::-1]]

    def describe(self, run: Run) -> Run:
        groups = [list(pooled) for pooled in self.groups]
        info = ContrastInfo(classes=self.classes, groups=groups, counts=self.counts)
        study = run.study.model_copy(
            update={"contrasts": run.study.contrasts | {self.name: groups}}
        )
        return run.model_copy(
            update={"contrasts": run.contrasts | {self.name: info}, "study": study}
        )

    def outline(self) -> str:
        sizes = zip(self.classes, self.counts, strict=True)
        return " against ".join(f"{name} ({count})" for name, count in sizes)

    def is_revealed_by(self, values: Array) -> bool:
        """True if each value, the missing one included, occurs in one class only."""
        codes, levels = pd.factorize(values[self.rows], use_na_sentinel=False)
        pairs = len(np.unique(codes * len(self.groups) + self.y[self.rows]))
        # A measurement that is different for everyone also has one class to each value.
        return pairs == len(levels) <= max(len(self.groups), len(self.rows) // 5)

    def strata(self, y: Array) -> Ints:
        return y

    def name_stratum(self, code: int) -> str:
        return f"the group '{self.classes[::-1][code]}'"

    @staticmethod
    def decide(scores: Floats, y: Array) -> Array:
        return (scores > 0 if count_classes(y) == 2 else scores.argmax(axis=-1)).astype(np.int16)

    @staticmethod
    def estimator_output(estimator: Any, X: Floats, y: Array) -> tuple[Floats, Array]:
        predicted, n_classes = np.ravel(estimator.predict(X)), count_classes(y)
        if hasattr(estimator, "decision_function"):
            scores = np.asarray(estimator.decision_function(X), dtype=np.float64)
        elif hasattr(estimator, "predict_proba"):
            scores = np.asarray(estimator.predict_proba(X), dtype=np.float64)
        else:
            scores = np.eye(n_classes)[predicted]
        if n_classes == 2 and scores.ndim == 2:
            scores = scores[:, 1] - scores[:, 0]
        return scores, predicted

    def inner_score(
        self, y: Sequence[Array], predicted: Sequence[Array], scores: Sequence[Floats]
    ) -> Floats:
        n_classes, folds = len(self.groups), list(zip(y, predicted, scores, strict=True))
        if self.metric == "auc":  # a fold that lacks a class has none
            axis = predicted[0].ndim - 1
            pooled = (
                np.concatenate(y),
                np.concatenate(predicted, axis),
                np.concatenate(scores, axis),
            )
            folds = [fold for fold in folds if len(set(fold[0])) == n_classes] or [pooled]
        return np.asarray(
            sum(metrics.score(self.metric, *f, n_classes) for f in folds) / len(folds)
        )

    def study_score(self, held_out: Predictions) -> Floats:
        return metrics.study_score(self.metric, *held_out)

    def standardise(self, training_scores: Floats, y: Array, scores: Floats) -> Floats:
        return calibration.standardise(training_scores, y, scores)

    def calibrate(self, scores: Floats, y: Array) -> Calibration:
        return calibration.fit_platt(scores, y)

    def response(self, y: Array) -> tuple[Floats, Floats]:
        n_classes = len(self.groups)
        codes = 2.0 * y - 1 if n_classes == 2 else np.eye(n_classes)[y] - 1 / n_classes
        return codes, 1 / np.bincount(y)[y]

    def link(self, nuisances: Nuisances, y: Array) -> Link | None:
        levels, y = np.unique(y, return_inverse=True)  # borrowed scans are a class of their own
        fitted = nuisances.propensities(y)
        return fitted and Link(np.log(fitted[0]), np.eye(len(levels))[y])

    def adjusted_score(self, held_out: Predictions, scans: Ints, nuisances: Nuisances) -> float:
        rows, first, place = np.unique(scans, return_index=True, return_inverse=True)
        balance = nuisances.take(rows).balance(held_out.truth[first])
        weights = balance.weights[place] if balance else np.ones(len(scans))
        return metrics.weighted_score("auc", held_out, weights)

    def balancing_weights(self, nuisances: Nuisances, y: Array) -> Floats | None:
        balance = nuisances.balance(y)
        return None if balance is None else balance.weights

    def weighted_score(self, held_out: Predictions, weights: Floats) -> float:
        return metrics.weighted_score(self.metric, held_out, weights)

    def threshold(self, fitted: Calibration, /) -> Mapping[str, float]:
        return {"threshold": calibration.threshold(fitted)}

    def calibrated(self, fitted: Calibration, scores: Floats, truth: Array, /) -> Floats:
        return calibration.probabilities(fitted, scores)

    def prediction_columns(
        self, held_out: Predictions, standard: Floats, calibrated: Floats | None
    ) -> Columns:
        names = np.array(self.classes[::-1], dtype=object)
        return {
            "truth": names[held_out.truth],
            "predicted": names[held_out.predicted],
            "score": calibration.per_class(held_out.scores)[:, -1],
            **class_columns("standard_score", calibration.per_class(standard)),
            **({} if calibrated is None else class_columns("probability", calibrated)),
        }

    def study_scores(self, held_out: Predictions) -> dict[str, float]:
        return {name: float(metrics.study_score(name, *held_out)) for name in metrics.METRICS}

    def curve_columns(self, point: Ints, truth: Array, predicted: Array) -> Columns:
        n_classes = len(self.groups)
        cell = (point * n_classes + truth) * n_classes + predicted
        confusion = np.bincount(cell, minlength=(point.max() + 1) * n_classes**2)
        confusion = confusion.reshape(-1, n_classes, n_classes)
        hits, members = np.einsum("sii->si", confusion), confusion.sum(axis=2)
        others = members.sum(axis=1, keepdims=True) - members
        with np.errstate(invalid="ignore"):  # a count that few folds reached may lack a class
            recall, rejection = hits / members, 1 - (confusion.sum(axis=1) - hits) / others
        positives = slice(1 if n_classes == 2 else 0, None)
        return {
            "accuracy": hits.sum(axis=1) / members.sum(axis=1),
            "balanced_accuracy": recall.mean(axis=1),
            "sensitivity": recall[:, positives].mean(axis=1),
            "specificity": rejection[:, positives].mean(axis=1),
        }

    summary = staticmethod(tables.summary)
    score_alone = staticmethod(tables.score_alone)
    tables = staticmethod(tables.tables)

    @staticmethod
    def fold_scores(record: Record, frame: pd.DataFrame) -> Mapping[Key, FoldScores]:
        return {
            key: comparable(held, "auc", held.balance.weights if held.balance else None)
            for key, held in held_out_cells(record, frame).items()
        }


def class_columns(name: str, values: Floats) -> Columns:
    """`name` for the positive class and, beyond two classes, `name_2` and so on for the rest."""
    positive, *others = values.T[::-1]
    rest = {f"{name}_{place}": column for place, column in enumerate(others, 2)}
    return {name: positive, **(rest if len(others) > 1 else {})}


def plan_contrasts(study: Study, dataset: Dataset) -> dict[str, Contrast]:
    """The contrasts that a study lists, or else one for every pair of groups."""
    labels = group_labels(dataset, "a contrast")
    present = sorted(set(labels.tolist()) - {""})
    with located("[data] mirror"):
        mirrored = _mirrored_labels(study, labels, present)
    contrasts = {}
    for name, classes in (study.contrasts or _every_pair(present)).items():
        with located(f"[contrasts] {name}"):
            groups = _match_groups(classes, present)
        y = _class_codes(labels, groups)
        contrasts[name] = Contrast(
            name,
            str(dataset.label),
            y=y,
            rows=np.flatnonzero(y >= 0),
            mirrored_y=None if mirrored is None else _class_codes(mirrored, groups),
            metric=study.validation.metric,
            groups=groups,
        )
    return contrasts


def _class_codes(labels: Array, groups: Sequence[Sequence[str]]) -> Ints:
    y = np.full(len(labels), -1)
    for code, pooled in enumerate(reversed(groups)):
        y[np.isin(labels, pooled)] = code
    return y


def _mirrored_labels(study: Study, labels: Array, present: list[str]) -> Array | None:
    """Each scan's group once mirrored. A group that is in no pair is its own mirror image."""
    if not study.data.mirror:
        return None
    if study.data.side:
        raise InputError("`side` already removes left and right", "Keep `side` or `mirror`.")
    pairs = _match_groups([list(pair) for pair in study.data.mirror], present)
    image = {own: other for pair in pairs for own, other in (pair, pair[::-1])}
    return np.array([image.get(label, label) for label in labels.tolist()])


def _every_pair(present: list[str]) -> dict[str, list[list[str]]]:
    if not 2 <= len(present) <= MAX_DEFAULT_GROUPS:
        raise InputError(
            f"the label has {len(present)} distinct value(s): {listing(present)}",
            "Name the column that holds the groups, or list the pairs under [contrasts].",
            place="[data] label",
        )
    return {name: [[a], [b]] for name, (a, b) in default_contrasts(present).items()}


def _match_groups(classes: list[list[str]], present: list[str]) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(match_group(typed, present) for typed in pooled) for pooled in classes)
    flat = [group for pooled in groups for group in pooled]
    if twice := [group for group in flat if flat.count(group) > 1]:
        raise InputError(f"the group '{twice[0]}' is named twice", "Name it once.")
    return groups
