"""Swapping hemispheres: to put the diseased side first, or to mirror a training scan.

A healthy brain is asymmetric, so a scan whose hemispheres are simply swapped can be recognised as
swapped. Each hemisphere is therefore put on its own scale first.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.hemispheres import pair_hemispheres

_SIDE_PREFIX = re.compile(r"^([lr]h|left|right)[-_.]", re.IGNORECASE)


class HemispherePairs(NamedTuple):
    """The places of paired columns, and all the features as they are named once sided."""

    left: Ints
    right: Ints
    sided: tuple[Feature, ...]

    @classmethod
    def of(cls, features: Sequence[Feature]) -> HemispherePairs:
        pairs, sided = pair_hemispheres(features), list(features)
        for left, right in pairs:
            stem = _SIDE_PREFIX.sub("", features[left].name)
            sides: dict[Literal["ipsi", "contra"], int] = {"ipsi": left, "contra": right}
            for side, place in sides.items():
                sided[place] = replace(features[place], name=f"{side}_{stem}", hemisphere=side)
        lefts, rights = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls(lefts, rights, tuple(sided))


class HemisphereScale(Stored):
    """The mean and SD of paired columns. Each array is (2, pairs): left, then right."""

    columns: StoredArray
    mean: StoredArray
    sd: StoredArray

    @classmethod
    def fit(
        cls, X: Floats, pairs: HemispherePairs, weights: Floats | None = None
    ) -> HemisphereScale:
        """Measure both hemispheres over the rows of X. Missing values are passed over."""
        columns = np.array([pairs.left, pairs.right])
        values = X[:, columns]
        known = ~np.isnan(values)
        share = known * (1.0 if weights is None else weights[:, None, None])
        share /= np.maximum(share.sum(axis=0), 1e-300)
        mean = np.nansum(share * values, axis=0)
        sd = np.sqrt(np.nansum(share * (values - mean) ** 2, axis=0))
        varies = (sd > 1e-12 * np.abs(mean)).all(axis=0)
        return cls(columns=columns, mean=mean, sd=np.where(varies, sd, 1.0))

    def mirrored(self, X: Floats) -> Floats:
        """Each row as it would be if its abnormalities lay on the other side."""
        out = X.copy()
        out[:, self.columns] = self._standard(X)[:, ::-1] * self.sd + self.mean
        return out

    def ipsilateral_first(self, X: Floats, right_sided: Bools) -> Floats:
        """X with each row's own side in the left columns, and both sides on their mean scale."""
        standard, out = self._standard(X), X.copy()
        standard[right_sided] = standard[right_sided, ::-1]
        out[:, self.columns] = standard * self.sd.mean(axis=0) + self.mean.mean(axis=0)
        return out

    def _standard(self, X: Floats) -> Floats:
        return np.asarray((X[:, self.columns] - self.mean) / self.sd)


def assign_sides(sides: pd.Series, person: Ints, rows: Ints, seed: int) -> Bools:
    """Whether each scan counts as right-sided.

    People with no side get a seeded random one, in the proportion that those among `rows` who
    have a side show. So being flipped says nothing about having a side.
    """
    known, right = sides.notna().to_numpy(), (sides == "rh").to_numpy(bool, na_value=False)
    inside = np.isin(np.arange(len(sides)), rows)
    share = right[known & inside].mean() if (known & inside).any() else 0.5
    random = np.random.default_rng(seed)
    for part in (~known & inside, ~known & ~inside):
        people = random.permutation(np.unique(person[part]))
        right = right | (part & np.isin(person, people[: round(share * len(people))]))
    return np.asarray(right)
