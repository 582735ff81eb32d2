"""Which features the outer folds used, how much, and how steadily."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.analyses.prediction.asymmetries import by_side, left_shares
from cortexlearn.anatomy.columns import anatomy
from cortexlearn.anatomy.feature import Feature
from cortexlearn.record.cells import PIPELINE, Key, rows_by_cell, split_numbers
from cortexlearn.record.record import Record, once_per_record

TOP = 10


@dataclass(frozen=True)
class Selections:
    """One cell's rows of `selections.parquet`. `feature` is a place in `names`."""

    key: Key
    names: list[str]
    n_folds: int
    n_repeats: int
    split: Ints
    feature: Ints
    selected: Bools
    rank: Floats
    importance: Floats
    weight: Floats
    pattern: Floats

    def total(self, values: Floats | Bools) -> Floats:
        """Each feature's sum over folds."""
        known = np.where(np.isnan(values), 0.0, values)
        return np.bincount(self.feature, known, len(self.names)).astype(float)

    def scaled_weights(self) -> Floats:
        """Each fold's weights at the folds' median length, so that no fold rules their mean."""
        lengths = np.sqrt(np.bincount(self.split, np.nan_to_num(self.weight) ** 2))
        usual = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
        return np.asarray(self.weight * usual / np.where(lengths > 0, lengths, 1)[self.split])

    @property
    def shared(self) -> float:
        """The mean share of one fold's training rows that another fold has too."""
        folds = self.n_folds / self.n_repeats
        same_repeat = (folds - 1) / max(self.n_folds - 1, 1)
        return same_repeat * (folds - 2) / max(folds - 1, 1) + (1 - same_repeat) * (1 - 1 / folds)

    def mean(self, values: Floats) -> Floats:
        """The mean over the folds that give any such value, with 0 where a feature has none.

        NaN unless half of the folds do: a few linear folds do not speak for an `auto` row.
        """
        folds = np.count_nonzero(np.bincount(self.split[~np.isnan(values)]))
        return self.total(values) / (folds if 2 * folds >= self.n_folds else np.nan)


def selections(record: Record) -> Iterator[Selections]:
    """The selections of each nested cell."""
    frame, sets = record.frame("selections"), record.run.feature_sets
    if not (cells := rows_by_cell(frame)):
        return
    feature, stored = pd.factorize(frame["feature"])
    stored = np.asarray(stored, dtype=object)
    repeat, fold = (frame[name].to_numpy(np.int64) for name in ("repeat", "fold"))
    selected = frame["selected"].to_numpy(bool)
    numbers = {
        name: frame[name].to_numpy(float, na_value=np.nan)
        for name in ("rank", "importance", "weight", "pattern")
    }
    for key, rows in cells.items():
        listed = sets.values() if key.auto else [sets[key.feature_set]]
        names = sorted(set().union(*listed, stored[np.flatnonzero(np.bincount(feature[rows]))]))
        split = split_numbers(repeat[rows], fold[rows])
        place = pd.Index(names).get_indexer(stored)[feature[rows]]
        values = {name: column[rows] for name, column in numbers.items()}
        yield Selections(
            key,
            names,
            int(split.max()) + 1,
            len(set(repeat[rows])),
            split,
            place,
            selected[rows],
            **values,
        )


@once_per_record
def importance(record: Record) -> pd.DataFrame:
    """A row for each nested cell and each feature that it could use, the best first."""
    known = record.known_features
    sides = left_shares(record)
    return build_frame(
        _cell_importance(cell, known, sides[cell.key.contrast]) for cell in selections(record)
    )


def _cell_importance(
    cell: Selections, known: dict[str, Feature], left: Mapping[str, float]
) -> Columns:
    last = len(cell.names)  # the rank of a feature that a fold did not list
    frequency = cell.total(cell.selected) / cell.n_folds
    mean_rank = last + cell.total(cell.rank - last) / cell.n_folds
    with np.errstate(invalid="ignore"):
        pattern = cell.total(cell.pattern) / cell.total(~np.isnan(cell.pattern))
    order = np.lexsort((-np.abs(np.nan_to_num(pattern)), mean_rank, -frequency))
    where = anatomy([known.get(cell.names[i]) or Feature(cell.names[i]) for i in order])
    return {
        **cell.key._asdict(),
        "feature": where.pop("feature"),
        "rank": np.arange(1, last + 1),
        "frequency": frequency[order],
        "frequency_chance": frequency.mean(),
        "weight": cell.mean(cell.scaled_weights())[order],
        "pattern": pattern[order],
        "importance": cell.mean(cell.importance)[order],
        "mean_rank": mean_rank[order],
        **where,
        "left_share": np.array([left.get(cell.names[i], np.nan) for i in order]),
    }


