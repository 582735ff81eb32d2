"""Every table of a study, by the name of its file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from cortexlearn.analyses.description.demographics import demographics
from cortexlearn.analyses.description.participants import subject_flow
from cortexlearn.analyses.maps.regions import group_differences, group_means
from cortexlearn.analyses.prediction.importance import (
    importance_by_classifier,
    importance_sums,
    stability,
)
from cortexlearn.persistence.record import NESTED, Record
from cortexlearn.targets.classes import diagnostics
from cortexlearn.targets.classes.breakdowns import breakdowns
from cortexlearn.targets.classes.comparisons import choices, comparisons
from cortexlearn.targets.classes.held_out import Columns, HeldOut, Key, held_out_cells, stack
from cortexlearn.targets.classes.intervals import estimates

_REGION = ["atlas", "region", "hemisphere"]


class _Study(NamedTuple):
    record: Record
    cells: Mapping[Key, HeldOut]
    importance: pd.DataFrame

    def each_cell(self, describe: Callable[[HeldOut], Iterable[Columns]]) -> pd.DataFrame:
        cells = self.cells.items()
        return stack({**key.marked(), **part} for key, held in cells for part in describe(held))


BUILDERS: dict[str, Callable[[_Study], pd.DataFrame]] = {
    "confusion": lambda s: s.each_cell(diagnostics.confusion),
    "predictive_values": lambda s: s.each_cell(diagnostics.predictive_values),
    "calibration": lambda s: s.each_cell(diagnostics.calibration),
    "roc": lambda s: s.each_cell(diagnostics.roc),
    "feature_counts": lambda s: _feature_counts(s.record),
    "comparisons": lambda s: comparisons(s.record, s.cells),
    "choices": lambda s: choices(s.record, s.cells),
    "stability": lambda s: stability(s.record),
    "importance_by_region": lambda s: importance_sums(s.importance, _REGION),
    "importance_by_measure": lambda s: importance_sums(s.importance, ["measure"]),
    "importance_by_hemisphere": lambda s: importance_sums(s.importance, ["hemisphere"]),
    "importance_by_classifier": lambda s: importance_by_classifier(s.importance),
    "covariates_only": lambda s: _covariates_only(s.record),
    "breakdowns": lambda s: breakdowns(s.record, s.cells),
    "learning_curve": lambda s: s.record.learning,
    "group_means": lambda s: group_means(s.record),
    "group_differences": lambda s: group_differences(s.record, subcortical=False),
    "subcortical_differences": lambda s: group_differences(s.record, subcortical=True),
    "demographics": lambda s: demographics(s.record),
    "subject_flow": lambda s: subject_flow(s.record),
}


def tables(
    record: Record, cells: Mapping[Key, HeldOut], importance: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables that have rows. None holds a subject's id."""
    study = _Study(record, cells, importance)
    return {name: table for name, build in BUILDERS.items() if len(table := build(study))}


def _feature_counts(record: Record) -> pd.DataFrame:
    return record.curves.assign(optimistic=record.curves["protocol"] != NESTED)


def _covariates_only(record: Record) -> pd.DataFrame:
    covariates = ", ".join(record.run["columns"].get("covariates") or ())
    return stack(
        {"contrast": key.contrast, "covariates": covariates, **estimates(held)}
        for key, held in held_out_cells(record, record.baseline).items()
    )
