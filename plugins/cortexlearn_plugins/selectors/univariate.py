"""Selectors that look at one feature at a time."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from annotated_types import Interval

from cortexlearn import Array, Floats

_PERFECT = 1e12  # stands for infinity, where classes differ and have no spread


def keep_all(X: Floats, y: Array) -> Floats:
    """No selection: the model gets every feature."""
    return np.zeros(X.shape[1])


def ttest(
    X: Floats,
    y: Array,
    *,
    equal_var: bool = True,
    p_threshold: Annotated[float, Interval(gt=0, le=1)] = 1.0,
) -> Floats:
    """The absolute two-sample t, or F beyond two classes. `equal_var = false` gives Welch's.

    For a continuous target it is the absolute t of the feature's correlation with it. Features
    whose p is above `p_threshold` are ruled out, though the best one always goes on.
    """
    if y.dtype.kind == "f":
        f, contrasts, freedom = f_statistic(X, y)[0], 1, np.full(X.shape[1], len(y) - 2.0)
    else:
        (f, freedom), contrasts = _one_way_anova(X, y, equal_var), int(y.max())
    scores: Floats = np.sqrt(f) if contrasts == 1 else f
    if p_threshold < 1:
        from scipy.special import fdtrc

        ruled_out = fdtrc(contrasts, freedom, f) > p_threshold
        ruled_out[scores.argmax()] = False
        scores[ruled_out] = -np.inf
    return scores


def f_statistic(X: Floats, y: Array, weight: Floats | None = None) -> tuple[Floats, Floats]:
    """Each column's F against classes or a number, and its SD. Both are 0 for a constant.

    With weights, the degrees of freedom come from Kish's effective number of rows, so that noise
    still has an F of about 1.
    """
    share = np.full(len(y), 1 / len(y)) if weight is None else weight / weight.sum()
    design = (y - y[0])[:, None] if y.dtype.kind == "f" else np.eye(y.max() + 1)[y, 1:]
    design = design - share @ design
    centred = np.subtract(X, X[0], dtype=np.float64)  # exactly 0 in a constant column
    centred -= share @ centred
    weighted = design.T * share
    moments = weighted @ centred
    explained = (moments * (np.linalg.pinv(weighted @ design) @ moments)).sum(axis=0)
    total = share @ np.square(centred, out=centred)
    contrasts = design.shape[1]
    freedom = max(1.0, 1 / (share @ share) - contrasts - 1)
    rest = np.maximum(total - explained, total / _PERFECT + 1e-300)
    return np.minimum(explained / rest * freedom / contrasts, _PERFECT), np.sqrt(total)


def _one_way_anova(X: Floats, y: Array, equal_var: bool) -> tuple[Floats, Floats]:
    """Each column's F, Fisher's or Welch's, and the degrees of freedom of its denominator."""
    counts = np.bincount(y)[:, None]
    classes = len(counts)
    by_class = [_moments(X[y == label], X[0]) for label in range(classes)]
    means, squares = np.array(by_class).swapaxes(0, 1)
    if equal_var:
        freedom = np.full(X.shape[1], max(1.0, len(y) - classes))
        precision, correction = counts / np.maximum(squares.sum(0) / freedom, 1e-100), 1.0
    else:
        precision = counts * (counts - 1) / np.maximum(squares, 1e-100) + 1e-100
        share = (1 - precision / precision.sum(0)) ** 2 / np.maximum(counts - 1, 1)
        freedom = (classes**2 - 1) / (3 * share.sum(0))
        correction = 1 + 2 * (classes - 2) / (3 * freedom)
    heaviest = np.take_along_axis(means, precision.argmax(0)[None], 0)
    apart = means - heaviest
    apart -= (precision * apart).sum(0) / precision.sum(0)
    f = np.minimum((precision * apart**2).sum(0) / (classes - 1) / correction, _PERFECT)
    return f, freedom


def _moments(rows: Floats, origin: Floats) -> tuple[Floats, Floats]:
    """A class's mean, less `origin`, and its sum of squares. Both are exact for a constant.

    `rows` is overwritten.
    """
    rows = rows.astype(np.float64, copy=False)
    first = rows[0].copy()
    rows -= first
    mean = rows.sum(axis=0) / len(rows)
    squares = np.einsum("ij,ij->j", rows, rows) - len(rows) * mean**2
    return first - origin + mean, squares
