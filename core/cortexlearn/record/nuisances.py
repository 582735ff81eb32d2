"""Finds a study's nuisances among its participants and features."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.names import match_name
from cortexlearn.anatomy.spellings import VERSION
from cortexlearn.dataset.blocks import EVERYTHING, RegionBlock
from cortexlearn.dataset.cohort.people import People
from cortexlearn.dataset.cohort.roles import scanner_columns
from cortexlearn.dataset.columns import column_values
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.record.record import Record
from cortexlearn.record.run import ColumnRoles
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.study.settings import LeaveOut, Stack, Study


def nuisances_among(
    participants: pd.DataFrame,
    roles: ColumnRoles,
    inputs: pd.DataFrame,
    table: FeatureTable,
    spared: Collection[str | None] = (),
) -> Nuisances:
    """Scanners, age, sex, side, software version, and the gaps in a model's `inputs`.

    The columns `spared` are left out. All the frames have the same rows.
    """
    names = filter(None, [roles.site, *roles.scanners, roles.age, roles.sex, roles.side])
    found = {n: participants[n] for n in names if n in participants and n not in spared}
    if VERSION in table.features:
        found[VERSION] = table.frame[VERSION]
    columns: dict[str, Array] = {}
    for name, column in found.items():
        if name == roles.side:  # people with no side get a random one, so count as the average
            right = (column == "rh").astype(float).where(column.notna())
            columns[name] = column_values(right.fillna(right.mean()))
        elif name == roles.age:
            columns[name] = column_values(column)
        else:
            columns[name] = column_values(column.map(str, na_action="ignore").astype(object))
    gaps = inputs.isna().to_numpy()
    return Nuisances(columns, gaps[:, gaps.any(axis=0)] if gaps.any() else None)


def study_nuisances(
    study: Study, table: FeatureTable, participants: pd.DataFrame, roles: ColumnRoles, target: str
) -> Nuisances:
    """The nuisances of one target column. Neither it nor a predictor is one, nor their sources."""
    listed = [entries for entries in study.feature_sets.values() if not isinstance(entries, Stack)]
    entries = {entry for entries in listed for entry in entries} or {EVERYTHING}
    measures = sorted({f.name for entry in entries for f in RegionBlock(table).select(entry)})
    predictors = sorted(filter(None, (match_name(entry, participants) for entry in entries)))
    spared = {target, *predictors}
    for name, derived in reversed(study.columns.items()):
        if match_name(name, spared):
            spared.add(match_name(derived.origin, participants) or derived.origin)
    if roles.blocks and not isinstance(study.validation.outer, LeaveOut):  # a step's site
        roles = roles.model_copy(update={"scanners": [*roles.scanners, roles.blocks]})
    inputs = pd.concat([table.frame[measures], participants[predictors]], axis=1)
    return nuisances_among(participants, roles, inputs, table, spared)


def record_nuisances(record: Record, target: str | None) -> Nuisances:
    """The same for a stored record, with a row for each of its participants."""
    run, roles = record.run, record.run.columns
    if run.format_version == 1:  # it does not list its scanner columns
        columns = {
            name: np.asarray(values)
            if values.dtype.kind == "f"
            else values.to_numpy(object, na_value=None)
            for name, values in record.participants.items()
        }
        people = People(record.features, {}, columns=columns)
        people.roles["label"] = roles.label or ""
        roles = roles.model_copy(update={"scanners": scanner_columns(people)})
    return study_nuisances(run.study, record.features, record.participants, roles, target or "")
