"""The columns that say where in the brain a feature is."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn.anatomy.feature import Feature
from cortexlearn.persistence.record import Record

ANATOMY = ("hemisphere", "region", "atlas", "measure", "derived")


def known_features(record: Record) -> dict[str, Feature]:
    """The features of the table, and those that preprocessors made, by name."""
    derived = record.run.get("derived_features") or ()
    return {**record.features.features, **{fields["name"]: Feature(**fields) for fields in derived}}


def anatomy(features: Sequence[Feature]) -> dict[str, Array]:
    """`feature` and the anatomy, null where it is not known."""
    return {
        "feature": np.array([feature.name for feature in features], dtype=object),
        **{
            name: np.array([getattr(feature, name) for feature in features], dtype=object)
            for name in ANATOMY
        },
    }
