"""A study's norms: its features and their asymmetries, their centiles, and what chance gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.phrases import counted
from cortexlearn._utils.stored import Stored
from cortexlearn.analyses.norms.centiles import Centiles
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.hemispheres import pair_hemispheres
from cortexlearn.anatomy.labels import feature_name
from cortexlearn.dataset.findings import Finding

FEWEST_PEOPLE = 20
EXTREME = 1.96
"""One healthy z-score in twenty is further than this from zero."""


class Chance(Stored):
    """What held-out reference scans had: on average, and at most in 19 of 20 (`usual`)."""

    mean_share: float  # of a scan's z-scores that are extreme
    usual_share: float
    usual_peak: float  # of a scan's largest absolute z-score

    @classmethod
    def of(cls, z: Floats) -> Self:
        """From z-scores with a row for each scan. Rounding keeps any one scan's value out."""
        sizes = np.abs(z[~np.isnan(z).all(axis=1)])
        shares = (sizes > EXTREME).sum(axis=1) / (~np.isnan(sizes)).sum(axis=1)
        return cls(
            mean_share=shares.mean(),
            usual_share=np.quantile(shares, 0.95).round(3),
            usual_peak=np.quantile(np.nanmax(sizes, axis=1), 0.95).round(1),
        )


class Norms(Stored):
    """No number here is one person's, and no site or sex of fewer than five people is named."""

    features: list[Feature]  # those that were measured, and then their asymmetries
    centiles: Centiles
    reference: list[str]  # the groups; none if the reference is everyone
    people: int
    ages: tuple[float, float] | None  # beyond these there are no z-scores
    sexes: list[str]
    head_size: str | None  # its column
    chance: Chance

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def labels(self) -> list[str]:
        """The features in words, with the atlas where that tells two apart."""
        words = pd.Index([feature_name(feature) for feature in self.features])
        marked = zip(words, self.features, words.duplicated(keep=False), strict=True)
        return [f"{text} ({feature.atlas})" if twin else text for text, feature, twin in marked]

    def cautions(self, covariates: Covariates, subjects: Array) -> Iterator[Finding]:
        """Warnings about scans whose z-scores rest on less than the others'."""
        design = self.centiles.design
        for word, unknown in zip(design.words, design.unknown(covariates).T, strict=True):
            if word in ("age", "head size"):
                message = f"The {word} of {{}} is unknown, so their norms are those of any {word}."
                yield from scans_finding(message, subjects, unknown)
        if self.sexes:
            message = "The sex of {} is unknown, or is one that the reference group hardly has."
            yield from scans_finding(message, subjects, ~np.isin(covariates.sex, self.sexes))


def with_asymmetries(X: Floats, features: Sequence[Feature]) -> tuple[Floats, list[Feature]]:
    """Add (left − right) / their mean size for each pair, named as the step `asymmetry` does."""
    left, right = np.array(pair_hemispheres(features), dtype=np.int64).reshape(-1, 2).T
    size = (np.abs(X[:, left]) + np.abs(X[:, right])) / 2
    named = {feature.name: feature for feature in features}
    for twin in (features[place] for place in left):
        name = "_".join(filter(None, [twin.region, twin.measure, "asymmetry"]))
        while name in named:  # the same region in another atlas
            name = f"{twin.atlas or twin.name}_{name}"
        named[name] = replace(twin, name=name, hemisphere=None, unit=None, derived="asymmetry")
    asymmetries = (X[:, left] - X[:, right]) / np.where(size == 0, 1, size)
    return np.hstack([X, asymmetries]), list(named.values())


def deviations_frame(subjects: Array, z: Floats, features: Sequence[Feature]) -> pd.DataFrame:
    """`subject`, and then a z-score for each feature."""
    frame = pd.DataFrame(z, columns=[feature.name for feature in features])
    frame.insert(0, "subject", subjects)
    return frame


def scans_finding(message: str, subjects: Array, rows: Bools) -> Iterator[Finding]:
    """A warning about some scans, if there are any. `message` has {} where their number goes."""
    if rows.any():
        text = message.format(counted(rows.sum(), "scan"))
        yield Finding("norms", text, subjects=tuple(subjects[rows]))
