"""Charts with a named row for each pipeline, feature or group, which the public figures share.

A row's name stands above its mark, so that a long name fits in a narrow figure.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from cortexlearn._utils.arrays import Floats
from cortexlearn.plotting.canvas import BLUE, FAINT, GREY, axes_for, fit


def named_rows(
    ax: Axes | None, labels: Sequence[str], bold: Sequence[int] = (), step: int = 19
) -> Axes:
    """Axes with a row for each label, at the heights 0, 1, ... from the top, `step` points each."""
    axes = axes_for(ax, (step * len(labels) + 34) / 72, left=12, right=14, top=4)
    axes.set_ylim(len(labels) - 0.6, -0.7)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=5)
    place = axes.get_yaxis_transform()
    for row, label in enumerate(labels):
        weight = "bold" if row in bold else "normal"
        axes.text(0, row - 0.23, fit(label, 58), transform=place, weight=weight)
    return axes


def bars(
    axes: Axes, starts: Floats | float, ends: Floats, depth: float = 0.3, **style: Any
) -> PolyCollection:
    """A bar in each row. One collection is many times quicker to draw than `barh`'s patches."""
    boxes = [
        [
            (start, row - 0.14),
            (end, row - 0.14),
            (end, row - 0.14 + depth),
            (start, row - 0.14 + depth),
        ]
        for row, (start, end) in enumerate(np.broadcast(starts, ends))
        if end > start
    ]
    axes.add_collection(drawn := PolyCollection(boxes, linewidths=0, **style), autolim=False)
    return drawn


def intervals(
    axes: Axes, marks: Floats, reference: float, colours: str | Sequence[str] = BLUE, **style: Any
) -> Any:
    """A point with its interval in each row, from (rows, [value, low, high]), and a reference."""
    rows, (values, low, high) = np.arange(len(marks)), marks.T
    axes.hlines(rows, 0, 1, FAINT, linewidth=0.4, transform=axes.get_yaxis_transform(), zorder=0)
    axes.vlines(np.full(len(rows), reference), rows - 0.17, rows + 0.25, GREY, linewidth=0.8)
    axes.hlines(rows, low, high, colours, linewidth=1.1)
    least, most = np.nanmin([reference, *marks.flat]), np.nanmax([reference, *marks.flat])
    margin = 0.04 * (most - least) or 1
    axes.set_xlim(least - margin, most + margin)
    return axes.scatter(values, rows, 16, colours, zorder=3, linewidths=0, **style)


def marks_of(rows: Sequence[Any], name: str) -> Floats:
    """The column `name` of each row, with the ends of its interval."""
    ends = ("", "_low", "_high")
    return np.array([[row[name + end] for end in ends] for row in rows], dtype=float)
