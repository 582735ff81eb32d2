"""A cell's held-out predictions as plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.frames import codes
from cortexlearn.record.cells import Key, rows_by_cell, split_numbers
from cortexlearn.record.nuisances import record_nuisances
from cortexlearn.record.record import Record
from cortexlearn.statistics.nuisances import Balance
from cortexlearn.targets.classes import metrics


@dataclass(frozen=True)
class HeldOut:
    """Predictions, a row for each repeat and subject. The positive class has the highest code."""

    classes: Sequence[str]  # names, the positive class first
    y: Ints
    predicted: Ints
    scores: Floats  # (rows, classes) by code; of two classes, only column 1 is read
    probabilities: Floats  # like `scores`
    repeat: Ints
    fold: Ints
    subject: Ints
    person: Ints
    cross_validated: bool = True
    balance: Balance | None = None  # of these rows; None if there is no nuisance

    def balanced(self, balance: Balance | None, rows: Ints) -> HeldOut:
        """With a balance, in whose rows `rows` gives each prediction's place."""
        return replace(self, balance=balance and balance._replace(weights=balance.weights[rows]))

    @property
    def n_classes(self) -> int:
        """The number of classes in the contrast, whether or not these rows hold them all."""
        return len(self.classes)

    @property
    def targets(self) -> dict[str, int]:
        """The codes of the classes that are each set against the rest, by name."""
        names = self.classes[:1] if self.n_classes == 2 else self.classes
        return {name: self.n_classes - 1 - place for place, name in enumerate(names)}

    @cached_property
    def n_subjects(self) -> int:
        """The number of scans, each counted once."""
        return int(np.count_nonzero(np.bincount(self.subject)))

    @cached_property
    def n_repeats(self) -> int:
        """The number of times that each scan was held out."""
        return int(np.count_nonzero(np.bincount(self.repeat)))

    @cached_property
    def splits(self) -> Ints:
        """Each row's outer split, numbered from 0 through all repeats."""
        return split_numbers(self.repeat, self.fold)

    @property
    def n_folds(self) -> float:
        """The number of splits in a repeat."""
        return int(self.splits.max() + 1) / self.n_repeats

    @cached_property
    def complete(self) -> bool:
        """Whether every class is present."""
        return bool(np.bincount(self.y, minlength=self.n_classes).all())

    @cached_property
    def blocks(self) -> list[Ints]:
        """The sets of rows over which AUC is averaged."""
        return metrics.auc_blocks(self.y, self.repeat, self.fold, self.n_classes)

    def auc(self, weights: Floats | None = None) -> tuple[float, Floats]:
        """The AUC, and each row's influence on it. NaN if a class or a score is absent."""
        scores = self.scores[:, 1] if self.n_classes == 2 else self.scores
        if not self.blocks or np.isnan(scores).any():
            return np.nan, np.zeros(len(self.y))
        weights = np.ones(len(self.y)) if weights is None else weights
        return metrics.weighted_auc(self.y, scores, weights, self.blocks)

    def people(self, rows: Bools | Ints | slice = slice(None)) -> float:
        """Kish's effective number of people in `rows`: repeats and repeat scans add nothing."""
        counts = np.bincount(self.person[rows])
        return float(counts.sum() ** 2 / (counts @ counts)) if counts.any() else 0.0

    def take(self, rows: Bools | Ints) -> HeldOut:
        """Some of the rows, which the balance of the whole no longer fits."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays, balance=None)


def per_class(frame: pd.DataFrame, column: str, n_classes: int) -> Floats:
    """`column`, `column_2`, ... as (rows, classes) by code, NaN where the frame has none."""
    values = np.full((len(frame), n_classes), np.nan)
    for place in range(n_classes):
        name = f"{column}_{place + 1}" if place else column
        if name in frame:
            values[:, n_classes - 1 - place] = frame[name].to_numpy(float, na_value=np.nan)
    return values


def held_out_cells(record: Record, frame: pd.DataFrame) -> dict[Key, HeldOut]:
    """The cells of a frame in the columns of `predictions.parquet`."""
    cells = rows_by_cell(frame)
    if not cells:
        return {}
    subject = codes(frame["subject"], record.participants.index)
    person = record.person_codes[subject]
    repeat, fold = (frame[name].to_numpy(np.int64) for name in ("repeat", "fold"))
    whole: dict[str, HeldOut] = {}
    balances: dict[tuple[str, str], Balance | None] = {}  # shuffled labels have their own
    found, nuisances = {}, record_nuisances(record, record.run.columns.label)
    for key, rows in cells.items():
        if key.contrast not in whole:
            classes = list(record.run.contrasts[key.contrast].classes)
            y, predicted = (codes(frame[name], classes[::-1]) for name in ("truth", "predicted"))
            scores = per_class(frame, "standard_score", len(classes))
            chances = per_class(frame, "probability", len(classes))
            held = HeldOut(classes, y, predicted, scores, chances, repeat, fold, subject, person)
            whole = {key.contrast: held}  # one contrast at a time, to bound memory
        cell, labelling = whole[key.contrast].take(rows), (key.contrast, key.protocol)
        scans, first, place = np.unique(cell.subject, return_index=True, return_inverse=True)
        if labelling not in balances:
            balances[labelling] = nuisances.take(scans).balance(cell.y[first])
        found[key] = cell.balanced(balances[labelling], place)
    return found
