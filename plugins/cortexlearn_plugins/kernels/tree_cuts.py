"""The best cut, or a random cut, of one column in one node of a tree.

Best cuts are CART's, and random cuts are those of extremely randomised trees, both as scikit-learn
defines them. Invariant: a node's rows are in order of class.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn import Array, Floats, Ints
from cortexlearn_plugins.kernels.jit import inlined, span, trailing_zeros, unsigned

SAME = 1e-7  # values this close are one value, as in scikit-learn
CONSTANT = -2.0  # in place of a gain: the column does not vary in this node
NO_CUT = -1.0
BINS = 64


class Rows(NamedTuple):
    """The data, a column to a row. `rank` and `by_rank` are needed for best cuts only."""

    values: Floats
    rank: Array
    by_rank: Array
    y: Array
    held_out: Floats


class Growth(NamedTuple):
    """How the trees grow."""

    entropy: bool
    random_splits: bool
    bootstrap: bool
    max_depth: int
    min_split: int
    min_leaf: int


class Node(NamedTuple):
    """Room to work on one node at a time."""

    weight: Floats  # of every training row, in this tree
    total: Floats  # of each class
    ends: Ints  # of each class's rows
    emphasis: Floats  # of each class in the screen of `best_cut`
    left: Floats
    gathered: Floats
    ordered: Array
    bits: Array
    bins: Floats  # (2, BINS), and zero between uses


@inlined
def purity(left: Floats, total: Floats, entropy: bool) -> float:
    """Minus the weighted impurity of both sides of a cut, up to a constant of the node."""
    left_weight, right_weight, left_sum, right_sum = 1e-100, 1e-100, 0.0, 0.0
    for k in span(0, len(total)):
        a, b = left[k], max(total[k] - left[k], 0.0)
        left_weight, right_weight = left_weight + a, right_weight + b
        if entropy:
            left_sum += a * np.log(a) if a > 0 else 0.0
            right_sum += b * np.log(b) if b > 0 else 0.0
        else:
            left_sum, right_sum = left_sum + a * a, right_sum + b * b
    if entropy:
        both = left_weight * np.log(left_weight) + right_weight * np.log(right_weight)
        return float(left_sum + right_sum - both)
    return left_sum / left_weight + right_sum / right_weight


@inlined
def random_cut(
    data: Rows, growth: Growth, node: Node, rows: Array, column: int, unsplit: float, draw: float
) -> tuple[float, float]:
    """The gain and place of a cut that is `draw` of the way across the column's range."""
    values = node.gathered
    low = high = data.values[column, rows[0]]
    for i in span(0, len(rows)):
        values[i] = value = data.values[column, rows[i]]
        low, high = (value if value < low else low), (value if value > high else high)
    if high <= low + SAME:
        return CONSTANT, 0.0
    cut, below, start = low + draw * (high - low), 0, 0
    for k in span(0, len(node.total)):
        mass = 0.0
        for i in span(start, node.ends[k]):
            mass += node.weight[rows[i]] * (values[i] <= cut)
            below += values[i] <= cut
        node.left[k], start = mass, node.ends[k]
    if min(below, len(rows) - below) < growth.min_leaf:
        return NO_CUT, 0.0
    return max(purity(node.left, node.total, growth.entropy) - unsplit, 0.0), cut


@inlined
def may_beat(
    data: Rows, growth: Growth, node: Node, rows: Array, column: int, unsplit: float, best: float
) -> bool:
    """For two classes, false if no cut of the column can gain more than `best`. Nothing is sorted.

    The rows are counted into bins of ranks. No cut within a bin gains more than one that takes all
    of one class there and none of the other.
    """
    bins, count = node.bins, min(len(rows) // 4 + 2, BINS)
    scale, start = unsigned((count << 32) // len(data.y)), 0
    for k in span(0, 2):
        for i in span(start, node.ends[k]):
            row = rows[i]
            bins[k, (unsigned(data.rank[column, row]) * scale) >> unsigned(32)] += node.weight[row]
        start = node.ends[k]
    first, second = node.total[0], node.total[1]
    mass, a, b, beaten = first + second, 0.0, 0.0, False
    bar = best * (first * second / mass if growth.entropy else mass / 2)  # as in `best_cut`
    for place in span(0, count):
        next_a, next_b = a + bins[0, place], b + bins[1, place]
        bins[0, place] = bins[1, place] = 0.0
        for x, y in ((next_a, b), (a, next_b)):
            passes = (x * second - y * first) ** 2 > bar * (x + y) * (mass - x - y)
            if growth.entropy and passes and not beaten:
                node.left[0], node.left[1] = x, y
                passes = purity(node.left, node.total, True) - unsplit > best
            beaten |= passes
        a, b = next_a, next_b
    return beaten


@inlined
def best_cut(
    data: Rows, growth: Growth, node: Node, rows: Array, column: int, unsplit: float, best: float
) -> tuple[float, float]:
    """The gain and place of the column's best cut, if that gains more than `best`.

    Running sums of squares give the Gini gain of each cut, and bound the gain in entropy through
    chi-square. Only cuts that pass this screen are worked out in full.
    """
    ordered, left, total, size = node.ordered, node.left, node.total, len(rows)
    _sort(data.rank, column, rows, node.bits, data.by_rank, ordered)
    if (
        best < 0
        and data.values[column, ordered[size - 1]] <= data.values[column, ordered[0]] + SAME
    ):
        return CONSTANT, 0.0
    mass, left_mass, left_sum, right_sum = 0.0, 0.0, 0.0, 0.0
    for k in span(0, len(total)):
        left[k], mass = 0.0, mass + total[k]
        right_sum += node.emphasis[k] * total[k] ** 2
    gain, place = NO_CUT, 0.0
    bar = mass + best if growth.entropy else unsplit + best
    for i in span(1, size):
        row = ordered[i - unsigned(1)]
        k, weight = data.y[row], node.weight[row]
        middle, share = left[k] + weight / 2, 2 * weight * node.emphasis[k]
        left_sum, right_sum = left_sum + share * middle, right_sum - share * (total[k] - middle)
        left[k] += weight
        left_mass += weight
        right_mass = mass - left_mass
        if left_sum * right_mass + right_sum * left_mass <= bar * left_mass * right_mass:
            continue
        low, high = data.values[column, row], data.values[column, ordered[i]]
        if high > low + SAME and min(i, unsigned(size) - i) >= growth.min_leaf:
            found = max(purity(left, total, growth.entropy) - unsplit, 0.0)
            if found > best + 1e-11:
                best, gain, place = found, found, (low + high) / 2
                bar = mass + best if growth.entropy else unsplit + best
    return gain, place


@inlined
def _sort(rank: Array, column: int, rows: Array, bits: Array, by_rank: Array, out: Array) -> None:
    """Rows in a column's order: set a bit at each row's rank, then read the bits."""
    if len(rows) ** 2 < len(bits):  # too few rows to be worth a pass over the bits
        for i in range(len(rows)):
            at = i
            while at and rank[column, out[at - 1]] > rank[column, rows[i]]:
                out[at], at = out[at - 1], at - 1
            out[at] = rows[i]
        return
    for i in span(0, len(rows)):
        place = unsigned(rank[column, rows[i]])
        bits[place >> unsigned(6)] |= unsigned(1) << (place & unsigned(63))
    filled = unsigned(0)
    for word in span(0, len(bits)):
        pattern, bits[word] = bits[word], 0
        while pattern:
            out[filled] = by_rank[column, word * unsigned(64) + trailing_zeros(pattern)]
            pattern, filled = pattern & (pattern - unsigned(1)), filled + unsigned(1)
