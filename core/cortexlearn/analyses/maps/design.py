"""Who is compared in a group map, and what the comparison is adjusted for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.phrases import listing
from cortexlearn.analyses.maps.linear_model import LinearModel
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.columns import column_values
from cortexlearn.dataset.sides import HemispherePairs, HemisphereScale, assign_sides
from cortexlearn.model_selection.splits import derive_seed
from cortexlearn.record.run import ColumnRoles
from cortexlearn.statistics.design import CovariateTable

_HEAD_SIZES = ("eTIV", "sTIV")  # SynthSeg gives only the second


@dataclass(frozen=True, eq=False)
class Cohort:
    """What a design needs to know of the scans. A dataset and a stored record both hold it."""

    participants: pd.DataFrame
    measures: pd.DataFrame
    roles: ColumnRoles
    person: Ints
    seed: int

    @property
    def scanners(self) -> list[str]:
        """The columns that tell where or on what a scan was made."""
        return list(dict.fromkeys(filter(None, [self.roles.site, *self.roles.scanners])))

    def default_covariates(self, *, head_size: bool) -> list[str]:
        """Those of age, sex, site and head size that the cohort has."""
        sizes = [n for n in _HEAD_SIZES if head_size and n in (*self.participants, *self.measures)]
        size = max(sizes, key=lambda name: self.column(name).count(), default=None)
        return list(filter(None, [self.roles.age, self.roles.sex, *self.scanners, size]))

    def column(self, name: str) -> pd.Series:
        """A column of the participants, or else of the feature table."""
        return (self.participants if name in self.participants else self.measures)[name]

    def coded(self, name: str, rows: Ints) -> tuple[Floats, Bools]:
        """A covariate as centred columns of a regression, and which rows have it."""
        values = column_values(self.column(name))[rows]
        table = CovariateTable({name: values}, len(rows))
        coded = table.design_matrix(
            table.learn_terms([name], [self.roles.sex or "", *self.scanners])
        )
        return coded, np.isfinite(values) if values.dtype.kind == "f" else values != ""

    def regional(self, features: Sequence[Feature], rows: Ints) -> tuple[Floats, Sequence[Feature]]:
        """Every scan's values. With a side, they become ipsilateral and contralateral."""
        X = self.measures[[feature.name for feature in features]].to_numpy(float)
        if self.roles.side is None:
            return X, features
        pairs, seed = HemispherePairs.of(features), derive_seed(self.seed, "side")
        right_sided = assign_sides(self.participants[self.roles.side], self.person, rows, seed)
        return HemisphereScale.fit(X[rows], pairs).ipsilateral_first(X, right_sided), pairs.sided


@dataclass(frozen=True, eq=False)
class Question:
    """Whether classes differ, whether a slope is 0, or, given both, whether slopes differ.

    `classes` gives the scans of each. Of two, the effect is the first less the second.
    """

    classes: Mapping[str, Bools] = field(default_factory=dict)
    slope: str | None = None

    def __str__(self) -> str:
        groups = " against ".join(self.classes)
        return ", ".join(filter(None, [self.slope and f"change with {self.slope}", groups]))


def person_means(X: Array, observation: Ints) -> Floats:
    """The mean of the known values of each observation's rows. Observations count from 0."""
    if len(observation) > observation.max(initial=-1) + 1:
        return np.asarray(pd.DataFrame(X, dtype=float).groupby(observation).mean())
    return np.asarray(X[np.argsort(observation)], dtype=float)


@dataclass(frozen=True, eq=False)
class Design:
    """An observation is the mean of one person's scans in one class. Arrays have a row for each."""

    rows: Ints  # the scans that are used
    observation: Ints  # of each of those scans
    group: Ints  # a place among the question's classes; 0 if it has none
    slope: Floats | None
    tested: Floats
    covariates: Floats  # NaN where one is missing
    blocks: Ints  # observations are exchanged only within a block
    adjusted_for: Sequence[str]
    notes: Sequence[str]  # sentences on who or what had to be left out

    @cached_property
    def complete(self) -> Bools:
        """Which observations have every covariate."""
        return np.asarray(~np.isnan(self.covariates).any(axis=1))

    def model(self, known: Bools) -> LinearModel | None:
        """The model of these observations, or None if they cannot answer the question."""
        return LinearModel.of(self.tested[known], self.covariates[known])


