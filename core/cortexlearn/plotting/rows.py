"""Charts with a named row for each pipeline, feature or region."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import fixed
from cortexlearn.plotting.canvas import (
    CHANCE,
    COLOURS,
    GREY,
    INK,
    WIDTH,
    fit,
    legend,
    metric_axis,
    panels,
)

ROW = 0.18  # inches


def _rows(
    labels: Iterable[object], columns: int = 1, row: float = ROW, width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    names = [fit(label, int(width * 9)) for label in labels]
    figure, axes = panels(0.85 + row * len(names), columns=columns, width=width)
    for panel in axes:
        panel.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
        panel.grid(axis="x")
    axes[0].set_yticks(range(len(names)), names)
    axes[0].tick_params(axis="y", length=0)
    return figure, axes


def scores(
    labels: Sequence[str], marks: Mapping[str, Floats], metric: str, chance: float
) -> Figure:
    """A mark for each row and series, of (rows, [value, low, high]). The first shows intervals."""
    figure, [axes] = _rows(labels)
    styles = zip((COLOURS[0], COLOURS[1], GREY), "o^x", strict=True)
    heights, handles = np.arange(len(labels)), {}
    _, low, high = next(iter(marks.values())).T
    axes.hlines(heights, low, high, color=COLOURS[0], linewidth=0.9)
    for (name, values), (colour, marker) in zip(marks.items(), styles, strict=False):
        [handles[name]] = axes.plot(values[:, 0], heights, marker, color=colour, clip_on=False)
    handles["Chance"] = axes.axvline(chance, **CHANCE)
    lowest = np.nanmin([chance, *low, *(values[:, 0].min() for values in marks.values())])
    axes.set_xlim(max(lowest - 0.04, 0), 1)
    metric_axis(axes.xaxis, metric)
    legend(figure, handles)
    return figure


def top_features(labels: Sequence[str], table: pd.DataFrame) -> Figure:
    """How often each feature was used, beside its weight and its pattern where it has them."""
    titles = {"frequency": "Selection frequency", "weight": "Mean weight", "pattern": "Pattern (r)"}
    shown = [name for name in titles if name in table and table[name].notna().any()]
    figure, axes = _rows(labels, len(shown))
    for panel, name in zip(axes, shown, strict=True):
        values = table[name].fillna(0).to_numpy(float)
        signs = [COLOURS[int(value > 0)] for value in values]
        panel.barh(range(len(values)), values, 0.7, color=GREY if name == "frequency" else signs)
        panel.set_xlabel(titles[name])
        panel.locator_params(axis="x", nbins=3)
        if name != "frequency":
            panel.axvline(0, color=INK, linewidth=0.6)
            panel.spines["left"].set_visible(False)
            panel.use_sticky_edges = False
    axes[0].set(xlim=(0, 1), xticks=[0, 0.5, 1])
    axes[0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def bars(table: pd.DataFrame, label: str, stacked: bool = False) -> Figure:
    """A bar for each row and column, stacked or side by side."""
    count = 1 if stacked else table.shape[1]
    figure, [axes] = _rows(table.index, row=max(ROW, 0.07 * count))
    ends, handles = np.zeros(len(table)), {}
    for index, (name, column) in enumerate(table.items()):
        values = column.fillna(0).to_numpy(float)
        heights = np.arange(len(table)) + (index % count - (count - 1) / 2) * 0.75 / count
        drawn = values != 0
        style: dict[str, Any] = {"color": f"C{index}", "hatch": "////" * (index >= len(COLOURS))}
        if drawn.any():
            handles[name] = axes.barh(
                heights[drawn], values[drawn], 0.75 / count, ends[drawn], **style
            )
        ends = ends + values * stacked
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set_xlabel(fit(label, 70))
    if stacked and ends.any():
        axes.set_xlim(0, ends.max() * 1.03)
    if any(handles):
        legend(figure, handles)
    return figure


def grid(table: pd.DataFrame, label: str) -> Figure:
    """A shaded cell, with its value, for each row and column."""
    figure, [axes] = _rows(table.index, row=0.22)
    values = table.to_numpy(float)
    top = np.nan_to_num(values).max() or 1
    across, down = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
    axes.grid(False)
    axes.pcolormesh(across, down, values, cmap="Blues", vmin=0, vmax=top, ec="white", lw=1)
    for (y, x), value in np.ndenumerate(values):
        colour = "white" if value > 0.6 * top else INK
        axes.text(x, y, fixed(value, 1), ha="center", va="center", color=colour, size=7)
    room = max(60 // table.shape[1], 5)
    axes.set_xticks(range(table.shape[1]), [fit(name, room, 2) for name in table.columns])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_xlabel(label)
    return figure
