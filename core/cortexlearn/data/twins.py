"""Finds scans that are in the table twice, and scans that are likely of the same person."""

from __future__ import annotations

import numpy as np

from cortexlearn.arrays import Array, Floats, Ints

Pair = tuple[int, int]

_EXACT_SEARCH_ROWS = 2000
_SKETCH_COLUMNS = 48
_BLOCK_CELLS = 2**22
_STRANGERS = 64
_SAME_PERSON = 0.5
"""Two scans of one person are closer than this share of the distance to near strangers."""
_FEATURES_TO_TELL_A_PERSON = 30
_SURELY_DIFFERENT = 0.6


def find_twins(values: Floats, scores: Array, people: Ints) -> tuple[list[Pair], list[Pair]]:
    """Pairs of rows of different `people` that are one scan, and pairs that are merely too alike.

    `scores` are the `values` standardised, with 0 for missing.
    """
    nearest = _nearest(scores)
    pairs = np.unique(np.sort(np.column_stack([np.arange(len(scores)), nearest]), axis=1), axis=0)
    pairs = pairs[people[pairs[:, 0]] != people[pairs[:, 1]]]
    shared = ~np.isnan(values[pairs[:, 0]] + values[pairs[:, 1]])
    gaps = (scores[pairs[:, 0]] - scores[pairs[:, 1]]) * shared
    counts = shared.sum(axis=1)
    distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / np.maximum(counts, 1))
    close = distances < _SURELY_DIFFERENT
    pairs, distances, counts = pairs[close], distances[close], counts[close]
    if not len(pairs):
        return [], []
    same = _same_scan(values, pairs)
    usual = _distance_to_strangers(scores, pairs[:, 0])
    alike = ~same & (distances < _SAME_PERSON * usual) & (counts >= _FEATURES_TO_TELL_A_PERSON)
    return [(a, b) for a, b in pairs[same].tolist()], [(a, b) for a, b in pairs[alike].tolist()]


def _nearest(scores: Array) -> Ints:
    """Each row's nearest other row, block by block; in a large cohort, by a random projection."""
    rows, columns = scores.shape
    if rows > _EXACT_SEARCH_ROWS and columns > _SKETCH_COLUMNS:
        shape = (columns, _SKETCH_COLUMNS)
        scores = scores @ np.random.default_rng(0).standard_normal(shape, np.float32)
    # With this extra column, one product gives x·y − |y|²/2, which is largest for the nearest y.
    left = np.column_stack([scores, np.ones(rows, np.float32)])
    right = np.column_stack([scores, -0.5 * np.einsum("ij,ij->i", scores, scores)])
    nearest = np.empty(rows, np.int64)
    step = max(_BLOCK_CELLS // rows, 1)
    for start in range(0, rows, step):
        closeness = left[start : start + step] @ right.T
        np.fill_diagonal(closeness[:, start:], -np.inf)
        nearest[start : start + step] = closeness.argmax(axis=1)
    return nearest


def _distance_to_strangers(scores: Array, rows: Ints) -> Array:
    """How far each of `rows` is from the nearest tenth of an even sample of the cohort."""
    own, sample = scores[rows], scores[:: max(len(scores) // _STRANGERS, 1)]
    squares = (own**2).sum(1)[:, None] + (sample**2).sum(1) - 2 * own @ sample.T
    place = min(max(len(sample) // 10, 2), len(sample) - 1)
    distances: Array = np.sqrt(np.abs(np.sort(squares, axis=1)[:, place]) / scores.shape[1])
    return distances


def _same_scan(values: Floats, pairs: Ints) -> Array:
    """Which pairs agree up to rounding, in more values than chance could explain."""
    first, second = values[pairs[:, 0]], values[pairs[:, 1]]
    slack = np.maximum(_last_digit(first), _last_digit(second)) * 0.5001
    slack = np.maximum(slack, 1e-6 * np.abs(first))  # single precision
    # Three significant digits of a large number end in zeros that are not its own.
    slack = np.where(
        (first % 10 == 0) | (second % 10 == 0), np.maximum(slack, 5e-3 * np.abs(first)), slack
    )
    same: Array = ~(np.abs(first - second) > slack).any(axis=1)
    if same.any():
        needed = 2 * np.log10(len(values)) + 5
        same[same] = _surprise(values, first[same] + 0 * second[same], slack[same]) > needed
    return same


def _last_digit(values: Floats) -> Floats:
    """The unit of each value's last decimal: 0.01 for 2.56, and 1 for a whole number."""
    units = np.full(values.shape, 1e-7)
    for decimals in range(6, -1, -1):
        units[np.abs(np.round(values, decimals) - values) < 1e-10] = 10.0**-decimals
    return units


def _surprise(values: Floats, agreed: Floats, slack: Floats) -> Floats:
    """Minus the log10 of the chance that a stranger agrees as well with each row of `agreed`."""
    total = np.zeros(len(agreed))
    for column in np.unique(values.T, axis=0, return_index=True)[1]:  # a copied column counts once
        ordered = np.sort(values[:, column])
        ordered = ordered[~np.isnan(ordered)]
        if len(ordered) < 2 or ordered[0] == ordered[-1]:
            continue
        value, margin = agreed[:, column], slack[:, column]
        within = np.searchsorted(ordered, value + margin) - np.searchsorted(ordered, value - margin)
        chance = np.maximum((within - 2) / len(ordered), margin / ordered.std())
        # Common values say little, and less still where columns go together.
        total -= np.log10(np.where((chance < 0.35) & ~np.isnan(value), chance, 1))
    return total