def make_design(cohort: Cohort, question: Question, covariates: Sequence[str]) -> Design:
    """Lay out a question for a cohort. It is paired if most people are in several classes."""
    member = np.array([*question.classes.values()] or [np.ones(len(cohort.person), dtype=bool)])
    usable = np.asarray(member.any(axis=0))
    if question.slope:
        usable &= cohort.column(question.slope).notna().to_numpy()
    rows, paired, notes = _choose_scans(member, usable, cohort.person)
    cells = cohort.person[rows] * len(member) + member[:, rows].argmax(axis=0)
    cells, observation = np.unique(cells, return_inverse=True)
    person, group = np.divmod(cells, len(member))

    tested = (group[:, None] == np.arange(len(member) - 1)).astype(float)
    columns = [np.equal.outer(person, np.unique(person) if paired else []).astype(float)]
    slope = None
    if question.slope:
        slope = person_means(cohort.column(question.slope).to_numpy()[rows, None], observation)
        centred = slope - slope.sum() / max(len(slope), 1)
        columns += [tested, centred] if question.classes else []
        tested = tested * centred if question.classes else centred
    asked = {question.slope, cohort.roles.label if question.classes else None}
    adjusted_for, scans = [], np.bincount(group[observation])

    def mostly_known(name: str) -> bool:
        known = np.bincount(group[observation], cohort.column(name).notna().to_numpy()[rows])
        return bool((2 * known >= scans).all())

    for name in (name for name in covariates if name not in asked):
        coded, known = cohort.coded(name, rows)
        if not mostly_known(name):
            notes.append(f"It is not adjusted for {name}, which most of a group lack.")
            continue
        if name in cohort.scanners and not known.all():  # an unknown site is one more site
            coded, known = np.column_stack([coded, known]), np.ones_like(known)
        if coded.size:
            columns.append(person_means(np.where(known[:, None], coded, np.nan), observation))
            adjusted_for.append(name)
    scanners = [name for name in cohort.scanners if name not in asked and mostly_known(name)]
    sites = [pd.factorize(cohort.column(name))[0][rows] for name in scanners]
    # A person who was scanned at several sites is exchanged at the site of their first scan.
    firsts = np.unique(observation, return_index=True)[1]
    alike = person[:, None] if paired else np.column_stack([0 * rows, *sites])[firsts]
    blocks = np.unique(alike, axis=0, return_inverse=True)[1].ravel()
    return Design(
        rows, observation, group, slope, tested, np.hstack(columns), blocks, adjusted_for, notes
    )


def _choose_scans(member: Bools, usable: Bools, person: Ints) -> tuple[Ints, bool, list[str]]:
    """The scans, whether the design is paired, and a note on anyone who does not fit it."""
    size = person.max() + 1
    classes = sum(np.bincount(person[scans & usable], minlength=size) > 0 for scans in member)
    once, often = np.count_nonzero(classes == 1), np.count_nonzero(classes > 1)
    paired = bool(often > once)
    rows = np.flatnonzero(usable & ((np.asarray(classes)[person] > 1) == paired))
    notes = ["Each person is compared with themselves."] if paired else []
    if left_out := min(once, often):
        kind = "only one group" if paired else "several groups"
        notes.append(f"People with scans in {kind} are left out: {left_out:,}.")
    return rows, paired, notes


def limitations(design: Design) -> list[str]:
    """Sentences on what the design leaves out, or why it cannot answer its question."""
    notes, known = list(design.notes), design.complete
    if lacking := np.count_nonzero(~known):
        notes.append(f"People who lack a covariate are left out: {lacking:,}.")
    if design.model(known) is None:
        covariates = listing(design.adjusted_for)
        alone = LinearModel.of(design.tested, design.covariates[:, :0]) is None or not covariates
        cause = f"the effect cannot be told apart from that of {covariates}"
        notes.append(f"Nothing is tested: {'too few people differ in it' if alone else cause}.")
    return notes
