"""Which columns of which blocks each feature set holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import MEASURES, Feature
from cortexlearn.dataset.blocks import EVERYTHING, blocks_of
from cortexlearn.dataset.dataset import Block, Dataset
from cortexlearn.dataset.sides import HemispherePairs

LARGE_CELLS = 8_000_000


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Columns for every scan of the dataset. `blocks` says which of them each block gave."""

    name: str
    X: Floats
    features: tuple[Feature, ...]
    blocks: Mapping[str, slice]

    @property
    def is_large(self) -> bool:
        """Whether copies of the data cost enough memory to avoid."""
        return self.X.size > LARGE_CELLS

    @cached_property
    def measured(self) -> Bools:
        """Which scans have at least one of the values."""
        return np.asarray(~np.isnan(self.X).all(axis=1))

    @cached_property
    def pairs(self) -> HemispherePairs:
        """The columns that measure the same thing in the two hemispheres."""
        return HemispherePairs.of(self.features)


def default_entries(dataset: Dataset) -> list[str]:
    """What a study that names no feature set uses: every region, or else every surface."""
    if dataset.table.named("region", "other") or not dataset.surfaces:
        return [EVERYTHING]
    return [f"surfaces.{name}" for name in dataset.surfaces]


def select_features(
    name: str,
    entries: Sequence[str],
    dataset: Dataset,
    targets: Collection[str] = (),
    covariates: Collection[str] = (),
) -> FeatureSet:
    """The set that `entries` name, with each block's columns sorted by name.

    The table's columns that are `targets` match no entry, and `covariates` are left out.
    """
    blocks = blocks_of(dataset, {dataset.label, dataset.person, *targets})
    chosen: dict[str, dict[str, Feature]] = {block: {} for block in blocks}
    for entry in entries:
        block, found = _expand(entry, blocks, dataset)
        chosen[block] |= {f.name: f for f in found if f.name not in covariates}
    features: list[Feature] = []
    values, spans = [], {}
    for block, by_name in chosen.items():
        if columns := [by_name[key] for key in sorted(by_name)]:
            spans[block] = slice(len(features), len(features) + len(columns))
            values.append(blocks[block].values(columns))
            features += columns
    if not features:
        raise InputError("every column of the set is used as a covariate", "Add features to it.")
    X = np.ascontiguousarray(values[0] if len(values) == 1 else np.hstack(values), np.float64)
    return FeatureSet(name, X, tuple(features), spans)


def _expand(
    entry: str, blocks: Mapping[str, Block], dataset: Dataset
) -> tuple[str, Sequence[Feature]]:
    for name, block in blocks.items():
        if found := block.select(entry):
            return name, found
    table, word = dataset.table, entry.strip().casefold()
    ordinary = table.named("region", "other")
    measures = sorted(set(filter(None, (table.features[name].measure for name in ordinary))))
    if word == EVERYTHING:
        numbers = list(table.frame.select_dtypes("number"))
        cause = "no column of the sources is recognised as a brain measure"
        if not numbers:
            raise InputError(cause, "Check `sources`.")
        raise InputError(
            f"{cause}. Their numeric columns are {listing(numbers, 30)}",
            f'Name those to use under [feature_sets], as in chosen = ["{numbers[-1]}"]. '
            "A name may be a pattern with * in it.",
        )
    if match_name(entry, table.features):
        mend = "Features are numbers in the sources, other than the target and scan quality."
        raise InputError(f"'{entry}' cannot be a feature", mend)
    if word in MEASURES:
        mend = f"Remove it. They have: {listing(measures, 20) or 'no known measure'}."
        raise InputError(f"the data have no measure '{entry}'", mend)
    surfaces = [f"surfaces.{name}" for name in dataset.surfaces]
    names = [*measures, *surfaces, *dataset.participants, *table.features]
    raise InputError(f"'{entry}' matches no measure or column", suggest(entry, names))
