"""Intervals, p-values and corrections for multiplicity. NaN stands for a test that was not made.

The corrections equal those of statsmodels, whose import adds over a fifth to a small study
(tests/benchmarks/bench_libraries.py).
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Floats

UPPER_QUANTILE = 0.975
Z = float(special.ndtri(UPPER_QUANTILE))

_TIE = 1e-9  # scores that differ by rounding alone are equally good


class Estimate(NamedTuple):
    """A value and its interval; all NaN where the data do not define it."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def read(cls, row: Mapping[str, Any], name: str) -> Estimate:
        """The reverse of `columns`."""
        return cls(row[name], row[f"{name}_low"], row[f"{name}_high"])

    def columns(self, name: str) -> dict[str, float]:
        """`name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def t_margin(error: Floats | float, df: Floats | float) -> Floats:
    """Half the width of the 95% interval of an estimate with this standard error."""
    return np.asarray(error * special.stdtrit(df, UPPER_QUANTILE))


def permutation_p(observed: Floats, permuted: Floats) -> tuple[Floats, Floats]:
    """Each cell's p, and the same corrected over cells by Westfall and Young's step-down maximum.

    `permuted` is (permutations, cells). A score that is undefined counts as at least as good.
    """
    scores = np.vstack([observed, np.where(np.isnan(permuted), observed, permuted)])
    p = (scores >= observed - _TIE).mean(axis=0)
    # Standardised, or the cells of the smallest contrast would supply every maximum.
    standard = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), _TIE)
    rising = np.argsort(standard[0])
    maxima = np.fmax.accumulate(standard[:, rising], axis=1)
    stepwise = (maxima >= standard[0, rising] - _TIE).mean(axis=0)
    undefined = np.isnan(observed)
    stepwise[undefined[rising]] = 0
    corrected = np.empty_like(p)
    corrected[rising] = np.maximum.accumulate(stepwise[::-1])[::-1]
    return np.where(undefined, np.nan, p), np.where(undefined, np.nan, np.maximum(corrected, p))


def holm(p: Floats) -> Floats:
    """Holm's correction, which bounds the chance of any false finding."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def false_discovery_rate(p: Floats) -> Floats:
    """Benjamini and Hochberg's correction."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return corrected
