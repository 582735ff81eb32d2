"""Figures of group maps, and of models' patterns on the surface."""

from __future__ import annotations

from collections.abc import Mapping

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.analyses.maps.stored import MapSummary, map_summaries, stored_surfaces
from cortexlearn.anatomy.labels import SIDES
from cortexlearn.anatomy.surfaces.mesh import Hemisphere
from cortexlearn.anatomy.surfaces.views import View, three_views
from cortexlearn.dataset.surfaces.surface import Surface
from cortexlearn.plotting.brain import ACROSS, KEY, PALETTES, Scale, colour_key, plot_regions
from cortexlearn.plotting.canvas import (
    COLOURS,
    GREY,
    INK,
    LINE,
    axes_for,
    credit_freesurfer,
    fit,
    legend,
    stamp,
    styled,
)
from cortexlearn.plotting.lookup import Cell, Pipeline, find_cell, required
from cortexlearn.results import Results
from cortexlearn.study.maps import Correction

PATTERN_SHOWN = 0.5
"""The share of the largest pattern from which patches are coloured."""

_PIXELS, _HUES = 330, 12  # along a hemisphere; and few colours, so that the picture compresses well
_VIEWS = ("lateral", "medial", "ventral")
# A mesh of the study's own may lie in any coordinates, so its views are named by their axes.
_AXES = {"lh": ("from −x", "from +x", "from −z"), "rh": ("from +x", "from −x", "from −z")}


@styled
def plot_group_map(
    results: Results, *, name: str | None = None, surface: str | None = None, ax: Axes | None = None
) -> Figure:
    """Paint the statistic of a group map on the inflated surface, where it is significant.

    That is where the corrected p is under 0.05 or, with no correction, under the map's threshold.

    Parameters
    ----------
    %(results)s
    name : str, optional
        One of the study's ``[maps]``. The default is the first that has a surface.
    surface : str, optional
        One of that map's surfaces. The default is the first.
    %(ax)s

    Returns
    -------
    %(figure)s

    See Also
    --------
    plot_region_map : The same for a map's regional features.
    """
    summary = _find_map(results, name, surface, vertices=True)
    rows = summary.rows_of(results.record.frame("vertex_maps"))
    numbers = summary.found(results.record).get("cluster", [])
    shown = rows["t"].where(rows["cluster"].isin(numbers))
    values = {side: own.to_numpy(float) for side, own in shown.groupby(rows["hemisphere"])}
    axes = _paint(
        ax, stored_surfaces(results.record)[str(summary.surface)], values, _label(summary)
    )
    return stamp(axes, _warning(summary))


@styled
def plot_region_map(
    results: Results, *, name: str | None = None, measure: str | None = None, ax: Axes | None = None
) -> Figure:
    """Paint the statistic of a group map on the regions where it is significant. The rest are 0.

    Parameters
    ----------
    %(results)s
    name : str, optional
        One of the study's ``[maps]``. The default is the first that has regional features.
    measure : str, optional
        One measure, such as ``"thickness"`` or ``"subcortical"``. The default is all of them.
    %(ax)s

    Returns
    -------
    %(figure)s

    See Also
    --------
    plot_group_map : The same for a map's vertices.
    """
    summary, record = _find_map(results, name, None, vertices=False), results.record
    rows = summary.rows_of(record.frame("region_maps"))
    rows = required(
        rows[rows["measure"] == measure] if measure else rows, "features", "Name another measure."
    )
    values = rows["t"] * rows.index.isin(summary.found(record).index)
    figure = plot_regions(
        values.set_axis(rows["feature"]),
        label=_label(summary),
        unit=f"({summary.statistic})",
        kind="signed",
        features=record.known_features,
        outlines=record.outlines,
        ax=ax,
    )
    return stamp(ax or figure.axes[0], _warning(summary))


