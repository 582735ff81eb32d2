"""The headline model's held-out predictions, looked at from several sides."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn._utils.numbers import estimate, fixed, p_value, percent
from cortexlearn._utils.phrases import counted
from cortexlearn.plotting import curves
from cortexlearn.record.cells import KEYS
from cortexlearn.report.blocks import Block, Picture, Table
from cortexlearn.report.reading import Contrast, matching, records
from cortexlearn.report.sections.performance import metric_columns

MOST_CURVES, UNFOLDED_ROWS = 12, 12


def diagnostics(contrast: Contrast) -> Iterator[Block]:
    """The small figures, then the tables."""
    yield from _roc(contrast)
    yield from _confusion(contrast)
    if len(bins := contrast.headline_table("calibration")):
        caption = "Held-out probabilities in bins, with 95% intervals. The diagonal is perfect."
        yield Picture("calibration", "Calibration", caption, curves.calibration(_by_class(bins)))
    yield from _null(contrast)
    if len(points := contrast.headline_table("learning_curve")):
        figure = curves.learning(points.sort_values("n_train"), contrast.metric, contrast.chance)
        caption = "The whole procedure on a part of each training set."
        yield Picture("learning curve", "Learning curve", caption, figure)
    yield _predictive_values(contrast)
    yield _covariates_only(contrast)
    yield _breakdowns(contrast)


def _by_class(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(list(table.groupby("class", sort=False)))


def _roc(contrast: Contrast) -> Iterator[Block]:
    table, headline = contrast.table("roc"), contrast.headline_table("roc")
    if headline.empty:
        return
    area = estimate(contrast.headline, "auc").replace("\n", " ")
    if len(contrast.counts) > 2:
        caption = f"Each class against the rest. The mean AUC is {area}."
        figure = curves.roc(_by_class(headline), {})
    else:
        best = contrast.best_first[:MOST_CURVES] if len(contrast.pipelines) > 1 else []
        others = {contrast.label(cell): matching(table, cell, KEYS) for cell in best}
        caption = f"The headline's AUC is {area}."
        caption += f" Grey curves are the best {len(best)} pipelines." * bool(best)
        figure = curves.roc({"Headline": headline}, others)
    yield Picture("roc", "ROC curve", caption, figure)


def _confusion(contrast: Contrast) -> Iterator[Block]:
    if len(table := contrast.headline_table("confusion")):
        order = list(contrast.counts)
        counts, shares = (
            table.pivot(index="truth", columns="predicted", values=name).loc[order, order]
            for name in ("count", "share")
        )
        caption = "Held-out scans, averaged over repeats, and their share of the true class."
        yield Picture("confusion", "Confusion matrix", caption, curves.confusion(counts, shares))


def _null(contrast: Contrast) -> Iterator[Block]:
    row, metric = contrast.headline, contrast.metric
    if len(permuted := matching(contrast.study.results.record.frame("permutations"), row, KEYS)):
        yield Picture(
            "permutations",
            "Permutation test",
            f"The whole procedure on {counted(len(permuted), 'permutation')} of the labels gives"
            f" a p of {p_value(row['p_value'])}.",
            curves.null_distribution(permuted[metric].to_numpy(float), row[metric], metric),
        )


def _predictive_values(contrast: Contrast) -> Table:
    rows = [
        {
            "Class": row["class"],
            "Prevalence": percent(row["prevalence"]),
            "PPV": estimate(row, "ppv"),
            "NPV": estimate(row, "npv"),
            "Brier score": estimate(row, "brier"),
            "Brier by chance": fixed(row["brier_chance"], 3),
            "Calibration error": fixed(row["calibration_error"], 3),
        }
        for row in records(contrast.headline_table("predictive_values"))
    ]
    caption = "Positive and negative predictive values hold only at this cohort's prevalence."
    return Table("predictive values", "Predictive values", caption, rows)


def _covariates_only(contrast: Contrast) -> Table:
    rows = [
        {"Model": f"Covariates alone: {row['covariates']}"} | metric_columns(row)
        for row in records(contrast.table("covariates_only"))
    ]
    headline = [{"Model": "Headline"} | metric_columns(contrast.headline)] if rows else []
    caption = "On the same folds. A brain model is of interest as far as it does better."
    return Table("covariates only", "Covariates alone", caption, headline + rows)


def _breakdowns(contrast: Contrast) -> Table:
    rows = [
        {"Column": row["column"], "Level": str(row["level"]), "n": f"{row['n']:,.0f}"}
        | metric_columns(row)
        for row in records(contrast.headline_table("breakdowns"))
    ]
    caption = "The headline's predictions within each level. A dash marks what a level cannot show."
    return Table("breakdowns", "Breakdowns", caption, rows, 2, len(rows) > UNFOLDED_ROWS)
