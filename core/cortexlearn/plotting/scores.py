"""Figures of scores, for contrasts and continuous targets alike."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from cortexlearn._utils.numbers import METRICS, estimate, is_rate, score
from cortexlearn.anatomy.labels import capitalised
from cortexlearn.plotting.canvas import (
    BLUE,
    CHANCE,
    COLOURS,
    GREY,
    INK,
    PALE,
    RED,
    axes_for,
    figure_of,
    legend,
    metric_axis,
    stamp,
    styled,
    tip,
)
from cortexlearn.plotting.lookup import Cell, Pipeline, find_cell, find_question, required
from cortexlearn.plotting.rows import intervals, marks_of, named_rows
from cortexlearn.record.cells import LEAKY, LEAKY_SHUFFLED
from cortexlearn.results import Results

CHANCE_TICK = Line2D([], [], color=GREY, marker="|", linestyle="", markersize=7)


@styled
def plot_pipelines(
    results: Results, *, contrast: str | None = None, ax: Axes | None = None
) -> Figure:
    """Plot each pipeline's nested score with its interval, and mark the best.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    question = find_question(results, contrast)
    cells, best, metric = question.nested, question.pipelines[0], question.metric
    axes = named_rows(ax, [c.label + " (best)" * (c is best) for c in cells], [cells.index(best)])
    colours = [INK if cell.key.auto else RED if cell is best else BLUE for cell in cells]
    tips = [tip(f"{cell.label}: {estimate(cell.row, metric, ' ')}") for cell in cells]
    marks = marks_of([cell.row for cell in cells], metric)
    intervals(axes, marks, question.chance(metric), colours, urls=tips)
    metric_axis(axes.xaxis, metric)
    legend(axes, {"Score and 95% interval": Line2D([], [], marker="o"), "Chance": CHANCE_TICK})
    return stamp(axes, question.headline.warning)


@styled
def plot_audit(results: Results, *, contrast: str | None = None, ax: Axes | None = None) -> Figure:
    """Plot each pipeline's nested score beside what a leaky protocol would claim.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    question = find_question(results, contrast)
    cells, metric = [cell for cell in question.pipelines if cell.under(LEAKY)], question.metric
    marks = marks_of([cell.row for cell in cells], metric)
    required(pd.DataFrame(marks), "audit", "Set audit = true under [validation].")
    axes = named_rows(ax, [cell.label for cell in cells])
    handles = {"Nested": intervals(axes, marks, question.chance(metric))}
    for name, protocol, marker, colour in (
        ("Leaky (optimistic)", LEAKY, "^", RED),
        ("Leaky, on shuffled labels", LEAKY_SHUFFLED, "x", INK),
    ):
        claims = [cell.under(protocol).get(metric, np.nan) for cell in cells]
        [handles[name]] = axes.plot(claims, range(len(cells)), marker, c=colour, clip_on=False)
    axes.set_xlim(min(axes.get_xlim()[0], axes.dataLim.x0), 1)
    metric_axis(axes.xaxis, metric)
    legend(axes, handles | {"Chance": CHANCE_TICK})
    return figure_of(axes)


def count_curve(cell: Cell) -> tuple[pd.DataFrame, str, int]:
    """A cell's scores at the counts that half the folds reached, their metric and their best."""
    curve, metric = cell.table("feature_counts"), "accuracy" if cell.question.counts else "mae"
    if len(curve) < 2 or len(curve := curve[curve["coverage"] >= 0.5]) < 2:
        return pd.DataFrame(), metric, 0
    curve = curve.sort_values("n_features")
    return curve, metric, int(curve[metric].argmax() if is_rate(metric) else curve[metric].argmin())


@styled
def plot_feature_counts(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot held-out scores against the number of features, and mark the best.

    A headline that chooses among pipelines has no such curve, so that of the best is drawn.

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
    cell = cell.question.pipelines[0] if cell.key.auto else cell
    curve, metric, peak = count_curve(cell)
    required(curve, "curve over feature counts", "Choose a pipeline with a selector.")
    axes, counts, handles = axes_for(ax, 2.7, left=42), curve["n_features"].to_numpy(), {}
    lines = {metric: (INK, 1.4), "sensitivity": (RED, 0.7), "specificity": (COLOURS[5], 0.7)}
    for name, (colour, width) in lines.items():
        if name in curve:
            [line] = axes.plot(counts, curve[name].to_numpy(), c=colour, lw=width, zorder=2 + width)
            handles[capitalised(METRICS[name])] = line
    if len(leaky := cell.table("feature_counts", LEAKY)):
        points = leaky[["n_features", metric]].to_numpy(float).T
        [handles[f"Leaky {METRICS[metric]} (optimistic)"]] = axes.plot(*points, ":", c=GREY, lw=1)
    top = curve[metric].iloc[peak]
    [handles[f"Optimum: {score(metric, top)} with {counts[peak]}"]] = axes.plot(
        counts[peak], top, "o", ms=6, mfc="white", mec=INK, mew=1.3, zorder=4, clip_on=False
    )
    _count_axis(axes, counts[0], counts[-1])
    metric_axis(axes.yaxis, metric)
    if is_rate(metric):
        axes.set(ylim=(0, 1.02), ylabel="Held-out score")
    legend(axes, handles)
    return stamp(axes, cell.warning)


def _count_axis(axes: Axes, least: int, most: int) -> None:
    """Logarithmic where the counts span enough, since the first few features matter most."""
    if most > 20 * least:
        axes.set_xscale("log")
        ticks = [10**power for power in range(7) if least <= 10**power < most / 2] + [most]
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.locator_params(axis="x", integer=True, nbins=5)
    axes.set(xlim=(least, most), xlabel="Number of features")


@styled
def plot_permutations(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the scores on permuted labels, and the score on the true ones.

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
    table = required(cell.table("permutations"), "permutations", "Set them under [validation].")
    metric, axes = cell.tested[0], axes_for(ax, 2.4)
    permuted, observed = table[metric].dropna().to_numpy(float), cell.row[metric]
    bins = int(np.clip(3 * math.sqrt(len(permuted)), 10, 60))
    span = min([observed, *permuted]) - 0.01, max([observed, *permuted]) + 0.01
    null = axes.stairs(*np.histogram(permuted, bins, span), fill=True, color=PALE)
    line = axes.axvline(observed, color=RED, linewidth=1.6)
    metric_axis(axes.xaxis, metric)
    axes.set_ylabel("Permutations")
    axes.locator_params(axis="y", integer=True, nbins=5)
    legend(axes, {"Permuted labels": null, "True labels": line})
    return stamp(axes, cell.warning)


@styled
def plot_learning_curve(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the held-out score against the size of the training set.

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
    mend = "Set learning_curve = true under [validation]."
    points = required(cell.table("learning_curve"), "learning curve", mend).sort_values("n_train")
    metric, axes = cell.question.metric, axes_for(ax, 2.4, left=40)
    chance = cell.question.chance(metric)
    [line] = axes.plot(points["n_train"], points[metric], "o-", clip_on=False)
    axes.set(xlabel="Scans in training", ylim=(min(chance, points[metric].min()) - 0.05, 1))
    metric_axis(axes.yaxis, metric)
    legend(axes, {"Held-out score": line, "Chance": axes.axhline(chance, **CHANCE)})
    return stamp(axes, cell.warning)