@styled
def plot_cluster_values(
    results: Results,
    *,
    name: str | None = None,
    surface: str | None = None,
    cluster: int = 1,
    ax: Axes | None = None,
) -> Figure:
    """Plot each person's mean in a cluster, by group or against the column of a slope.

    Parameters
    ----------
    %(results)s
    name : str, optional
        One of the study's ``[maps]``. The default is the first that has a surface.
    surface : str, optional
        One of that map's surfaces. The default is the first.
    cluster : int, default 1
        The number of one of its first six significant clusters.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    summary = _find_map(results, name, surface, vertices=True)
    rows = summary.rows_of(results.record.frame("cluster_values"))
    rows = rows[rows["cluster"] == cluster] if len(rows) else rows
    groups = required(rows, "values of a cluster", "Name a significant one.").groupby(
        "group", sort=False
    )
    axes, handles = axes_for(ax, 2.1, left=42), {}
    for place, (group, own) in enumerate(groups):
        y, colour = own["value"].to_numpy(), COLOURS[place % len(COLOURS)]
        x = (
            own["slope"].to_numpy()
            if summary.slope
            else place + (np.arange(len(y)) * 0.618 % 1 - 0.5) / 2
        )
        (handles[group],) = axes.plot(
            x, y, "o", color=colour, ms=2.5, alpha=0.6, mew=0, rasterized=len(y) > 500
        )
        if not summary.slope:
            axes.plot([place - 0.3, place + 0.3], [y.mean()] * 2, color=INK)
        elif np.ptp(x):
            axes.plot(
                ends := [x.min(), x.max()], np.polyval(np.polyfit(x, y, 1), ends), color=colour
            )
    axes.set_ylabel(fit(f"Mean {summary.surface} in cluster {cluster}", 36))
    if not summary.slope:
        axes.set_xticks(
            range(len(handles)), [fit(group, 50 // len(handles), 2) for group in handles]
        )
    else:
        axes.set_xlabel(fit(summary.slope))
        if len(handles) > 1:
            legend(axes, handles)
    return stamp(axes, _warning(summary))


@styled
def plot_surface_pattern(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    surface: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Paint a model's pattern on the inflated surface, where it is at least half of its largest.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    surface : str, optional
        One of the surfaces that the pipeline uses. The default is the first.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    cell = find_cell(results, contrast, pipeline)
    patterns = surface_patterns(cell)
    if (name := surface or next(iter(patterns), "")) not in patterns:
        mend = f"Choose from: {listing(patterns)}." if patterns else "Choose another pipeline."
        raise InputError("this pipeline has no pattern on such a surface", mend)
    found, pattern = stored_surfaces(results.record)[name], patterns[name]
    pattern = pattern[pattern.abs() >= PATTERN_SHOWN * pattern.abs().max()]
    values = {
        side: pattern.get(side, pd.Series()).reindex(patches).to_numpy(float)
        for side, patches in found.patches.items()
    }
    towards = next(iter(cell.question.counts), f"high {cell.question.name}")
    return stamp(
        _paint(ax, found, values, f"Pattern (r), positive towards {towards}"), cell.warning
    )


def surface_patterns(cell: Cell) -> dict[str, pd.Series]:
    """A cell's pattern on each surface that it uses, by hemisphere and patch."""
    if cell.importance.empty:
        return {}
    known, patterns = cell.importance.set_index("feature")["pattern"].dropna(), {}
    for name, surface in stored_surfaces(cell.question.results.record).items():
        places = {feature.name: place for feature, place in surface.columns.items()}
        if len(own := known[known.index.isin(places)]):
            patterns[name] = own.set_axis(pd.MultiIndex.from_tuples(own.index.map(places)))
    return patterns


def _find_map(
    results: Results, name: str | None, surface: str | None, vertices: bool
) -> MapSummary:
    maps = [s for s in map_summaries(results.record) if s.tested and bool(s.surface) == vertices]
    for summary in maps:
        if name in (None, summary.map) and surface in (None, summary.surface):
            return summary
    choices = listing((f"{s.map} ({s.surface or 'regions'})" for s in maps), 20)
    mend = f"Choose from: {choices}." if maps else "Add one to the study, under [maps]."
    raise InputError("these results have no such group map", mend)


def _label(summary: MapSummary) -> str:
    return f"{summary.statistic}, {summary.question}"


def _warning(summary: MapSummary) -> str:
    return summary.criterion if summary.correction is Correction.NONE else ""


def _paint(
    ax: Axes | None, surface: Surface, values: Mapping[Hemisphere, Floats], label: str
) -> Axes:
    """A column of three views for each hemisphere. A vertex whose value is NaN stays grey."""
    sizes = np.abs(np.hstack([own[~np.isnan(own)] for own in values.values()]))
    # One high peak must not leave all else that is shown too pale to see.
    reach = min(sizes.max(), 3 * np.quantile(sizes, 0.05)) if len(sizes) else 0
    views = {side: three_views(mesh, side, _PIXELS) for side, mesh in surface.meshes.items()}
    shapes = np.array([[view.projection.covered.shape for view in own] for own in views.values()])
    cell = ACROSS / 2
    zoom = min((cell - 8) / _PIXELS, 80 / shapes[..., 0].max())
    depths = shapes[..., 0].max(axis=0) * zoom + LINE + 4
    height = depths.sum() + (KEY if reach else LINE + 4)
    axes = axes_for(ax, height / 72, left=0, bottom=0, right=0, top=0)
    for column, (side, own) in enumerate(views.items()):
        x = ACROSS / 2 + (column - (len(views) - 1) / 2) * cell
        titles = _VIEWS if surface.template else _AXES[side]
        for view, title, bottom in zip(own, titles, depths.cumsum() - LINE - 2, strict=True):
            tall, wide = np.array(view.projection.covered.shape) * zoom
            extent = x - wide / 2, x + wide / 2, bottom, bottom - tall
            axes.imshow(
                _picture(view, values[side] / (reach or 1)), extent=extent, interpolation="none"
            )
            axes.text(x, bottom + 8, f"{SIDES[side]}, {title}", ha="center", size=7, color=GREY)
    if reach:
        scale = Scale(PALETTES["signed"], -reach, reach)
        colour_key(axes, height - KEY + 14, scale, label, bool(sizes.max() > reach), False)
    else:
        axes.text(ACROSS / 2, height - 4, "No vertex is significant.", ha="center")
    axes.set(xlim=(0, ACROSS), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    if surface.template:
        credit_freesurfer(axes)
    return axes


def _picture(view: View, values: Floats) -> Array:
    """RGBA bytes. A pixel is coloured if most of its weight is on vertices that have a value."""
    seen = view.projection
    share = seen.interpolate(~np.isnan(values))
    coloured, colours = share > 0.5, np.ones((len(share), 4))
    colours[:, :3] = view.grey[:, None]
    mean = seen.interpolate(np.nan_to_num(values))[coloured] / share[coloured]
    colours[coloured] = matplotlib.colormaps[PALETTES["signed"]](
        0.5 + np.round(mean.clip(-1, 1) * _HUES) / _HUES / 2
    )
    colours[:, :3] *= view.light[:, None]
    picture = np.zeros((*seen.covered.shape, 4), np.uint8)
    picture[seen.covered] = colours * 255
    return picture
