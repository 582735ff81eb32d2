"""Brain maps: one value a region, painted on an atlas's views."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, AffineDeltaTransform

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.numbers import number, series
from cortexlearn._utils.phrases import listing
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import (
    SIDES,
    capitalised,
    measure_name,
    measure_order,
    region_name,
    unit_name,
)
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.plotting.atlas.geometry import Geometry, Place, by_geometry, places
from cortexlearn.plotting.canvas import (
    COLUMN,
    GREY,
    INK,
    LINE,
    axes_for,
    credit_freesurfer,
    figure_of,
    fit,
    styled,
    tip,
)

Kind: TypeAlias = Literal["amount", "level", "signed"]
Painting: TypeAlias = dict[Place, list[tuple[Feature, float]]]

# Lengths are in points, with y downwards from the top.
ACROSS, GAP, KEY = COLUMN * 72, 5, 34
WHITE_MATTER, UNMEASURED = "#e6e9ec", "#cdd2d8"
HATCH, VEIL = "//////", (0.5, 0.5, 0.5, 0.12)  # no data: a hatch, under a veil that takes hover
PALETTES = {"amount": "YlOrRd", "level": "viridis", "signed": "RdBu_r"}


@styled
def plot_regions(
    values: pd.Series | pd.DataFrame | Mapping[str, float],
    *,
    label: str = "",
    unit: str | None = None,
    kind: Kind | None = None,
    at_least: float = 0.0,
    summed: bool = False,
    features: Mapping[str, Feature] | None = None,
    outlines: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Paint a value for each region on the cortex and on sections through the deep structures.

    Parameters
    ----------
    values : Series, DataFrame or mapping
        Values by feature, such as ``lh_insula_thickness`` or ``Left-Hippocampus``, or by region,
        such as ``lh_insula``. Each measure, and each column of a DataFrame, gets its own views.
        Features that the outlines do not show are left out.
    label : str, optional
        The title of the colour bar.
    unit : str, optional
        What follows each value in the tips of the report. The default is the feature's unit.
    kind : {"amount", "level", "signed"}, optional
        Whether the colours start at zero, span the values, or are centred on zero. The default
        is "signed" if any value is negative, and "level" otherwise.
    at_least : float, default 0
        The least value at which the colours of an amount or a signed value end, so that a map of
        small values looks pale.
    summed : bool, default False
        Whether a region shows the sum over its measures.
    features : mapping of str to Feature, optional
        The anatomy of names that do not spell it out, as in ``results.record.known_features``.
    outlines : mapping, optional
        The outlines of your own atlas, as in ``results.record.outlines``.
    %(ax)s

    Returns
    -------
    %(figure)s

    Raises
    ------
    InputError
        If none of the features can be drawn.

    Examples
    --------
    >>> figure = plot_regions({"lh_insula_thickness": -0.8, "Left-Hippocampus": -1.2}, label="g")
    >>> float(figure.get_figwidth())
    3.5
    """
    frame = values if isinstance(values, pd.DataFrame) else pd.Series(values).to_frame("")
    about = [(features or {}).get(name) or _describe(str(name)) for name in frame.index.tolist()]
    if not (drawn := by_geometry(about, outlines)):
        cause = f"there are no outlines for {listing(frame.index, 3) or 'an empty set of values'}"
        raise InputError(cause, "Name regions as FreeSurfer does, such as lh_insula_thickness.")
    panels = _panels(frame, about, drawn, summed)
    known = np.array([_total(at) for panel in panels for at in panel.painting.values()])
    known = known[np.isfinite(known)]
    scale = Scale.of(known, kind or ("signed" if (known < 0).any() else "level"), at_least)
    sided = any(feature.hemisphere in ("ipsi", "contra") for feature in about)
    sides = {"lh": "ipsi", "rh": "contra"} if sided else {"lh": "lh", "rh": "rh"}

    depths = [bool(p.title) * (LINE + 2) + _arrange(p.geometry).depth for p in panels]
    height = sum(depths) + KEY
    axes = axes_for(ax, height / 72, left=0, bottom=0, right=0, top=0)
    axes.set(xlim=(0, ACROSS), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    credit_freesurfer(axes)
    placed, gaps = defaultdict(list), False
    for panel, bottom, depth in zip(panels, np.cumsum(depths), depths, strict=True):
        if panel.title:
            axes.text(1, bottom - depth + LINE - 1, fit(panel.title, 56), weight="bold", size=8)
        placed[panel.geometry].append((bottom - _arrange(panel.geometry).depth, panel))
    for geometry, own in placed.items():
        gaps |= _paint(axes, geometry, own, scale, sides, unit)
    colour_key(axes, height - KEY + 14, scale, label, bool((known > scale.high).any()), gaps)
    return figure_of(axes)


def _describe(name: str) -> Feature:
    feature = describe_column(name)
    if feature.region:
        return feature
    return replace(describe_column(f"{name}_thickness"), measure=None, unit=None)


class _Panel(NamedTuple):
    title: str
    subject: str  # the column that it shows, for its tips
    geometry: Geometry
    painting: Painting


def _panels(
    frame: pd.DataFrame, about: list[Feature], drawn: Mapping[Geometry, list[int]], summed: bool
) -> list[_Panel]:
    """A panel for each column, atlas and measure, in that order."""
    panels, atlases = [], sum(not geometry.in_sections for geometry in drawn)
    for column, values in zip(frame.columns, frame.to_numpy(float).T, strict=True):
        for geometry, rows in drawn.items():
            paintings: dict[str, Painting] = {}
            for row in sorted(rows, key=lambda row: measure_order(about[row])):
                feature, spots = about[row], places(about[row])
                measure = "" if summed or not feature.measure else measure_name(feature)
                painting = paintings.setdefault(measure, {})
                for place in spots:
                    share = values[row] / (len(spots) if summed else 1)
                    painting[place] = [*painting.get(place, []) * summed, (feature, share)]
            for measure, painting in paintings.items():
                title = ": ".join(filter(None, [str(column), measure]))
                title = title if column else capitalised(title)
                if atlases > 1 and not geometry.in_sections:
                    title += f" ({about[rows[0]].atlas})"
                panels.append(_Panel(title, str(column), geometry, painting))
    return panels


def _total(parts: Iterable[tuple[Feature, float]]) -> float:
    return sum(value for _, value in parts)


@dataclass(frozen=True)
class Scale:
    """A palette, and the values at its ends."""

    palette: str
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats, kind: Kind, at_least: float = 0.0) -> Scale:
        """The ends are never equal, and one wild level does not flatten all the others."""
        reach = float(np.abs(values).max(initial=at_least)) or 1.0
        if kind == "level" and len(set(values)) > 1:
            lower, upper = np.quantile(values, [0.25, 0.75])
            tame = values[values <= upper + 10 * (upper - lower)] if upper > lower else values
            return cls(PALETTES[kind], float(values.min()), float(tame.max()))
        return cls(PALETTES[kind], 0 if kind == "amount" else -reach, reach)


