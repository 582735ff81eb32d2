"""The summary and the tables of a record's continuous targets."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.frames import Columns, build_frame, codes
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.record.categories import breakdown_levels
from cortexlearn.record.cells import NESTED, headline_keys, rows_by_cell
from cortexlearn.record.record import Record, once_per_record
from cortexlearn.record.summary import summarise
from cortexlearn.statistics.significance import Estimate, t_margin
from cortexlearn.targets.continuous.held_out import KEYS, YARDSTICK, HeldOutValues, held_out_cells


@once_per_record
def summary(record: Record) -> pd.DataFrame:
    """Each cell's metrics and intervals, and the permutation test of its correlation."""
    cells = held_out_cells(record, record.frame("regression_predictions"))
    found = {key: {**held.estimates(), **held.adjusted_estimates()} for key, held in cells.items()}
    return summarise(record, KEYS, found, record.frame("regression_permutations"), "r", YARDSTICK)


def tables(record: Record) -> dict[str, pd.DataFrame]:
    """The tables by name. None holds a subject's id."""
    if not record.run.targets:
        return {}
    curves, covariates = record.frame("regression_curves"), ", ".join(record.run.columns.covariates)
    return {
        "regression_residuals": build_frame(_residuals(record)),
        "regression_gaps": build_frame(_gaps(record)),
        "regression_feature_counts": curves.assign(optimistic=curves["protocol"] != NESTED),
        "regression_covariates_only": build_frame(
            {"target": key.contrast, "covariates": covariates, **held.estimates()}
            for key, held in held_out_cells(record, record.frame("regression_baseline")).items()
        ),
        "regression_learning_curve": record.frame("regression_learning"),
    }


def score_alone(record: Record, values: Floats) -> Iterator[Columns]:
    """The correlation of one measure of the scans with each target."""
    for target, frame in _headlines(record):
        frame = frame.drop_duplicates("row")
        frame = frame[~np.isnan(values[frame["row"]])]
        if len(frame) >= FEWEST_SHOWN:
            y, row, person = (frame[name].to_numpy() for name in ("truth", "row", "person"))
            held = HeldOutValues(y, values[row], row * 0, row * 0, row, person, False)
            yield {"contrast": target, "metric": "r", **held.correlation().columns("score")}


def _headlines(record: Record) -> Iterator[tuple[str, pd.DataFrame]]:
    frame = record.frame("regression_predictions")
    cells = rows_by_cell(frame)
    for key in headline_keys(cells):
        yield key.contrast, _with_people(record, frame.iloc[cells[key]])


def _with_people(record: Record, frame: pd.DataFrame) -> pd.DataFrame:
    row = codes(frame["subject"], record.participants.index)
    return frame.assign(row=row, person=record.person_codes[row])


def _by_person(frame: pd.DataFrame, values: pd.Series) -> Floats:
    return np.asarray(values.groupby(frame["person"].to_numpy()).mean(), dtype=np.float64)


def _mean(values: Floats) -> Estimate:
    margin = float(t_margin(values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1))
    return Estimate(float(values.mean()), values.mean() - margin, values.mean() + margin)


def _residuals(record: Record) -> Iterator[Columns]:
    """The headline's errors within each level of sex, site and the study's breakdowns."""
    levels = list(breakdown_levels(record))
    for target, frame in _headlines(record):
        for column, level, member in levels:
            part = frame[member[frame["row"]]]
            if part["person"].nunique() >= FEWEST_SHOWN:
                error = part["predicted"] - part["truth"]
                yield {
                    "target": target,
                    "column": column,
                    "level": level,
                    "n": part["subject"].nunique(),
                    **_mean(_by_person(part, error)).columns("residual"),
                    **_mean(_by_person(part, error.abs())).columns("mae"),
                }


def _gaps(record: Record) -> Iterator[Columns]:
    """Each group's mean corrected gap, and Welch's test of others against the training groups."""
    label, outside = record.run.columns.label, record.frame("regression_others")
    for target, fitted in _headlines(record) if label else ():
        others = (
            _with_people(record, outside[outside["target"] == target]) if len(outside) else None
        )
        reference = _by_person(fitted, fitted["gap"])
        for trained, frame in ((True, fitted), (False, others)):
            if frame is None:
                continue
            for group, part in frame.groupby(record.participants[label].to_numpy()[frame["row"]]):
                if len(gaps := _by_person(part, part["gap"])) >= FEWEST_SHOWN:
                    yield {
                        "target": target,
                        "group": group,
                        "trained": trained,
                        "n": len(gaps),
                        **_mean(gaps).columns("gap"),
                        **_welch(gaps, None if trained else reference),
                    }


def _welch(a: Floats, b: Floats | None) -> Columns:
    if b is None:
        return {**Estimate().columns("difference"), "p_value": np.nan}
    from scipy.stats import ttest_ind

    test = ttest_ind(a, b, equal_var=False)
    found = Estimate(float(a.mean() - b.mean()), *test.confidence_interval())
    return {**found.columns("difference"), "p_value": float(test.pvalue)}
