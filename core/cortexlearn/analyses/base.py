"""The interface of an analysis: from a dataset to tasks, and from finished tasks to tables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import ClassVar, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Ints
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.execution.workload import Workload
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.study.settings import Study

T = TypeVar("T")
Load: TypeAlias = Callable[[str], str]
"""Gives the saved result of a task's part, by its key."""


class Analysis(Workload[T], ABC):
    """A planned analysis. A run calls `plan`, `describe`, the tasks, `collect` and `write` in turn.

    `tables` and `files` need only the stored record, so they also serve when results are opened.
    """

    name: ClassVar[str]
    kept_empty: ClassVar[tuple[str, ...]] = ()
    """Tables in which having no row is a finding. Other empty tables are dropped."""

    @classmethod
    @abstractmethod
    def plan(
        cls, study: Study, dataset: Dataset, catalogue: Catalogue, *, saves: bool
    ) -> Self | None:
        """Check the study against the dataset and lay out the work, fitting nothing.

        Gives None if the study does not ask for this analysis. `saves` says whether the run has a
        results folder, and so whether `write` will be called.
        """

    @classmethod
    def needs_label(cls, study: Study) -> bool:
        """Whether scans with no group are left out of the dataset, for this analysis's sake."""
        return False

    @property
    def rows(self) -> Ints:
        """The scans of the dataset that it uses."""
        return np.empty(0, np.int64)

    @property
    def features(self) -> Collection[str]:
        """The columns of the feature table that it uses, which are checked before the run."""
        return ()

    def outline(self) -> Iterable[str]:
        """What it will do, in lines for `cortex check`."""
        return ()

    def describe(self, run: Run) -> Run:
        """`run` with what is known of this analysis before anything is fitted."""
        return run

    def collect(self, record: Record, load: Load) -> Record:
        """`record`, extended with the frames that are made from the finished tasks."""
        return record

    def write(self, record: Record, load: Load, folder: Path) -> None:
        """Write any files that are not part of the record, such as saved models."""

    @staticmethod
    @abstractmethod
    def tables(record: Record) -> Mapping[str, pd.DataFrame]:
        """Its tables for `tables/`, by name. None may hold an id. See `kept_empty`."""

    @staticmethod
    def files(record: Record) -> Mapping[str, pd.DataFrame]:
        """Its statistics for the top of the results folder, by CSV or Parquet file name."""
        return {}
