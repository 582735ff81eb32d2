"""How well each pipeline classifies held-out subjects, and what a leaky protocol would claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.numbers import (
    ABSENT,
    METRICS,
    estimate,
    number,
    p_value,
    percent,
    signed_estimate,
)
from cortexlearn.anatomy.labels import capitalised
from cortexlearn.plotting import curves, rows
from cortexlearn.record.cells import KEYS, LEAKY, LEAKY_SHUFFLED, NESTED, PIPELINE
from cortexlearn.report.blocks import Block, Picture, Table
from cortexlearn.report.reading import Contrast, Row, matching, records

MOST_PANELS, UNFOLDED_ROWS = 12, 13
PROTOCOLS = {
    NESTED: "Nested",
    LEAKY: "Leaky (optimistic)",
    LEAKY_SHUFFLED: "Leaky on shuffled labels",
}


def metric_columns(row: Row) -> dict[str, str]:
    """Every metric with its interval."""
    return {capitalised(title): estimate(row, metric) for metric, title in METRICS.items()}


def _pipeline_columns(row: Row) -> dict[str, str]:
    return {key.replace("_", " ").capitalize(): row[key] for key in PIPELINE}


def _marks(cells: Sequence[Row], metric: str) -> Floats:
    names = [metric, f"{metric}_low", f"{metric}_high"]
    return np.array([[cell.get(name, np.nan) for name in names] for cell in cells], dtype=float)


def pipelines(contrast: Contrast) -> Iterator[Block]:
    """The nested score of every pipeline."""
    if len(contrast.pipelines) > 1:
        cells = [contrast.headline, *contrast.best_first]
        marks = {"Nested score and 95% interval": _marks(cells, contrast.metric)}
        yield Picture(
            "pipelines",
            "Nested score of each pipeline",
            "auto chooses among the pipelines inside each outer fold. It is the score to quote,"
            " because the best of several scores is itself optimistic.",
            rows.scores(list(map(contrast.label, cells)), marks, contrast.metric, contrast.chance),
        )
    yield _scores(contrast)
    yield from _feature_counts(contrast)
    yield _comparisons(contrast)


def _scores(contrast: Contrast) -> Table:
    choices, table = contrast.table("choices"), []
    for cell in contrast.cells:
        row = _pipeline_columns(cell) | {"Features": f"{cell['n_features']:g}"}
        row |= metric_columns(cell)
        if pd.notna(contrast.headline["p_value"]):
            corrected = f"\n({p_value(cell['p_corrected'])})"
            row["p\n(corrected)"] = p_value(cell["p_value"]) + corrected
        if len(choices):
            share = matching(choices, cell, PIPELINE)["share"].sum()
            row["Chosen"] = ABSENT if cell is contrast.headline else percent(share, 0)
        if any(other["failed_fits"] for other in contrast.cells):
            row["Failed fits"] = f"{cell['failed_fits']:,.0f}"
        table.append(row)
    caption = "Held-out scores with 95% intervals. Features is the median count over outer folds."
    if len(choices):
        caption += " Chosen is the share of outer folds in which auto took the pipeline."
    if len(contrast.counts) == 2:
        caption += f" The positive class is {next(iter(contrast.counts))}."
    else:
        caption += " Sensitivity, specificity and AUC are means of each class against the rest."
    return Table("scores", "Nested scores", caption, table, 3, len(table) > UNFOLDED_ROWS, True)


def _feature_counts(contrast: Contrast) -> Iterator[Block]:
    table = contrast.table("feature_counts")
    if table.empty:
        return
    table = table[table["coverage"] >= 0.5].sort_values("n_features")
    nested, leaky = {}, {}
    for cell in contrast.pipelines:
        name, curve = contrast.label(cell), matching(table, cell, PIPELINE)
        if len(points := curve[curve["protocol"] == NESTED]) > 1:
            nested[name], leaky[name] = points, curve[curve["protocol"] == LEAKY]
    best = [name for name in map(contrast.label, contrast.best_first) if name in nested]
    drawn = {name: points for name, points in nested.items() if name in best[:MOST_PANELS]}
    which = f" Of {len(nested)} pipelines with a curve, the best {len(drawn)} are drawn."
    if nested:
        yield Picture(
            "feature counts",
            "Scores against feature count",
            "Features are ranked within each fold, and a count is drawn if half the folds reached"
            " it. A curve's peak is optimistic, so quote the nested score instead."
            + which
            * (len(drawn) < len(nested)),
            curves.feature_counts(drawn, leaky),
        )


def _comparisons(contrast: Contrast) -> Table:
    def side(row: Row, letter: str) -> str:
        return contrast.label({key: row[f"{key}_{letter}"] for key in PIPELINE})

    best = contrast.label(contrast.best_first[0])
    factor, unit = (1, "") if contrast.metric == "auc" else (100, "\n(points)")
    table = [
        {
            "Pipeline": side(row, "a"),
            "Against": side(row, "b"),
            f"Difference{unit}": signed_estimate(row, "difference", factor),
            "p": p_value(row["p_value"]),
            "p\n(corrected)": p_value(row["p_corrected"]),
        }
        for row in records(contrast.table("comparisons"))
        if best in (side(row, "a"), side(row, "b"))
    ]
    caption = (
        f"Differences in {METRICS[contrast.metric]} on shared folds, allowing for overlapping"
        " training sets, and corrected for the number of pairs."
    )
    return Table("comparisons", "The best pipeline against the others", caption, table, 2, True)


def audit(contrast: Contrast) -> Iterator[Block]:
    """The nested, leaky and shuffled scores side by side."""
    if not (contrast.summary["protocol"] == LEAKY).any():
        return
    stored = {tuple(row[key] for key in KEYS[1:]): row for row in records(contrast.summary)}
    cells, metric = contrast.best_first, contrast.metric
    found = {
        title: [stored.get((*(cell[key] for key in PIPELINE), protocol), {}) for cell in cells]
        for protocol, title in PROTOCOLS.items()
    }
    marks = {title: _marks(column, metric) for title, column in found.items()}
    yield Picture(
        "audit",
        "What a leaky protocol would claim",
        "The leaky protocol chooses features on all subjects and reports its best score, as much"
        " of the literature does. It is optimistic, and no estimate of performance: on shuffled"
        " labels, where there is nothing to find, it scores as the crosses show.",
        rows.scores(list(map(contrast.label, cells)), marks, metric, contrast.chance),
    )
    table = [_pipeline_columns(cell) for cell in cells]
    for title, column in found.items():
        for row, cell in zip(table, column, strict=True):
            row[title] = estimate(cell, metric) if cell else ABSENT
    for row, cell in zip(table, found[PROTOCOLS[LEAKY]], strict=True):
        row["Leaky features"] = number(cell.get("n_features", np.nan))
    caption = f"{capitalised(METRICS[metric])}. Only the nested score may be quoted as a result."
    yield Table("audit", "The audit's three scores", caption, table, 3, len(table) > UNFOLDED_ROWS)
