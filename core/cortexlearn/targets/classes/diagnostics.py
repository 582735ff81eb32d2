"""What kind of errors a cell makes, and whether its probabilities can be believed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.frames import Columns
from cortexlearn.statistics.logistic import fit_logistic
from cortexlearn.statistics.significance import Estimate, Z
from cortexlearn.targets.classes.held_out import HeldOut
from cortexlearn.targets.classes.intervals import share, variance_inflation, wilson

_ROC_GRID = np.arange(101) / 100
_THRESHOLDS = np.arange(1, 20) / 20
_FEWEST_BINS, _MOST_BINS, _PEOPLE_A_BIN = 2, 10, 20


def confusion(held: HeldOut) -> Iterator[Columns]:
    """Counts of truth against prediction, as a mean over repeats."""
    c = held.n_classes
    counts = np.bincount(held.y * c + held.predicted, minlength=c * c)[::-1].reshape(c, c)
    names = np.array(held.classes, dtype=object)
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
    yield {
        "truth": np.repeat(names, c),
        "predicted": np.tile(names, c),
        "count": counts.ravel() / held.n_repeats,
        "share": shares.ravel(),
    }


def predictive_values(held: HeldOut) -> Iterator[Columns]:
    """Predictive values at the cohort's own prevalence, and the quality of the probabilities."""
    inflation = variance_inflation(held)
    for name, code in held.targets.items():
        actual, called = held.y == code, held.predicted == code
        chance, prevalence = held.probabilities[:, code], float(actual.mean())
        gaps = [abs(np.sum(chance[rows] - actual[rows])) for rows in _bins(held, chance)]
        yield {
            "class": name,
            "prevalence": prevalence,
            **share(held, actual, called, inflation).columns("ppv"),
            **share(held, ~actual, ~called, inflation).columns("npv"),
            **_brier(held, (chance - actual) ** 2, inflation).columns("brier"),
            "brier_chance": prevalence * (1 - prevalence),
            "calibration_error": sum(gaps) / len(chance) if gaps else np.nan,
            **_recalibration(held, actual, chance, inflation),
        }


def _recalibration(held: HeldOut, actual: Bools, chance: Floats, inflation: float) -> Columns:
    """Logistic regression of the outcome on the log odds. At best the slope is 1, and the
    intercept, with the slope held at 1, is 0."""
    logit, ones = special.logit(chance.clip(1e-9, 1 - 1e-9)), np.ones(len(chance))

    def first_coefficient(design: Floats, offset: Floats) -> Estimate:
        theta = fit_logistic(design, actual.astype(float), offset=offset)
        p = special.expit(design @ theta + offset)
        information = (design.T * (p * (1 - p))) @ design * held.people() / len(p) / inflation
        margin = Z * np.sqrt(np.linalg.inv(information + 1e-12 * np.eye(len(theta)))[0, 0])
        return Estimate(theta[0], theta[0] - margin, theta[0] + margin)

    slope = intercept = Estimate()
    if np.isfinite(logit).all() and 0 < actual.mean() < 1:
        intercept = first_coefficient(ones[:, None], logit)
        # There is no slope if the probabilities are all the same, or part the classes completely.
        inside, outside = logit[actual], logit[~actual]
        if np.ptp(logit) > 1e-3 and inside.min() < outside.max() and outside.min() < inside.max():
            slope = first_coefficient(np.column_stack([logit, ones]), 0 * ones)
    return {**slope.columns("calibration_slope"), **intercept.columns("calibration_intercept")}


def net_benefit(held: HeldOut) -> Iterator[Columns]:
    """The decision curve: true positives less false ones at the threshold's odds, a person."""
    for name, code in held.targets.items():
        actual, chance = held.y == code, held.probabilities[:, code]
        if not np.isnan(chance).any():
            worth = np.where(actual, 1, -(_THRESHOLDS / (1 - _THRESHOLDS))[:, None])
            yield {
                "class": name,
                "threshold": _THRESHOLDS,
                "net_benefit": np.mean(worth * (chance >= _THRESHOLDS[:, None]), axis=1),
                "treat_all": worth.mean(axis=1),
            }


def _brier(held: HeldOut, loss: Floats, inflation: float) -> Estimate:
    """Wilson's interval at the n that gives the variance seen between people."""
    value, people = float(loss.mean()), held.people()
    by_person = np.bincount(held.person, loss - value) / len(loss)
    # One more person's worth of the greatest variance, since a small sample may lack big losses.
    variance = float(by_person @ by_person) + value * (1 - value) / people**2
    n = max(value * (1 - value) / variance, people) if variance > 0 else people
    return wilson(value, n / inflation)


def _bins(held: HeldOut, chance: Floats) -> list[Ints]:
    """Rows in bins of about equal size by probability. Equal probabilities share a bin."""
    if np.isnan(chance).any():
        return []
    count = min(max(int(held.people()) // _PEOPLE_A_BIN, _FEWEST_BINS), _MOST_BINS)
    order = np.argsort(chance, kind="stable")
    ordered = chance[order]
    cuts = np.searchsorted(ordered, ordered[np.arange(1, count) * len(order) // count])
    return [rows for rows in np.split(order, cuts) if len(rows)]


def calibration(held: HeldOut) -> Iterator[Columns]:
    """How often the class was true, against the probability that it was given."""
    inflation = variance_inflation(held)
    for name, code in held.targets.items():
        chance = held.probabilities[:, code]
        for rows in _bins(held, chance):
            observed = wilson(float(np.mean(held.y[rows] == code)), held.people(rows) / inflation)
            yield {
                "class": name,
                "n": len(rows) / held.n_repeats,
                "probability": chance[rows].mean(),
                **observed.columns("observed"),
            }


def roc(held: HeldOut) -> Iterator[Columns]:
    """The mean ROC curve of the sets of rows over which AUC is averaged."""
    for name, code in held.targets.items():
        scores, actual = held.scores[:, code], held.y == code
        if not held.blocks or np.isnan(scores).any():
            continue
        curves = [_roc_corners(actual[rows], scores[rows]) for rows in held.blocks]
        grid = np.unique(np.concatenate([false for false, _ in curves]))
        grid = grid if len(grid) <= len(_ROC_GRID) else _ROC_GRID
        # Read just before and just after each rate, so that vertical steps stay vertical.
        sides = (grid[:, None] + [-1e-12, 1e-12]).ravel()
        true = np.mean([np.interp(sides, *curve) for curve in curves], axis=0).round(6)
        moves = np.r_[True, (np.diff(true) != 0) | (np.arange(len(true) - 1) % 2 == 1)]
        yield {
            "class": name,
            "false_positive_rate": np.repeat(grid, 2)[moves],
            "true_positive_rate": true[moves],
        }


def _roc_corners(actual: Bools, scores: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = np.append(ordered[1:] != ordered[:-1], True)
    false, true = np.cumsum(~actual[order])[ends], np.cumsum(actual[order])[ends]
    return np.append(0, false / false[-1]), np.append(0, true / true[-1])
