"""Charts of how well a model does."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import fixed, percent
from cortexlearn.plotting.canvas import (
    CHANCE,
    COLOURS,
    COLUMN,
    FAINT,
    GREY,
    INK,
    WIDTH,
    fit,
    legend,
    metric_axis,
    panels,
    tip,
)


def _small() -> tuple[Figure, Axes]:
    figure, [axes] = panels(3.0, width=COLUMN)
    return figure, axes


def _unit_square(across: str, up: str) -> tuple[Figure, Axes]:
    figure, axes = _small()
    axes.plot([0, 1], [0, 1], **CHANCE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up)
    return figure, axes


def roc(headline: Mapping[str, pd.DataFrame], others: Mapping[str, pd.DataFrame]) -> Figure:
    """The headline's curves in colour, over the other pipelines' in grey."""
    figure, axes = _unit_square("1 − specificity", "Sensitivity")
    handles = {}
    for curves, style in (
        (headline, {"lw": 1.6}),
        (others, {"c": "#c3c9d1", "lw": 0.7, "zorder": 1}),
    ):
        for name, points in curves.items():
            rates = points["false_positive_rate"], points["true_positive_rate"]
            key = name if curves is headline else "Pipelines"
            [handles[key]] = axes.plot(*rates, url=tip(name), **style)
    legend(figure, handles)
    return figure


def calibration(classes: Mapping[str, pd.DataFrame]) -> Figure:
    """The observed share of each class against the probability given to it."""
    figure, axes = _unit_square("Predicted probability", "Observed share")
    handles = {}
    for index, (name, bins) in enumerate(classes.items()):
        given, colour = bins["probability"], f"C{index}"
        axes.vlines(given, bins["observed_low"], bins["observed_high"], colour, lw=0.7, alpha=0.6)
        [handles[name]] = axes.plot(given, bins["observed"], "o-", color=colour)
    legend(figure, handles)
    return figure


def confusion(counts: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    """True classes down, predicted classes across."""
    size = len(counts)
    side = float(np.clip(0.6 * size + 1, COLUMN, WIDTH))
    figure, [axes] = panels(side - 0.5, width=side)
    axes.pcolormesh(shares.to_numpy(float), cmap="Blues", vmin=0, vmax=1, ec="white", lw=1.5)
    for (y, x), share in np.ndenumerate(shares.to_numpy(float)):
        count = fixed(counts.iat[y, x], 1).removesuffix(".0")
        text = f"{count}\n{percent(share, 0)}" if size <= 10 else count
        colour, points = "white" if share > 0.6 else INK, min(9, 130 / size)
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=points)
    middles, names = (
        np.arange(size) + 0.5,
        [fit(n, 14, 2 if size <= 10 else 1) for n in counts.index],
    )
    axes.set_xticks(middles, names, rotation=90 * (size > 2 and max(map(len, names)) > 9))
    axes.set_yticks(middles, names)
    axes.set(xlabel="Predicted", ylabel="True", ylim=(size, 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def null_distribution(permuted: Floats, observed: float, metric: str) -> Figure:
    """Scores on permuted labels, and the score on the true ones."""
    figure, axes = _small()
    permuted = permuted[np.isfinite(permuted)]
    bins = int(np.clip(math.sqrt(len(permuted)) * 1.5, 5, 40))
    span = min([observed, *permuted]) - 0.01, max([observed, *permuted]) + 0.01
    null = axes.stairs(*np.histogram(permuted, bins * 2, span), fill=True, color="#aab2bd")
    line = axes.axvline(observed, color=COLOURS[1], linewidth=1.6)
    metric_axis(axes.xaxis, metric)
    axes.set_ylabel("Permutations")
    axes.locator_params(axis="y", integer=True)
    legend(figure, {"Permuted labels": null, "True labels": line})
    return figure


def learning(points: pd.DataFrame, metric: str, chance: float) -> Figure:
    """The score against the size of the training set."""
    figure, axes = _small()
    [line] = axes.plot(points["n_train"], points[metric], "o-", clip_on=False)
    legend(figure, {"Held-out score": line, "Chance": axes.axhline(chance, **CHANCE)})
    axes.set(xlabel="Scans in training", ylim=(min(chance, points[metric].min()) - 0.05, 1))
    metric_axis(axes.yaxis, metric)
    return figure


def feature_counts(nested: Mapping[str, pd.DataFrame], leaky: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each pipeline: accuracy, sensitivity and specificity against feature count."""
    columns = len(nested) if len(nested) < 3 else 2 if len(nested) == 4 else 3
    rows = math.ceil(len(nested) / columns)
    figure, axes = panels(1.4 * rows + (1.3 if rows == 1 else 0.6), rows, columns)
    styles = {"sensitivity": (COLOURS[1], 0.8), "specificity": (COLOURS[5], 0.8)}
    styles["accuracy"] = (INK, 1.3)
    handles = {}
    for index, (panel, (name, curve)) in enumerate(zip(axes, nested.items(), strict=False)):
        if len(audit := leaky[name]):
            [handles["Leaky accuracy (optimistic)"]] = panel.plot(
                audit["n_features"], audit["accuracy"], ":", color=GREY, lw=1
            )
        for metric, (colour, width) in styles.items():
            [handles[metric.capitalize()]] = panel.plot(
                curve["n_features"], curve[metric], color=colour, lw=width
            )
        _count_axis(panel, curve["n_features"].min(), curve["n_features"].max())
        panel.set(ylim=(0, 1.03), yticks=[] if index % columns else [0, 0.25, 0.5, 0.75, 1])
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.hlines([0.25, 0.5, 0.75, 1], *panel.get_xlim(), FAINT, lw=0.5, zorder=0)
        panel.set_title(fit(name, 100 // columns), y=1, pad=4)
        if index >= len(nested) - columns:
            panel.set_xlabel("Features")
    for spare in axes[len(nested) :]:
        spare.remove()
    legend(figure, dict(reversed(handles.items())))
    return figure


def _count_axis(axes: Axes, least: int, most: int) -> None:
    """Logarithmic where the counts span enough, since the first few features matter most."""
    if most > 20 * least:
        axes.set_xscale("log")
        ticks = [10**power for power in range(7) if least <= 10**power < most / 3] + [most]
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.locator_params(axis="x", integer=True, nbins=5)
    axes.set_xlim(least, most)
