"""A model's answer for one person, and what its validated error means for that answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cortexlearn._utils.numbers import interval, number, percent, series
from cortexlearn.persistence.models.model import Model
from cortexlearn.persistence.models.status import Status
from cortexlearn.plotting.lookup import Row
from cortexlearn.statistics.verdicts import Verdict

_TOO_OLD = "The model is too old to hold its validated error: see its study's report."


class StatedAnswer(NamedTuple):
    """A `caution` is an answer that is withheld, or that must not be relied on."""

    question: str
    answer: str
    meaning: str
    caution: bool
    has_probability: bool = False


def stated_answer(model: Model, row: Row) -> StatedAnswer:
    """From the person's row of the predictions."""
    classes, validated = model.target.classes, model.validated
    question = f"{series(classes, 'or')}?" if classes else f"Estimate of {model.target.column}"
    if (status := Status(row["status"])) is not Status.OK:
        return StatedAnswer(question, f"No answer ({status}).", status.advice, True)
    answer = _class_answer(classes, row) if classes else _number_answer(row)
    if validated and validated.verdict is not Verdict.ABOVE_CHANCE:
        meaning = f"In its own study, {validated.verdict.meaning}. Its output: {answer}"
        return StatedAnswer(question, "Do not rely on this model.", meaning, True, bool(classes))
    meaning = _error(classes, row["predicted"], validated.scores) if validated else _TOO_OLD
    return StatedAnswer(question, answer, meaning, not validated, bool(classes))


def _class_answer(classes: list[str], row: Row) -> str:
    """The predicted class need not be the likeliest, since the rule weighs the classes equally."""
    if len(classes) > 2:
        shares = [row["probability" + f"_{n}" * (n > 1)] for n in range(1, len(classes) + 1)]
        listed = ", ".join(f"{name} {_chance(p)}" for name, p in zip(classes, shares, strict=True))
        return f"More like {row['predicted']}. Probabilities: {listed}."
    other = classes[classes[0] == row["predicted"]]
    return (
        f"More like {row['predicted']} than {other}. The probability of {classes[0]} is "
        f"{_chance(row['probability'])}; the answer changes at {_chance(row['threshold'])}."
    )


def _chance(probability: float) -> str:
    """Never a certainty."""
    if not 0.01 <= probability <= 0.99:
        return "under 1%" if probability < 0.01 else "over 99%"
    return percent(probability, 0)


def _number_answer(row: Row) -> str:
    answer = number(row["predicted"])
    if pd.isna(row.get("gap")):
        return f"{answer}."
    return (
        f"{answer}, against a true {number(float(row['truth']))}. Allowing for the pull towards the"
        f" mean, that is {number(abs(row['gap']))} too {'high' if row['gap'] > 0 else 'low'}."
    )


def _error(classes: list[str], predicted: object, scores: Mapping[str, float]) -> str:
    start = "In people whom it had not seen, the model"
    if not classes:
        return (
            f"{start} was off by {number(scores['mae'])} on average, and an error of up to"
            f" {number(2 * scores['rmse'])} is no surprise."
        )
    if len(classes) > 2:
        right, bounds = (
            percent(scores["balanced_accuracy"], 0),
            interval(scores, "balanced_accuracy"),
        )
        return f"{start} was right for {right} of each group on average ({bounds})."
    found, cleared = (
        "{:.0%} ({:.0%} to {:.0%})".format(*(scores[name + end] for end in ("", "_low", "_high")))
        for name in ("sensitivity", "specificity")
    )
    # The error that matters is the one that would have given this answer.
    wrong, metric = (
        (classes[1], "specificity") if predicted == classes[0] else (classes[0], "sensitivity")
    )
    return (
        f"{start} was right for {found} of {classes[0]} and {cleared} of {classes[1]},"
        f" so {100 - 100 * scores[metric]:.0f} in 100 of {wrong} also got this answer."
    )
