"""A problem: one target to predict from one feature set, with the methods to try."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Ints
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.model_selection.splits import Split, Structure, outer_splits, permutation
from cortexlearn.study.methods import Methods
from cortexlearn.study.settings import Validation
from cortexlearn.targets.base import Target


@dataclass(frozen=True, eq=False)
class Design:
    """A target with how it is validated. Arrays have a row for each scan of the dataset."""

    target: Target
    validation: Validation
    seed: int
    structure: Structure
    groups: Array  # each scan's label, for steps that fit on a reference group
    covariates: Mapping[str, Array]  # by the names that steps use
    right_sided: Bools | None = None  # where the study has a `side`

    @cached_property
    def splits(self) -> list[Split]:
        """The outer folds, as places in the target's rows."""
        target = self.target
        strata = target.strata(target.y[target.rows])
        return outer_splits(strata, self.structure.take(target.rows), self.validation, self.seed)

    @cached_property
    def borrowed(self) -> Ints:
        """The scans outside the target that serve it once they are mirrored."""
        if self.target.mirrored_y is None:
            return np.empty(0, np.int64)
        return np.setdiff1d(np.flatnonzero(self.target.mirrored_y >= 0), self.target.rows)

    def permuted(self, seed: int, across_sites: bool = False) -> Design:
        """The same design with labels permuted among the target's and the borrowed scans."""
        target, pool = self.target, np.union1d(self.target.rows, self.borrowed)
        ties = self.structure.take(pool)
        blocks = ties.left_out if ties.left_out is not None or across_sites else ties.site
        source = np.arange(len(target.y))
        source[pool] = pool[permutation(target.y[pool], ties.person, blocks, seed)]
        moved = replace(
            target,
            y=target.y[source],
            rows=np.flatnonzero(np.isin(source, target.rows)),
            mirrored_y=None if target.mirrored_y is None else target.mirrored_y[source],
        )
        return replace(self, target=moved, groups=self.groups[source])


@dataclass(frozen=True, eq=False)
class Problem:
    """All that is needed to fit any fold of one target on one feature set."""

    design: Design
    feature_set: FeatureSet
    methods: Methods

    @property
    def target(self) -> Target:
        return self.design.target
