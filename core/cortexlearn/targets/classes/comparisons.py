"""Pipelines against each other, on the folds that they share."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.cells import PIPELINE, Key
from cortexlearn.record.record import Record
from cortexlearn.statistics.group_tests import t_p_value
from cortexlearn.statistics.resampled import MANY_FOLDS, FoldScores, paired_difference
from cortexlearn.statistics.significance import holm, t_margin
from cortexlearn.study.settings import Metric
from cortexlearn.targets.classes.held_out import HeldOut
from cortexlearn.targets.classes.intervals import guessing, variance_inflation


def fold_scores(held: HeldOut, metric: Metric, weights: Floats | None = None) -> Floats:
    """Each fold's score, such that their mean is the cell's.

    It is the cell's score plus the influence of the fold's subjects on it. That is the plain score
    of equal, stratified folds, and is also defined for a fold of one subject.
    `weights` apply to AUC.
    """
    split, n_splits = held.splits, held.splits.max() + 1
    if metric == "auc":
        area, influence = held.auc(weights)
        return np.asarray(area + np.bincount(split, influence) * n_splits)
    stratum = held.y if metric == "balanced_accuracy" else np.zeros_like(held.y)
    right, sizes = held.predicted == held.y, np.bincount(stratum)
    recall = np.bincount(stratum, right) / sizes
    influence = (right - recall[stratum]) / (sizes[stratum] * len(sizes))
    return np.asarray(recall.mean() + np.bincount(split, influence) * n_splits)


def comparisons(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """Nadeau and Bengio's corrected t test of every pair of nested cells in a contrast."""
    parts = []
    for contrast in record.run.contrasts:
        rivals = {
            k: held for k, held in cells.items() if k.contrast == contrast and not k.optimistic
        }
        if len(rivals) > 1:
            parts.append(
                {"contrast": contrast, **compare_cells(rivals, record.run.study.validation.metric)}
            )
    table = build_frame(parts)
    return table.assign(p_corrected=holm(table["p_value"].to_numpy())) if parts else table


def comparable(held: HeldOut, metric: Metric, weights: Floats | None = None) -> FoldScores:
    """A cell's fold scores, with what a comparison needs to know of them."""
    scores = fold_scores(held, metric, weights)
    return FoldScores(metric, scores, held.n_folds, variance_inflation(held), 1 / held.n_subjects)


def compare_cells(rivals: Mapping[Key, HeldOut], metric: Metric) -> Columns:
    """Every pair of cells that share their folds, the better of each as `a`."""
    cells = [comparable(held, metric) for held in rivals.values()]
    means = np.array([cell.scores.mean() for cell in cells])
    best_first = np.argsort(-means, kind="stable")
    a, b = (best_first[side] for side in np.triu_indices(len(cells), 1))
    pairs = [paired_difference(cells[i], cells[j]) for i, j in zip(a, b, strict=True)]
    difference, error, df = np.array(pairs).T
    tested = difference
    if (held := next(iter(rivals.values()))).n_folds > MANY_FOLDS:
        # Leave-one-out can fall far below chance, and beating such a score proves nothing.
        tested = np.maximum(means[a] - np.maximum(means[b], guessing(held, metric)), 0)
    names = {name: np.array([getattr(key, name) for key in rivals], object) for name in PIPELINE}
    return {
        **{f"{name}_a": values[a] for name, values in names.items()},
        **{f"{name}_b": values[b] for name, values in names.items()},
        "metric": metric,
        "score_a": means[a],
        "score_b": means[b],
        "difference": difference,
        "difference_low": tested - t_margin(error, df),
        "difference_high": difference + t_margin(error, df),
        "t": tested / error,
        "df": df.astype(int),
        "p_value": t_p_value(tested / error, df),
    }
