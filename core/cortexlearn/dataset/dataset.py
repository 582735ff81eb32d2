"""The dataset: participants, and blocks of measures that have the same rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.sources.table import FeatureTable

FEWEST_SHOWN = 5
"""Outputs that may be sent to others describe no smaller set of people than this."""


class Block(Protocol):
    """Measures of one kind, with a row for each scan: regions, vertices or clinical variables."""

    def select(self, entry: str) -> Sequence[Feature]:
        """The columns that an entry of a feature set names, or none if it names none here."""

    def values(self, features: Sequence[Feature]) -> Floats:
        """These columns as an array of shape (scans, features), with NaN for missing values."""


@dataclass(frozen=True)
class Dataset:
    """The scans of a study, and what is known of each person.

    `table.frame` and `participants` have the same index: subject ids, sorted as text. The rows of
    each of the `surfaces` are in that order too. Participants' columns are float64 or text.

    `label`, `person`, `age`, `sex`, `site` and `side` name the participants' columns that have
    those roles, where there are any. `label` is text, and is missing for some scans only in a study
    that needs no label. `person` is text with nothing missing, and is shared by all scans that
    must stay on one side of a split. `age` is in years, and `side` is "lh", "rh" or missing.
    `scanner_columns` are the text columns that tell where or on what a scan was made, `site` first.

    `origins` maps each derived column to all that it was made from, directly or not. `bins` holds,
    for a column that was given in ranges, the number that stands for each range.
    `column_findings` name a column, so they are reported only if the study uses it.
    `copies` are pairs of ids that are the same scan. `files` tells which scans each participants
    file lists, and `paths` are all the files that were read.
    """

    table: FeatureTable
    participants: pd.DataFrame
    label: str | None = None
    person: str | None = None
    age: str | None = None
    sex: str | None = None
    site: str | None = None
    side: str | None = None
    scanner_columns: tuple[str, ...] = ()
    surfaces: Mapping[str, Block] = field(default_factory=dict)
    origins: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bins: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    exclusions: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    column_findings: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    copies: tuple[tuple[str, str], ...] = ()
    files: Mapping[str, Bools] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()

    def column(self, typed: str) -> str:
        """The column of the participants or the table that a study names. Raises `InputError`."""
        names = [*self.participants, *self.table.features]
        name = match_name(typed, names) or match_name(describe_column(typed).name, names)
        if name is None:
            raise InputError(f"there is no column '{typed}'", suggest(typed, names))
        if name in self.table.faults:
            raise self.table.faults[name]
        return name
