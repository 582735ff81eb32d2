"""A cohort: the scans that have a label, beside what is known of each person."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from cortexlearn.data.anatomy import describe_column
from cortexlearn.data.findings import Exclusion, Finding
from cortexlearn.data.names import match_name
from cortexlearn.data.table import FeatureTable
from cortexlearn.errors import InputError
from cortexlearn.phrases import suggest


@dataclass(frozen=True)
class Cohort:
    """`table.frame` and `participants` have the same index: subject ids, sorted as text.

    Participants' columns are float64 or text. `label` and `person` name text columns with nothing
    missing; `age`, `sex` and `site` name the columns that hold these, where there are any.
    `person_stated` is False where `person` was inferred, which does not excuse a copied scan.
    """

    table: FeatureTable
    participants: pd.DataFrame
    label: str
    person: str | None = None
    age: str | None = None
    sex: str | None = None
    site: str | None = None
    exclusions: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    person_stated: bool = True

    def column(self, typed: str) -> str:
        """The column of the participants or the table that a study names. Raises `InputError`."""
        names = [*self.participants, *self.table.features]
        name = match_name(typed, names) or match_name(describe_column(typed).name, names)
        if name is None:
            raise InputError(f"there is no column '{typed}'", suggest(typed, names))
        if name in self.table.faults and name not in (self.label, self.person, self.age, self.site):
            raise self.table.faults[name]
        return name
