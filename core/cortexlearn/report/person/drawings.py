"""The page's brain maps and centile charts, as coordinates for its SVG.

They are not matplotlib figures, so that everyone's page can share one set of outlines.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from cortexlearn._utils.arrays import Floats
from cortexlearn.analyses.norms.norms import EXTREME
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import SIDES, capitalised, measure_name, measure_order
from cortexlearn.plotting.atlas.geometry import Geometry, Place, by_geometry, places

STEPS = (-3.0, -EXTREME, -1.0, 1.0, EXTREME, 3.0)
FILLS = ("#08417e", "#4c9bd0", "#deebf5", "#ffffff", "#fbe7dc", "#ec7a55", "#9c0f20")
NO_DATA = "#c9ced4"
MOST_CORTICAL = 3
_CELL = (110.0, 64.0)  # of one view
_PLOT = (40.0, 6.0, 164.0, 82.0)  # the left, top, right and bottom of a chart


class View(NamedTuple):
    """`regions` has each outline with its place."""

    caption: str
    transform: str
    brain: str
    regions: list[tuple[Place, str]]


class Strip(NamedTuple):
    """One measure on a row of views. `columns` gives the feature that each place shows."""

    title: str
    views: list[View]
    columns: dict[Place, int]


def strips(features: Sequence[Feature]) -> list[Strip]:
    """The first few cortical measures, and the deep structures."""
    found: list[Strip] = []
    measured = [feature for feature in features if not feature.derived]
    for geometry, rows in by_geometry(measured, None).items():
        by_measure: dict[str, dict[Place, int]] = {}
        for row in sorted(rows, key=lambda row: measure_order(features[row])):
            own = by_measure.setdefault(capitalised(measure_name(features[row])), {})
            own |= dict.fromkeys(places(features[row]), row)
        room = 1 if geometry.in_sections else MOST_CORTICAL - len(found)
        found += [Strip(name, _views(geometry), own) for name, own in by_measure.items()][:room]
    return found


def fills(strip: Strip, z: Floats) -> dict[Place, str]:
    """The colour of each place that has a z-score."""
    steps = np.searchsorted(STEPS, z)
    return {at: FILLS[steps[j]] for at, j in strip.columns.items() if not np.isnan(z[j])}


@lru_cache(4)
def _views(geometry: Geometry) -> list[View]:
    sizes, views = np.array([view.size for view in geometry.views]), []
    zoom = min((np.array(_CELL) - 4) / sizes.max(axis=0))
    for index, (view, (width, height)) in enumerate(zip(geometry.views, sizes * zoom, strict=True)):
        x, y = (index + 0.5) * _CELL[0] - width / 2, (_CELL[1] + height) / 2
        caption = f"{SIDES[view.hemisphere]}, {view.title}" if view.hemisphere else ""
        views.append(
            View(
                caption or f"L · {view.title} · R",
                f"translate({x:.1f} {y:.1f}) scale({zoom:.4f} {-zoom:.4f})",
                _outline(view.brain),
                [(place, _outline(path)) for place, path in view.regions.items()],
            )
        )
    return views


def _outline(path: Path) -> str:
    return "".join(f"M{_points(np.asarray(ring)[:-1])}Z" for ring in path.to_polygons())


def _points(points: Iterable[Sequence[float]]) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)


class Chart(NamedTuple):
    """The bands of 95% and 50% of the reference, their median, and the person."""

    bands: list[str]
    median: str
    point: tuple[float, float]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(ages: Floats | None, curves: Floats, age: float, value: float) -> Chart:
    """`curves` has a row for each of five centiles. Without `ages` they are flat."""
    left, top, right, bottom = _PLOT
    low, high = min(curves.min(), value), max(curves.max(), value)
    ends = low - 0.08 * (high - low), high + 0.08 * (high - low)
    x = np.linspace(left, right, curves.shape[1])
    lines = [np.column_stack([x, np.interp(curve, ends, (bottom, top))]) for curve in curves]
    place = (left + right) / 2 if ages is None else np.interp(age, ages, x)
    return Chart(
        [_points([*lines[n], *lines[-1 - n][::-1]]) for n in (0, 1)],
        _points(lines[2]),
        (round(float(place), 1), round(float(np.interp(value, ends, (bottom, top))), 1)),
        [] if ages is None else _ticks((ages[0], ages[-1]), (left, right)),
        _ticks(ends, (bottom, top)),
    )


def _ticks(ends: tuple[float, float], span: tuple[float, float]) -> list[tuple[float, str]]:
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*ends)
    return [
        (round(float(np.interp(tick, ends, span)), 1), f"{tick:z,.6g}".replace("-", "−"))
        for tick in ticks
        if ends[0] <= tick <= ends[1]
    ]
