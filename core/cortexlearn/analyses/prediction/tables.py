"""The statistics of a record's predictions, over every kind of target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn._utils.names import match_name
from cortexlearn.analyses.prediction.importance import (
    importance,
    importance_by_classifier,
    importance_sums,
    stability,
)
from cortexlearn.anatomy.spellings import HOLES
from cortexlearn.record.cells import KEYS, NESTED, PIPELINE, STACKED, rows_by_cell
from cortexlearn.record.record import Record
from cortexlearn.statistics.group_tests import t_p_value
from cortexlearn.statistics.resampled import paired_difference
from cortexlearn.statistics.significance import Estimate, t_margin
from cortexlearn.targets import TARGET_KINDS

_ALONE: dict[str, list[Sequence[str]]] = {  # each is the sum of the first list that the data have
    "head size": [["eTIV"], ["sTIV"]],
    "surface holes": [HOLES[:1], HOLES[1:]],
}


def prediction_files(record: Record) -> dict[str, pd.DataFrame]:
    """Each kind of target's summary, and the importance of features."""
    summaries = {f"{kind.summary_name}.csv": kind.summary(record) for kind in TARGET_KINDS}
    return {**summaries, "importance.parquet": with_verdicts(record, importance(record))}


def prediction_tables(record: Record) -> dict[str, pd.DataFrame]:
    """The tables by name. None holds a subject's id."""
    if (features := importance(record)).empty:
        return {}
    tables = {
        **{name: table for kind in TARGET_KINDS for name, table in kind.tables(record).items()},
        "choices": build_frame(_choices(record)),
        "added_value": build_frame(_added_value(record)),
        "scored_alone": build_frame(scored_alone(record)),
        "stability": stability(record),
        "importance_by_region": importance_sums(features, ["atlas", "region", "hemisphere"]),
        "importance_by_measure": importance_sums(features, ["measure"]),
        "importance_by_hemisphere": importance_sums(features, ["hemisphere"]),
        "importance_by_classifier": importance_by_classifier(features),
    }
    return {name: with_verdicts(record, table) for name, table in tables.items()}


def with_verdicts(record: Record, table: pd.DataFrame) -> pd.DataFrame:
    """A table about cells with each row's `verdict`, so that it cannot be read without it."""
    if list(table.columns[: len(KEYS)]) not in [list(kind.keys) for kind in TARGET_KINDS]:
        return table
    summaries = (kind.summary(record) for kind in TARGET_KINDS)
    known = {k: s["verdict"].iat[rows[0]] for s in summaries for k, rows in rows_by_cell(s).items()}
    verdicts = np.empty(len(table), object)
    for key, rows in rows_by_cell(table).items():
        verdicts[rows] = known.get(key)
    return table.assign(verdict=verdicts)


def _choices(record: Record) -> Iterator[Columns]:
    """How many outer folds chose each pipeline, the most often chosen first."""
    folds = record.frame("folds")
    cells = {key: rows for key, rows in rows_by_cell(folds).items() if not key.optimistic}
    for auto, rows in cells.items():
        if not auto.auto:
            continue
        chosen = list(
            folds.iloc[rows][[f"chosen_{name}" for name in PIPELINE]].itertuples(index=False)
        )
        rivals = [key[1:4] for key in cells if key.contrast == auto.contrast and not key.auto]
        for pipeline in sorted(rivals, key=lambda pipeline: -chosen.count(pipeline)):
            yield {
                "contrast": auto.contrast,
                **dict(zip(PIPELINE, pipeline, strict=True)),
                "folds": chosen.count(pipeline),
                "share": chosen.count(pipeline) / len(chosen),
            }


def scored_alone(record: Record) -> Iterator[Columns]:
    """Head size and surface holes. The disease may cause them, so no score is adjusted for them."""
    measured = record.features.frame.filter(["eTIV", "sTIV", *HOLES])
    numbers = (
        record.participants.assign(**measured).select_dtypes("number").dropna(axis=1, how="all")
    )
    for measure, choices in _ALONE.items():
        found = ([match_name(name, numbers) for name in names] for names in choices)
        if columns := next(filter(all, found), None):
            values = numbers[columns].to_numpy(float).sum(axis=1)
            for kind in TARGET_KINDS:
                for row in kind.score_alone(record, values):
                    yield {"contrast": row["contrast"], "measure": measure, **row}


def _added_value(record: Record) -> Iterator[Columns]:
    """Each stack's adjusted score less that of the stack without one member, on the same folds."""
    for kind in TARGET_KINDS:
        if (ablations := record.frame(f"{kind.prefix}ablations")).empty:
            continue
        predictions = record.frame(f"{kind.prefix}predictions")
        stacks = predictions[predictions[kind.keys[3]] == STACKED]
        whole = kind.fold_scores(record, stacks)
        for key, without in kind.fold_scores(record, ablations).items():
            stack = whole[key._replace(selector=STACKED, classifier=STACKED, protocol=NESTED)]
            gain, error, df = paired_difference(stack, without)
            margin = float(t_margin(error, df))
            yield {
                "contrast": key.contrast,
                "stack": key.feature_set,
                "member": key.classifier,
                "metric": stack.metric,
                "score_with": stack.scores.mean(),
                "score_without": without.scores.mean(),
                **Estimate(gain, gain - margin, gain + margin).columns("difference"),
                "p_value": float(t_p_value(gain / error, df)),
            }
