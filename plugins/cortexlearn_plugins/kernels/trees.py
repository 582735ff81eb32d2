"""One tree builder for CART, random forests and extremely randomised trees.

No tree is stored: held-out rows go down it as it grows, and a branch that none reaches is not
grown. Each node draws from a seed of its own, so no row's answer depends on which others come.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from cortexlearn import Array, Floats, Ints
from cortexlearn_plugins.kernels.jit import allocating, compiled, inlined, span

trailing_zeros: Any = numbers.trailing_zeros
_SAME = 1e-7  # values this close are one value, as in scikit-learn


class Rows(NamedTuple):
    """The data, a column to a row. `rank` and `by_rank` are needed for best splits only."""

    values: Floats
    rank: Array
    by_rank: Array
    y: Ints
    weight: Floats
    held_out: Floats


class Growth(NamedTuple):
    """How the trees grow."""

    entropy: bool
    random_splits: bool
    bootstrap: bool
    max_depth: int
    min_split: int
    min_leaf: int


def arrange(X: Floats, y: Ints, weight: Floats, X_test: Floats, ranked: bool) -> Rows:
    """Lay data out for `grow`, rounded to single precision as scikit-learn's trees round it."""
    values, held_out = (
        np.ascontiguousarray(part.astype(np.float32).T, dtype=np.float64) for part in (X, X_test)
    )
    by_rank = np.argsort(values[: len(values) * ranked], axis=1, kind="stable").astype(np.uint32)
    rank = np.empty_like(by_rank)
    np.put_along_axis(rank, by_rank, np.arange(len(y), dtype=np.uint32), axis=1)
    return Rows(values, rank, by_rank, y.astype(np.int64), weight, held_out)


def features_per_split(max_features: str | float, columns: int) -> int:
    """scikit-learn's `max_features` as a count."""
    if isinstance(max_features, str):
        share = {"all": columns, "sqrt": np.sqrt(columns), "log2": np.log2(columns)}
        return max(1, int(share[max_features]))
    whole = isinstance(max_features, int)
    return max(1, min(columns, int(max_features if whole else max_features * columns)))


@inlined
def _mix(state: Any) -> Any:
    """SplitMix64."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inlined
def _uniform(state: Any) -> float:
    return float(np.int64(state >> np.uint64(11))) * 2.0**-53


@inlined
def _purity(left: Floats, total: Floats, entropy: bool) -> float:
    """Minus the weighted impurity of both sides, up to a constant of the node."""
    left_weight, right_weight, left_sum, right_sum = 1e-300, 1e-300, 0.0, 0.0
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
def _sort(rank: Array, by_rank: Array, column: Any, node: Array, bits: Array, out: Array) -> None:
    """A node's rows in a column's order: set a bit at each row's rank, then read the bits."""
    if len(node) ** 2 < len(bits):  # too few rows to be worth a pass over the bits
        for i in range(len(node)):
            at = i
            while at and rank[column, out[at - 1]] > rank[column, node[i]]:
                out[at], at = out[at - 1], at - 1
            out[at] = node[i]
        return
    for row in node:
        bits[rank[column, row] >> 6] |= np.uint64(1) << np.uint64(rank[column, row] & 63)
    filled = np.uint64(0)
    for word in span(0, len(bits)):
        pattern, bits[word] = bits[word], 0
        while pattern:
            out[filled] = by_rank[column, word * np.uint64(64) + trailing_zeros(pattern)]
            pattern, filled = pattern & (pattern - np.uint64(1)), filled + np.uint64(1)


@inlined
def _partition(rows: Array, values: Floats, column: int, threshold: float) -> int:
    below = 0
    for i in span(0, len(rows)):
        row = rows[i]
        rows[i], rows[below] = rows[below], row
        below += values[column, row] <= threshold
    return below


