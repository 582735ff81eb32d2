"""One tree builder for CART, random forests and extremely randomised trees.

Held-out rows go down a tree as it grows, and a branch that none reaches is not grown. Invariant:
each node draws from a seed of its own, so a tree is the same whichever branches are grown.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cortexlearn import Array, Floats, Ints, Subsets
from cortexlearn_plugins.common.weighting import class_priors
from cortexlearn_plugins.kernels.jit import compiled, inlined, kernel, signed, span, unsigned
from cortexlearn_plugins.kernels.tree_cuts import (
    BINS,
    CONSTANT,
    NO_CUT,
    Growth,
    Node,
    Rows,
    best_cut,
    may_beat,
    purity,
    random_cut,
)

_WORTH_A_SCREEN = 12  # rows


class Forests(NamedTuple):
    """What growing gives. The last two are empty unless they are asked for."""

    votes: Floats  # class probabilities: (subsets, numbers of trees, held-out rows, classes)
    gains: Floats  # for each column, the sum of its shares of each tree's fall in impurity
    nodes: Floats  # a row for each: column, cut, first child (0 in a leaf), the classes' shares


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


def grow(
    data: Rows,
    options: Mapping[str, Any],
    subsets: Subsets,
    stops: Ints,
    seed: int,
    gains: bool = False,
    nodes: bool = False,
) -> Forests:
    """Grow a forest on each subset, and read it at each of the rising numbers of trees `stops`.

    With `gains` or `nodes`, whole trees are grown. The first nodes are the roots.
    """
    growth = Growth(
        options["criterion"] == "entropy",
        options.get("splitter") == "random",
        options.get("bootstrap", False),
        2**31 if options["max_depth"] == "none" else options["max_depth"],
        options.get("min_samples_split", 2),
        options["min_samples_leaf"],
    )
    priors, counts = class_priors(data.y, options["class_weight"]), np.bincount(data.y)
    (width, n), m, classes = data.values.shape, data.held_out.shape[1], len(priors)
    total, emphasis, left = np.empty((3, classes))
    ordered, rows, tests = np.empty((3, n + m), dtype=np.uint32)
    ends, bits = np.zeros(classes, dtype=np.int64), np.zeros((n + 63) // 64, dtype=np.uint64)
    node = Node(
        np.empty(n), total, ends, emphasis, left, np.empty(n), ordered, bits, np.zeros((2, BINS))
    )
    found = Forests(
        np.zeros((len(subsets), len(stops), m, classes)),
        np.zeros(width * gains),
        np.zeros((2 * n * stops[-1] * nodes, 3 + classes)),
    )
    tries = np.array([_tries(options["max_features"], size) for size in subsets.sizes.tolist()])
    columns, swaps = np.empty((2, width), dtype=np.int64)
    stack = np.empty((n + 1, 7), dtype=np.int64)
    room = _Room(rows, tests, stack, columns, swaps, np.zeros_like(found.gains))
    plan = subsets.shared, subsets.extra, tries, stops, seed
    used = _grow_all(data, growth, node, room, counts, priors, *plan, found)
    return Forests(
        found.votes.cumsum(axis=1) / stops[:, None, None], found.gains, found.nodes[:used]
    )


def _tries(max_features: str | float, columns: int) -> int:
    """scikit-learn's `max_features` as a count."""
    if max_features == "all":
        return columns
    if isinstance(max_features, str):
        return max(1, int(columns**0.5) if max_features == "sqrt" else columns.bit_length() - 1)
    whole = isinstance(max_features, int)
    return max(1, min(columns, int(max_features if whole else max_features * columns)))


class _Room(NamedTuple):
    """Room to work on one tree at a time."""

    rows: Array
    tests: Array
    stack: Ints  # each pending node's span of `rows` and of `tests`, its depth, seed and number
    columns: Ints
    swaps: Ints
    gains: Floats


