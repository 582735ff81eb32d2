"""One tree builder for CART, random forests and extremely randomised trees.

No tree is stored: held-out rows go down it as it grows, and a branch that none reaches is not
grown. Each node draws from a seed of its own, so no row's answer depends on which others come.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from cortexlearn import Array, Floats, Ints
from cortexlearn_plugins.kernels.jit import allocating, compiled, inlined, signed, span, unsigned
from cortexlearn_plugins.kernels.tree_cuts import (
    CONSTANT,
    NO_CUT,
    Growth,
    Node,
    Rows,
    best_cut,
    purity,
    random_cut,
)
from cortexlearn_plugins.kernels.vectorised import copy


def arrange(X: Floats, y: Ints, X_test: Floats, ranked: bool) -> Rows:
    """Lay data out for `grow`: in order of class, and rounded as scikit-learn's trees round it."""
    by_class = np.argsort(y, kind="stable")
    values, held_out = (
        np.ascontiguousarray(part.astype(np.float32).T, dtype=np.float64)
        for part in (X[by_class], X_test)
    )
    by_rank = np.argsort(values[: len(values) * ranked], axis=1).astype(np.uint32)
    rank = np.empty_like(by_rank)
    np.put_along_axis(rank, by_rank, np.arange(len(y), dtype=np.uint32), axis=1)
    return Rows(values, rank, by_rank, y[by_class].astype(np.uint32), held_out)


def growth_of(options: Mapping[str, Any]) -> Growth:
    """A component's options in the builder's terms."""
    depth = options["max_depth"]
    return Growth(
        options["criterion"] == "entropy",
        options.get("splitter") == "random",
        options.get("bootstrap", False),
        2**31 if depth == "none" else depth,
        options.get("min_samples_split", 2),
        options["min_samples_leaf"],
    )


def features_per_split(max_features: str | float, columns: int) -> int:
    """scikit-learn's `max_features` as a count."""
    if max_features == "all":
        return columns
    if isinstance(max_features, str):
        return max(1, int(columns**0.5) if max_features == "sqrt" else columns.bit_length() - 1)
    whole = isinstance(max_features, int)
    return max(1, min(columns, int(max_features if whole else max_features * columns)))


@allocating
def grow_each(
    data: Rows,
    growth: Growth,
    priors: Floats,
    shared: Ints,
    extra: Ints,
    tries: Ints,
    stops: Ints,
    seed: int,
) -> Floats:
    """`grow` on each subset in turn, since a call from Python costs half of a small tree."""
    out = np.empty((len(shared), len(stops), data.held_out.shape[1], len(priors)))
    for subset in range(len(shared)):
        columns = np.arange(shared[subset] + extra.shape[1])
        for place in range(extra.shape[1]):
            columns[shared[subset] + place] = extra[subset, place]
        votes = grow(data, growth, priors, columns, tries[subset], stops, seed, np.empty(0))
        copy(votes.reshape(-1), out[subset].reshape(-1))
    return out


