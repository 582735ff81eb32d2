"""Tests of whether classes differ in one column, for the cohort checks and the demographics.

Nearly every study makes Welch's or Pearson's test, so those are written out: importing
`scipy.stats` adds over a fifth to a small study (tests/benchmarks/bench_libraries.py).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads each of its modules when it is first used

from cortexlearn._utils.arrays import Floats, Ints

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
    return np.asarray(2 * scipy.special.stdtr(df, -np.abs(t)))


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
    return Outcome("Welch ANOVA", f, scipy.special.fdtrc(k - 1, df, f))


def _ranks(samples: Sequence[Floats]) -> Outcome:
    if len(samples) == 2:
        test = scipy.stats.mannwhitneyu(*samples, use_continuity=False, method="asymptotic")
        return Outcome("Mann-Whitney U", *test)
    return Outcome("Kruskal-Wallis", *scipy.stats.kruskal(*samples))


def compare_counts(table: Ints) -> Outcome:
    """Pearson's chi-square, or an exact test where a count under 5 is expected."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return Outcome()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = float(np.sum((table - expected) ** 2 / expected))
    if expected.min() >= _LEAST_EXPECTED:
        df = (table.shape[0] - 1) * (table.shape[1] - 1)
        return Outcome("chi-square", statistic, scipy.special.chdtrc(df, statistic))
    if table.shape == (2, 2):
        return Outcome("Fisher exact", np.nan, scipy.stats.fisher_exact(table).pvalue)
    method = scipy.stats.MonteCarloMethod(_RANDOM_TABLES, rng=np.random.default_rng(0))
    p = scipy.stats.chi2_contingency(table, correction=False, method=method).pvalue
    return Outcome("chi-square, Monte Carlo", statistic, p)
