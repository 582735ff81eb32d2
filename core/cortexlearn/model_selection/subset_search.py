"""Searches of the subsets of a pool. Columns are places in the pool, 0 being the best ranked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeAlias

import numpy as np

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn.plugin.sweep import Subsets
from cortexlearn.study.settings import SearchSettings

SubsetScorer: TypeAlias = Callable[[Ints, Subsets], Floats]
"""Given columns, and subsets of the places in them, the validation score of each subset."""

_BATCH = 4096


class Found(NamedTuple):
    """A subset and its score."""

    score: float
    columns: tuple[int, ...]


def search(
    searching: SearchSettings, pool: int, sizes: Collection[int], score: SubsetScorer
) -> dict[int, Found]:
    """The best subset found of each of the allowed `sizes` that the search reached."""
    if searching.search == "exhaustive":
        return {size: _best_of_all(pool, size, score) for size in sizes}
    best: dict[int, Found] = {}
    chosen: tuple[int, ...] = ()
    record, idle = -np.inf, 0
    while len(chosen) < max(sizes) and idle < searching.patience:
        step = _add_one(chosen, pool, score)
        chosen = step.columns
        if len(chosen) not in best or step.score > best[len(chosen)].score:
            best[len(chosen)] = step
        while searching.search == "floating" and len(chosen) > 2:
            step = _drop_one(chosen, score)
            if step.score <= best[len(step.columns)].score:
                break
            chosen = step.columns
            best[len(chosen)] = step
        if scores := [found.score for size, found in best.items() if size in sizes]:
            record, idle = (max(scores), 0) if max(scores) > record else (record, idle + 1)
    return {size: best[size] for size in sorted(best) if size in sizes}


def _add_one(chosen: tuple[int, ...], pool: int, score: SubsetScorer) -> Found:
    rest = [column for column in range(pool) if column not in chosen]
    subsets = Subsets(np.full(len(rest), len(chosen)), np.arange(len(chosen), pool)[:, None].copy())
    scores = score(np.array([*chosen, *rest]), subsets)
    return Found(float(scores.max()), (*chosen, rest[scores.argmax()]))


def _drop_one(chosen: tuple[int, ...], score: SubsetScorer) -> Found:
    # The first combination would only undo the last addition.
    return _best(list(itertools.combinations(chosen, len(chosen) - 1))[1:], score)


def _best_of_all(pool: int, size: int, score: SubsetScorer) -> Found:
    subsets = list(itertools.combinations(range(pool), size))
    batches = (_best(subsets[at : at + _BATCH], score) for at in range(0, len(subsets), _BATCH))
    return max(batches, key=lambda found: found.score)


def _best(subsets: list[tuple[int, ...]], score: SubsetScorer) -> Found:
    columns, places = np.unique(subsets, return_inverse=True)
    none_shared = np.zeros(len(subsets), dtype=np.int64)
    scores = score(columns, Subsets(none_shared, places.reshape(len(subsets), -1)))
    return Found(float(scores.max()), subsets[scores.argmax()])
