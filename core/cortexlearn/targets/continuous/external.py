"""How well a saved model predicted a number for subjects from outside its study."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cortexlearn._utils.frames import build_frame
from cortexlearn.record.summary import verdict_of
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.targets.base import Validation, scans_and_people
from cortexlearn.targets.continuous.held_out import YARDSTICK, HeldOutValues


def validate_values(frame: pd.DataFrame, nuisances: Nuisances) -> Validation:
    """Metrics with intervals for one fixed model."""
    y, predicted = (frame[name].to_numpy(float) for name in ("truth", "predicted"))
    zeros = np.zeros(len(y), np.int64)
    held = HeldOutValues(y, predicted, zeros, zeros, *scans_and_people(frame), False, nuisances)
    found = {**held.estimates(), **held.adjusted_estimates()}
    metrics = build_frame([{**found, "verdict": verdict_of(found, YARDSTICK).value}])
    return Validation(metrics, pd.DataFrame(), pd.DataFrame(), pd.DataFrame())
