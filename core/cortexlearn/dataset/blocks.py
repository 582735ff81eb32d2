"""The blocks of regional measures and of clinical variables."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Block, Dataset
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.sheet import as_text

EVERYTHING = "all"
REGIONS, CLINICAL = "regions", "clinical"


def blocks_of(dataset: Dataset, barred: Collection[str | None] = ()) -> dict[str, Block]:
    """Every block by name, in the order in which they are asked for a feature set's entries."""
    surfaces = {f"surfaces.{name}": block for name, block in dataset.surfaces.items()}
    return {
        REGIONS: RegionBlock(dataset.table, barred),
        CLINICAL: ClinicalBlock(dataset),
        **surfaces,
    }


@dataclass(frozen=True)
class RegionBlock:
    """The numeric columns of the feature table, apart from scan quality and those `barred`."""

    table: FeatureTable
    barred: Collection[str | None] = ()

    def select(self, entry: str) -> list[Feature]:
        """A measure, `all`, a column's name, or a glob. Only the last two reach totals."""
        numeric = dict(zip(self.table.frame.columns, self.table.frame.dtypes, strict=True))
        usable = {
            name: feature
            for name, feature in self.table.features.items()
            if feature.role != "quality" and name not in self.barred and numeric[name].kind == "f"
        }
        ordinary = [f for f in usable.values() if f.role in ("region", "other")]
        word = entry.strip().casefold()
        optional = [f for f in usable.values() if f.role == "optional"]
        found = [f for f in ordinary + optional if word == (f.measure or "").casefold() != ""]
        found = ordinary if word == EVERYTHING else found
        if not found and (
            exact := match_name(entry, usable) or match_name(describe_column(entry).name, usable)
        ):
            found = [usable[exact]]
        for features in (ordinary, usable.values() if word != "*" else ()):
            found = found or [f for f in features if fnmatchcase(f.name.casefold(), word)]
        return found

    def values(self, features: Sequence[Feature]) -> Floats:
        return np.asarray(self.table.frame[[f.name for f in features]].to_numpy(np.float64))


@dataclass(frozen=True)
class ClinicalBlock:
    """The participants' columns. A text column gives a 0-or-1 feature for each of its values.

    Such a feature is named `column=value`, and the `measure` of every feature is its column. A
    value that the training rows of a fold lack is constant there, and so has no effect.
    """

    dataset: Dataset

    def select(self, entry: str) -> list[Feature]:
        """The features of the column that `entry` names."""
        participants = self.dataset.participants
        if match_name(entry, participants) is None:
            return []
        column = self.dataset.column(entry)
        if participants[column].dtype.kind == "f":
            return [Feature(column, "covariate", measure=column)]
        people = participants[self.dataset.person] if self.dataset.person else participants.index
        sizes = pd.Series(np.asarray(people)).groupby(participants[column].to_numpy()).nunique()
        if not (levels := sorted(sizes.index[sizes >= FEWEST_SHOWN])):
            raise InputError(
                f"'{column}' is text, and none of its values is shared by {FEWEST_SHOWN} people",
                "Remove it, or group its values under [columns].",
            )
        return [Feature(f"{column}={level}", "covariate", measure=column) for level in levels]

    def values(self, features: Sequence[Feature]) -> Floats:
        return np.column_stack([self._values(feature) for feature in features])

    def _values(self, feature: Feature) -> Floats:
        column = self.dataset.participants[feature.measure]
        if feature.name == feature.measure:
            return np.asarray(column.to_numpy(np.float64))
        level = feature.name.removeprefix(f"{feature.measure}=")
        same = column.map(as_text, na_action="ignore") == level
        return np.asarray(np.where(column.isna(), np.nan, same))
