"""The summary and the tables of a record's contrasts."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.cells import KEYS, NESTED, Key
from cortexlearn.record.record import Record, once_per_record
from cortexlearn.record.summary import summarise
from cortexlearn.targets.classes import diagnostics
from cortexlearn.targets.classes.breakdowns import breakdowns
from cortexlearn.targets.classes.comparisons import comparisons
from cortexlearn.targets.classes.held_out import HeldOut, held_out_cells
from cortexlearn.targets.classes.intervals import adjusted_estimates, estimates
from cortexlearn.targets.classes.metrics import YARDSTICK


@once_per_record
def predicted_cells(record: Record) -> dict[Key, HeldOut]:
    """Every cell's held-out predictions."""
    return held_out_cells(record, record.frame("predictions"))


@once_per_record
def summary(record: Record) -> pd.DataFrame:
    """Each cell's metrics, intervals and permutation test."""
    found = {
        key: {**estimates(held), **adjusted_estimates(held)}
        for key, held in predicted_cells(record).items()
    }
    metric = record.run.study.validation.metric
    return summarise(record, KEYS, found, record.frame("permutations"), metric, YARDSTICK)


def tables(record: Record) -> dict[str, pd.DataFrame]:
    """The tables by name. None holds a subject's id."""
    cells, curves = predicted_cells(record), record.frame("curves")
    if not cells:
        return {}

    def each_cell(describe: Callable[[HeldOut], Iterable[Columns]]) -> pd.DataFrame:
        return build_frame(
            {**key.marked(), **part} for key, held in cells.items() for part in describe(held)
        )

    return {
        "confusion": each_cell(diagnostics.confusion),
        "predictive_values": each_cell(diagnostics.predictive_values),
        "calibration": each_cell(diagnostics.calibration),
        "roc": each_cell(diagnostics.roc),
        "feature_counts": curves.assign(optimistic=curves["protocol"] != NESTED),
        "comparisons": comparisons(record, cells),
        "covariates_only": _covariates_only(record),
        "breakdowns": breakdowns(record, cells),
        "learning_curve": record.frame("learning"),
    }


def _covariates_only(record: Record) -> pd.DataFrame:
    covariates = ", ".join(record.run.columns.covariates)
    return build_frame(
        {"contrast": key.contrast, "covariates": covariates, **estimates(held)}
        for key, held in held_out_cells(record, record.frame("baseline")).items()
    )
