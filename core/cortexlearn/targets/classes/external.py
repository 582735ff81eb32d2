"""How well a saved model did on subjects from outside its study."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.frames import build_frame, codes
from cortexlearn._utils.phrases import listing
from cortexlearn.record.summary import verdict_of
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.targets.base import Validation, scans_and_people
from cortexlearn.targets.classes import diagnostics
from cortexlearn.targets.classes.held_out import HeldOut, per_class
from cortexlearn.targets.classes.intervals import adjusted_estimates, estimates
from cortexlearn.targets.classes.metrics import YARDSTICK


def validate_predictions(
    frame: pd.DataFrame, classes: Sequence[str], nuisances: Nuisances | None = None
) -> Validation:
    """Metrics with intervals for a fixed model, from `probability`, `probability_2` and so on."""
    y, predicted = (codes(frame[name], classes[::-1]) for name in ("truth", "predicted"))
    if frame.empty or min(y.min(), predicted.min()) < 0:
        strange = sorted(map(str, {*frame["truth"], *frame["predicted"]} - {*classes}))
        raise InputError(
            f"the model has no class {listing(strange)}" if strange else "no subject has a label",
            f"Label the subjects with: {listing(classes)}.",
        )
    chances, zeros = per_class(frame, "probability", len(classes)), np.zeros_like(y)
    held = HeldOut(
        classes, y, predicted, chances, chances, zeros, zeros, *scans_and_people(frame), False
    )
    held = held.balanced(nuisances.balance(y) if nuisances else None, np.arange(len(y)))
    found = {**estimates(held), **adjusted_estimates(held)}
    found["verdict"] = verdict_of(found, YARDSTICK).value
    values = build_frame(diagnostics.predictive_values(held))
    quality = ["brier", "brier_low", "brier_high", "brier_chance", "calibration_error"]
    quality += list(values.filter(regex="^calibration_(slope|intercept)"))
    return Validation(
        build_frame([{**found, **values[quality].mean().to_dict()}]),
        build_frame(diagnostics.confusion(held)),
        values,
        build_frame(diagnostics.calibration(held)),
    )
