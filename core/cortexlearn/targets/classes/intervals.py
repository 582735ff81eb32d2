"""Each metric with its 95% interval over people, in closed form."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Bools
from cortexlearn.statistics.significance import Estimate, Z
from cortexlearn.study.settings import Metric
from cortexlearn.targets.classes import metrics
from cortexlearn.targets.classes.held_out import HeldOut

MANY_FOLDS = 10


def wilson(value: float, n: float) -> Estimate:
    """Wilson's score interval for a share of `n` independent trials."""
    if math.isnan(value):
        return Estimate()
    pull = Z**2 / n
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(max(value * (1 - value), 0) * pull + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0), value), max(min(centre + half, 1), value))


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, their intervals joined by Newcombe's square-and-add."""
    known = [part for part in parts if not math.isnan(part.value)]
    if not known:
        return Estimate()
    value = sum(part.value for part in known) / len(known)
    below = math.hypot(*(part.value - part.low for part in known)) / len(known)
    above = math.hypot(*(part.high - part.value for part in known)) / len(known)
    return Estimate(value, max(value - below, 0), min(value + above, 1))


def variance_inflation(held: HeldOut) -> float:
    """How many times more a cross-validated score varies than one from independent trials.

    Two subjects each help to train the model that judges the other, so their errors correlate.
    That about doubles the variance of a model that has learnt only noise, and fades with skill.
    With many small folds it is worse: all share one lucky ranking, which one subject can tip.
    """
    if not held.cross_validated:
        return 1.0
    chance = chance_level(held, "balanced_accuracy")
    skill = (float(metrics.balanced_accuracy(held.y, held.predicted)) - chance) / (1 - chance)
    return 1 + (2 if held.n_folds > MANY_FOLDS else 1) * (1 - max(skill, 0) ** 2)


def chance_level(held: HeldOut, metric: Metric) -> float:
    """The score of the same predictions dealt out at random."""
    if metric == "accuracy":
        return float(
            np.bincount(held.y, minlength=held.n_classes)[held.predicted].mean() / len(held.y)
        )
    return 0.5 if metric == "auc" else 1 / held.n_classes


def _allowing_for_chance(held: HeldOut, metric: Metric, found: Estimate) -> Estimate:
    """A cross-validated score below chance is an artefact, so its upper margin starts at chance."""
    if not held.cross_validated or not (shortfall := chance_level(held, metric) - found.value) > 0:
        return found
    return found._replace(high=min(found.high + shortfall, 1))


def share(held: HeldOut, hit: Bools, among: Bools, inflation: float) -> Estimate:
    """The share of hits among some of the rows."""
    if not among.any():
        return Estimate()
    return wilson(float(hit[among].mean()), held.people(among) / inflation)


def mean_share(held: HeldOut, parts: list[tuple[Bools, Bools]], inflation: float) -> Estimate:
    """The mean of several shares, each given as its hits and the rows that it is among."""
    shares = [share(held, hit, among, inflation) for hit, among in parts]
    mean = mean_of(shares)
    if len(parts) <= 2 or math.isnan(mean.value):
        return mean
    # Square-and-add would pile up the skew of many small classes, and sit too near one half.
    sizes = [held.people(among) for _, among in parts if among.any()]
    n = min(len(sizes) ** 2 / sum(1 / size for size in sizes), held.people())
    return wilson(mean.value, n / inflation)


def _auc(held: HeldOut, inflation: float) -> Estimate:
    """Wilson's interval, at the n for which it has the Mann-Whitney variance at chance."""
    if not held.blocks:
        return Estimate()
    scores = held.scores[:, 1] if held.n_classes == 2 else held.scores
    areas = [metrics.auc(held.y[rows], scores[rows], held.n_classes) for rows in held.blocks]
    counts = np.array([np.bincount(held.y[rows]) for rows in held.blocks])
    inside, total = counts[:, list(held.targets.values())], counts.sum(axis=1, keepdims=True)
    inverse_n = np.mean((total + 1) / (3 * inside * (total - inside)))
    scans_a_person = len(held.y) / held.n_repeats / held.people()
    n = len(held.blocks) / held.n_repeats / inverse_n / scans_a_person
    # A misordered pair of classes shows in two of the c areas, so their mean has c/2 times the n.
    return wilson(float(np.mean(areas)), float(n) * held.n_classes / 2 / inflation)


def estimates(held: HeldOut, inflation: float | None = None) -> dict[str, float]:
    """`n`, and the five metrics with their intervals. A subgroup takes its cell's `inflation`."""
    inflation = inflation or variance_inflation(held)
    right = held.predicted == held.y
    recalls = [(right, held.y == k) for k in range(held.n_classes)]
    targets = held.targets.values()
    rejections = [(held.predicted != k, held.y != k) for k in targets]
    accuracy = wilson(float(right.mean()), held.people() / inflation)
    balanced = mean_share(held, recalls, inflation) if held.complete else Estimate()
    return {
        "n": held.n_subjects,
        **_allowing_for_chance(held, "accuracy", accuracy).columns("accuracy"),
        **_allowing_for_chance(held, "balanced_accuracy", balanced).columns("balanced_accuracy"),
        **mean_share(held, [recalls[k] for k in targets], inflation).columns("sensitivity"),
        **mean_share(held, rejections, inflation).columns("specificity"),
        **_allowing_for_chance(held, "auc", _auc(held, inflation)).columns("auc"),
    }
