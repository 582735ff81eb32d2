"""A cohort: the scans that have a label, beside what is known of each person."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from cortexlearn.data.table import FeatureTable


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the results should know.

    `message` is plain words with no subject id and no path, because the report prints it.
    """

    check: str
    message: str
    level: Literal["note", "warning"] = "warning"
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exclusion:
    """A scan or participant that was left out. `reason` is shared by all left out alike."""

    subject: str
    reason: str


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