def nogueira(counts: Floats, n_folds: int) -> float:
    """Nogueira's stability from how many folds chose each feature: 1 if all agree.

    NaN where there was no choice, because every fold took every feature.
    """
    frequency = counts / n_folds
    by_chance = frequency.mean() * (1 - frequency.mean())
    if n_folds < 2 or by_chance == 0:
        return np.nan
    return float(1 - np.mean(frequency * (1 - frequency)) * n_folds / (n_folds - 1) / by_chance)


def stability_of_noise(share: float, shared: float) -> float:
    """Nogueira's stability of a t-test filter that keeps this share of features that are noise.

    It is well above 0, because two folds' t values correlate by the share of rows that they have in
    common. Owen's T gives the chance that both pass the threshold.
    """
    if not 0 < share < 1:
        return np.nan
    slope = np.sqrt((1 - shared) / (1 + shared))
    both = 2 * share - 4 * special.owens_t(special.ndtri(share / 2), [slope, 1 / slope]).sum()
    return float((both - share**2) / (share * (1 - share)))


def stability(record: Record) -> pd.DataFrame:
    """How far the outer folds agree on the features used, and on the ten best ranked."""
    return build_frame(
        {
            **cell.key._asdict(),
            "folds": cell.n_folds,
            "candidates": len(cell.names),
            "mean_selected": cell.selected.sum() / cell.n_folds,
            **_agreement("stability", cell, cell.selected),
            **_agreement("stability_top10", cell, cell.rank <= TOP),
        }
        for cell in selections(record)
    )


def _agreement(name: str, cell: Selections, chosen: Bools) -> Columns:
    counts = cell.total(chosen)
    by_chance = stability_of_noise(counts.mean() / cell.n_folds, cell.shared)
    return {name: nogueira(counts, cell.n_folds), f"{name}_chance": by_chance}


def importance_sums(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The importance table summed over the features that share the anatomy `by`."""
    values = table[["importance", "weight", "frequency", "pattern"]].to_numpy(float)
    if "hemisphere" in by:
        table, part = by_side(table)
        values = values[table.index] * part[:, None]
    places = table[by].to_numpy(dtype=object, na_value=None)
    known = pd.notna(places).any(axis=1)
    parts = []
    for key, rows in rows_by_cell(table).items():
        rows = rows[known[rows]]
        if len(rows):
            group, names = pd.factorize(np.fromiter(map(tuple, places[rows]), object, len(rows)))
            parts.append({**key._asdict(), **_sums(group, list(names), by, values[rows])})
    return build_frame(parts)


def _sums(group: Ints, names: list[tuple[str, ...]], by: list[str], values: Floats) -> Columns:
    share, weight, frequency, pattern = values.T
    sums = {
        "features": np.bincount(group),
        "importance": np.bincount(group, share),
        "weight": np.bincount(group, weight),
        "abs_weight": np.bincount(group, np.abs(weight)),
        "frequency": np.bincount(group, frequency),
        "abs_pattern": np.bincount(group, np.abs(np.nan_to_num(pattern))),
    }
    order = np.argsort(-np.nan_to_num(sums["importance"]), kind="stable")
    places = dict(zip(by, np.array(names, dtype=object).T, strict=True))
    return {name: column[order] for name, column in {**places, **sums}.items()}


def importance_by_classifier(table: pd.DataFrame) -> pd.DataFrame:
    """Each classifier's importance of a feature, beside the mean and SD over classifiers."""
    cells = {key: rows for key, rows in rows_by_cell(table).items() if not key.auto}
    if len({key.classifier for key in cells}) < 2:
        return pd.DataFrame()
    columns = ["contrast", *PIPELINE, "feature", "rank", "frequency", "importance"]
    chosen = table.iloc[np.concatenate(list(cells.values()))][columns].reset_index(drop=True)
    shared = ["contrast", "feature_set", "selector", "feature"]
    over_classifiers = chosen.groupby(shared, sort=False, observed=True)["importance"]
    return chosen.assign(
        importance_mean=over_classifiers.transform("mean"),
        importance_sd=over_classifiers.transform("std"),
    )
