"""Figures of a continuous target's held-out predictions."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortexlearn.plotting.canvas import BLUE, CHANCE, axes_for, fit, legend, stamp, styled
from cortexlearn.plotting.lookup import Pipeline, find_cell, find_target, records, required
from cortexlearn.plotting.rows import intervals, marks_of, named_rows
from cortexlearn.results import Results

MOST_MARKERS = 300  # more are drawn as pixels, which keeps an SVG small


@styled
def plot_predictions(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot each scan's held-out prediction, averaged over repeats, against its true value.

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
    cell = find_cell(results, find_target(results, contrast).name, pipeline)
    scans = cell.table("predictions").groupby("subject")[["truth", "predicted"]].mean()
    scans = scans.sort_values(["truth", "predicted"])  # the order of ids must not show in a file
    axes, many = axes_for(ax, 3.2, left=42), len(scans) > MOST_MARKERS
    [points] = axes.plot(scans["truth"], scans["predicted"], "o", color=BLUE, mew=0, alpha=0.55)
    points.set(markersize=2.2 if many else 3.2, rasterized=many)
    ends = scans.min(axis=None), scans.max(axis=None)
    [line] = axes.plot(ends, ends, **CHANCE)
    column = fit(results.record.run.targets[cell.key.contrast].column, 36)
    axes.set(xlabel=f"True {column}", ylabel=f"Predicted {column}")
    axes.locator_params(nbins=6)
    legend(axes, {"Held-out scan": points, "Perfect prediction": line})
    return stamp(axes, cell.warning)


@styled
def plot_residuals(
    results: Results, *, contrast: str | None = None, ax: Axes | None = None
) -> Figure:
    """Plot the headline's mean error within each level of sex, site and the study's breakdowns.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    question = find_target(results, contrast)
    mend = "Give the participants a sex or a site, or name breakdowns under [report]."
    rows = records(required(question.table("residuals"), "residuals", mend))
    axes = named_rows(ax, [f"{row['column']}: {row['level']} (n = {row['n']:,})" for row in rows])
    intervals(axes, marks_of(rows, "residual"), 0)
    axes.set_xlabel("Predicted less true, with its 95% interval")
    return stamp(axes, question.headline.warning)


@styled
def plot_gaps(results: Results, *, contrast: str | None = None, ax: Axes | None = None) -> Figure:
    """Plot each group's mean gap between predicted and true, corrected for the pull to the mean.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    question = find_target(results, contrast)
    rows = records(required(question.table("gaps"), "gaps", "Name a label under [data]."))
    roles = {True: "held out", False: "never in training"}
    labels = [f"{row['group']} (n = {row['n']:,}, {roles[row['trained']]})" for row in rows]
    intervals(axes := named_rows(ax, labels), marks_of(rows, "gap"), 0)
    axes.set_xlabel("Corrected gap, with its 95% interval")
    return stamp(axes, question.headline.warning)
