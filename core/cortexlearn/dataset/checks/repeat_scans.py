"""Finds scans that are in the table twice, and scans that are likely of the same person."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints

Pair = tuple[int, int]

_EXACT_SEARCH_ROWS = 2000
_SKETCH_COLUMNS = 48
_ALL_PAIRS_ROWS, _DIRECTIONS_SEARCHED = 10_000, 16
_BLOCK_CELLS = 2**22
_STRANGERS = 64
_SAME_PERSON = 0.55
"""Two scans of one person are closer than this share of the distance to near strangers."""
_FEATURES_TO_TELL_A_PERSON = 30
_EDITED_CELLS = 0.02
_ROWS_FOR_SCALE = 2000


def robust_scores(values: Floats) -> tuple[Array, Bools]:
    """Scores about the median, 0 where missing, and which columns have a robust scale."""
    sample = np.sort(values[:: max(len(values) // _ROWS_FOR_SCALE, 1)], axis=0)
    last = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer([0, 0.25, 0.5, 0.75, 1], last)).astype(int)
    least, lower, median, upper, most = np.take_along_axis(sample, places, axis=0)
    robust = (upper > median) & (median > lower)
    scale = np.where(robust, (upper - lower) / 1.349, (most - least) / 2)
    scores = np.clip((values - median) / np.where(scale > 0, scale, 1), -1e6, 1e6)
    return np.nan_to_num(scores.astype(np.float32), copy=False), robust


def find_repeat_scans(values: Floats) -> tuple[list[Pair], list[Pair]]:
    """Pairs of rows that are one scan, and pairs that are merely too alike."""
    scores = np.clip(robust_scores(values)[0], -5, 5)
    rows = np.arange(len(scores))
    pairs = np.unique(np.sort(np.column_stack([rows, _nearest(scores)]), axis=1), axis=0)
    first, second = pairs.T
    present = ~np.isnan(values)
    shared = present[first] & present[second]
    gaps = (scores[first] - scores[second]) * shared
    counts = shared.sum(axis=1)
    distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / np.maximum(counts, 1))
    usual = _distance_to_strangers(scores, first)
    same = _same_scan(values, pairs, crowded=usual < 0.4)
    # Two failed scans are far from everyone, and that makes them no nearer to each other.
    limit = _SAME_PERSON * np.minimum(usual, np.median(usual))
    alike = ~same & (distances < limit) & (counts >= _FEATURES_TO_TELL_A_PERSON)
    return [(a, b) for a, b in pairs[same].tolist()], [(a, b) for a, b in pairs[alike].tolist()]


def _nearest(scores: Array) -> Ints:
    """Each row's nearest other row; in a large cohort, by a random projection."""
    (rows, columns), random = scores.shape, np.random.default_rng(0)
    if rows > _EXACT_SEARCH_ROWS and columns > _SKETCH_COLUMNS:
        scores = scores @ random.standard_normal((columns, _SKETCH_COLUMNS), np.float32)
    # With this extra column, one product gives x·y − |y|²/2, which is largest for the nearest y.
    left = np.column_stack([scores, np.ones(rows, np.float32)])
    right = np.column_stack([scores, -0.5 * np.einsum("ij,ij->i", scores, scores)])
    nearest, best = np.roll(np.arange(rows), 1), np.full(rows, -np.inf)
    for seekers, members in _neighbourhoods(scores, random):
        candidates = right[members]
        for block in np.array_split(seekers, len(seekers) * len(members) // _BLOCK_CELLS + 1):
            closeness = _products(left[block], candidates)
            own = np.searchsorted(members, block).clip(max=len(members) - 1)
            closeness[np.flatnonzero(members[own] == block), own[members[own] == block]] = -np.inf
            closest = closeness.argmax(axis=1)
            found = closeness[np.arange(len(block)), closest]
            better = found > best[block]
            nearest[block[better]], best[block[better]] = members[closest[better]], found[better]
    return nearest


def _neighbourhoods(scores: Array, random: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Rows, and the rows among which they look. All pairs grow too fast for a biobank.

    There each row belongs to the direction that it is closest to, and looks in its closest few.
    """
    everyone = np.arange(len(scores))
    if len(scores) <= _ALL_PAIRS_ROWS:
        yield everyone, everyone
        return
    directions = scores[random.choice(len(scores), math.isqrt(len(scores)), replace=False)]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-30
    blocks = np.array_split(scores, len(scores) * len(directions) // _BLOCK_CELLS + 1)
    closest = np.vstack(
        [np.argsort(-block @ directions.T)[:, :_DIRECTIONS_SEARCHED].copy() for block in blocks]
    )
    seekers = np.argsort(closest.ravel(), kind="stable") // _DIRECTIONS_SEARCHED
    for direction, rows in enumerate(np.split(seekers, np.cumsum(np.bincount(closest.ravel())))):
        if len(members := rows[closest[rows, 0] == direction]):
            yield rows, members


def _products(left: Array, right: Array) -> Array:
    """Of each row with each. A small one is done before BLAS could wake its threads."""
    small = left.size * len(right) < 2**23
    products: Array = np.einsum("ik,jk->ij", left, right) if small else left @ right.T
    return products


def _distance_to_strangers(scores: Array, rows: Ints) -> Array:
    """How far each of `rows` is from the nearest tenth of an even sample of the cohort."""
    own, sample = scores[rows], scores[:: max(len(scores) // _STRANGERS, 1)]
    squares = (own**2).sum(1)[:, None] + (sample**2).sum(1) - 2 * _products(own, sample)
    place = min(max(len(sample) // 10, 2), len(sample) - 1)
    distances: Array = np.sqrt(np.abs(np.sort(squares, axis=1)[:, place]) / scores.shape[1])
    return distances


def _same_scan(values: Floats, pairs: Ints, crowded: Bools) -> Bools:
    """Which pairs agree up to rounding, in more values than chance could explain.

    Where strangers are `crowded` together the columns move as one, so only rare values count.
    """
    glance = values[:, :: max(values.shape[1] // 12, 1)]
    same: Bools = np.asarray(_differ(*glance[pairs.T]).mean(axis=1) < 0.5)
    if same.any():
        first, second = values[pairs[same].T]
        differ = _differ(first, second)
        agreed = np.where(differ | np.isnan(second), np.nan, first)
        surprise = _surprise(
            values, agreed, _slack(first, second), np.where(crowded[same], 0.01, 0.4)
        )
        needed = 2 * np.log10(len(values)) + 5  # one cohort in 100,000 has such a pair by chance
        same[same] = (differ.mean(axis=1) <= _EDITED_CELLS) & (surprise > needed)
    return same


def _differ(first: Floats, second: Floats) -> Bools:
    return np.abs(first - second) > _slack(first, second)


def _slack(first: Floats, second: Floats) -> Floats:
    """How far rounding alone can set two values apart."""
    # A large number kept to three significant digits ends in zeros that are not its own.
    relative = np.where((first % 10 == 0) | (second % 10 == 0), 5e-3, 1e-6)
    decimals = np.maximum(_last_digit(first), _last_digit(second)) * 0.5001
    slack: Floats = np.maximum(decimals, relative * np.abs(first))
    return slack


def _last_digit(values: Floats) -> Floats:
    """The unit of each value's last decimal: 0.01 for 2.56, and 1 for a whole number."""
    units = np.full(values.shape, 1e-7)
    for decimals in range(6, -1, -1):
        units[np.abs(np.round(values, decimals) - values) < 1e-10] = 10.0**-decimals
    return units


def _surprise(values: Floats, agreed: Floats, slack: Floats, common: Floats) -> Floats:
    """Minus the log10 of the chance that a stranger agrees as well with each row of `agreed`."""
    total = np.zeros(len(agreed))
    distinct = {hash(column.tobytes()): j for j, column in enumerate(values.T)}
    for column in distinct.values():  # a copied column counts once
        ordered = np.sort(values[:, column])
        ordered = ordered[~np.isnan(ordered)]
        if len(ordered) < 2 or ordered[0] == ordered[-1]:
            continue
        value, margin = agreed[:, column], slack[:, column]
        within = np.searchsorted(ordered, value + margin) - np.searchsorted(ordered, value - margin)
        chance = np.maximum((within - 2) / len(ordered), margin / ordered.std())
        total -= np.log10(np.where((chance < common) & ~np.isnan(value), chance, 1))
    return total
