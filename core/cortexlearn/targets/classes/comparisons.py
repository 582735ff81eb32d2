"""Pipelines against each other, on the folds that they share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn.persistence.record import AUTO, PIPELINE, Record
from cortexlearn.statistics.group_tests import t_p_value
from cortexlearn.statistics.significance import holm, t_margin
from cortexlearn.targets.classes.held_out import Columns, HeldOut, Key, stack
from cortexlearn.targets.classes.intervals import MANY_FOLDS, chance_level, variance_inflation
from cortexlearn.targets.classes.metrics import Metric, midranks
from cortexlearn.targets.classes.summary import study_metric


def fold_scores(held: HeldOut, metric: Metric) -> Floats:
    """Each fold's score, such that their mean is the cell's.

    It is the cell's score plus the influence of the fold's subjects on it. That is the plain score
    of equal, stratified folds, and is also defined for a fold of one subject.
    """
    split, n_splits = held.splits, held.splits.max() + 1
    if metric == "auc":
        credit = np.zeros(len(held.y))
        for rows in held.blocks:
            credit[rows] = _auc_credit(held.take(rows)) / len(held.blocks)
        return np.asarray(np.bincount(split, credit) * (n_splits if held.blocks else np.nan))
    stratum = held.y if metric == "balanced_accuracy" else np.zeros_like(held.y)
    right, sizes = held.predicted == held.y, np.bincount(stratum)
    recall = np.bincount(stratum, right) / sizes
    influence = (right - recall[stratum]) / (sizes[stratum] * len(sizes))
    return np.asarray(recall.mean() + np.bincount(split, influence) * n_splits)


def _auc_credit(held: HeldOut) -> Floats:
    """Each row's part of the AUC: an equal share, plus its influence by DeLong's placements."""
    credit = np.zeros(len(held.y))
    for code in held.targets.values():
        scores, inside = held.scores[:, code], held.y == code
        ranks, pairs = midranks(scores), inside.sum() * (~inside).sum()
        wins = (ranks[inside] - midranks(scores[inside])) / pairs
        losses = (ranks[~inside] - midranks(scores[~inside])) / pairs
        credit += wins.sum() / len(credit)
        credit[inside] += wins - wins.mean()
        credit[~inside] -= losses - losses.mean()
    return credit / len(held.targets)


def comparisons(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """Nadeau and Bengio's corrected t test of every pair of nested cells in a contrast."""
    parts = []
    for contrast in record.run["contrasts"]:
        rivals = {
            k: held for k, held in cells.items() if k.contrast == contrast and not k.optimistic
        }
        if len(rivals) > 1:
            parts.append({"contrast": contrast, **compare_cells(rivals, study_metric(record))})
    table = stack(parts)
    return table.assign(p_corrected=holm(table["p_value"].to_numpy())) if parts else table


def compare_cells(rivals: Mapping[Key, HeldOut], metric: Metric) -> Columns:
    """Every pair of cells that share their folds, the better of each as `a`."""
    scores = np.array([fold_scores(held, metric) for held in rivals.values()])
    means, df = scores.mean(axis=1), scores.shape[1] - 1
    best_first = np.argsort(-means, kind="stable")
    a, b = (best_first[side] for side in np.triu_indices(len(scores), 1))
    error = _errors(list(rivals.values()), scores)[a, b]
    difference = tested = means[a] - means[b]
    if (held := next(iter(rivals.values()))).n_folds > MANY_FOLDS:
        # Leave-one-out can fall far below chance, and beating such a score proves nothing.
        tested = np.maximum(means[a] - np.maximum(means[b], chance_level(held, metric)), 0)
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
        "df": df,
        "p_value": t_p_value(tested / error, df),
    }


def _errors(cells: Sequence[HeldOut], scores: Floats) -> Floats:
    """The standard error of the difference between each two rows of fold scores."""
    covariance, n_folds = np.cov(scores), cells[0].n_folds
    variance = np.maximum(np.diag(covariance) + np.diag(covariance)[:, None] - 2 * covariance, 0)
    inflation = np.array([variance_inflation(held) for held in cells])
    # Nadeau and Bengio's factor alone rejects too often with repeated or many folds.
    factor = np.maximum(
        1 / scores.shape[1] + 1 / (n_folds - 1), (inflation + inflation[:, None]) / 2 / n_folds
    )
    # A few folds can agree exactly by luck, but no difference is known to within one subject.
    return np.asarray(np.maximum(np.sqrt(variance * factor), 1 / cells[0].n_subjects))


def choices(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """How many outer folds chose each pipeline, the most often chosen first."""
    parts: list[Columns] = []
    for contrast in (key.contrast for key in cells if key.auto and not key.optimistic):
        folds = record.folds
        folds = folds[(folds["contrast"] == contrast) & (folds["classifier"] == AUTO)]
        chosen = list(zip(*(folds[f"chosen_{name}"] for name in PIPELINE), strict=True))
        counts = {
            key[1:4]: chosen.count(key[1:4])
            for key in cells
            if key.contrast == contrast and not key.auto and not key.optimistic
        }
        parts += [
            {
                "contrast": contrast,
                **dict(zip(PIPELINE, pipeline, strict=True)),
                "folds": count,
                "share": count / len(chosen),
            }
            for pipeline, count in sorted(counts.items(), key=lambda item: -item[1])
        ]
    return stack(parts)
