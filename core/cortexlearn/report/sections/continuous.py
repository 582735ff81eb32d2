"""How well each continuous target is predicted."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.numbers import estimate, number, p_value, series, stated_p
from cortexlearn.plotting.lookup import Cell, Question, questions, records, the_group
from cortexlearn.report.blocks import Block, Chapter, Item, Part, Picture, Table
from cortexlearn.report.sections import pipelines
from cortexlearn.report.sections.answers import answer
from cortexlearn.report.sections.pipelines import picture, stated
from cortexlearn.report.sections.validity import validity
from cortexlearn.results import Results

METRICS = ("mae", "rmse", "r", "r2")


def contents(results: Results) -> Iterator[Item]:
    """Each target's answer, results and checks."""
    for question in filter(lambda question: not question.counts, questions(results)):
        target, row = results.record.run.targets[question.name], question.headline.row
        asked = f"Can {question.name} be predicted?"
        how = f"held-out predictions of {target.column} were off by {number(row['mae'])} on average"
        yield answer(question, asked, how, ["mae", "r", "r2"])
        yield Part(Chapter.RESULTS, question.title, _results(question), question.name)
        yield Part(Chapter.CHECKS, question.title, _checks(question), question.name)


def _results(question: Question) -> Iterator[Block]:
    adjusted = ("adjusted_r",) * bool(question.headline.row["adjusted_for"])
    yield from pipelines.ranking(question, adjusted + METRICS, beside=_gaps(question))
    yield pipelines.added_value(question)
    yield pipelines.chooser(question, _view)


def _view(cell: Cell) -> Iterator[Block]:
    scores = series(stated(cell.row, metric) for metric in ("mae", "r"))
    caption = f"Over {cell.row['n']:,} held-out scans: {scores}. Each point is one scan."
    yield picture(plotting.plot_predictions, cell, "Predicted against true", caption)
    yield from pipelines.feature_counts(cell)


def _gaps(question: Question) -> Iterator[Block]:
    if not (found := records(question.table("gaps"))):
        return
    said = [
        f"That of {the_group(row['group'])} differs from that of the training groups by"
        f" {estimate(row, 'difference', ' ')}, {stated_p(row['p_value'])}."
        for row in found
        if pd.notna(row["p_value"])
    ]
    means = series(f"{number(row['gap'])} in {the_group(row['group'])}" for row in found)
    caption = " ".join([f"The mean gap is {means}.", *said]) + (
        " The gap is predicted less true, corrected for every model's pull towards the mean."
    )
    figure = plotting.plot_gaps(question.results, contrast=question.name)
    yield Picture("gaps", "The corrected gap by group", caption, figure)
    rows = [
        {
            "Group": row["group"],
            "n": f"{row['n']:,}",
            "Gap": estimate(row, "gap"),
            "Against the\ntraining groups": estimate(row, "difference"),
            "p": p_value(row["p_value"]),
        }
        for row in found
    ]
    yield Table("gaps", "The corrected gap", caption, rows, 1, True, mark=question.headline.warning)


def _checks(question: Question) -> Iterator[Block]:
    if found := records(question.table("residuals")):
        worst = max(found, key=lambda row: abs(row["residual"]))
        biased = sum(row["residual_low"] > 0 or row["residual_high"] < 0 for row in found)
        caption = (
            f"The mean error is largest where {worst['column']} is {worst['level']}:"
            f" {estimate(worst, 'residual', ' ')}. Its interval leaves out zero in"
            f" {biased or 'none'} of {len(found)} subgroups."
        )
        figure = plotting.plot_residuals(question.results, contrast=question.name)
        yield Picture("residuals", "Errors within subgroups", caption, figure)
        rows = [
            {"Level": f"{row['column']}: {row['level']}", "n": f"{row['n']:,}"}
            | {"Mean error": estimate(row, "residual"), "Mean absolute error": estimate(row, "mae")}
            for row in found
        ]
        mark = question.headline.warning
        yield Table("residuals", "Errors within subgroups", caption, rows, 1, True, mark=mark)
    yield from validity(question, METRICS)