@allocating
def grow(
    data: Rows,
    growth: Growth,
    priors: Floats,
    columns: Ints,
    tries: int,
    stops: Ints,
    seed: int,
    gains: Floats,
) -> Floats:
    """Class probabilities (stops, held-out rows, classes) of the first `stops[i]` trees.

    `priors` is each class's share of the weight. If `gains` has a place for each column, whole
    trees are grown, and each tree's shares of its fall in impurity are added there.
    """
    n, m, classes = len(data.y), data.held_out.shape[1], len(priors)
    ends, counts = np.zeros(classes, dtype=np.int64), np.zeros(classes, dtype=np.int64)
    ordered, bits = np.empty(n + m, dtype=np.uint32), np.zeros((n + 63) // 64, dtype=np.uint64)
    total, emphasis, left = np.empty(classes), np.empty(classes), np.empty(classes)
    node = Node(np.empty(n), total, ends, emphasis, left, np.empty(n), ordered, bits)
    rows, tests = np.empty(n, dtype=np.uint32), np.empty(m, dtype=np.uint32)
    stack, swaps = np.empty((n + 1, 6), dtype=np.int64), np.empty(len(columns), dtype=np.int64)
    votes, out, own = (
        np.zeros((m, classes)),
        np.empty((len(stops), m, classes)),
        np.zeros(len(gains)),
    )
    for row in range(n):
        counts[data.y[row]] += 1
    for row in range(m):
        tests[row] = row
    stop = 0
    for tree in range(stops[-1]):
        state = _mix(_mix(unsigned(seed)) + unsigned(tree))
        count, state = _draw(counts, priors, growth.bootstrap, state, node.weight, rows)
        stack[0] = (0, count, 0, m, 0, signed(state))
        _grow_one(data, growth, node, columns, swaps, tries, rows, tests, stack, votes, own)
        whole = 1e-300
        for gain in own:
            whole += gain
        for column in range(len(own)):
            gains[column], own[column] = gains[column] + own[column] / whole, 0.0
        if tree + 1 == stops[stop]:
            for row in range(m):
                for k in range(classes):
                    out[stop, row, k] = votes[row, k] / (tree + 1)
            stop += 1
    return out


@compiled
def _grow_one(
    data: Rows,
    growth: Growth,
    node: Node,
    columns: Ints,
    swaps: Ints,
    tries: int,
    rows: Array,
    tests: Array,
    stack: Ints,
    votes: Floats,
    gains: Floats,
) -> None:
    """`stack` holds each pending node's span of `rows` and of `tests`, its depth and its seed."""
    pending = 1
    while pending:
        pending -= 1
        start, end, test_start, test_end, depth, seed = stack[pending]
        inside, reached = rows[start:end], tests[test_start:test_end]
        mass, mixed = _weigh(data.y, node, inside, growth.entropy)
        gain, column, cut, state = NO_CUT, 0, 0.0, unsigned(seed)
        if mixed and depth < growth.max_depth and len(inside) >= growth.min_split:
            gain, column, cut, state = _split(
                data, growth, node, inside, columns, swaps, tries, state
            )
        if gain < 0:
            for row in reached:
                for k in span(0, len(node.total)):
                    votes[row, k] += node.total[k] / mass
            continue
        if len(gains):
            gains[column] += gain
        middle = start + _partition(inside, data.values[column], cut, node.ordered)
        test_middle = test_start + _partition(reached, data.held_out[column], cut, node.ordered)
        children = (start, middle, test_start, test_middle), (middle, end, test_middle, test_end)
        for side, child in enumerate(children):
            if len(gains) or child[3] > child[2]:
                for place in range(4):
                    stack[pending, place] = child[place]
                stack[pending, 4] = depth + 1
                stack[pending, 5] = signed(_mix(state + unsigned(side + 1)))
                pending += 1


@compiled
def _weigh(y: Array, node: Node, rows: Array, entropy: bool) -> tuple[float, bool]:
    """Fill in a node's classes. Gives its weight, and whether it holds more than one."""
    i, mass = 0, 0.0
    for k in range(len(node.total)):
        total = 0.0
        while i < len(rows) and y[rows[i]] == k:
            total, i = total + node.weight[rows[i]], i + 1
        node.total[k], node.ends[k], mass = total, i, mass + total
    for k in range(len(node.total)):
        node.emphasis[k] = mass / node.total[k] if entropy and node.total[k] else 1.0
    return mass, y[rows[0]] != y[rows[-1]]


@compiled
def _split(
    data: Rows,
    growth: Growth,
    node: Node,
    rows: Array,
    columns: Ints,
    swaps: Ints,
    tries: int,
    state: Any,
) -> tuple[float, int, float, Any]:
    """Draw `tries` columns, and more until one varies. Gives the best gain, column and cut."""
    unsplit = purity(node.total, node.total, growth.entropy)
    best, best_column, best_place, visited, varied = NO_CUT, 0, 0.0, 0, False
    while visited < len(columns) and (visited < tries or not varied):
        state = _mix(state)
        swaps[visited] = pick = visited + int(_uniform(state) * (len(columns) - visited))
        columns[visited], columns[pick] = columns[pick], columns[visited]
        column = unsigned(columns[visited])
        if growth.random_splits:
            draw = _uniform(state << unsigned(32))
            gain, place = random_cut(data, growth, node, rows, column, unsplit, draw)
        else:
            gain, place = best_cut(data, growth, node, rows, column, unsplit, best)
        if gain > best:
            best, best_column, best_place = gain, columns[visited], place
        visited, varied = visited + 1, varied or gain != CONSTANT
    for i in range(visited - 1, -1, -1):  # or a node's draws would depend on which grew before it
        columns[i], columns[swaps[i]] = columns[swaps[i]], columns[i]
    return best, best_column, best_place, state


@compiled
def _partition(rows: Array, values: Floats, cut: float, spare: Array) -> int:
    """Put the rows at or below the cut first, keeping their order. Gives their number."""
    below, above = unsigned(0), unsigned(0)
    for i in span(0, len(rows)):
        rows[below] = spare[above] = row = rows[i]
        goes_left = unsigned(values[row] <= cut)
        below, above = below + goes_left, above + unsigned(1) - goes_left
    for i in span(0, above):
        rows[below + i] = spare[i]
    return signed(below)


@compiled
def _draw(
    counts: Ints, priors: Floats, bootstrap: bool, state: Any, weight: Floats, rows: Array
) -> tuple[int, Any]:
    """One tree's rows and their weights. A bootstrap draws each class by its prior."""
    n, start = len(weight), 0
    for k in range(len(counts)):
        for row in span(start, start + counts[k]):
            weight[row] = 0.0 if bootstrap else priors[k] * n / counts[k]
        start += counts[k]
    for _ in range(n if bootstrap else 0):
        state = _mix(state)
        draw, place = _uniform(state), 0.0
        for k in range(len(counts)):
            place += counts[k] * min(max(draw / priors[k], 0.0), 1.0)
            draw -= priors[k]
        weight[min(int(place), n - 1)] += 1
    count = 0
    for row in range(n):
        rows[count] = row
        count += weight[row] > 0
    return count, state


@inlined
def _mix(state: Any) -> Any:
    """SplitMix64."""
    state = state + unsigned(0x9E3779B97F4A7C15)
    state = (state ^ (state >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return state ^ (state >> unsigned(31))


@inlined
def _uniform(state: Any) -> float:
    """From the top 32 bits, so that the other half can give a second number."""
    return float(signed(state >> unsigned(32))) * 2.0**-32
