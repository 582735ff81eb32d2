"""A cell's held-out predictions of a number, with its metrics and their 95% intervals."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn._utils.frames import Columns, codes
from cortexlearn.record.cells import Key, rows_by_cell, split_numbers
from cortexlearn.record.nuisances import record_nuisances
from cortexlearn.record.record import Record
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.statistics.resampled import FoldScores, overlap_correction
from cortexlearn.statistics.significance import Estimate, t_margin
from cortexlearn.statistics.verdicts import Yardstick
from cortexlearn.targets.continuous.metrics import correlation, regression_scores

KEYS = ["target", "feature_set", "selector", "regressor", "protocol"]
YARDSTICK = Yardstick(
    "r", chance=0.0, useful=0.26
)  # the correlation that an AUC of 0.65 stands for


@dataclass(frozen=True)
class HeldOutValues:
    """Predictions, with a row for each repeat and subject."""

    y: Floats
    predicted: Floats
    repeat: Ints
    fold: Ints
    subject: Ints
    person: Ints
    cross_validated: bool = True
    nuisances: Nuisances = field(default_factory=Nuisances)  # with a row for each code in `subject`
    adjusted_for: tuple[str, ...] = ()
    overlap: float = 1.0  # the share of the degrees of freedom that adjusting has left

    @cached_property
    def partial(self) -> HeldOutValues:
        """The same, less what the nuisances explain of the true and of the predicted values."""
        scans, place = np.unique(self.subject, return_inverse=True)
        values = np.column_stack([self.y, self.predicted])
        means = np.column_stack([np.bincount(place, v) / np.bincount(place) for v in values.T])
        if (left := self.nuisances.take(scans).residuals(means[:, 0], means)) is None:
            return self
        y, predicted = (values - (means - left.values)[place]).T
        # Where nuisances explain everything, only rounding errors would be left to correlate.
        y, predicted = (v * (v.std() > 1e-9 * self.y.std()) for v in (y, predicted))
        names, overlap = tuple(left.names), left.overlap if y.any() else 1e-9
        return replace(self, y=y, predicted=predicted, adjusted_for=names, overlap=overlap)

    def adjusted_estimates(self) -> Columns:
        """The partial correlation, given the nuisances."""
        partial = self.partial
        found = partial.correlation() if partial.y.any() else Estimate(0.0, -1.0, 1.0)
        return {
            **found.columns("adjusted_r"),
            "adjusted_for": ", ".join(partial.adjusted_for),
            "effective_n": len(np.unique(self.person)) * partial.overlap,
        }

    def margin(self, influence: Floats) -> float:
        """Half the interval of a statistic, from each row's influence on it.

        Influences are summed within people, so neither repeats nor further scans narrow it.
        """
        people = np.unique(self.person, return_inverse=True)[1]
        sums = np.bincount(people, influence - influence.mean()) / len(influence)
        count = len(sums)
        if count < 2:
            return np.nan
        variance = sums @ sums * count / (count - 1) * self._inflation / self.overlap
        return float(t_margin(np.sqrt(variance), count - 1))

    def estimates(self) -> dict[str, float]:
        """`n`, and each metric with its interval."""
        found = regression_scores(self.y, self.predicted)
        error, spread = self.predicted - self.y, (self.y - self.y.mean()) ** 2
        squared = _on_log_scale(found["rmse"] ** 2, self.margin(error**2))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = 1 - found["r2"]
            influence = (error**2 - ratio * spread) / spread.mean()
            unexplained = _on_log_scale(ratio, self.margin(influence))
        return {
            "n": len(np.unique(self.subject)),
            **_on_log_scale(found["mae"], self.margin(np.abs(error))).columns("mae"),
            **Estimate(*np.sqrt(squared)).columns("rmse"),
            **Estimate(found["r2"], 1 - unexplained.high, 1 - unexplained.low).columns("r2"),
            **self.correlation().columns("r"),
        }

    @cached_property
    def _n_folds(self) -> float:
        """The number of splits in a repeat."""
        return int(split_numbers(self.repeat, self.fold).max() + 1) / len(np.unique(self.repeat))

    @cached_property
    def _inflation(self) -> float:
        """How many times more the scores vary than those of a fixed model."""
        n_repeats, r = len(np.unique(self.repeat)), correlation(self.y, self.predicted)
        return overlap_correction(self._n_folds, n_repeats, r) if self.cross_validated else 1.0

    def correlation(self) -> Estimate:
        """Pearson's r, with an interval from its influence function on Fisher's z scale."""
        r = correlation(self.y, self.predicted)
        a, b = ((v - v.mean()) / (v.std() or 1.0) for v in (self.y, self.predicted))
        margin = self.margin(a * b - r * (a**2 + b**2) / 2)
        z = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
        margin /= max(1 - r**2, 1e-12)
        # A cross-validated r below 0 is an artefact, so its upper margin then starts at 0.
        upper = max(z, 0) if self.cross_validated else z
        return Estimate(r, float(np.tanh(z - margin)), float(np.tanh(upper + margin)))

    def fold_scores(self) -> FoldScores:
        """R² in each outer split: the cell's own, plus the influence of the split's subjects."""
        split = split_numbers(self.repeat, self.fold)
        loss = (self.predicted - self.y) ** 2 / self.y.var()
        n_splits, n_subjects = split.max() + 1, len(np.unique(self.subject))
        scores = 1 - loss.mean() - np.bincount(split, loss - loss.mean()) * n_splits / len(loss)
        return FoldScores("r2", scores, self._n_folds, self._inflation, 1 / n_subjects)


def _on_log_scale(value: float, margin: float) -> Estimate:
    """The interval of a mean of skewed, positive values."""
    factor = float(np.exp(min(margin / value, 50))) if value > 0 else 1.0
    return Estimate(value, value / factor, value * factor)


def held_out_cells(record: Record, frame: pd.DataFrame) -> dict[Key, HeldOutValues]:
    """The cells of a frame in the columns of `regression_predictions.parquet`."""
    cells = rows_by_cell(frame)
    if not cells:
        return {}
    subject = codes(frame["subject"], record.participants.index)
    y, predicted = (frame[name].to_numpy(float) for name in ("truth", "predicted"))
    repeat, fold = (frame[name].to_numpy(np.int64) for name in ("repeat", "fold"))
    person = record.person_codes[subject]
    nuisances = {name: record_nuisances(record, t.column) for name, t in record.run.targets.items()}
    return {
        key: HeldOutValues(
            y[at],
            predicted[at],
            repeat[at],
            fold[at],
            subject[at],
            person[at],
            nuisances=nuisances[key.contrast],
        )
        for key, at in cells.items()
    }
