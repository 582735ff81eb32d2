"""The record of a run: its settings, its data, and the frames that its analyses made."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Ints
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.record.run import Run

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Record:
    """What a run found. Statistics and the report are functions of this alone.

    Each of `frames` is stored as `NAME.parquet`, and docs/results.md gives its columns.
    """

    run: Run
    features: FeatureTable
    participants: pd.DataFrame  # indexed by subject, like `features.frame`
    frames: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    outlines: Mapping[str, Any] = field(default_factory=dict)  # of the user's own atlas

    def frame(self, name: str) -> pd.DataFrame:
        """A frame, which is empty if the run made none of this name."""
        return self.frames.get(name, pd.DataFrame())

    def extended(self, frames: Mapping[str, pd.DataFrame], **keys: Any) -> Record:
        """The record with more frames, and with new values for these keys of `run`."""
        frames = {**self.frames, **frames}
        columns = {name: list(frame) for name, frame in frames.items()}
        run = self.run.model_copy(update={**keys, "frames": list(frames), "frame_columns": columns})
        return replace(self, run=run, frames=frames)

    @cached_property
    def person_codes(self) -> Ints:
        """A number for the person behind each row of the participants."""
        if self.run.columns.person is None:
            return np.arange(len(self.participants))
        return np.asarray(pd.factorize(self.participants[self.run.columns.person])[0], np.int64)

    @cached_property
    def known_features(self) -> dict[str, Feature]:
        """The features of the table, and those that the run derived, by name."""
        derived = {feature.name: feature for feature in self.run.derived_features}
        return {**self.features.features, **derived}


def once_per_record(function: Callable[[Record], T]) -> Callable[[Record], T]:
    """Remember a function's answer for as long as its record lives."""
    answers: WeakKeyDictionary[Record, T] = WeakKeyDictionary()

    @wraps(function)
    def remembered(record: Record) -> T:
        if record not in answers:
            answers[record] = function(record)
        return answers[record]

    return remembered
