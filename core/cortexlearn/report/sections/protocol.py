"""The methods of the prediction, written from the settings that ran."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TypeAlias

from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import METRICS, series
from cortexlearn._utils.phrases import counted
from cortexlearn.plotting.lookup import Cell, questions
from cortexlearn.record.cells import AUTO
from cortexlearn.report import references
from cortexlearn.report.blocks import Item, Paragraph
from cortexlearn.report.sections.components import described, sections, spelt
from cortexlearn.results import Results
from cortexlearn.statistics.resampled import MANY_FOLDS
from cortexlearn.statistics.verdicts import ALPHA
from cortexlearn.study.settings import Folds, LeaveOut

Prose: TypeAlias = Iterator[str | Citation]
SEARCHES = {
    "forward": "a forward search",
    "floating": "a floating search",
    "exhaustive": "trying every subset",
}


def contents(results: Results) -> Iterator[Item]:
    """The paragraphs, if the study predicts anything."""
    if questions(results):
        yield Paragraph("Preprocessing", _preprocessing(results))
        yield Paragraph("Models", _models(results))
        yield Paragraph("Validation", _validation(results))
        yield Paragraph("Statistics", _statistics(results))


def _preprocessing(results: Results) -> Prose:
    run = results.record.run
    if results.features.isna().any(axis=None):
        yield "Missing values were replaced by the median of the training scans."
    if run.columns.side:
        yield (
            "Each hemisphere was put on its own mean and standard deviation, and features were then"
            f" taken as ipsilateral and contralateral to {run.columns.side}. The scores thus"
            " assume that the side is known beforehand."
        )
        if results.record.participants[run.columns.side].isna().any():
            yield "People with no side were given one at random, in the others' proportion."
    if pairs := run.study.data.mirror:
        yield (
            "Each training scan also served with its hemispheres swapped, after the normal"
            f" asymmetry was taken out, with {'; '.join(map(series, pairs))} as each other's mirror"
            " image. No held-out person was in training in either form."
        )
    yield from described(results, "preprocessor")
    if run.columns.predictors:
        yield (
            "Clinical variables were instead z-scored, with an indicator for each category that"
            " five or more people shared, and the training median in place of a missing value."
        )


def _models(results: Results) -> Prose:
    run, validation = results.record.run, results.record.run.study.validation
    yield from described(results, "selector")
    ranking = {c.key.selector for q in questions(results) for c in q.pipelines if _ranks(c)}
    prefixes = []
    for name, _, options in sections(results, "selector"):
        pool = f"the {options['pool']} best features" if "pool" in options else "the features"
        if search := SEARCHES.get(options.get("search", "")):
            yield f"Among {pool} by “{name}”, a subset was chosen by {search}."
        elif name in ranking:
            prefixes.append(f"“{name}”" + f" (at most {options.get('pool')})" * ("pool" in options))
    if prefixes:
        sizes = {"all": "every possible count", "ladder": "a geometric series of counts"}
        tried = sizes.get(str(validation.sizes)) or spelt(results, validation.sizes)
        yield f"The number of features to keep from {series(prefixes)} was tuned over {tried}."
    yield from described(results, "classifier")
    if run.recommended and run.contrasts and _nuisances(results) and run.format_version > 1:
        yield "Classifiers were trained with overlap weights, fitted to each training set."
    yield from described(results, "regressor")
    for name, members in run.study.stacks.items():
        yield (
            f"The stack “{name}” fitted {series(members)} each on its own, and combined their inner"
            " held-out scores by non-negative least squares. A member's added value is the stack's"
            " score with it less that without it, on the same folds."
        )


def _ranks(cell: Cell) -> bool:
    return len(cell.table("feature_counts")) > 1


def _outer(outer: Folds | LeaveOut | str) -> str:
    if isinstance(outer, LeaveOut):
        return f"left out each value of {outer.leave_out} in turn"
    if isinstance(outer, Folds):
        repeats = {1: "", 2: ", repeated twice"}.get(
            outer.repeats, f", repeated {outer.repeats} times"
        )
        return f"had {outer.folds} stratified folds{repeats}"
    return "left out one person at a time"


def _validation(results: Results) -> Prose:
    run, validation = results.record.run, results.record.run.study.validation
    yield from ("Performance was estimated by nested cross-validation.", references.NESTING)
    aims = [f"the highest {METRICS[validation.metric]}"] * bool(run.contrasts)
    aims += [f"the lowest {METRICS['mae']}"] * bool(run.targets)
    yield (
        f"The outer loop {_outer(validation.outer)}. Within each outer training set, an inner loop"
        f" of {validation.inner} stratified folds made every choice, for {series(aims, 'or')}."
        " Preprocessing, selection and tuning saw training scans only."
    )
    if run.columns.person:
        yield "Scans of one person or family were never split between training and testing."
    if (count := max(len(question.pipelines) for question in questions(results))) > 1:
        yield (
            f"The choice among the {count} pipelines was also made in the inner loop, and we report"
            " the score of that whole procedure."
        )
    if run.contrasts:
        yield "Probabilities were calibrated on the inner loop's held-out scores."
    if run.targets:
        yield (
            "The gap between predicted and true values was corrected for regression to the mean, by"
            " a line fitted to the inner loop's held-out predictions."
        )
    if validation.audit:
        yield (
            "For comparison with the literature only, a leaky protocol that selects features on all"
            " subjects was scored on the true and on shuffled labels."
        )
    folds = results.folds
    if failed := folds.loc[folds["classifier"] != AUTO, "failed_fits"].sum():
        yield f"In all, {counted(failed, 'fit')} failed or did not converge, and none was chosen."


def _nuisances(results: Results, classes: bool = True) -> str:
    rows = [q.headline.row for q in questions(results) if bool(q.counts) == classes]
    return series(dict.fromkeys(n for row in rows for n in row["adjusted_for"].split(", ") if n))


def _intervals(results: Results) -> Prose:
    yield from ("We give 95% Wilson score intervals over people.", references.WILSON)
    yield (
        "To allow for the overlap of training sets, their variance was multiplied by"
        " 1/r + k/(k − 1) for r repeats of k folds."
    )
    yield references.NADEAU_BENGIO
    if results.folds["fold"].max() >= MANY_FOLDS:
        yield (
            f"With more than {MANY_FOLDS} folds that is too little, so the factor was at least"
            " 3 − 2s², where s is balanced accuracy scaled from 0 at chance to 1. This floor was"
            " set by simulation."
        )


def _statistics(results: Results) -> Prose:
    run, asked = results.record.run, questions(results)
    if names := _nuisances(results):
        yield (
            f"Classification scores were adjusted for {names} by overlap weights: each held-out"
            " person was weighted by the probability of the other class, given those variables."
        )
        yield references.OVERLAP_WEIGHTS
    if run.contrasts:
        yield from _intervals(results)
        yield from ("We also report calibration and net benefit.", references.NET_BENEFIT)
    if names := _nuisances(results, classes=False):
        yield f"The adjusted correlation is the partial correlation given {names}."
    if run.targets:
        yield "The 95% intervals of regression scores come from each person's influence on them."
    tested = all(not math.isnan(q.headline.row["adjusted_p_value"]) for q in asked)
    if count := run.study.validation.permutations:
        within = f" within {run.columns.blocks}" if run.columns.blocks else ""
        reruns = counted(count, "permutation")
        yield f"The whole procedure was rerun on {reruns} of the labels{within}."
        if tested and any(q.headline.row["adjusted_for"] for q in asked):
            yield "These kept the labels' link to the variables that were adjusted for."
            yield references.CONDITIONAL_PERMUTATION
    decisive = tested and 1 / (count + 1) <= ALPHA
    scores = series(dict.fromkeys(METRICS[q.kind.yardstick.metric] for q in asked), "or")
    scores = "adjusted " * any(q.headline.row["adjusted_for"] for q in asked) + scores
    rule = f"the whole interval of its {scores} lay above chance"
    if decisive:
        rule = f"the permutation p of its {scores} was at most {ALPHA}"
    uncorrected = f", with no correction for the {len(asked)} predictions" * (len(asked) > 1)
    yield f"We call a result above chance if {rule}{uncorrected}."
    yield "A feature's pattern is its correlation with the model's score in training."
    yield references.PATTERNS
