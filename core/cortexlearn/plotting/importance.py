"""Figures of the features that the models used, and of where in the brain they are."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import fixed
from cortexlearn.analyses.prediction.asymmetries import by_side
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import SIDES, capitalised, measure_name, measure_order, region_name
from cortexlearn.plotting.atlas.geometry import places
from cortexlearn.plotting.brain import plot_regions
from cortexlearn.plotting.canvas import BLUE, COLOURS, INK, RED, fit, legend, stamp, styled
from cortexlearn.plotting.lookup import Cell, Pipeline, find_cell, required
from cortexlearn.plotting.rows import bars, named_rows
from cortexlearn.results import Results

TOP, TOP_OF_CLASSIFIER = 15, 10
_OF_ONE_SET = "Choose a pipeline that is not a stack."


class Amounts(NamedTuple):
    """How much each feature counts, in a form that adds up over a region."""

    features: list[Feature]
    values: Floats
    name: str
    unit: str


@lru_cache(maxsize=2)  # one view of the report asks several times
def amounts(cell: Cell, *, weights: bool) -> Amounts:
    """Absolute weights if they are asked for and known, or else importance, or else the pattern.

    An asymmetry is shared between the hemispheres, by how far each differs between the classes.
    """
    table = required(cell.importance, "importance", _OF_ONE_SET)
    split, shares = by_side(table.assign(row=np.arange(len(table))))
    rows = split["row"].to_numpy()
    features = [
        replace(cell.features[row], hemisphere=side) if side in SIDES else cell.features[row]
        for row, side in zip(rows, split["hemisphere"].tolist(), strict=True)
    ]

    def shared(column: str) -> Floats:
        return np.asarray(np.abs(np.nan_to_num(table[column].to_numpy(float)))[rows] * shares)

    if weights and cell.linear:
        return Amounts(features, shared("weight"), "absolute weight", "")
    if table["importance"].notna().any():
        return Amounts(features, shared("importance"), "importance", "of 100")
    # Correlations do not add up, so each is scaled for a region's sum to be their mean.
    spots = [(f.atlas, *places(f)) if f.region else f.name for f in features]
    spot = pd.factorize(np.fromiter(spots, object))[0]
    load = np.maximum(np.bincount(spot, shares), 1)[spot]
    return Amounts(features, shared("pattern") / load, "mean absolute pattern", "(mean |r|)")


def anatomy_sums(cell: Cell, by: Literal["region", "hemisphere"]) -> pd.DataFrame:
    """The cell's amounts with a row for each region or hemisphere and a column for each measure."""
    sums: dict[str, dict[str, float]] = {}
    placed = zip(*amounts(cell, weights=True)[:2], strict=True)
    for feature, value in sorted(placed, key=lambda pair: measure_order(pair[0])):
        if feature.region and value > 0:
            column = sums.setdefault(capitalised(measure_name(replace(feature, derived=None))), {})
            whole = SIDES.get(feature.hemisphere or "", "Midline")
            row = region_name(feature.hemisphere, feature.region) if by == "region" else whole
            column[row] = column.get(row, 0) + value
    table = pd.DataFrame(sums).fillna(0)
    return table.iloc[np.argsort(-table.to_numpy().sum(axis=1), kind="stable")]


def top_features(cell: Cell) -> pd.DataFrame:
    """The best of the features that any fold used."""
    table = cell.importance.head(TOP)
    return table[table["frequency"] != 0] if len(table) else table


