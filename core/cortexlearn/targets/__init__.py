"""What a model predicts: classes or a number. Each kind of target is a folder, listed here."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cortexlearn._utils.arrays import Array
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.targets.base import Target, Validation
from cortexlearn.targets.classes import external
from cortexlearn.targets.classes.contrast import Contrast
from cortexlearn.targets.continuous.external import validate_values
from cortexlearn.targets.continuous.target import ContinuousTarget

TARGET_KINDS: tuple[type[Target], ...] = (Contrast, ContinuousTarget)


def kind_of(y: Array) -> type[Target]:
    """The kind of target that codes its values as `y` is coded."""
    return next(kind for kind in TARGET_KINDS if y.dtype.kind in kind.dtypes)


def validate_predictions(
    frame: pd.DataFrame, classes: Sequence[str], nuisances: Nuisances
) -> Validation:
    """How well one fixed model did: plain and adjusted metrics, with a verdict.

    `frame` and `nuisances` have a row for each scan. The columns are `subject`, `truth`,
    `predicted`, any probabilities and, if people have several scans, `person`. `classes` has the
    positive class first, and is empty for a continuous target.
    """
    if classes:
        return external.validate_predictions(frame, classes, nuisances)
    return validate_values(frame, nuisances)