@kernel
def _grow_all(
    data: Rows,
    growth: Growth,
    node: Node,
    room: _Room,
    counts: Ints,
    priors: Floats,
    shared: Ints,
    extra: Ints,
    tries: Ints,
    stops: Ints,
    seed: int,
    found: Forests,
) -> int:
    """Fill in `found`, with the votes of the trees between two stops. Gives the number of nodes."""
    m, used, stack = data.held_out.shape[1], stops[-1], room.stack
    whole = len(found.gains) + len(found.nodes) > 0
    for row in range(m):
        room.tests[row] = row
    for subset in range(len(shared)):
        columns, stop = room.columns[: shared[subset] + extra.shape[1]], 0
        for at in range(len(columns)):
            columns[at] = at if at < shared[subset] else extra[subset, at - shared[subset]]
        for tree in range(stops[-1]):
            stop += tree == stops[stop]
            state = _mix(_mix(unsigned(seed)) + unsigned(tree))
            count, state = _draw(counts, priors, growth.bootstrap, state, node.weight, room.rows)
            pending, fall = _push(stack, 0, (0, count, 0, m, 0, signed(state), tree)), 1e-300
            while pending:
                pending -= 1
                start, end, first, last, depth, own_seed, number = stack[pending]
                rows, tests = room.rows[start:end], room.tests[first:last]
                mass, mixed = _weigh(data.y, node, rows, growth.entropy)
                gain, column, cut, state = NO_CUT, 0, 0.0, unsigned(own_seed)
                if mixed and depth < growth.max_depth and len(rows) >= growth.min_split:
                    gain, column, cut, state = _split(
                        data, growth, node, rows, columns, room.swaps, tries[subset], state, mass
                    )
                if gain < 0:
                    for k in span(0, len(priors)):
                        for at in span(0, len(tests)):
                            found.votes[subset, stop, tests[at], k] += node.total[k] / mass
                        if len(found.nodes):
                            found.nodes[number, 3 + signed(k)] = node.total[k] / mass
                    continue
                if len(found.nodes):
                    record = found.nodes[number]
                    record[0], record[1], record[2] = column, cut, used
                if len(found.gains):
                    room.gains[column], fall = room.gains[column] + gain, fall + gain
                middle = start + _partition(rows, data.values[column], cut, node.ordered)
                half = first + _partition(tests, data.held_out[column], cut, node.ordered)
                seeds = signed(_mix(state + unsigned(1))), signed(_mix(state + unsigned(2)))
                if whole or half > first:
                    child = start, middle, first, half, depth + 1, seeds[0], used
                    pending = _push(stack, pending, child)
                if whole or last > half:
                    child = middle, end, half, last, depth + 1, seeds[1], used + 1
                    pending = _push(stack, pending, child)
                used += 2
            for at in range(len(found.gains)):
                found.gains[at], room.gains[at] = found.gains[at] + room.gains[at] / fall, 0.0
    return int(used)


@inlined
def _push(stack: Ints, pending: int, entry: tuple[int, ...]) -> int:
    for at in range(len(entry)):
        stack[pending, at] = entry[at]
    return pending + 1


@inlined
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


@inlined
def _split(
    data: Rows,
    growth: Growth,
    node: Node,
    rows: Array,
    columns: Ints,
    swaps: Ints,
    tries: int,
    state: Any,
    mass: float,
) -> tuple[float, int, float, Any]:
    """Draw `tries` columns, and more until one varies. Gives the best gain, column and cut."""
    unsplit = purity(node.total, node.total, growth.entropy)
    screened = len(node.total) == 2 and len(rows) >= _WORTH_A_SCREEN
    pure = mass * (not growth.entropy) - unsplit - 1e-11
    best, best_column, best_place, visited, varied = NO_CUT, 0, 0.0, 0, False
    while visited < len(columns) and (visited < tries or not varied):
        state = _mix(state)
        swaps[visited] = pick = visited + int(_uniform(state) * (len(columns) - visited))
        columns[visited], columns[pick] = columns[pick], columns[visited]
        column = unsigned(columns[visited])
        if growth.random_splits:
            draw = _uniform(state << unsigned(32))
            gain, place = random_cut(data, growth, node, rows, column, unsplit, draw)
        elif (
            best > 0 and screened and not may_beat(data, growth, node, rows, column, unsplit, best)
        ):
            gain, place = NO_CUT, 0.0
        else:
            gain, place = best_cut(data, growth, node, rows, column, unsplit, best)
        if gain > best:
            best, best_column, best_place = gain, columns[visited], place
        visited, varied = visited + 1, varied or gain != CONSTANT
        if best > pure and not growth.random_splits:  # both sides are leaves, and no cut is better
            break
    for i in range(visited - 1, -1, -1):  # or a node's draws would depend on which grew before it
        columns[i], columns[swaps[i]] = columns[swaps[i]], columns[i]
    return best, best_column, best_place, state


@inlined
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


@compiled
def _mix(state: Any) -> Any:
    """SplitMix64."""
    state = state + unsigned(0x9E3779B97F4A7C15)
    state = (state ^ (state >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return state ^ (state >> unsigned(31))


@compiled
def _uniform(state: Any) -> float:
    """From the top 32 bits, so that the other half can give a second number."""
    return float(signed(state >> unsigned(32))) * 2.0**-32
