"""A problem: one target to predict from one feature set, with the methods to try."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Ints
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.model_selection.splits import Split, Structure, outer_splits, permutation
from cortexlearn.statistics.nuisances import Nuisances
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
    nuisances: Nuisances = field(default_factory=Nuisances)
    references: Sequence[str] = ()  # the groups that steps are fitted on

    @cached_property
    def splits(self) -> list[Split]:
        """The outer folds, as places in the target's rows."""
        target = self.target
        strata = target.strata(target.y[target.rows])
        return outer_splits(strata, self.structure.take(target.rows), self.validation, self.seed)

    @cached_property
    def borrowed(self) -> Ints:
        """The scans outside the target that serve it: mirrored, or as the reference of a step."""
        references = np.flatnonzero(np.isin(self.groups, self.references))
        return np.setdiff1d(np.union1d(self._labelled, references), self.target.rows)

    @property
    def _labelled(self) -> Ints:
        """The scans whose labels a model is trained on."""
        rows, mirrored_y = self.target.rows, self.target.mirrored_y
        return rows if mirrored_y is None else np.union1d(rows, np.flatnonzero(mirrored_y >= 0))

    def permuted(self, seed: int, freely: bool = False) -> Design:
        """The same design with permuted labels.

        They stay within their sites and keep their link to the nuisances, unless moved `freely`.
        """
        target, pool = self.target, self._labelled
        ties = self.structure.take(pool)
        blocks = ties.left_out if ties.left_out is not None or freely else ties.site
        link = None if freely else target.link(self.nuisances.take(pool), target.y[pool])
        source = np.arange(len(target.y))
        source[pool] = pool[permutation(target.y[pool], ties.person, blocks, seed, link)]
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
