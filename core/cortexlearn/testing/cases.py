"""The small simulated problems on which components are tried."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.model_selection.estimators import FoldData

TRAINING, HELD_OUT = 96, 36
GROUPS = np.array(["control", "patient", "other"])
_EFFECT = 3.0  # standard deviations from one class to the next, or for each one of a number
_COLUMNS = [
    f"{side}_{region}_{measure}"
    for region in ("entorhinal", "insula", "precuneus")
    for measure in ("thickness", "volume")
    for side in ("lh", "rh")
]


def make_fold(seed: int = 0, *, classes: int = 2, width: int = 12, planted: int = 4) -> FoldData:
    """Noise around zero, in which only the column `planted` rises with the target.

    With `classes = 0` the target is continuous.
    """
    random = np.random.default_rng(seed)
    y = np.append(random.permutation(_targets(TRAINING, classes)), held_out_truth(classes))
    X = random.normal(size=(len(y), width))
    X[:, planted] += _EFFECT * (y - y.mean()) / (1 if classes else y.std())
    features = np.array([describe_column(name) for name in _COLUMNS[:width]], dtype=object)
    return FoldData(X[:TRAINING], y[:TRAINING], X[TRAINING:], features, 0, "a conformance check")


def held_out_truth(classes: int = 2) -> Array:
    """The target of any fold's held-out rows."""
    return _targets(HELD_OUT, classes)


def _targets(rows: int, classes: int) -> Array:
    """Class 0 is twice as large, so that a slip in class weights shows and they do not round."""
    if not classes:  # like ages: positive, skewed, and far from z-scores
        return 8 + 40 * np.random.default_rng(rows).beta(2, 4, rows)
    return np.arange(rows) % (classes + 1) % classes


def make_covariates(asked: Sequence[str], rows: int) -> dict[str, Array]:
    """Age, sex, site and eTIV, and positive numbers under any other name that is asked for."""
    random = np.random.default_rng(rows)
    usual: dict[str, Array] = {
        "age": random.uniform(20, 60, rows),
        "sex": random.choice(["F", "M"], rows),
        "site": random.choice(["north", "south", "west"], rows),
        "eTIV": random.normal(1.5e6, 1e5, rows),
    }
    return {name: random.uniform(1, 10, rows) for name in asked} | usual
