"""The style, sizes and helpers that all figures share.

A figure is one column of a journal wide, so that it is legible on a phone. It has one axes and
fixed margins, which lets it be drawn into a user's axes and takes half the time of a layout engine.
"""

from __future__ import annotations

import inspect
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, ParamSpec
from urllib.parse import quote

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Transform, blended_transform_factory

from cortexlearn._utils.numbers import METRICS, is_rate
from cortexlearn.anatomy.labels import capitalised

P = ParamSpec("P")

COLUMN = 3.5  # inches
LINE = 10  # points from one line of text to the next
TIP, FREESURFER = "tip:", "freesurfer"
INK, GREY, PALE, FAINT = "#1d2733", "#626b77", "#b9c0c9", "#dfe3e8"
# Okabe and Ito's palette and three of Paul Tol's, which colour-blind readers can tell apart.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#000000"),
)
BLUE, RED = COLOURS[:2]
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a `$` in a group's name is a dollar
    "text.hinting": "none",  # hinting is slow, and of no use at 300 dots an inch
    "svg.fonttype": "none",  # text stays text, for editing and searching
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 7.5,
    "axes.titley": 1.0,  # a fixed place saves measuring the whole axes
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "text.color": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "hatch.color": GREY,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
}
CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (4, 3)), "zorder": 1}
_SHARED_DOCS = {  # written as %(name)s in a docstring, as nilearn and MNE do
    "results": """results : Results
    What `run_study` or `load_results` gave.""",
    "contrast": """contrast : str, optional
    The name of a contrast or a continuous target. The default is the study's first.""",
    "pipeline": """pipeline : str or sequence of str, optional
    ``"best"``, or enough of a pipeline's feature set, selector and estimator to tell it from
    the others, such as ``("thickness", "ttest")``. The default is the headline.""",
    "ax": """ax : matplotlib.axes.Axes, optional
    Where to draw. The default is a new figure, one column of a journal wide.""",
    "figure": """matplotlib.figure.Figure
    The figure that was drawn in.""",
}
_in_style = ContextVar("in_style", default=False)


@contextmanager
def style() -> Iterator[None]:
    """The report's style, whatever the user's matplotlibrc says, and theirs again afterwards."""
    if _in_style.get():
        yield
        return
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        # The page and the SVG files show any script, since a browser chooses their fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        entered = _in_style.set(True)
        try:
            yield
        finally:
            _in_style.reset(entered)


def styled(plot: Callable[P, Figure]) -> Callable[P, Figure]:
    """Make a plotting function draw in the report's style, and fill in its docstring."""
    plot.__doc__ = plot.__doc__ and inspect.cleandoc(plot.__doc__) % _SHARED_DOCS
    return style()(plot)


class _Figure(Figure):
    def _repr_png_(self) -> bytes:  # without this, a notebook shows only pyplot's figures
        self.savefig(png := io.BytesIO(), format="png", dpi=150)
        return png.getvalue()


def axes_for(
    ax: Axes | None,
    height: float = 2.9,
    *,
    left: float = 36,
    bottom: float = 30,
    right: float = 10,
    top: float = 8,
) -> Axes:
    """The user's axes, or else those of a new figure: `height` in inches, margins in points."""
    if ax is not None:
        return ax
    wide, tall = COLUMN * 72, height * 72
    box = left / wide, bottom / tall, 1 - (left + right) / wide, 1 - (bottom + top) / tall
    axes = _Figure((COLUMN, height)).add_axes(box)
    # Labels that are placed here need not be placed by measuring every tick at each drawing.
    axes.xaxis.set_label_coords(0.5, 4 / tall, _along(axes, x=True))
    axes.yaxis.set_label_coords(2 / wide, 0.5, _along(axes, x=False))
    axes.xaxis.label.set_verticalalignment("bottom")
    axes.yaxis.label.set_verticalalignment("top")
    return axes


def _along(axes: Axes, *, x: bool) -> Transform:
    """Shares of the axes in one direction, and of the figure in the other."""
    pair = axes.transAxes, axes.figure.transFigure
    return blended_transform_factory(*(pair if x else pair[::-1]))


def figure_of(axes: Axes) -> Figure:
    """The whole figure that holds an axes."""
    return axes.figure.figure


def _make_room(axes: Axes, points: float) -> None:
    """Make a figure of our own taller at the top. A user's figure is theirs to lay out."""
    if isinstance(figure := figure_of(axes), _Figure):
        box, old = axes.get_position(original=True), figure.get_figheight()
        figure.set_figheight(new := old + points / 72)
        axes.set_position((box.x0, box.y0 * old / new, box.width, box.height * old / new))


@lru_cache(maxsize=1024)
def _width(text: str) -> float:
    """Of a line of text, in points."""
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0])


def legend(axes: Axes, handles: Mapping[Any, Any]) -> None:
    """A key above the plot, where it covers nothing, in as many columns as fit."""
    labels = [fit(name, 44) for name in handles]
    room = axes.bbox.width * 72 / axes.figure.dpi + 14
    widths = np.array([23 + _width(label) for label in labels])
    columns = len(labels)
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > room:
        columns -= 1
    _make_room(axes, LINE * math.ceil(len(labels) / columns))
    spacing: dict[str, Any] = {
        "handlelength": 1.5,
        "handletextpad": 0.5,
        "columnspacing": 1,
        "labelspacing": 0.3,
    }
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.1}
    axes.legend(list(handles.values()), labels, ncols=columns, **place, **spacing)


def stamp(axes: Axes, warning: str) -> Figure:
    """Finish a figure. A warning goes at its top, so that it stays with every copy."""
    if warning:
        _make_room(axes, LINE + 2)
        own = isinstance(figure_of(axes), _Figure)
        place, lift = ("figure fraction", -LINE) if own else (axes.get_legend() or axes, 3)
        look: dict[str, Any] = {"color": "#a34700", "weight": "bold", "annotation_clip": False}
        axes.annotate(warning, (0.01, 1), (0, lift), place, "offset points", **look)
    return figure_of(axes)


def credit_freesurfer(axes: Axes) -> None:
    """Mark a drawing as derived from FreeSurfer's templates, whose terms then go with its files."""
    axes.set_gid(FREESURFER)


def fit(text: object, width: int = 48, lines: int = 1) -> str:
    """A name as a label: printable, wrapped, and cut in the middle if it would crowd the plot."""
    plain = "".join(c if c.isprintable() else " " for c in str(text))
    room = width * lines
    if len(plain) > room:
        plain = f"{plain[: room // 2]}…{plain[len(plain) - (room - 1) // 2 :]}"
    return "\n".join(textwrap.wrap(plain, width)) if len(plain) > width else plain


def metric_axis(axis: Axis, metric: str) -> None:
    """Name an axis of scores, and mark it as the tables print them."""
    axis.set_label_text(capitalised(METRICS[metric]))
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if is_rate(metric):
        axis.set_major_formatter(lambda value, _: f"{100 * value:g}%")


def tip(text: str) -> str:
    """The `url` for an artist that should show `text` on hover."""
    return TIP + quote(fit(text, 300))
