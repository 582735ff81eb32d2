"""A step that adds how unusual a value is, whichever way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from cortexlearn import Feature, Floats, Ints
from cortexlearn_plugins.preprocessors.covariates import Medians


class Magnitude:
    """Adds each asymmetry's distance from its training median; with `of = "all"`, each feature's.

    A disease that strikes either side moves a group's asymmetries apart, not its mean.
    """

    def __init__(self, of: Literal["asymmetry", "all"] = "asymmetry") -> None:
        self.of = of

    def fit(
        self, X: Floats, y: object = None, *, features: Sequence[Feature], medians: Medians = None
    ) -> Self:
        places = [place for place, f in enumerate(features) if self.of in ("all", f.derived)]
        self.columns_: Ints = np.array(places, dtype=np.int64)
        self.centre_: Floats = medians(X[:, places]) if medians else np.median(X[:, places], axis=0)
        self.features_out_ = [*features, *(_absolute(features[place]) for place in places)]
        return self

    def transform(self, X: Floats) -> Floats:
        return np.hstack([X, np.abs(X.take(self.columns_, axis=1) - self.centre_)])


@lru_cache(maxsize=2**16)  # every split asks again
def _absolute(feature: Feature) -> Feature:
    derived = f"absolute {feature.derived or 'deviation'}"
    return replace(feature, name=f"{feature.name}_absolute", derived=derived)
