"""What contrasts and continuous targets share: the menu of pipelines, and their scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from cortexlearn import plotting
from cortexlearn._utils.numbers import (
    ABSENT,
    METRICS,
    estimate,
    fixed,
    is_rate,
    number,
    p_value,
    percent,
    score,
    signed_estimate,
)
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.labels import capitalised
from cortexlearn.plotting.lookup import Cell, Question, Row, records
from cortexlearn.plotting.scores import count_curve
from cortexlearn.record.cells import NESTED, PIPELINE, Key
from cortexlearn.report.blocks import Block, Choice, Note, Picture, Table
from cortexlearn.statistics.verdicts import ALPHA, Verdict

MOST_DRAWN = 24


def picture(
    plot: Callable[..., Figure], cell: Cell, title: str, caption: str, **options: str
) -> Picture:
    """A cell's figure, by its public function."""
    key = cell.key
    figure = plot(cell.question.results, contrast=key.contrast, pipeline=key[1:4], **options)
    return Picture(title, title, caption, figure)


def chooser(question: Question, view: Callable[[Cell], Iterable[Block]]) -> Choice:
    """A menu of the question's pipelines, the headline first and then the best."""
    views = {}
    for place, cell in enumerate(question.nested):
        best = " (best)" * (cell is question.pipelines[0] and len(question.pipelines) > 1)
        name = "Headline: chosen afresh in each fold" if cell.key.auto else cell.label + best
        views[name] = view(cell) if place <= MOST_DRAWN else [_not_drawn(cell)]
    return Choice("Pipeline", question.name, views)


def _not_drawn(cell: Cell) -> Note:
    return Note(
        f"The page draws the {MOST_DRAWN} best pipelines. The functions of cortexlearn.plotting"
        f" draw this one, given contrast={cell.key.contrast!r} and pipeline={cell.key[1:4]!r}."
    )


def stated(row: Row, metric: str) -> str:
    """Such as "AUC 0.812 (0.701–0.893)"."""
    return f"{METRICS[metric]} {estimate(row, metric, ' ')}"


def metric_columns(row: Row, metrics: Sequence[str]) -> dict[str, str]:
    """Each metric with its interval, as a table's cells."""
    return {capitalised(METRICS[metric]): estimate(row, metric) for metric in metrics}


def ranking(question: Question, metrics: Sequence[str], beside: Iterable[Block]) -> Iterator[Block]:
    """The nested score of every pipeline, with other figures `beside` that one."""
    headline, best = question.headline, question.pipelines[0]
    if headline.key.auto:
        metric = question.metric if question.counts else "mae"
        caption = (
            f"The best pipeline is “{best.label}”, with {stated(best.row, metric)}. The best of"
            f" {len(question.pipelines)} scores is partly luck, so quote the headline:"
            f" {estimate(headline.row, metric, ' ')}."
        )
        figure = plotting.plot_pipelines(question.results, contrast=question.name)
        yield Picture("pipelines", "Nested score of each pipeline", caption, figure)
    yield from beside
    yield _scores(question, metrics)
    yield _comparisons(question)


def _scores(question: Question, metrics: Sequence[str]) -> Table:
    cells, best, table = question.nested, question.pipelines[0], []
    for cell in cells:
        name = cell.label + " (best)" * (cell is best and len(cells) > 1)
        row = {"Pipeline": name, "Verdict": cell.verdict.replace("_", " ")}
        row |= {"Features": number(cell.row["n_features"])} | metric_columns(cell.row, metrics)
        if pd.notna(question.headline.row["p_value"]):
            p, corrected = (p_value(cell.row[key]) for key in ("p_value", "p_corrected"))
            row["p\n(corrected)"] = f"{p}\n({corrected})"
        if len(cells) > 1:
            row["Chosen"] = ABSENT if cell.key.auto else percent(cell.chosen, 0)
        if any(other.row["failed_fits"] for other in cells):
            row["Failed fits"] = f"{cell.row['failed_fits']:,.0f}"
        table.append(row)
    above = sum(cell.verdict is Verdict.ABOVE_CHANCE for cell in question.pipelines)
    caption = (
        f"Above chance: {above} of {counted(len(question.pipelines), 'pipeline')}, each judged on"
        " its own. Scores are held-out, with 95% intervals, and the number of features is the"
        " median over folds."
    )
    caption += " Chosen is the share of folds in which the headline took it." * (len(cells) > 1)
    folded, bold = len(table) > 6, [cells.index(best)] * (len(cells) > 1)
    return Table("scores", "Scores of every pipeline", caption, table, 2, folded, bold)


def _comparisons(question: Question) -> Table:
    def side(row: Row, letter: str) -> Cell:
        pipeline = (row[f"{key}_{letter}"] for key in PIPELINE)
        return question.cells[Key._make([question.name, *pipeline, NESTED])]

    best, rate = question.pipelines[0], is_rate(question.metric)
    found = [r for r in records(question.table("comparisons")) if side(r, "a") is best]
    table = [
        {
            "Against": side(row, "b").label,
            "Lead" + "\n(points)" * rate: signed_estimate(row, "difference", 100 if rate else 1),
            "p": p_value(row["p_value"]),
            "p\n(corrected)": p_value(row["p_corrected"]),
        }
        for row in found
    ]
    beaten = sum(row["p_corrected"] <= ALPHA for row in found)
    caption = (
        f"In {METRICS[question.metric]}, {best.label} is clearly ahead of {beaten or 'none'} of"
        f" these {len(found)}, on shared folds and corrected for the number of pairs."
    )
    title = "The best pipeline against the others"
    return Table("comparisons", title, caption, table, 1, True, mark=best.warning)


def feature_counts(cell: Cell) -> Iterator[Picture]:
    """The score against the number of features; for the headline, the best pipeline's."""
    own = cell.question.pipelines[0] if cell.key.auto else cell
    curve, metric, peak = count_curve(own)
    if len(curve):
        top, whose = curve.iloc[peak], f"For the best pipeline, “{own.label}”, " * cell.key.auto
        caption = (
            f"{capitalised(whose + METRICS[metric])} is best with"
            f" {counted(top['n_features'], 'feature')}: {score(metric, top[metric])}. That is"
            " chosen with hindsight. With the number chosen in each fold, the nested score is"
            f" {score(metric, own.row[metric])}."
        )
        yield picture(plotting.plot_feature_counts, own, "Scores by number of features", caption)


def added_value(question: Question) -> Table:
    """What each member adds to each stack."""
    found = records(question.table("added_value"))
    rows = [
        {
            "Stack": row["stack"],
            "Member": row["member"],
            f"{capitalised(METRICS[row['metric']])}\nwith": fixed(row["score_with"], 3),
            f"{capitalised(METRICS[row['metric']])}\nwithout": fixed(row["score_without"], 3),
            "Difference": signed_estimate(row, "difference", digits=3),
            "p": p_value(row["p_value"]),
        }
        for row in found
    ]
    caption = " ".join(map(what_it_adds, found))
    title, mark = "What each set of features adds", question.headline.warning
    return Table("added value", title, caption, rows, 2, mark=mark)


def what_it_adds(row: Row) -> str:
    clear = row["p_value"] <= ALPHA
    reply = "Yes" if clear and row["difference"] > 0 else "No" if clear else "Not clearly"
    return (
        f"Does {row['member']} add anything to the stack “{row['stack']}”? {reply}: the"
        f" {METRICS[row['metric']]} is {fixed(row['score_with'], 3)} with it and"
        f" {fixed(row['score_without'], 3)} without, a difference of"
        f" {signed_estimate(row, 'difference', digits=3, between=' ')}."
    )
