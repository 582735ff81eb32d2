"""The interface of a saved model: anything in `models/` that is applied to new subjects."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.findings import Finding
from cortexlearn.persistence.models.cohort_rules import CohortRules
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import NewSubjects
from cortexlearn.plugin.catalogue import Catalogue


class Answers(NamedTuple):
    """What a saved model says. `tables` are named after the attributes of `Prediction`."""

    tables: Mapping[str, pd.DataFrame]
    findings: Sequence[Finding] = ()


class Saved(Stored, ABC):
    """A file in `models/`. A subclass gives `kind` a default, by which its files are known."""

    kind: str
    name: str
    cohort: CohortRules

    @property
    @abstractmethod
    def inputs(self) -> Sequence[Inputs]:
        """The columns that it reads."""

    @property
    def is_private(self) -> bool:
        """Whether the file holds data of single people."""
        return False

    @property
    def groups(self) -> Sequence[str]:
        """The labels that it tells apart, the reference group last."""
        return ()

    def check(self, catalogue: Catalogue) -> None:
        """Raise if the model cannot be used with these components, whatever the new subjects."""

    @abstractmethod
    def apply(self, new: NewSubjects) -> Answers:
        """Answer for every new scan, in the order of `new.table`."""
