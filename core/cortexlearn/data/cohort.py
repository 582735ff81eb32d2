"""A cohort: the scans that have a label, beside what is known of each person."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from cortexlearn.data.findings import Exclusion as Exclusion
from cortexlearn.data.findings import Finding as Finding
from cortexlearn.data.table import FeatureTable


@dataclass(frozen=True)
class Cohort:
    """`table.frame` and `participants` have the same index: subject ids, sorted as text.

    Participants' columns are float64 or text. `label` and `person` name text columns with nothing
    missing; `age`, `sex` and `site` name the columns that hold these, where there are any.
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
