"""Centile curves, where each group is extreme, and how well the norms are calibrated."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import fixed, percent, series
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.norms.analysis import FOLDS
from cortexlearn.analyses.norms.norms import EXTREME, Norms
from cortexlearn.analyses.norms.tables import stored_norms
from cortexlearn.anatomy.labels import capitalised, measure_name
from cortexlearn.plotting.lookup import Row, records, table_of
from cortexlearn.plotting.norms import drawable, ranked_shares
from cortexlearn.report.blocks import (
    Answer,
    Block,
    Chapter,
    Fold,
    Item,
    Note,
    Paragraph,
    Part,
    Picture,
    Table,
)
from cortexlearn.results import Results

CURVES, LISTED, MOST_GROUPS = 3, 10, 6
BOX_COX = Citation(
    "Box, G. E. P. and Cox, D. R.",
    1964,
    "An analysis of transformations",
    "Journal of the Royal Statistical Society, Series B",
    "10.1111/j.2517-6161.1964.tb00553.x",
)
SINH_ARCSINH = Citation(
    "Jones, M. C. and Pewsey, A.",
    2009,
    "Sinh-arcsinh distributions",
    "Biometrika",
    "10.1093/biomet/asp053",
)


def contents(results: Results) -> Iterator[Item]:
    """The norms' card, results, checks and methods."""
    if (norms := stored_norms(results.record)) is None:
        return
    shares = ranked_shares(results)
    shares["label"] = shares["feature"].map(dict(zip(norms.names, norms.labels, strict=True)))
    others = shares[~shares["reference"]] if norms.reference else shares[:0]
    yield Answer(
        "What is unusual, against the norms?",
        f"Norms from {norms.people:,} people ({series(norms.reference) or 'everyone'}) put"
        f" {percent(norms.chance.mean_share)} of their held-out z-scores beyond ±{EXTREME},"
        " where 5% is right.",
        remarks=[*map(_most_often, records(others.drop_duplicates("group")[:MOST_GROUPS]))],
        prefix="norms",
    )
    yield Part(Chapter.RESULTS, "Norms", _results(results, shares), "norms")
    yield Part(Chapter.CHECKS, "Calibration of the norms", [_calibration(results, norms)], "norms")
    yield Paragraph("Norms", _methods(norms))


def _most_often(row: Row, side: str | None = None) -> str:
    side = side or ("below" if row["below"] >= row["above"] else "above")
    return (
        f"In {row['group']}, the value most often {side} the normal range is {row['label']}:"
        f" {percent(row[side], 0)} of {counted(row['n'], 'scan')}, where chance gives 2.5%."
    )


def _results(results: Results, shares: pd.DataFrame) -> Iterator[Block]:
    yield Note(
        "Each scan's z-scores are in deviations.parquet. Shares describe the groups and test"
        " nothing: the largest of many is above 2.5% even in healthy people."
    )
    for row in records(shares.drop_duplicates("feature")[:CURVES]):
        caption = (
            f"The mean z-score of {row['group']} is {fixed(row['mean_z'])}. The line is the"
            " reference's median, and each point is the mean of five or more people."
        )
        figure = plotting.plot_centiles(results, feature=row["feature"])
        yield Picture(f"centiles {row['feature']}", row["label"], caption, figure)
    for place, (group, own) in enumerate(islice(shares.groupby("group", sort=False), MOST_GROUPS)):
        blocks = _group(results, str(group), own)
        yield from [Fold(f"Extreme values in {group}", blocks)] if place else blocks


def _group(results: Results, group: str, own: pd.DataFrame) -> Iterator[Block]:
    if len(drawn := own[own["feature"].isin(list(drawable(results)))]):
        for side, title in (("below", "Low values"), ("above", "High values")):
            figure = plotting.plot_extreme_shares(results, group=group, above=side == "above")
            caption = _most_often(records(drawn.nlargest(1, side))[0], side)
            yield Picture(f"{side} {group}", f"{title} in {group}", caption, figure)
    top = records(own[:LISTED])
    rows = [
        {
            "Feature": row["label"],
            "Scans": f"{row['n']:,}",
            "Mean z": fixed(row["mean_z"]),
            f"Below −{EXTREME}": percent(row["below"]),
            f"Above {EXTREME}": percent(row["above"]),
        }
        for row in top
    ]
    yield Table(f"extremes {group}", f"Most often extreme in {group}", _most_often(top[0]), rows)


def _calibration(results: Results, norms: Norms) -> Table:
    table = table_of(results, "norms_calibration")
    kinds = table["feature"].map({f.name: capitalised(measure_name(f)) for f in norms.features})
    trends = {"skew": "Size of skew", "age_r": "Size of correlation\nwith age"}
    rows = [
        {
            "Measure": str(kind),
            "Features": f"{len(own):,}",
            f"Beyond ±{EXTREME}": percent(own["extreme"].mean()),
            "SD": fixed(own["sd"].mean()),
            **{text: fixed(own[key].abs().mean()) for key, text in trends.items() if key in own},
        }
        | (
            {"Variance between\nsites": percent(own["site_r2"].clip(lower=0).mean())}
            if "site_r2" in own
            else {}
        )
        for kind, own in table.groupby(kinds, sort=False)
    ]
    caption = (
        f"Of the reference group's held-out z-scores, {percent(norms.chance.mean_share)} are beyond"
        f" ±{EXTREME}. Each number is a mean over features. Perfect norms give 5% and an SD of 1,"
        f" and in {norms.people:,} people a skew of about {fixed(0.8 * (6 / norms.people) ** 0.5)}."
    )
    return Table("calibration", "Held-out z-scores of the reference group", caption, rows)


def _methods(norms: Norms) -> Iterator[str | Citation]:
    words = ["a penalised spline of age" if w == "age" else w for w in norms.centiles.design.words]
    yield (
        f"Norms were fitted for each regional measure and left-right asymmetry on one scan each of"
        f" {norms.people:,} reference people, after a power transform."
    )
    yield BOX_COX
    if words:
        yield f"The mean and the spread were modelled by ridge regression on {series(words)}."
    yield "Residuals were taken to z-scores through a sinh-arcsinh distribution."
    yield SINH_ARCSINH
    yield (
        f"The reference group's own z-scores were held out in {FOLDS} folds that kept each person's"
        f" scans together, and values beyond ±{EXTREME} were called extreme."
    )
