"""The summary's card for a contrast or a continuous target."""

from __future__ import annotations

from collections.abc import Iterator

from cortexlearn._utils.numbers import METRICS, interval, score, series, stated_p
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.labels import capitalised
from cortexlearn.plotting.importance import top_features
from cortexlearn.plotting.lookup import Cell, Question, records
from cortexlearn.report.blocks import Answer, Gauge
from cortexlearn.report.sections.drivers import importance_map
from cortexlearn.report.sections.pipelines import stated, what_it_adds
from cortexlearn.statistics.verdicts import Verdict

LEADING = 3


def answer(question: Question, asked: str, performance: str, plain: list[str]) -> Answer:
    """The verdict in a sentence. Regions are named only if the score is above chance.

    `performance` says in a clause how well the model did, and `plain` are the metrics to state.
    """
    cell, yardstick = question.headline, question.kind.yardstick
    row, metric, name = cell.row, f"adjusted_{yardstick.metric}", METRICS[yardstick.metric]
    nuisances = series(row["adjusted_for"].split(", "))
    useful = f"a useful score ({name} {yardstick.useful:g})"
    weakly = ", but only weakly" * bool(row[metric] < yardstick.useful)
    reply = {
        Verdict.ABOVE_CHANCE: f"Yes{weakly}: {performance}.",
        Verdict.CONFOUNDED: f"Only through {nuisances}: among people who are alike in that, the"
        f" {name} falls from {score(metric, row[yardstick.metric])} to"
        f" {score(metric, row[metric])}.",
        Verdict.INCONCLUSIVE: f"This cohort cannot say: neither chance nor {useful} is ruled out.",
        Verdict.AT_CHANCE: f"No: {useful} is ruled out.",
    }[cell.verdict]
    label = f"{name} (95% interval {interval(row, metric)})"
    label += f", adjusted for {nuisances}" * bool(nuisances)
    value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
    gauge = Gauge(score(metric, value), label, value, low, high, yardstick.chance)
    sizes = series(f"{count:,} in {group}" for group, count in question.counts.items())
    shown = [metric for metric in plain if nuisances or metric != yardstick.metric]
    scores = f"Scans: {sizes or format(row['n'], ',')}."
    if shown:
        heading = "Unadjusted" if nuisances else "Also"
        scores += f" {heading}: {series(stated(row, metric) for metric in shown)}."
    return Answer(
        asked,
        reply,
        verdict=capitalised(cell.verdict.replace("_", " ")),
        positive=not cell.warning,
        remarks=[scores, *_remarks(cell)],
        gauge=gauge,
        picture=None if cell.warning else next(importance_map(cell, "Where the signal is"), None),
        prefix=question.name,
    )


def _remarks(cell: Cell) -> Iterator[str]:
    question = cell.question
    run, metric = question.results.record.run, question.kind.yardstick.metric
    if not cell.warning and len(top := top_features(cell)):
        names = map(question.names.label, top["feature"].head(LEADING))
        yield f"Leading features: {'; '.join(names)}."
    yield from map(what_it_adds, records(question.table("added_value")))
    if count := len(cell.table("permutations")):
        yield f"Against {counted(count, 'permutation')}, {stated_p(cell.tested[1])}."
    alone = [(row["covariates"], row[metric]) for row in records(question.table("covariates_only"))]
    alone += [(row["measure"], row["score"]) for row in records(question.table("scored_alone"))]
    if alone:
        scores = "; ".join(f"{name}, {score(metric, value)}" for name, value in alone)
        yield f"For comparison, the {METRICS[metric]} with no regional measure: {scores}."
    if run.columns.side:
        yield (
            "Features are ipsilateral and contralateral, so the score assumes that the side of the"
            " disease is known beforehand."
        )
    if run.study.data.mirror:
        yield "Training also used each scan's mirror image. Held-out people were never among them."
    if failed := sum(other.row["failed_fits"] for other in question.pipelines):
        yield f"In the nested pipelines, {counted(failed, 'fit')} failed or did not converge."