class _Arrangement(NamedTuple):
    """An atlas's views in rows of three."""

    places: list[Place]
    regions: list[Path]
    brains: list[Path]
    ribbons: list[Path]
    captions: list[tuple[float, float]]
    depth: float


@lru_cache(8)
def _arrange(geometry: Geometry) -> _Arrangement:
    sizes, cell = np.array([view.size for view in geometry.views]), ACROSS / 3
    zoom = min((cell - GAP) / sizes[:, 0].max(), cell * 0.85 / sizes[:, 1].max())
    tall = sizes[:, 1].max() * zoom
    step = tall + LINE + 4
    laid = _Arrangement([], [], [], [], [], step * len(sizes) / 3)
    for index, (view, (width, height)) in enumerate(zip(geometry.views, sizes * zoom, strict=True)):
        x, y = (index % 3 + 0.5) * cell, index // 3 * step + 2
        move = Affine2D().scale(zoom, -zoom).translate(x - width / 2, y + (tall + height) / 2)
        laid.places.extend(view.regions)
        laid.regions.extend(map(move.transform_path, view.regions.values()))
        laid.brains.append(move.transform_path(view.brain))
        laid.ribbons.extend([move.transform_path(view.ribbon)] * geometry.in_sections)
        laid.captions.append((x, y + tall + 8))
    return laid


