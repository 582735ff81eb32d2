"""Cells: the rows of a stored frame that belong to one target, pipeline and protocol."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Ints

PIPELINE = ["feature_set", "selector", "classifier"]
KEYS = ["contrast", *PIPELINE, "protocol"]
AUTO = "auto"
NESTED, LEAKY, LEAKY_SHUFFLED = "nested", "leaky", "leaky_shuffled"
STACKED, WITHOUT = "stack", "without"
"""In place of a selector: a whole stack, or one without the member named as the classifier."""


class Key(NamedTuple):
    """The name of a cell. For a continuous target, its name and regressor fill these too."""

    contrast: str
    feature_set: str
    selector: str
    classifier: str
    protocol: str

    @property
    def optimistic(self) -> bool:
        """Whether the protocol let held-out subjects into a choice."""
        return self.protocol != NESTED

    @property
    def auto(self) -> bool:
        """Whether this is the choice among pipelines."""
        return self.feature_set == self.selector == self.classifier == AUTO

    def marked(self) -> dict[str, Any]:
        """The first columns of a table that may hold leaky cells."""
        return {**self._asdict(), "optimistic": self.optimistic}


def split_numbers(repeat: Ints, fold: Ints) -> Ints:
    """A number from 0 for each pair of repeat and fold, in their order."""
    pair = repeat * (fold.max() + 1) + fold
    return np.asarray(np.cumsum(np.bincount(pair) > 0)[pair] - 1)


def rows_by_cell(frame: pd.DataFrame) -> dict[Key, Ints]:
    """The rows of each cell, in order of first appearance. The keys are the first columns."""
    if frame.empty:
        return {}
    columns = [pd.factorize(frame[name]) for name in frame.columns[: len(KEYS)]]
    flat = np.ravel_multi_index([c for c, _ in columns], [len(names) for _, names in columns])
    cell, _ = pd.factorize(flat)
    parts = np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell))[:-1])
    return {Key(*(str(names[c[rows[0]]]) for c, names in columns)): rows for rows in parts}


def headline_keys(keys: Iterable[Key]) -> list[Key]:
    """For each contrast, `auto` or else its only nested pipeline."""
    chosen: dict[str, Key] = {}
    for key in keys:
        if not key.optimistic and (key.auto or key.contrast not in chosen):
            chosen[key.contrast] = key
    return list(chosen.values())
