"""What the built-in sweeps share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from cortexlearn import Floats, Subsets, Sweep


def grouped(sweep: Sweep, key: Callable[[Mapping[str, Any]], Hashable]) -> list[list[int]]:
    """The places of the settings, in groups that one computation serves."""
    groups: dict[Hashable, list[int]] = {}
    for place, setting in enumerate(sweep.settings):
        groups.setdefault(key(setting), []).append(place)
    return list(groups.values())


def subset_sums(values: Floats, subsets: Subsets) -> Floats:
    """Sums over each subset's columns: (..., columns) to (..., subsets)."""
    running = np.zeros((*values.shape[:-1], subsets.shared[-1] + 1))
    np.cumsum(values[..., : subsets.shared[-1]], axis=-1, out=running[..., 1:])
    return np.asarray(running[..., subsets.shared] + values[..., subsets.extra].sum(axis=-1))


def selections(subsets: Subsets) -> Iterator[Any]:
    """Each subset as an index: a slice where that will do, so that no columns are copied."""
    if subsets.extra.shape[1]:
        return iter(subsets)
    return (slice(size) for size in subsets.shared.tolist())


def as_scores(per_class: Floats) -> Floats:
    """Values with a last axis of classes, in the form that a sweep returns."""
    return per_class[..., 1] - per_class[..., 0] if per_class.shape[-1] == 2 else per_class
