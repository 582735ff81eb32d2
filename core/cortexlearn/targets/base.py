"""The interface of a target: its coding, splitting, metrics, calibration and statistics."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.frames import Columns
from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.record.cells import Key
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.statistics.nuisances import Link, Nuisances
from cortexlearn.statistics.resampled import FoldScores
from cortexlearn.statistics.verdicts import Yardstick
from cortexlearn.study.settings import Study


class Calibration(Stored):
    """A straight line between a model's scores and the target, fitted on held-out scores."""

    slope: float
    offsets: tuple[float, ...]


class Predictions(NamedTuple):
    """Held-out rows of any number of folds. `predicted` and `scores` may have leading axes."""

    truth: Array
    predicted: Array
    scores: Floats
    repeat: Ints
    fold: Ints


class Validation(NamedTuple):
    """`metrics` has one row. The others are as the tables of those names, or empty."""

    metrics: pd.DataFrame
    confusion: pd.DataFrame
    predictive_values: pd.DataFrame
    calibration: pd.DataFrame


def scans_and_people(frame: pd.DataFrame) -> tuple[Ints, Ints]:
    """Codes for a frame's `subject` and, where it has one, its `person`."""
    subject = pd.factorize(frame["subject"])[0]
    person = pd.factorize(frame["person"])[0] if "person" in frame else subject
    return subject, np.where(person < 0, person.max() + 1 + subject, person)


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """What is predicted. Arrays have a row for each scan of the dataset.

    Scores are as an estimator gives them: of shape (rows,), or (rows, classes) beyond two classes.
    """

    kind: ClassVar[str]  # as descriptors name it in `targets`
    dtypes: ClassVar[str]  # NumPy's kinds of `y`
    section: ClassVar[str]  # of the study file that lists these targets
    estimators: ClassVar[str]  # the section that lists their estimators
    keys: ClassVar[Sequence[str]]  # the first columns of their frames
    prefix: ClassVar[str]  # of the names of their frames and tables
    summary_name: ClassVar[str]
    null_metrics: ClassVar[Sequence[str]]  # the names that `study_scores` gives
    leading_metrics: ClassVar[Mapping[str, str]]  # the columns to show first, with their headings
    yardstick: ClassVar[Yardstick]  # of the verdict

    name: str
    column: str  # of the dataset
    metric: str  # what the inner loop optimises
    y: Array
    rows: Ints  # the scans that take part
    mirrored_y: Ints | None = None  # each scan's class once mirrored, or -1 if it has none
    others: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # predicted, never fitted

    # Planning

    @classmethod
    @abstractmethod
    def plan(cls, study: Study, dataset: Dataset) -> Sequence[Target]:
        """The study's targets of this kind."""

    @abstractmethod
    def describe(self, run: Run) -> Run:
        """`run` with this target in it."""

    @abstractmethod
    def outline(self) -> str:
        """Who takes part, in a few words."""

    @abstractmethod
    def is_revealed_by(self, values: Array) -> bool:
        """Whether a column of the dataset is this target under other names."""

    @abstractmethod
    def strata(self, y: Array) -> Ints:
        """Codes from 0, each of which every fold should have its share of."""

    @abstractmethod
    def name_stratum(self, code: int) -> str:
        """A stratum in words, for a message."""

    # Fitting

    @staticmethod
    @abstractmethod
    def decide(scores: Floats, y: Array) -> Array:
        """The predictions that these scores stand for, from a model that was trained on `y`."""

    @staticmethod
    @abstractmethod
    def estimator_output(estimator: Any, X: Floats, y: Array) -> tuple[Floats, Array]:
        """The scores and predictions of a scikit-learn estimator that was trained on `y`."""

    @abstractmethod
    def inner_score(
        self, y: Sequence[Array], predicted: Sequence[Array], scores: Sequence[Floats]
    ) -> Floats:
        """The metric over inner folds, for each candidate on the leading axes. High is good."""

    @abstractmethod
    def study_score(self, held_out: Predictions) -> Floats:
        """The same over outer folds, as the summary would give it."""

    @abstractmethod
    def standardise(self, training_scores: Floats, y: Array, scores: Floats) -> Floats:
        """`scores` on a scale that means the same in every fold."""

    @abstractmethod
    def calibrate(self, scores: Floats, y: Array) -> Calibration:
        """Fit a calibration to held-out scores."""

    @abstractmethod
    def response(self, y: Array) -> tuple[Floats, Floats]:
        """`y` in the shape of scores, and each row's weight, for a fit by least squares."""

    # Nuisances

    @abstractmethod
    def link(self, nuisances: Nuisances, y: Array) -> Link | None:
        """How `y` depends on the nuisances of its rows, which a permutation must keep."""

    @abstractmethod
    def adjusted_score(self, held_out: Predictions, scans: Ints, nuisances: Nuisances) -> float:
        """The yardstick's metric, adjusted. `scans` are the predictions' rows of `nuisances`."""

    def balancing_weights(self, nuisances: Nuisances, y: Array) -> Floats | None:
        """Weights under which `y` is unrelated to the nuisances of its rows, if there are such."""
        return None

    def weighted_score(self, held_out: Predictions, weights: Floats) -> float:
        """`study_score` under the weights that `balancing_weights` gave."""
        raise NotImplementedError

    # Frames of the record

    def threshold(self, calibration: Calibration, /) -> Mapping[str, float]:
        """The stored column that relates predictions to their calibrated scores, if one does."""
        return {}

    @abstractmethod
    def calibrated(self, calibration: Calibration, scores: Floats, truth: Array, /) -> Floats:
        """What a calibration makes of held-out scores."""

    @abstractmethod
    def prediction_columns(
        self, held_out: Predictions, standard: Floats, calibrated: Floats | None
    ) -> Columns:
        """The stored columns of held-out predictions."""

    @abstractmethod
    def study_scores(self, held_out: Predictions) -> Mapping[str, float]:
        """Each of `null_metrics`, from predictions that hold standardised scores."""

    @abstractmethod
    def curve_columns(self, point: Ints, truth: Array, predicted: Array) -> Columns:
        """The metrics at each point of a curve. `point` says which one each prediction is of."""

    # Statistics of a stored record

    @staticmethod
    @abstractmethod
    def summary(record: Record, /) -> pd.DataFrame:
        """A row for each cell, with its metrics and their intervals."""

    @staticmethod
    @abstractmethod
    def tables(record: Record) -> Mapping[str, pd.DataFrame]:
        """The other tables about targets of this kind, by name."""

    @staticmethod
    @abstractmethod
    def score_alone(record: Record, values: Floats, /) -> Iterable[Columns]:
        """For each target of this kind, how well one measure of the scans predicts it unfitted."""

    @staticmethod
    @abstractmethod
    def fold_scores(record: Record, frame: pd.DataFrame) -> Mapping[Key, FoldScores]:
        """Each cell's adjusted score in each outer fold, by which two cells are compared."""