@allocating
def grow(
    data: Rows, growth: Growth, columns: Ints, tries: int, stops: Ints, seed: int, gains: Floats
) -> Floats:
    """Class probabilities (stops, held-out rows, classes) of the first `stops[i]` trees.

    If `gains` has a place for each column, whole trees are grown and each tree's shares of its
    fall in impurity are added there.
    """
    values, rank, by_rank, y, row_weight, held_out = data
    n, m, classes = len(y), held_out.shape[1], y.max() + 1
    votes, out = np.zeros((m, classes)), np.empty((len(stops), m, classes))
    rows, tests = np.empty(n, dtype=np.uint32), np.arange(m).astype(np.uint32)
    ordered, bits = np.empty(n, dtype=np.uint32), np.zeros((n + 63) // 64, dtype=np.uint64)
    weight, total, left = np.empty(n), np.empty(classes), np.empty(classes)
    stack, seeds = np.empty((n + 1, 5), dtype=np.int64), np.empty(n + 1, dtype=np.uint64)
    swaps, tree_gains = np.empty(len(columns), dtype=np.int64), np.zeros(len(gains))
    by_class, starts = _group_rows(y, classes)
    stop = 0
    for tree in range(stops[-1]):
        state = _mix(_mix(np.uint64(seed)) + np.uint64(tree))
        count, state = _draw(row_weight, by_class, starts, growth.bootstrap, state, weight, rows)
        stack[0], seeds[0], pending = (0, count, 0, m, 0), state, 1
        while pending:
            pending -= 1
            start, end, test_start, test_end, depth = stack[pending]
            state, node, size = seeds[pending], rows[start:end], end - start
            total[:] = 0.0
            for row in node:
                total[y[row]] += weight[row]
            mass, largest = 0.0, 0.0
            for k in span(0, classes):
                mass, largest = mass + total[k], max(largest, total[k])
            best, best_column, threshold, visited, varied = -np.inf, -1, 0.0, 0, False
            splits = largest < mass and depth < growth.max_depth and size >= growth.min_split
            while splits and visited < len(columns) and (visited < tries or not varied):
                state = _mix(state)
                swaps[visited] = pick = visited + int(_uniform(state) * (len(columns) - visited))
                columns[visited], columns[pick] = columns[pick], columns[visited]
                column = np.uint64(columns[visited])
                visited += 1
                left[:] = 0.0
                if growth.random_splits:
                    low, high = np.inf, -np.inf
                    for row in node:
                        low, high = min(low, values[column, row]), max(high, values[column, row])
                    if high <= low + _SAME:
                        continue
                    state, varied, below = _mix(state), True, 0
                    cut = low + _uniform(state) * (high - low)
                    for row in node:
                        goes_left = values[column, row] <= cut
                        left[y[row]] += weight[row] * goes_left
                        below += goes_left
                    purity = _purity(left, total, growth.entropy)
                    if purity > best and min(below, size - below) >= growth.min_leaf:
                        best, best_column, threshold = purity, columns[visited - 1], cut
                    continue
                _sort(rank, by_rank, column, node, bits, ordered)
                before, here = -np.inf, values[column, ordered[0]]
                for i in range(1, size):
                    row, following = ordered[i - 1], ordered[i]
                    left[y[row]] += weight[row]
                    above, tied = values[column, following], here <= before + _SAME
                    before, here = here, above
                    if above <= before + _SAME:
                        continue
                    varied = True
                    # Inside a run of one class, a cut is never better than at the run's ends.
                    inside = y[row] == y[following] and not tied and growth.min_leaf == 1
                    if inside and (i + 1 == size or values[column, ordered[i + 1]] > above + _SAME):
                        continue
                    purity = _purity(left, total, growth.entropy)
                    if purity > best + 1e-11 and min(i, size - i) >= growth.min_leaf:
                        best, best_column, threshold = (
                            purity,
                            columns[visited - 1],
                            (before + above) / 2,
                        )
            for i in range(visited - 1, -1, -1):
                columns[i], columns[swaps[i]] = columns[swaps[i]], columns[i]
            if best_column < 0:
                for row in tests[test_start:test_end]:
                    for k in span(0, classes):
                        votes[row, k] += total[k] / mass
                continue
            if len(gains):
                tree_gains[best_column] += max(best - _purity(total, total, growth.entropy), 0.0)
            middle = start + _partition(node, values, best_column, threshold)
            reached = tests[test_start:test_end]
            test_middle = test_start + _partition(reached, held_out, best_column, threshold)
            for side, child in enumerate(
                (
                    (start, middle, test_start, test_middle, depth + 1),
                    (middle, end, test_middle, test_end, depth + 1),
                )
            ):
                if len(gains) or child[3] > child[2]:
                    stack[pending], seeds[pending] = child, _mix(state + np.uint64(side + 1))
                    pending += 1
        _add_shares(tree_gains, gains)
        if tree + 1 == stops[stop]:
            for row in range(m):
                for k in range(classes):
                    out[stop, row, k] = votes[row, k] / (tree + 1)
            stop += 1
    return out


@allocating
def _group_rows(y: Ints, classes: int) -> tuple[Ints, Ints]:
    by_class, starts = np.empty(len(y), dtype=np.int64), np.zeros(classes + 1, dtype=np.int64)
    for k in range(classes):
        starts[k + 1] = starts[k]
        for row in range(len(y)):
            if y[row] == k:
                by_class[starts[k + 1]] = row
                starts[k + 1] += 1
    return by_class, starts


@compiled
def _draw(
    row_weight: Floats,
    by_class: Ints,
    starts: Ints,
    bootstrap: bool,
    state: Any,
    weight: Floats,
    rows: Array,
) -> tuple[int, Any]:
    """One tree's rows and their weights. A bootstrap draws in proportion to the class weights."""
    n = len(weight)
    for row in span(0, n):
        weight[row] = 0.0 if bootstrap else row_weight[row]
    for _ in range(n if bootstrap else 0):
        state = _mix(state)
        mass = _uniform(state) * n
        for k in range(len(starts) - 1):
            each, members = row_weight[by_class[starts[k]]], starts[k + 1] - starts[k]
            if mass < each * members or k == len(starts) - 2:
                weight[by_class[starts[k] + min(int(mass / each), members - 1)]] += 1
                break
            mass -= each * members
    count = 0
    for row in range(n):
        rows[count] = row
        count += weight[row] > 0
    return count, state


@compiled
def _add_shares(parts: Floats, shares: Floats) -> None:
    whole = 1e-300
    for part in parts:
        whole += part
    for i in range(len(parts)):
        shares[i], parts[i] = shares[i] + parts[i] / whole, 0.0
