"""A continuous target: a numeric column, such as an age or a score."""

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
from cortexlearn.dataset.columns import find_column, in_groups, person_codes, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.record.cells import Key
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run, TargetInfo
from cortexlearn.statistics.nuisances import Link, Nuisances
from cortexlearn.statistics.resampled import FoldScores
from cortexlearn.statistics.verdicts import Yardstick
from cortexlearn.study.settings import Study, TargetSettings
from cortexlearn.targets.base import Calibration, Predictions, Target
from cortexlearn.targets.continuous import tables
from cortexlearn.targets.continuous.held_out import KEYS, YARDSTICK, HeldOutValues, held_out_cells
from cortexlearn.targets.continuous.metrics import (
    correlation,
    mean_absolute_error,
    regression_scores,
)

_MOST_STRATA, _ROWS_A_STRATUM = 5, 40
_FEWEST_VALUES = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class ContinuousTarget(Target):
    """A number, fitted on the scans of `groups`, or on all that have it.

    Its `others` are the people outside those groups. The final model predicts them, so that groups
    can be compared on the gap between the predicted and the true value.
    """

    kind: ClassVar[str] = "continuous"
    dtypes: ClassVar[str] = "f"
    section: ClassVar[str] = "targets"
    estimators: ClassVar[str] = "regressors"
    keys: ClassVar[Sequence[str]] = KEYS
    prefix: ClassVar[str] = "regression_"
    summary_name: ClassVar[str] = "regression"
    null_metrics: ClassVar[Sequence[str]] = ("mae", "rmse", "r2", "r")
    leading_metrics: ClassVar[Mapping[str, str]] = {
        "adjusted_r": "r",
        "r": "r",
        "mae": "mean absolute error",
    }
    yardstick: ClassVar[Yardstick] = YARDSTICK

    groups: Sequence[str]

    @classmethod
    def plan(cls, study: Study, dataset: Dataset) -> list[ContinuousTarget]:
        return [cls._of(name, settings, dataset) for name, settings in study.targets.items()]

    @classmethod
    def _of(cls, name: str, settings: TargetSettings, dataset: Dataset) -> ContinuousTarget:
        with located(place := f"[targets] {name}"):
            column = find_column(dataset, settings.column, place)
            y, groups = values_of(dataset, column), list[str]()
            if y.dtype.kind != "f":  # a score with few values may have been read as the label
                text, y = y, np.asarray(pd.to_numeric(y, errors="coerce"), dtype=np.float64)
                if len(words := np.unique(text[np.isnan(y) & (text != "")])):
                    cause = f"'{column}' holds text, such as {listing(words, 3)}"
                    raise InputError(cause, "Name a column of numbers, or use [contrasts].")
            known = inside = ~np.isnan(y)
            if settings.groups:
                groups, member = in_groups(dataset, settings.groups, "`groups`")
                inside = known & member
            if len(values := np.unique(y[inside])) < _FEWEST_VALUES:
                cause = f"'{column}' has {len(values)} distinct value(s) among the scans to fit"
                raise InputError(cause, "Use [contrasts] for classes, or check the column.")
        person = person_codes(dataset)
        others = np.flatnonzero(known & ~np.isin(person, person[inside]))
        return cls(name, column, "mae", y, np.flatnonzero(inside), others=others, groups=groups)

    def describe(self, run: Run) -> Run:
        info = TargetInfo(column=self.column, groups=list(self.groups), count=len(self.rows))
        return run.model_copy(update={"targets": run.targets | {self.name: info}})

    def outline(self) -> str:
        among = f" in {listing(self.groups)}" if self.groups else ""
        return f"{self.column}{among} ({len(self.rows)})"

    def is_revealed_by(self, values: Array) -> bool:
        """True if the column is the target in another unit, rounded, or cut into bins."""
        frame = pd.DataFrame({"y": self.y[self.rows], "value": values[self.rows]})
        frame = frame[frame["value"].notna() & (frame["value"] != "")]
        if frame["value"].nunique() < 2 or len(frame) < 10:
            return False
        if values.dtype.kind == "f" and abs(frame.corr("spearman").iloc[0, 1]) > 0.995:
            return True
        bins = frame.groupby("value")["y"].agg(["min", "max"]).sort_values(["min", "max"])
        apart = (bins["max"].to_numpy()[:-1] <= bins["min"].to_numpy()[1:]).all()
        return bool(apart and len(bins) <= len(frame) // 5 and frame["y"].nunique() > 1)

    def strata(self, y: Array) -> Ints:
        """Equal parts of the range, so that every fold has low and high values."""
        count = min(max(len(y) // _ROWS_A_STRATUM, 1), _MOST_STRATA)
        return np.argsort(np.argsort(y, kind="stable")) * count // len(y)

    def name_stratum(self, code: int) -> str:
        whole = len(self.rows) < 2 * _ROWS_A_STRATUM
        return f"'{self.column}'" if whole else f"a part of the range of '{self.column}'"

    @staticmethod
    def decide(scores: Floats, y: Array) -> Array:
        return scores

    @staticmethod
    def estimator_output(estimator: Any, X: Floats, y: Array) -> tuple[Floats, Array]:
        predicted = np.ravel(estimator.predict(X)).astype(np.float64)
        return predicted, predicted

    def inner_score(
        self, y: Sequence[Array], predicted: Sequence[Array], scores: Sequence[Floats]
    ) -> Floats:
        errors = [mean_absolute_error(*fold) for fold in zip(y, predicted, strict=True)]
        return np.asarray(-sum(errors) / len(errors))

    def study_score(self, held_out: Predictions) -> Floats:
        return -mean_absolute_error(held_out.truth, held_out.predicted)

    def standardise(self, training_scores: Floats, y: Array, scores: Floats) -> Floats:
        return scores

    def calibrate(self, scores: Floats, y: Array) -> Calibration:
        """The line of predicted on true values, which shows the model's pull towards the mean."""
        centred = y - y.mean()
        slope = float(centred @ scores / (centred @ centred)) if np.ptp(y) else 0.0
        return Calibration(slope=slope, offsets=(float(scores.mean() - slope * y.mean()),))

    def response(self, y: Array) -> tuple[Floats, Floats]:
        return y, np.ones(len(y))

    def link(self, nuisances: Nuisances, y: Array) -> Link | None:
        if (left := nuisances.residuals(y, y)) is None:
            return None
        variance = max(left.values.var() / left.overlap, 1e-12 * y.var())
        return Link((y - left.values)[:, None] / variance, y[:, None])

    def adjusted_score(self, held_out: Predictions, scans: Ints, nuisances: Nuisances) -> float:
        truth, predicted, _, repeat, fold = held_out
        held = HeldOutValues(truth, predicted, repeat, fold, scans, scans, nuisances=nuisances)
        return correlation(held.partial.y, held.partial.predicted)

    def calibrated(self, calibration: Calibration, scores: Floats, truth: Array, /) -> Floats:
        return corrected_gap(calibration, scores, truth)

    def prediction_columns(
        self, held_out: Predictions, standard: Floats, calibrated: Floats | None
    ) -> Columns:
        gap = np.nan if calibrated is None else calibrated
        return {"truth": held_out.truth, "predicted": held_out.predicted, "gap": gap}

    def study_scores(self, held_out: Predictions) -> dict[str, float]:
        return regression_scores(held_out.truth, held_out.predicted)

    def curve_columns(self, point: Ints, truth: Array, predicted: Array) -> Columns:
        error, count = predicted - truth, np.bincount(point)
        return {
            "mae": np.bincount(point, np.abs(error)) / count,
            "rmse": np.sqrt(np.bincount(point, error**2) / count),
        }

    summary = staticmethod(tables.summary)
    score_alone = staticmethod(tables.score_alone)
    tables = staticmethod(tables.tables)

    @staticmethod
    def fold_scores(record: Record, frame: pd.DataFrame) -> Mapping[Key, FoldScores]:
        return {
            key: held.partial.fold_scores() for key, held in held_out_cells(record, frame).items()
        }


def corrected_gap(calibration: Calibration, predicted: Floats, truth: Floats) -> Floats:
    """Each prediction less what the model predicts on average for that true value."""
    return predicted - (calibration.slope * truth + calibration.offsets[0])
