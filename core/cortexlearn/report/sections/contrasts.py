"""How well the classes of each contrast are told apart."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.numbers import estimate, fixed, percent, series, signed_estimate
from cortexlearn.plotting.classification import roc_optimum
from cortexlearn.plotting.lookup import Cell, Question, questions, records, the_group
from cortexlearn.report.blocks import Answer, Block, Chapter, Item, Part, Picture, Table
from cortexlearn.report.sections import pipelines
from cortexlearn.report.sections.answers import answer
from cortexlearn.report.sections.pipelines import metric_columns, picture, stated
from cortexlearn.report.sections.validity import validity
from cortexlearn.results import Results

METRICS = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")


def contents(results: Results) -> Iterator[Item]:
    """Each contrast's answer, results and checks."""
    for question in filter(lambda question: question.counts, questions(results)):
        yield _answer(question)
        yield Part(Chapter.RESULTS, question.title, _results(question), question.name)
        yield Part(Chapter.CHECKS, question.title, _checks(question), question.name)


def _answer(question: Question) -> Answer:
    row, groups = question.headline.row, [the_group(name) for name in question.counts]
    if len(groups) > 2:
        asked = f"Can the groups {series(question.counts)} be told apart?"
        how = (
            f"on average, the model recognised {percent(row['balanced_accuracy'], 0)} of a group's"
            f" held-out scans, where chance is {percent(question.chance('balanced_accuracy'), 0)}"
        )
    else:
        asked = f"Can {groups[0]} be told from {groups[1]}?"
        how = (
            f"among held-out scans, the model recognised {percent(row['sensitivity'], 0)} of"
            f" {groups[0]} and {percent(row['specificity'], 0)} of {groups[1]}"
        )
    return answer(question, asked, how, list(dict.fromkeys([question.metric, "auc"])))


def _results(question: Question) -> Iterator[Block]:
    adjusted = ("adjusted_auc",) * bool(question.headline.row["adjusted_for"])
    yield from pipelines.ranking(question, adjusted + METRICS, [_confusion(question.headline)])
    yield pipelines.added_value(question)
    yield pipelines.chooser(question, _view)


def _view(cell: Cell) -> Iterator[Block]:
    if len(cell.table("roc")):
        caption = f"The {stated(cell.row, 'auc').replace('AUC', 'AUC is', 1)}"
        if len(cell.question.counts) > 2:
            caption += ", as a mean of each class against the rest."
        else:
            true, false = (percent(rate, 0) for rate in roc_optimum(cell))
            caption += (
                f". The predictions had a sensitivity of {percent(cell.row['sensitivity'], 0)} and"
                f" a specificity of {percent(cell.row['specificity'], 0)}. The curve's optimum,"
                f" chosen with hindsight, has {true} and {false}."
            )
        yield picture(plotting.plot_roc, cell, "ROC curve", caption)
    yield from pipelines.feature_counts(cell)
    yield _breakdowns(cell)
    yield _predictive_values(cell)


def _confusion(cell: Cell) -> Picture:
    right = [row for row in records(cell.table("confusion")) if row["truth"] == row["predicted"]]
    worst = min(right, key=lambda row: row["share"])
    caption = (
        f"The headline put {percent(cell.row['accuracy'], 0)} of held-out scans in their true"
        f" class, and did worst on {worst['truth']} ({percent(worst['share'], 0)}). Counts are"
        " means over repeats."
    )
    return picture(plotting.plot_confusion, cell, "Confusion matrix", caption)


def _breakdowns(cell: Cell) -> Table:
    found = records(cell.table("breakdowns"))
    named = {f"{row['column']}: {row['level']}": row for row in found}
    rows = [
        {"Level": name, "n": f"{row['n']:,.0f}"} | metric_columns(row, METRICS)
        for name, row in named.items()
    ]
    ends = [
        f"{percent(named[name]['accuracy'], 0)} ({name})"
        for name in sorted(named, key=lambda name: named[name]["accuracy"])
    ]
    caption = f"Accuracy ranges from {ends[0]} to {ends[-1]}." if ends else ""
    caption += " A dash marks a score that needs a class which the level lacks."
    return Table("breakdowns", "Scores within subgroups", caption, rows, 1, True, mark=cell.warning)


def _predictive_values(cell: Cell) -> Table:
    found = records(cell.table("predictive_values"))
    rows = [
        {
            "Class": row["class"],
            "Prevalence": percent(row["prevalence"]),
            "Positive\npredictive value": estimate(row, "ppv"),
            "Negative\npredictive value": estimate(row, "npv"),
            "Brier score": estimate(row, "brier"),
            "Brier score\nby chance": fixed(row["brier_chance"], 3),
            "Calibration\nslope": signed_estimate(row, "calibration_slope"),
            "Calibration\nintercept": signed_estimate(row, "calibration_intercept"),
        }
        for row in found
    ]
    first = found[0]
    caption = (
        f"Of the scans called {first['class']}, {percent(first['ppv'], 0)} were. That holds only"
        f" at this cohort's prevalence of {percent(first['prevalence'], 0)}."
    )
    title = "Predictive values and calibration"
    return Table("predictive values", title, caption, rows, 1, True, mark=cell.warning)


def _checks(question: Question) -> Iterator[Block]:
    cell = question.headline
    first = records(cell.table("predictive_values"))[0]
    if len(cell.table("calibration")):
        fitted = [
            f"the {key.replace('_', ' ')} (ideally {ideal}) is"
            f" {signed_estimate(first, key, between=' ')}"
            for key, ideal in (("calibration_slope", 1), ("calibration_intercept", 0))
            if pd.notna(first[key])
        ]
        error = f"probabilities are off by {fixed(first['calibration_error'])} on average"
        caption = f"For {the_group(first['class'])}, {series([error, *fitted])}."
        caption += " Probabilities allow for how common each class is in this cohort."
        if pd.notna(first["threshold"]):
            caption += (
                f" The predicted class need not change at 0.5: here a scan is called"
                f" {first['class']} above a probability of about {fixed(first['threshold'])}."
            )
        yield picture(plotting.plot_calibration, cell, "Calibration", caption)
    if len(curve := cell.table("net_benefit")):
        curve = curve[curve["class"] == first["class"]]
        ahead = curve["threshold"][curve["net_benefit"] > curve["treat_all"].clip(lower=0)]
        span = f", all between {fixed(ahead.min())} and {fixed(ahead.max())}" * (len(ahead) > 1)
        caption = (
            f"For {the_group(first['class'])}, acting on the model gives more net benefit than"
            " acting on everyone or on no one at"
            f" {len(ahead) or 'none'} of {len(curve)} thresholds{span}."
        )
        yield picture(plotting.plot_net_benefit, cell, "Decision curve", caption)
    yield from validity(question, METRICS)
