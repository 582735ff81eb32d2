"""The style that all figures share, and their way to SVG and pixels."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import Any
from urllib.parse import quote, unquote

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from cortexlearn._utils.numbers import METRICS
from cortexlearn.anatomy.labels import capitalised

COLUMN, WIDTH = 3.5, 7.2  # inches: one column of a journal, and two
DPI = 300
INK, GREY, FAINT = "#1d2733", "#6b7480", "#dfe3e8"
# Okabe and Ito's palette and three of Paul Tol's, which colour-blind readers can tell apart.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#000000"),
)
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a `$` in a group's name is a dollar
    "svg.fonttype": "none",  # text stays text, for editing and searching
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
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
    "figure.constrained_layout.wspace": 0.05,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "hatch.color": GREY,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
}
CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (4, 3)), "zorder": 1}


@contextmanager
def styled() -> Iterator[None]:
    """The report's style, whatever the user's matplotlibrc says, and theirs again afterwards."""
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        # The page and the SVG files show any script, since a browser chooses their fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def panels(
    height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, in reading order."""
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def fit(text: object, width: int = 48, lines: int = 1) -> str:
    """A name as a label: printable, wrapped, and cut in the middle if it would crowd the plot."""
    plain = "".join(c if c.isprintable() else " " for c in str(text))
    room = width * lines
    if len(plain) > room:
        plain = f"{plain[: room // 2]}…{plain[len(plain) - (room - 1) // 2 :]}"
    return "\n".join(textwrap.wrap(plain, width))


def legend(figure: Figure, handles: Mapping[Any, Any]) -> None:
    """A key above the plot, where it covers nothing, in as many columns as fit."""
    labels = [fit(name, 40) for name in handles]
    widths = np.array([0.4 + 0.06 * len(label) for label in labels])  # inches
    columns = len(labels)
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > figure.get_figwidth():
        columns -= 1
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(labels) - 1) // columns))
    spacing = {"handlelength": 1.6, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(handles.values(), labels, loc="outside upper center", ncols=columns, **spacing)


def metric_axis(axis: Axis, metric: str) -> None:
    """Name an axis of scores, and mark it as the tables print them."""
    axis.set_label_text(capitalised(METRICS[metric]))
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    if metric != "auc":
        axis.set_major_formatter(PercentFormatter(1))


def tip(text: str) -> str:
    """The `url` for an artist that should show `text` on hover."""
    return "tip:" + quote(fit(text, 200))


def render(figure: Figure, salt: str) -> tuple[str, Image.Image]:
    """A figure as SVG and pixels. `salt` keeps its SVG ids apart from others in the page."""
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)  # once, where each save would lay out and draw twice
        figure.set_layout_engine(None)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=unsigned)
    return _tidy(svg.getvalue()), Image.frombuffer("RGBA", size, pixels).convert("RGB")


def _tidy(svg: str) -> str:
    """Tips in place of links, and no ids that repeat from figure to figure, or idle digits."""
    svg = re.sub(r"<g id=\"[^\"]*\"", "<g", svg[svg.index("<svg") :])
    svg = re.sub(
        r'(<path(?: id="[^"]*")? d=")([^"]*)',
        lambda path: path[1] + " ".join(re.sub(r"(?<=\.\d\d)\d+", "", path[2]).split()),
        svg,
    )
    svg = re.sub(
        r'<a xlink:href="tip:([^"]*)"[^>]*>',
        lambda link: f'<g class="region"><title>{escape(unquote(link[1]))}</title>',
        svg,
    )
    return re.sub(r">\n\s+<", "><", svg.replace("</a>", "</g>"))