def _paint(
    axes: Axes,
    geometry: Geometry,
    panels: Sequence[tuple[float, _Panel]],
    scale: Scale,
    sides: Mapping[str, str],
    unit: str | None,
) -> bool:
    """Paint an atlas's panels, each at its height, and say whether any region has no data."""
    laid, tops = _arrange(geometry), [top for top, _ in panels]
    names = {at: region_name(sides.get(at[0]), region) for at, region in geometry.names.items()}
    values, tips = np.full((len(panels), len(laid.places)), np.nan), []
    for row, (_, panel) in zip(values, panels, strict=True):
        totals = {at: _total(parts) for at, parts in panel.painting.items()}
        row[:] = [totals.get(at, np.nan) for at in laid.places]
        texts = {at: tip(_tip(name, panel, at, unit)) for at, name in names.items()}
        tips += [texts[at] for at in laid.places]
    missing = ~np.isfinite(values)
    shades = matplotlib.colormaps[scale.palette]((values - scale.low) / (scale.high - scale.low))
    fills = np.where(missing[..., None], VEIL, shades).reshape(-1, 4)

    backdrop = WHITE_MATTER if geometry.in_sections else UNMEASURED
    _stamp(axes, laid.brains, tops, facecolors=backdrop, edgecolors=GREY, linewidths=0.4)
    _stamp(axes, laid.ribbons, tops, facecolors=UNMEASURED, linewidths=0)
    for top, absent in zip(tops, missing, strict=True):
        blank = [path for path, gone in zip(laid.regions, absent, strict=True) if gone]
        _stamp(axes, blank, [top], facecolors="white", edgecolors=GREY, linewidths=0, hatch=HATCH)
    _stamp(axes, laid.regions, tops, facecolors=fills, edgecolors=INK, linewidths=0.2, urls=tips)
    left, right = (SIDES[side] for side in sides.values())
    for top in tops:
        for (x, y), view in zip(laid.captions, geometry.views, strict=True):
            side = SIDES[sides[view.hemisphere]] if view.hemisphere else ""
            text = f"{side}, {view.title}" if side else f"{left[0]} · {view.title} · {right[0]}"
            axes.text(x, top + y, text, ha="center", size=7, color=GREY)
    return bool(missing.any())


def _tip(name: str, panel: _Panel, place: Place, unit: str | None) -> str:
    """Such as "Left insula, thickness: 2.91 mm (control)"."""
    parts = panel.painting.get(place, [])
    if not parts or not np.isfinite(total := _total(parts)):
        return f"{name}: no data"
    measured = (replace(f, derived=None) if len(parts) > 1 else f for f, _ in parts if f.measure)
    measures = series(dict.fromkeys(map(measure_name, measured))).replace("subcortical ", "")
    unit = unit_name(parts[0][0].unit or "") if unit is None else unit
    what = ", ".join(filter(None, [name, measures]))
    return f"{what}: {number(total)} {unit}".strip() + f" ({panel.subject})" * bool(panel.subject)


def _stamp(axes: Axes, paths: list[Path], tops: Sequence[float], **style: Any) -> None:
    """The same paths at each height, which an SVG file then holds only once."""
    if paths:
        offsets = [(0, top) for top in tops for _ in paths]
        stamps = PathCollection(paths, offsets=offsets, offset_transform=axes.transData, **style)
        unshifted = AffineDeltaTransform(cast(Affine2D, axes.transData))
        stamps.set(transform=unshifted, clip_on=False, joinstyle="round")
        axes.add_collection(stamps, autolim=False)


def colour_key(axes: Axes, top: float, scale: Scale, label: str, clipped: bool, gaps: bool) -> None:
    """The colour bar, and a sample of the hatch if any region has no data."""
    left, right, bottom = ACROSS / 2 - 62, ACROSS / 2 + 62, top + 6
    ramp = np.linspace(0, 1, 256)[None]
    axes.imshow(ramp, scale.palette, extent=(left, right, bottom, top), interpolation="none")
    axes.text(ACROSS / 2, top - 4, fit(label, 66), ha="center")
    marks = map(number, (scale.low, (scale.low + scale.high) / 2, scale.high))
    for x, mark, sign in zip(np.linspace(left, right, 3), marks, (0, 0, clipped), strict=True):
        axes.text(x, bottom + 9, "≥ " * sign + mark, ha="center", size=7)
    if gaps:
        axes.add_artist(
            Rectangle((right + 16, top), 10, 6, fc="0.94", ec=GREY, lw=0.4, hatch=HATCH)
        )
        axes.text(right + 29, bottom - 0.5, "No data", size=7)
