"""Figures of the cohort and its groups, before any model is fitted."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch

from cortexlearn._utils.numbers import signed_estimate
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.anatomy.labels import capitalised, measure_name, unit_name
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.plotting.brain import plot_regions
from cortexlearn.plotting.canvas import (
    BLUE,
    COLUMN,
    GREY,
    LINE,
    PALE,
    axes_for,
    figure_of,
    fit,
    legend,
    styled,
    tip,
)
from cortexlearn.plotting.lookup import Names, find_question, records, required, table_of
from cortexlearn.plotting.rows import intervals, marks_of, named_rows
from cortexlearn.results import Results
from cortexlearn.statistics.verdicts import ALPHA

CLEAREST = 15


def differences(results: Results, contrast: str | None) -> dict[tuple[str, str], pd.DataFrame]:
    """For each pair of classes, the cortical and subcortical differences, the clearest first."""
    question = find_question(results, contrast)
    both = pd.concat([question.table(f"{kind}_differences") for kind in ("group", "subcortical")])
    if both.empty:
        return {}
    pairs = both.groupby(["class_a", "class_b"], sort=False)
    return {pair: table.sort_values("p_value", kind="stable") for pair, table in pairs}


def _differences(
    results: Results, contrast: str | None, classes: Sequence[str] | None
) -> tuple[pd.DataFrame, str]:
    pairs = differences(results, contrast)
    a, b = classes or next(iter(pairs), ("", ""))
    mend = f"Choose classes from {list(pairs)}." if pairs else "Choose a contrast of regions."
    table = required(pairs.get((a, b), pd.DataFrame()), "group differences", mend)
    return table, f"Effect size in SD, {fit(a, 20)} less {fit(b, 20)}"


@styled
def plot_difference_map(
    results: Results,
    *,
    contrast: str | None = None,
    classes: Sequence[str] | None = None,
    measures: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Paint the adjusted difference between two classes on the brain, for each measure.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    classes : pair of str, optional
        Two of the contrast's classes, in its order. The default is its first two.
    measures : sequence of str, optional
        Such as ``["thickness", "subcortical"]``. The default is all.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    table, label = _differences(results, contrast, classes)
    if measures is not None:
        own = table[table["measure"].isin([measures] if isinstance(measures, str) else measures)]
        table = required(own, "such measure", f"Choose from: {listing(set(table['measure']))}.")
    values, record = table.set_index("feature")["effect_size"], results.record
    known, own = record.known_features, record.outlines
    return plot_regions(
        values, label=label, unit="SD", kind="signed", features=known, outlines=own, ax=ax
    )


@styled
def plot_differences(
    results: Results,
    *,
    contrast: str | None = None,
    classes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the 15 clearest adjusted differences between two classes, with their intervals.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    classes : pair of str, optional
        Two of the contrast's classes, in its order. The default is its first two.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    table, label = _differences(results, contrast, classes)
    rows, names = records(table.head(CLEAREST)), Names(results)
    axes = named_rows(ax, [names.label(row["feature"]) for row in rows])
    colours = [BLUE if row["p_fdr"] <= ALPHA else PALE for row in rows]
    tips = [tip(f"{signed_estimate(row, 'effect_size', between=' ')} SD") for row in rows]
    intervals(axes, marks_of(rows, "effect_size"), 0, colours, urls=tips)
    axes.set_xlabel(label)
    key = {f"Passes a false discovery rate of {ALPHA:.0%}": BLUE, "Does not": PALE}
    legend(axes, {name: Line2D([], [], color=c, marker="o") for name, c in key.items()})
    return figure_of(axes)


def group_means(results: Results) -> dict[str, pd.DataFrame]:
    """For each measure, the mean of each of its regions (down) in each group (across)."""
    table = table_of(results, "group_means")
    if table.empty:
        return {}
    table = table[table["region"].notna() & (table["n"] >= FEWEST_SHOWN)]
    return {
        measure: rows.pivot(index="feature", columns="group", values="mean")
        for measure, rows in table.groupby("measure", sort=False)
    }


@styled
def plot_group_means(
    results: Results, *, measure: str | None = None, ax: Axes | None = None
) -> Figure:
    """Paint each group's mean of one measure on the brain, unadjusted.

    Parameters
    ----------
    %(results)s
    measure : str, optional
        Such as "thickness" or "subcortical". The default is the first of the study's table.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    means, record = group_means(results), results.record
    mend = f"Choose a measure from {list(means)}." if means else "Name a label under [data]."
    table = required(means.get(measure or next(iter(means), ""), pd.DataFrame()), "means", mend)
    first = Names(results).feature(table.index[0])
    label = capitalised(measure_name(first)) + (f" ({unit_name(first.unit)})" if first.unit else "")
    return plot_regions(
        table, label=label, features=record.known_features, outlines=record.outlines, ax=ax
    )


@styled
def plot_subject_flow(results: Results, *, ax: Axes | None = None) -> Figure:
    """Draw the flow from the subjects that were found to those in each analysis.

    Parameters
    ----------
    %(results)s
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    steps = records(table_of(results, "subject_flow"))
    sizes = {step["stage"]: step["n"] for step in steps}
    reasons = [
        f"{step['reason'].replace('`', '')} ({step['n']:,})"
        for step in steps
        if step["stage"] == "excluded"
    ]
    analyses: dict[str, list[str]] = {}
    for step in steps:
        if step["stage"] == "analysed":
            group = step["class"] if isinstance(step["class"], str) else "scans"
            analyses.setdefault(step["contrast"], []).append(f"{group} ({step['n']:,})")
    boxes: list[tuple[bool, str, list[str]]] = [
        (False, f"Found: {counted(sizes['found'], 'subject')}", [])
    ]
    boxes += [(True, f"Left out: {sizes['found'] - sizes['cohort']:,}", reasons)] * bool(reasons)
    boxes += [(False, f"Analysed: {counted(sizes['cohort'], 'scan')}", [])]
    boxes += [(True, name, [", ".join(groups)]) for name, groups in analyses.items()]

    texts = [[line for x in lines for line in fit(x, 48, 3).split("\n")] for *_, lines in boxes]
    depths = [LINE * (1 + len(lines)) + 8 for lines in texts]
    width, height = COLUMN * 72, sum(depths) + 9 * len(boxes) - 5
    axes = axes_for(ax, height / 72, left=0, bottom=0, right=0, top=0)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    top, stem = 2.0, 0.0
    for (aside, title, _), lines, depth in zip(boxes, texts, depths, strict=True):
        left, right = (40, width - 2) if aside else (2, 150)
        if stem:
            end = (left - 3, top + depth / 2) if aside else (20, top - 3)
            path = [20, 20, end[0]], [stem, end[1], end[1]]
            axes.plot(*path, color=GREY, lw=0.7, marker=">" if aside else "v", markevery=[2])
        box = FancyBboxPatch((left, top), right - left, depth, "round,pad=0,rounding_size=3")
        box.set(fc="white" if aside else "#e3f0f8", ec=GREY if aside else BLUE, lw=0.7)
        axes.add_artist(box)
        axes.text(left + 6, top + 11.5, fit(title, 44), weight="bold")
        for number, line in enumerate(lines, 1):
            axes.text(left + 6, top + 11.5 + LINE * number, line)
        stem, top = stem if aside else top + depth, top + depth + 9
    return figure_of(axes)
