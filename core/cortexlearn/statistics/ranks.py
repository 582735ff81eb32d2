"""Ranks of many rows at once."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Floats


def midranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis, tied values sharing their mean rank.

    Equal to `scipy.stats.rankdata`, whose import adds over a fifth to a small study
    (tests/benchmarks/bench_libraries.py).
    """
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    count = values.shape[-1]
    place = np.arange(count)
    starts = np.ones(values.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.maximum.accumulate(np.where(starts, place, 0), axis=-1)
    ends = np.where(np.roll(starts, -1, axis=-1), place, count)
    last = np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last) / 2 + 1, axis=-1)
    return ranks
