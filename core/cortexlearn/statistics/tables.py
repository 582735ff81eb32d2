"""Every table of a study, by the name of its file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from cortexlearn.record.model import NESTED, Record
from cortexlearn.statistics import diagnostics
from cortexlearn.statistics.breakdowns import breakdowns
from cortexlearn.statistics.cells import Columns, HeldOut, Key, held_out_cells, stack
from cortexlearn.statistics.comparisons import choices, comparisons
from cortexlearn.statistics.demographics import demographics
from cortexlearn.statistics.groups import group_tables
from cortexlearn.statistics.importance import importance_by_classifier, importance_sums, stability
from cortexlearn.statistics.intervals import estimates
from cortexlearn.statistics.participants import subject_flow


def tables(
    record: Record, cells: Mapping[Key, HeldOut], importance: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables that have rows. None holds a subject's id."""

    def of_cells(describe: Callable[[HeldOut], Iterable[Columns]]) -> pd.DataFrame:
        return stack(
            {**key.marked(), **part} for key, held in cells.items() for part in describe(held)
        )

    found = {
        "confusion": of_cells(diagnostics.confusion),
        "predictive_values": of_cells(diagnostics.predictive_values),
        "calibration": of_cells(diagnostics.calibration),
        "roc": of_cells(diagnostics.roc),
        "feature_counts": record.curves.assign(optimistic=record.curves["protocol"] != NESTED),
        "comparisons": comparisons(record, cells),
        "choices": choices(record, cells),
        "stability": stability(record),
        "importance_by_region": importance_sums(importance, ["atlas", "region", "hemisphere"]),
        "importance_by_measure": importance_sums(importance, ["measure"]),
        "importance_by_hemisphere": importance_sums(importance, ["hemisphere"]),
        "importance_by_classifier": importance_by_classifier(importance),
        "covariates_only": _covariates_only(record),
        "breakdowns": breakdowns(record, cells),
        "learning_curve": record.learning,
        **group_tables(record),
        "demographics": demographics(record),
        "subject_flow": subject_flow(record),
    }
    return {name: table for name, table in found.items() if len(table)}


def _covariates_only(record: Record) -> pd.DataFrame:
    covariates = ", ".join(record.run["columns"].get("covariates") or ())
    return stack(
        {"contrast": key.contrast, "covariates": covariates, **estimates(held)}
        for key, held in held_out_cells(record, record.baseline).items()
    )
