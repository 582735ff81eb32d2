"""Tests of whether classes differ in one column, for the cohort checks and the demographics.

They equal those of `scipy.stats`, whose import would take a quarter of a short study's time.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn.statistics.ranks import midranks

_SKEWED = 2.0
_LEAST_EXPECTED = 5
_RANDOM_TABLES = 9999


class Outcome(NamedTuple):
    """A test's name and result; empty where there was nothing to test."""

    test: str | None = None
    statistic: float = np.nan
    p_value: float = np.nan


def t_p_value(t: Floats | float, df: Floats | float) -> Floats:
    """The two-sided p of Student's t."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def compare_numbers(samples: Sequence[Floats]) -> Outcome:
    """Welch's test, or one of ranks where values are skewed or a class does not vary."""
    samples = [sample for sample in samples if len(sample) > 1]
    if len(samples) < 2 or not np.ptp(np.concatenate(samples)):
        return Outcome()
    residual = np.concatenate([sample - sample.mean() for sample in samples])
    skewed = abs(np.mean(residual**3)) > _SKEWED * residual.std() ** 3
    return _ranks(samples) if skewed or not all(map(np.ptp, samples)) else _welch(samples)


def _welch(samples: Sequence[Floats]) -> Outcome:
    n, mean, variance = np.array([(len(s), s.mean(), s.var(ddof=1)) for s in samples]).T
    k, weight = len(samples), n / variance
    share = weight / weight.sum()
    unevenness = np.sum((1 - share) ** 2 / (n - 1)) / (k**2 - 1)
    df = 1 / (3 * unevenness)
    if k == 2:
        t = (mean[0] - mean[1]) / np.sqrt(np.sum(1 / weight))
        return Outcome("Welch t", t, float(t_p_value(t, df)))
    f = weight @ (mean - share @ mean) ** 2 / (k - 1) / (1 + 2 * (k - 2) * unevenness)
    return Outcome("Welch ANOVA", f, special.fdtrc(k - 1, df, f))


def _ranks(samples: Sequence[Floats]) -> Outcome:
    sizes = np.array([len(sample) for sample in samples])
    ranks = midranks(np.concatenate(samples))
    sums = np.add.reduceat(ranks, np.cumsum(sizes) - sizes)
    h = sizes @ (sums / sizes - ranks.mean()) ** 2 / ranks.var(ddof=1)
    p = special.chdtrc(len(samples) - 1, h)
    if len(samples) == 2:
        return Outcome("Mann-Whitney U", sums[0] - sizes[0] * (sizes[0] + 1) / 2, p)
    return Outcome("Kruskal-Wallis", h, p)


def compare_counts(table: Ints) -> Outcome:
    """Pearson's chi-square, or an exact test where a count under 5 is expected."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return Outcome()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = float(np.sum((table - expected) ** 2 / expected))
    if expected.min() >= _LEAST_EXPECTED:
        df = (table.shape[0] - 1) * (table.shape[1] - 1)
        return Outcome("chi-square", statistic, special.chdtrc(df, statistic))
    if table.shape == (2, 2):
        return Outcome("Fisher exact", np.nan, _fisher(table))
    random = np.sum((_random_tables(table) - expected) ** 2 / expected, axis=(1, 2))
    p = (1 + np.count_nonzero(random >= statistic * (1 - 1e-9))) / (1 + _RANDOM_TABLES)
    return Outcome("chi-square, Monte Carlo", statistic, p)


def _fisher(table: Ints) -> float:
    (top, bottom), left = table.sum(axis=1), table[:, 0].sum()
    corner = np.arange(max(0, left - bottom), min(top, left) + 1)
    cells = np.array([corner, top - corner, left - corner, bottom - left + corner])
    log_chance = -special.gammaln(cells + 1).sum(axis=0)
    as_rare = log_chance <= log_chance[table[0, 0] - corner[0]] + 1e-9
    return min(float(special.softmax(log_chance)[as_rare].sum()), 1.0)


def _random_tables(table: Ints) -> Ints:
    """Tables with the same margins, drawn cell by cell under a fixed seed."""
    rng = np.random.default_rng(0)
    unplaced = np.tile(table.sum(axis=0), (_RANDOM_TABLES, 1))
    tables = np.zeros((_RANDOM_TABLES, *table.shape), dtype=np.int64)
    for row, size in enumerate(table.sum(axis=1)[:-1]):
        wanted, later = np.full(_RANDOM_TABLES, size), unplaced.sum(axis=1)
        for column in range(table.shape[1]):
            later = later - unplaced[:, column]
            tables[:, row, column] = rng.hypergeometric(unplaced[:, column], later, wanted)
            wanted = wanted - tables[:, row, column]
        unplaced -= tables[:, row]
    tables[:, -1] = unplaced
    return tables
