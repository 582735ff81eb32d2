"""Brain maps: one value a region, painted on an atlas's views."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, AffineDeltaTransform

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import number
from cortexlearn.plotting.atlas.geometry import Geometry, Place
from cortexlearn.plotting.canvas import GREY, INK, WIDTH, fit, tip

# Lengths are in points, with y downwards from the figure's top.
ACROSS, GAP, LINE, KEY = WIDTH * 72, 7, 13, 40
WHITE_MATTER, UNMEASURED = "#e6e9ec", "#cdd2d8"
HATCH, VEIL = "//////", (0.5, 0.5, 0.5, 0.12)  # no data: a hatch, under a veil that takes hover
PALETTES = {"amount": "YlOrRd", "level": "viridis", "signed": "RdBu_r"}


@dataclass(frozen=True)
class Layer:
    """One painting of the views. A place that `values` lacks has no data."""

    title: str
    values: Mapping[Place, float]


@dataclass(frozen=True)
class Scale:
    """An `amount` starts at zero, a `level` spans its values, a `signed` one is centred on zero."""

    label: str
    kind: Literal["amount", "level", "signed"]
    at_least: float = 0  # how far from zero it reaches, so that two maps can share it

    @property
    def palette(self) -> Colormap:
        return matplotlib.colormaps[PALETTES[self.kind]]

    def limits(self, values: Floats) -> tuple[float, float]:
        """The ends of the scale, never equal. One wild level does not flatten all the others."""
        known = values[np.isfinite(values)]
        reach = float(np.abs(known).max(initial=self.at_least)) or 1.0
        if self.kind == "level" and len(set(known)) > 1:
            lower, upper = np.quantile(known, [0.25, 0.75])
            tame = known[known <= upper + 10 * (upper - lower)] if upper > lower else known
            return float(known.min()), float(tame.max())
        return (0, reach) if self.kind == "amount" else (-reach, reach)


def brain_map(geometry: Geometry, layers: Sequence[Layer], scale: Scale) -> Figure:
    """The layers one under another on one colour scale. A lone layer takes two rows of views."""
    columns = 3 if len(layers) == 1 or geometry.in_sections else 6
    moves, captions, depth = _arrange(geometry, columns)
    heading = LINE if any(layer.title for layer in layers) else 0
    # Only the last layer's views are captioned, so the others leave no room for it.
    tops = GAP / 2 + heading + np.arange(len(layers)) * (depth - LINE + heading + 2)
    height = tops[-1] + depth + KEY
    figure = Figure((WIDTH, height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, ACROSS), ylim=(height, 0), xticks=[], yticks=[])
    axes.set_axis_off()

    placed = list(zip(geometry.views, moves, strict=True))
    shapes = [
        (at, move.transform_path(path)) for v, move in placed for at, path in v.regions.items()
    ]
    paths = [path for _, path in shapes]
    values = np.array([[layer.values.get(at, np.nan) for at, _ in shapes] for layer in layers])
    low, high = scale.limits(values)
    missing = ~np.isfinite(values)
    colours = np.where(missing[..., None], VEIL, scale.palette((values - low) / (high - low)))
    tips = [
        tip(f"{geometry.names[at]}: {number(value) if np.isfinite(value) else 'no data'}")
        for row in values
        for (at, _), value in zip(shapes, row, strict=True)
    ]

    brains = [move.transform_path(view.brain) for view, move in placed]
    backdrop = WHITE_MATTER if geometry.in_sections else UNMEASURED
    _stamp(axes, brains, tops, facecolors=backdrop, edgecolors=GREY, linewidths=0.5)
    if geometry.in_sections:
        ribbons = [move.transform_path(view.ribbon) for view, move in placed]
        _stamp(axes, ribbons, tops, facecolors=UNMEASURED, linewidths=0)
    for top, absent, layer in zip(tops, missing, layers, strict=True):
        blank = [path for path, gone in zip(paths, absent, strict=True) if gone]
        _stamp(axes, blank, [top], facecolors="white", edgecolors=GREY, linewidths=0, hatch=HATCH)
        axes.text(GAP / 2, top - 4, fit(layer.title, 90), weight="bold", size=8.5)
    for x, y, text in captions:
        axes.text(x, tops[-1] + y, text, ha="center", va="center", size=7, color=GREY)
    fills, edge = colours.reshape(-1, 4), 0.35 if columns == 3 else 0.25
    _stamp(axes, paths, tops, facecolors=fills, edgecolors=INK, linewidths=edge, urls=tips)
    _key(axes, height - KEY + 17, scale, values)
    return figure


def _arrange(
    geometry: Geometry, columns: int
) -> tuple[list[Affine2D], list[tuple[float, float, str]], float]:
    """Each view's move into its cell, the captions, and the depth of the whole grid."""
    sizes = np.array([view.size for view in geometry.views])
    cell = ACROSS / columns
    zoom = min((cell - GAP) / sizes[:, 0].max(), cell * 0.85 / sizes[:, 1].max())
    tall = sizes[:, 1].max() * zoom
    moves, captions = [], []
    for index, (view, (width, height)) in enumerate(zip(geometry.views, sizes * zoom, strict=True)):
        x, y = (index % columns + 0.5) * cell, index // columns * (tall + LINE + 3)
        moves.append(
            Affine2D().scale(zoom, -zoom).translate(x - width / 2, y + (tall + height) / 2)
        )
        captions.append((x, y + tall + 7, view.title))
        if geometry.in_sections:
            captions += [
                (x - cell / 3, y + tall + 7, "Left"),
                (x + cell / 3, y + tall + 7, "Right"),
            ]
    return moves, captions, math.ceil(len(sizes) / columns) * (tall + LINE + 3)


def _stamp(axes: Axes, paths: list[Path], tops: Sequence[float] | Floats, **style: Any) -> None:
    """The same paths at each height, which an SVG file then holds only once."""
    if paths:
        offsets = [(0, top) for top in tops for _ in paths]
        stamps = PathCollection(paths, offsets=offsets, offset_transform=axes.transData, **style)
        unshifted = AffineDeltaTransform(cast(Affine2D, axes.transData))
        stamps.set(transform=unshifted, clip_on=False, joinstyle="round")
        axes.add_collection(stamps, autolim=False)


def _key(axes: Axes, top: float, scale: Scale, values: Floats) -> None:
    """The colour bar, and the sample of no data where a region has none."""
    left, right, bottom = ACROSS / 2 - 80, ACROSS / 2 + 80, top + 7
    ramp = np.linspace(0, 1, 256)[None]
    extent = (left, right, bottom, top)
    axes.imshow(ramp, scale.palette, extent=extent, aspect="auto", interpolation="none")
    axes.add_patch(Rectangle((left, top), right - left, 7, fill=False, ec=GREY, lw=0.4))
    axes.text(ACROSS / 2, top - 4, fit(scale.label, 100), ha="center")
    low, high = scale.limits(values)
    marks = number(low), number((low + high) / 2), "≥ " * bool((values > high).any()) + number(high)
    for x, mark in zip(np.linspace(left, right, 3), marks, strict=True):
        axes.text(x, bottom + 9, mark, ha="center", size=7)
    if np.isnan(values).any():
        axes.add_patch(Rectangle((right + 24, top), 14, 7, fc="0.94", ec=GREY, lw=0.4, hatch=HATCH))
        axes.text(right + 42, bottom - 1, "No data", size=7)
