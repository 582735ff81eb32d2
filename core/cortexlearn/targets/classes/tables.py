"""The summary and the tables of a record's contrasts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.cells import KEYS, NESTED, Key, headline_keys
from cortexlearn.record.record import Record, once_per_record
from cortexlearn.record.summary import summarise
from cortexlearn.targets.classes import diagnostics
from cortexlearn.targets.classes.breakdowns import breakdowns
from cortexlearn.targets.classes.comparisons import comparisons
from cortexlearn.targets.classes.held_out import HeldOut, held_out_cells
from cortexlearn.targets.classes.intervals import adjusted_estimates, auc_estimate, estimates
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
        "predictive_values": _with_thresholds(record, each_cell(diagnostics.predictive_values)),
        "calibration": each_cell(diagnostics.calibration),
        "net_benefit": each_cell(diagnostics.net_benefit),
        "roc": each_cell(diagnostics.roc),
        "feature_counts": curves.assign(optimistic=curves["protocol"] != NESTED),
        "comparisons": comparisons(record, cells),
        "covariates_only": _covariates_only(record),
        "breakdowns": breakdowns(record, cells),
        "learning_curve": record.frame("learning"),
    }


def _with_thresholds(record: Record, table: pd.DataFrame) -> pd.DataFrame:
    """Adds the probability at which `predicted` changes class, as a median over the predictions."""
    if "threshold" not in (predictions := record.frame("predictions")):
        return table.assign(threshold=np.nan)
    return table.join(predictions.groupby(KEYS, observed=True)["threshold"].median(), on=KEYS)


def score_alone(record: Record, values: Floats) -> Iterator[Columns]:
    """The AUC of one measure of the scans for each contrast, in the direction that is better."""
    cells = predicted_cells(record)
    for key in headline_keys(cells):
        held = cells[key].take((cells[key].repeat == 0) & ~np.isnan(values[cells[key].subject]))
        if held.complete:
            own = values[held.subject]
            means = np.bincount(held.y, own) / np.bincount(held.y)
            scores = np.outer(own, np.sign(means - means.mean()))
            held = replace(held, scores=scores, fold=held.repeat, cross_validated=False)
            yield {
                "contrast": key.contrast,
                "metric": "auc",
                **auc_estimate(held, 1.0).columns("score"),
                "higher_in": held.classes[::-1][int(means.argmax())],
            }


def _covariates_only(record: Record) -> pd.DataFrame:
    covariates = ", ".join(record.run.columns.covariates)
    return build_frame(
        {"contrast": key.contrast, "covariates": covariates, **estimates(held)}
        for key, held in held_out_cells(record, record.frame("baseline")).items()
    )
