"""Each metric with its 95% interval over people, in closed form."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Bools
from cortexlearn._utils.frames import Columns
from cortexlearn.statistics.nuisances import Balance
from cortexlearn.statistics.resampled import overlap_correction
from cortexlearn.statistics.significance import Estimate, Z
from cortexlearn.study.settings import Metric
from cortexlearn.targets.classes import metrics
from cortexlearn.targets.classes.held_out import HeldOut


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
    """How many times more the scores vary than those of independent trials."""
    if not held.cross_validated:
        return 1.0
    chance = guessing(held, "balanced_accuracy")
    skill = (float(metrics.balanced_accuracy(held.y, held.predicted)) - chance) / (1 - chance)
    return overlap_correction(held.n_folds, held.n_repeats, skill)


def _allowing_for_chance(held: HeldOut, metric: Metric, found: Estimate) -> Estimate:
    """A cross-validated score below chance is an artefact, so its upper margin starts at chance."""
    if not held.cross_validated or not (shortfall := guessing(held, metric) - found.value) > 0:
        return found
    return found._replace(high=min(found.high + shortfall, 1))


def guessing(held: HeldOut, metric: Metric) -> float:
    """The score of the same predictions dealt out at random."""
    sizes = np.bincount(held.y, minlength=held.n_classes)
    if metric == "accuracy":
        return float(sizes[held.predicted].mean() / len(held.y))
    return metrics.chance_level(metric, sizes)


def share(held: HeldOut, hit: Bools, among: Bools, inflation: float) -> Estimate:
    """The share of hits among some of the rows."""
    if not among.any():
        return Estimate()
    return wilson(float(hit[among].mean()), held.people(among) / inflation)


def mean_share(shares: Sequence[float], sizes: Sequence[float], people: float) -> Estimate:
    """The mean of several shares, each of so many independent trials, among `people` in all."""
    mean = mean_of([wilson(value, n) for value, n in zip(shares, sizes, strict=True)])
    if len(shares) <= 2 or math.isnan(mean.value):
        return mean
    # Square-and-add would pile up the skew of many small classes, and sit too near one half.
    sizes = [size for size in sizes if size]
    return wilson(mean.value, min(len(sizes) ** 2 / sum(1 / size for size in sizes), people))


def _mean_rate(held: HeldOut, parts: list[tuple[Bools, Bools]], inflation: float) -> Estimate:
    """The mean of several shares, each given as its hits and the rows that it is among."""
    shares = [float(hit[among].mean()) if among.any() else math.nan for hit, among in parts]
    sizes = [held.people(among) / inflation for _, among in parts]
    return mean_share(shares, sizes, held.people() / inflation)


def auc_estimate(held: HeldOut, inflation: float, balance: Balance | None = None) -> Estimate:
    """Wilson's interval, at the n for which it has the Mann-Whitney variance at chance."""
    if not held.blocks:
        return Estimate()
    counts = np.array([np.bincount(held.y[rows]) for rows in held.blocks])
    codes, total = list(held.targets.values()), counts.sum(axis=1, keepdims=True)
    inverse_n = (total + 1) / (3 * counts * (total - counts))
    if balance:  # each side of the pairs has its part of the variance, raised by its lost overlap
        lost = counts / balance.overlap
        rest = (lost.sum(axis=1, keepdims=True) - lost) / (total - counts)
        inverse_n *= ((total - counts) / balance.overlap + counts * rest) / total
    scans_a_person = len(held.y) / held.n_repeats / held.people()
    n = len(held.blocks) / held.n_repeats / inverse_n[:, codes].mean() / scans_a_person
    area, _ = held.auc(balance.weights if balance else None)
    # A misordered pair of classes shows in two of the c areas, so their mean has c/2 times the n.
    return _allowing_for_chance(held, "auc", wilson(area, n * held.n_classes / 2 / inflation))


def estimates(held: HeldOut, inflation: float | None = None) -> dict[str, float]:
    """`n`, and the five metrics with their intervals. A subgroup takes its cell's `inflation`."""
    inflation = inflation or variance_inflation(held)
    right = held.predicted == held.y
    recalls = [(right, held.y == k) for k in range(held.n_classes)]
    targets = held.targets.values()
    rejections = [(held.predicted != k, held.y != k) for k in targets]
    accuracy = wilson(float(right.mean()), held.people() / inflation)
    balanced = _mean_rate(held, recalls, inflation) if held.complete else Estimate()
    return {
        "n": held.n_subjects,
        **_allowing_for_chance(held, "accuracy", accuracy).columns("accuracy"),
        **_allowing_for_chance(held, "balanced_accuracy", balanced).columns("balanced_accuracy"),
        **_mean_rate(held, [recalls[k] for k in targets], inflation).columns("sensitivity"),
        **_mean_rate(held, rejections, inflation).columns("specificity"),
        **auc_estimate(held, inflation).columns("auc"),
    }


def adjusted_estimates(held: HeldOut) -> Columns:
    """AUC and balanced accuracy among people who are alike in their nuisances."""
    inflation, y = variance_inflation(held), held.y
    balance = held.balance or Balance(np.ones(len(y)), np.ones(held.n_classes), [])
    hits = np.bincount(y, balance.weights * (held.predicted == y), held.n_classes)
    sizes = balance.overlap * [held.people(y == k) for k in range(held.n_classes)]
    balanced = Estimate()
    if held.complete:
        recalls = hits / np.bincount(y, balance.weights)
        balanced = mean_share(list(recalls), list(sizes / inflation), held.people() / inflation)
    balanced = _allowing_for_chance(held, "balanced_accuracy", balanced)
    return {
        **auc_estimate(held, inflation, held.balance).columns("adjusted_auc"),
        **balanced.columns("adjusted_balanced_accuracy"),
        "adjusted_for": ", ".join(balance.names),
        "effective_n": min(float(sizes.sum()), held.people()),
    }