@styled
def plot_top_features(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the pattern of the 15 best features, in the order of their rank.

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
    top, question = required(top_features(cell), "importance", _OF_ONE_SET), cell.question
    axes = named_rows(ax, [question.names.label(name) for name in top["feature"]])
    pattern = np.nan_to_num(top["pattern"].to_numpy(float))
    towards = fit(next(iter(question.counts), f"high {question.name}"), 22)
    handles = {
        f"Higher points to {towards}": bars(axes, 0, pattern, facecolors=RED),
        f"Lower points to {towards}": bars(axes, 0, -pattern, facecolors=BLUE),
    }
    axes.set(xlim=(0, 1), xlabel="Pattern: size of the correlation with the model's score")
    legend(axes, handles)
    return stamp(axes, cell.warning)


@styled
def plot_importance_map(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Paint each region's importance, over all its measures, on the brain.

    A model that neither ranks nor weights its features shows the mean size of their pattern.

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
    features, values, name, unit = amounts(cell, weights=False)
    numbered = {str(number): feature for number, feature in enumerate(features)}
    figure = plot_regions(
        pd.Series(values, list(numbered)),
        label=capitalised(name),
        unit=unit,
        kind="amount",
        summed=True,
        features=numbered,
        outlines=results.record.outlines,
        ax=ax,
    )
    return stamp(ax or figure.axes[0], cell.warning)


@styled
def plot_weight_map(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Paint a linear model's mean weights on the brain, for each measure.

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
    table = cell.importance if cell.linear else pd.DataFrame()
    required(table, "weights", "Choose a pipeline whose model is linear.")
    towards = next(iter(cell.question.counts), f"high {cell.question.name}")
    figure = plot_regions(
        table.set_index("feature")["weight"],
        label=f"Mean weight, positive towards {towards}",
        unit="(weight)",
        kind="signed",
        features=results.record.known_features,
        outlines=results.record.outlines,
        ax=ax,
    )
    return stamp(ax or figure.axes[0], cell.warning)


@styled
def plot_anatomy_sums(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    by: Literal["region", "hemisphere"] = "region",
    ax: Axes | None = None,
) -> Figure:
    """Plot absolute weights, or else importance, stacked by measure in each region or hemisphere.

    Parameters
    ----------
    %(results)s
    %(contrast)s
    %(pipeline)s
    by : {"region", "hemisphere"}, default "region"
        What a bar stands for. Of the regions, the 15 leading ones are drawn.
    %(ax)s

    Returns
    -------
    %(figure)s
    """
    cell = find_cell(results, contrast, pipeline)
    table = required(anatomy_sums(cell, by).head(TOP), "regions", "Choose a pipeline of regions.")
    axes, handles = named_rows(ax, table.index.tolist()), {}
    ends = np.cumsum(np.c_[np.zeros(len(table)), table.to_numpy()], axis=1).T
    for index, name in enumerate(table.columns):
        bars(axes, ends[index], ends[index + 1], facecolors=COLOURS[index % len(COLOURS)])
        handles[name] = Patch(color=COLOURS[index % len(COLOURS)])
    name = capitalised(amounts(cell, weights=True).name)
    axes.set(xlim=(0, ends.max() * 1.02), xlabel=name + ", over all regions" * (by != "region"))
    legend(axes, handles)
    return stamp(axes, cell.warning)


def by_classifier(cell: Cell) -> pd.DataFrame:
    """The importance of a cell's ten best features under each classifier with the same selector."""
    peers = [c for c in cell.question.pipelines if c.key[:3] == cell.key[:3]]
    if len(peers) < 2 or cell.importance.empty or cell.importance["importance"].isna().all():
        return pd.DataFrame()
    columns = {c.key.classifier: c.importance.set_index("feature")["importance"] for c in peers}
    return pd.DataFrame(columns).loc[cell.importance["feature"].head(TOP_OF_CLASSIFIER)]


@styled
def plot_importance_by_classifier(
    results: Results,
    *,
    contrast: str | None = None,
    pipeline: Pipeline = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the importance of a pipeline's ten best features under each classifier.

    For a headline that chooses among pipelines, the best pipeline's features are drawn.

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
    table = required(by_classifier(cell), "other classifiers", "Name several, and a selector.")
    labels = [cell.question.names.label(name) for name in table.index]
    axes, values = named_rows(ax, labels, step=24), np.nan_to_num(table.to_numpy(float))
    top, count = values.max() or 1, table.shape[1]
    for x, column in enumerate(values.T):
        shades = matplotlib.colormaps["Blues"](column / top)
        bars(axes, x + 0.03, np.full(len(column), x + 0.97), depth=0.44, facecolors=shades)
        for y, value in enumerate(column):
            colour = "white" if value > 0.6 * top else INK
            axes.text(x + 0.5, y + 0.19, fixed(value, 1), ha="center", color=colour, size=7)
    names = [fit(name, max(56 // count, 4)) for name in table.columns]
    axes.set(xlim=(0, count), xlabel="Importance under each classifier")
    axes.set_xticks(np.arange(count) + 0.5, names)
    return stamp(axes, cell.warning)
