"""The columns that say where in the brain a feature is."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn.anatomy.feature import Feature

ANATOMY = ("hemisphere", "region", "atlas", "measure", "derived")


def anatomy(features: Sequence[Feature]) -> dict[str, Array]:
    """`feature` and the anatomy, null where it is not known."""
    return {
        "feature": np.array([feature.name for feature in features], dtype=object),
        **{
            name: np.array([getattr(feature, name) for feature in features], dtype=object)
            for name in ANATOMY
        },
    }
