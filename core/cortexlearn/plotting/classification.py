"""Figures of a contrast's held-out predictions."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import fixed, percent
from cortexlearn.plotting.canvas import (
    BLUE,
    CHANCE,
    GREY,
    INK,
    PALE,
    RED,
    axes_for,
    fit,
    legend,
    stamp,
    styled,
    tip,
)
from cortexlearn.plotting.lookup import Cell, Pipeline, find_cell, required
from cortexlearn.results import Results

MOST_CURVES = 24
_OF_CONTRASTS = "Choose a contrast, since a continuous target has no classes."


def _unit_square(ax: Axes | None, across: str, up: str) -> Axes:
    axes = axes_for(ax, 3.1, right=24)
    axes.plot([0, 1], [0, 1], **CHANCE)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up)
    axes.set(xticks=ticks, yticks=ticks)
    return axes


def _rates(curve: pd.DataFrame) -> Floats:
    return np.column_stack([curve["false_positive_rate"], curve["true_positive_rate"]])


def roc_optimum(cell: Cell) -> tuple[float, float]:
    """The sensitivity and specificity where their sum is greatest, which is Youden's optimum."""
    false, true = _rates(cell.table("roc")).T
    best = np.argmax(true - false)
    return float(true[best]), float(1 - false[best])


@styled
def plot_roc(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the held-out ROC curve, with its optimum and the point that the predictions reached.

    The headline is drawn over the other pipelines, of which the best stands out. With more than
    two classes, each is drawn against the rest.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    %(ax)s

    Returns
    -------
    %(figure)s

    Examples
    --------
    >>> from cortexlearn import run_study
    >>> from cortexlearn.testing import simulated_frames
    >>> features, participants, _ = simulated_frames()
    >>> study = {"validation": {"outer": {"folds": 3, "repeats": 1}}}
    >>> results = run_study(study, features=features, participants=participants)
    >>> plot_roc(results, pipeline="best").axes[0].get_ylabel()
    'Sensitivity'
    """
    cell = find_cell(results, contrast, pipeline)
    table = required(cell.table("roc"), "ROC curve", _OF_CONTRASTS)
    axes = _unit_square(ax, "1 − specificity", "Sensitivity")
    handles: dict[str, object] = {}
    if len(cell.question.counts) > 2:
        for name, curve in table.groupby("class", sort=False):
            [handles[name]] = axes.plot(*_rates(curve).T)
    else:
        named = f"{fit(cell.label, 30)}, AUC {fixed(cell.row['auc'], 3)}"
        [handles[named]] = axes.plot(*_rates(table).T, color=BLUE, lw=1.6, zorder=3)
        handles |= _rivals(axes, cell) if cell.key.auto else {}
        (true, false), row = roc_optimum(cell), cell.row
        [handles["As predicted"]] = axes.plot(
            1 - row["specificity"], row["sensitivity"], "s", color=INK, zorder=5
        )
        [handles["Optimum"]] = axes.plot(
            1 - false, true, "o", ms=6.5, mfc="white", mec=INK, mew=1.3, zorder=4
        )
    legend(axes, handles)
    return stamp(axes, cell.warning)


def _rivals(axes: Axes, cell: Cell) -> dict[str, object]:
    drawn = [c for c in cell.question.pipelines[:MOST_CURVES] if len(c.table("roc"))]
    if not drawn:
        return {}
    curves, tips = [_rates(c.table("roc")) for c in drawn], [tip(c.label) for c in drawn]
    others = LineCollection(curves[1:], colors=PALE, linewidths=0.6, urls=tips[1:], zorder=1)
    [best] = axes.plot(*curves[0].T, color=RED, lw=0.9, url=tips[0])
    found: dict[str, object] = {f"Best: {fit(drawn[0].label, 30)}": best}
    return found | ({"Other pipelines": axes.add_collection(others)} if drawn[1:] else {})


@styled
def plot_confusion(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot how many held-out scans of each class were given each class.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    cell = find_cell(results, contrast, pipeline)
    table = required(cell.table("confusion"), "confusion matrix", _OF_CONTRASTS)
    order, size = list(cell.question.counts), len(cell.question.counts)
    by_pair = table.set_index(["truth", "predicted"]).loc[[(a, b) for a in order for b in order]]
    counts, shares = by_pair[["count", "share"]].to_numpy(float).T.reshape(2, size, size)
    names, few = [fit(name, 14, 2 if size <= 6 else 1) for name in order], size <= 3
    margin = 20 + 4.6 * min(14, max(map(len, names)))
    axes = axes_for(ax, 2.2 if few else 3.4, left=margin, bottom=38 if few else margin)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, ec="white", lw=1.5 if few else 0.5)
    for (y, x), share in np.ndenumerate(shares):
        text = f"{fixed(counts[y, x], int(few)).removesuffix('.0')}\n{percent(share, 0)}"
        if size > 6:
            text = f"{100 * share:.0f}" if share >= 0.05 and size <= 16 else ""
        colour = "white" if share > 0.6 else INK
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=7)
    axes.set_xticks(np.arange(size) + 0.5, names, rotation=0 if few else 90)
    axes.set_yticks(np.arange(size) + 0.5, names)
    axes.set(
        xlabel="Predicted" + " (% of the true class)" * (size > 6), ylabel="True", ylim=(size, 0)
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return stamp(axes, cell.warning)


@styled
def plot_calibration(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot how often a class was true against the probability that it was given.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    cell = find_cell(results, contrast, pipeline)
    table = required(cell.table("calibration"), "probabilities", _OF_CONTRASTS)
    axes, handles = _unit_square(ax, "Predicted probability", "Observed share"), {}
    for index, (name, bins) in enumerate(table.groupby("class", sort=False)):
        given, colour = bins["probability"], f"C{index}"
        axes.vlines(given, bins["observed_low"], bins["observed_high"], colour, lw=0.7, alpha=0.6)
        [handles[name]] = axes.plot(given, bins["observed"], "o-", color=colour)
    legend(axes, handles | {"Perfect calibration": axes.lines[0]})
    return stamp(axes, cell.warning)


@styled
def plot_net_benefit(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the decision curve: the net benefit of acting on the model above each probability.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    cell = find_cell(results, contrast, pipeline)
    table = required(cell.table("net_benefit"), "probabilities", _OF_CONTRASTS)
    axes, handles = axes_for(ax, 3.1, left=40), {}
    classes = dict(list(table.groupby("class", sort=False)))
    for name, curve in classes.items():
        key = "Act on the model" if len(classes) == 1 else name
        [handles[key]] = axes.plot(curve["threshold"], curve["net_benefit"], lw=1.5)
        [everyone] = axes.plot(curve["threshold"], curve["treat_all"], color=GREY, lw=0.8)
    handles |= {"On everyone": everyone, "On no one": axes.axhline(0, **CHANCE)}
    top = table[["net_benefit", "treat_all"]].max(axis=None) * 1.08
    axes.set(xlim=(0, 1), ylim=(-top / 5, top), xlabel="Threshold probability")
    axes.set_ylabel("Net benefit")
    axes.locator_params(nbins=5)
    legend(axes, handles)
    return stamp(axes, cell.warning)
