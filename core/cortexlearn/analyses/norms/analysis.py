"""The analysis of `[norms]`: fits the reference group, and scores every scan as a stranger."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.errors import InputError, located
from cortexlearn._utils.names import control_likeness
from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.analyses.base import Analysis, Load
from cortexlearn.analyses.norms.centiles import FEWEST_VALUES, Centiles, has_norm
from cortexlearn.analyses.norms.covariates import Covariates, Design, head_size_column
from cortexlearn.analyses.norms.norms import (
    FEWEST_PEOPLE,
    Chance,
    Norms,
    deviations_frame,
    scans_finding,
    with_asymmetries,
)
from cortexlearn.analyses.norms.saved import SavedNorms
from cortexlearn.analyses.norms.tables import calibration, extreme_shares, stored_norms
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.blocks import EVERYTHING, REGIONS
from cortexlearn.dataset.columns import group_labels, in_groups, person_codes, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet, select_features
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.ids import INDIVIDUAL
from cortexlearn.execution.fingerprints import digest, own_code
from cortexlearn.persistence.models.cohort_rules import common_levels
from cortexlearn.persistence.models.files import write_model
from cortexlearn.persistence.models.inputs import training_range
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.layout import MODELS
from cortexlearn.record.record import Record
from cortexlearn.study.settings import Study

FOLDS = 10
# Beside a task for each fold, one fits everyone, and one fits the norms that may be shared.
_WHOLE, _SHARED = FOLDS, FOLDS + 1


@dataclass(eq=False)
class NormsAnalysis(Analysis[int]):
    """`fitted` has one scan of each reference person. `X` has the asymmetries too.

    `task_of` gives the task whose centiles score each scan: one that has not seen the person.
    """

    name: ClassVar[str] = "norms"

    dataset: Dataset
    chosen: FeatureSet
    reference: list[str]
    X: Floats
    described: list[Feature]
    covariates: Covariates
    fitted: Ints
    task_of: Ints

    @classmethod
    def plan(
        cls, study: Study, dataset: Dataset, catalogue: Catalogue, *, saves: bool
    ) -> Self | None:
        if study.norms is None:
            return None
        with located("[norms]"):
            chosen = _features(study.norms.features or [EVERYTHING], dataset)
            reference, members = _reference(study.norms.reference, dataset)
            random = np.random.default_rng(study.seed)
            fitted = _one_scan_each(dataset, members & chosen.measured, random)
            _check_size(chosen.X[fitted], person_codes(dataset)[fitted])
        covariates = Covariates.read(dataset, head_size_column(dataset))
        task_of = _deal_folds(person_codes(dataset), fitted, covariates)
        X, described = with_asymmetries(chosen.X, chosen.features)
        return cls(dataset, chosen, reference, X, described, covariates, fitted, task_of)

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self.chosen.measured)

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.chosen.features]

    @cached_property
    def _ages(self) -> tuple[float, float] | None:
        """A reference group of one age has no curve, and says nothing of another age."""
        ages = self.covariates.age[self.fitted]
        if not len(ages := ages[~np.isnan(ages)]):
            return None
        return training_range(ages) or (float(ages[0] - 1), float(ages[0] + 1))

    def outline(self) -> Iterator[str]:
        by = Design.fit(self.covariates.take(self.fitted), self._ages).words
        yield (
            f"Norms: {counted(len(self.described), 'feature')}, asymmetries included, "
            f"{f'by {series(by)}' if by else 'with no covariate'}, from {len(self.fitted):,} "
            f"people ({series(self.reference) or 'everyone'})."
        )

    def tasks(self) -> range:
        return range(_SHARED + 1)

    @cached_property
    def _inputs(self) -> str:
        data = (self.X, *self.covariates, self.fitted, self.task_of)
        return digest(own_code(), *data)

    def keys(self, task: int) -> list[str]:
        return [digest(self._inputs, task)]

    def seconds(self, task: int) -> float:
        return 4e-7 * len(self.fitted) * len(self.described)

    def run(self, task: int, parts: Sequence[int]) -> list[str]:
        rows = self.fitted[self.task_of[self.fitted] != task]
        known = self._without_rare_levels() if task == _SHARED else self.covariates.take(rows)
        return [Centiles.fit(self.X[rows], known, self._ages).model_dump_json()]

    def _without_rare_levels(self) -> Covariates:
        """The reference's covariates. The coefficient of a rare level would be somebody's value."""
        known, person = self.covariates.take(self.fitted), person_codes(self.dataset)[self.fitted]
        sex, site = (
            np.where(np.isin(levels, common_levels(levels, person)), levels, "")
            for levels in (known.sex, known.site)
        )
        return known._replace(sex=sex, site=site)

    def collect(self, record: Record, load: Load) -> Record:
        fits = [Centiles.model_validate_json(load(self.keys(task)[0])) for task in self.tasks()]
        subjects, z = self.dataset.participants.index.to_numpy(object), np.empty_like(self.X)
        for task, centiles in enumerate(fits[:_SHARED]):
            rows = self.task_of == task
            z[rows] = centiles.z_scores(self.X[rows], centiles.expected(self.covariates.take(rows)))
        unfitted, withheld = np.isnan(fits[_WHOLE].unit), dict(self._withheld())
        z[:, unfitted] = z[np.any([*withheld.values()], axis=0)] = np.nan
        norms = Norms(
            features=self.described,
            centiles=fits[_SHARED],
            reference=self.reference,
            people=len(self.fitted),
            ages=self._ages,
            sexes=sorted(set(self._without_rare_levels().sex.tolist()) - {""}),
            head_size=head_size_column(self.dataset),
            chance=Chance.of(z[self.fitted]),
        )
        findings = [f for why, rows in withheld.items() for f in scans_finding(why, subjects, rows)]
        findings += norms.cautions(self.covariates.take(self.rows), subjects[self.rows])
        if unfitted.any():
            message = (
                f"There is no norm for {listing(np.array(norms.names)[unfitted])}: half of the "
                f"reference group have the same value, or under {FEWEST_VALUES} have any."
            )
            findings.append(Finding("norms", message, "note"))
        frames = {
            "deviations": deviations_frame(subjects, z, self.described),
            "norms": pd.DataFrame({"json": [norms.model_dump_json()]}),
        }
        return record.extended(frames, findings=[*record.run.findings, *findings])

    def _withheld(self) -> Iterator[tuple[str, Bools]]:
        """Why some scans get no z-scores, and which they are."""
        age, site = self.covariates.age, self.covariates.site
        low, high = self._ages or (-np.inf, np.inf)
        why = "There are no z-scores for {}"
        ages = f"the reference group's ages, about {low:g} to {high:g}"
        yield f"{why} outside {ages}.", (age < low) | (age > high)
        sites = set(site[self.fitted].tolist()) - {""}
        unseen = ~np.isin(site, [*sites, ""]) & bool(sites)
        yield f"{why} from a site that has nobody of the reference group.", unseen

    def write(self, record: Record, load: Load, folder: Path) -> None:
        norms = stored_norms(record)
        assert norms
        saved = SavedNorms.of(norms, record.run.study, self.dataset, self.chosen, self.fitted)
        write_model(saved, folder / MODELS / "00-norms.json")

    @staticmethod
    def tables(record: Record) -> dict[str, pd.DataFrame]:
        return {"norms_calibration": calibration(record), "extreme_shares": extreme_shares(record)}


def _features(entries: Sequence[str], dataset: Dataset) -> FeatureSet:
    chosen = select_features(
        "norms", entries, dataset, covariates=[head_size_column(dataset) or ""]
    )
    if set(chosen.blocks) != {REGIONS}:
        cause = "norms are for regional measures, and not for surfaces or participants' columns"
        raise InputError(cause, "Name measures or columns of the sources in `features`.")
    return chosen


def _reference(typed: Sequence[str] | None, dataset: Dataset) -> tuple[list[str], Bools]:
    """The groups and their scans: those named, the evident controls, or everyone if unlabelled."""
    if typed is None and dataset.label is None:
        return [], np.ones(len(dataset.participants), bool)
    groups = sorted(set(group_labels(dataset).tolist()) - {""})
    evident = [group for group in groups if control_likeness(group) == 2]
    if typed is None and len(evident) != 1:
        mend = f"Name it with `reference`, from: {listing(groups, 20)}."
        raise InputError("it is not evident which group is the healthy one", mend)
    return in_groups(dataset, typed or evident, "`reference`")


def _one_scan_each(dataset: Dataset, members: Bools, random: np.random.Generator) -> Ints:
    """A random scan of each person, in a random order. Relatives each count."""
    listed = INDIVIDUAL in dataset.participants
    person = values_of(dataset, INDIVIDUAL) if listed else person_codes(dataset)
    rows = random.permutation(np.flatnonzero(members))
    return np.asarray(rows[~pd.Index(person[rows]).duplicated()])


def _check_size(X: Floats, person: Ints) -> None:
    if (people := len(np.unique(person))) < FEWEST_PEOPLE:
        cause = f"norms need {FEWEST_PEOPLE} people in the reference group, and it has {people}"
        raise InputError(cause, "Add people, pool groups in `reference`, or remove [norms].")
    if not (has_norm(X) & ((~np.isnan(X)).sum(axis=0) >= FEWEST_PEOPLE)).any():
        cause = "every feature is constant or mostly missing in the reference group"
        raise InputError(cause, "Name others in `features`.")


def _deal_folds(person: Ints, fitted: Ints, covariates: Covariates) -> Ints:
    """Deal the reference's people into folds site by site, so that each site is in most fits."""
    dealt = pd.unique(person[fitted[np.argsort(covariates.site[fitted], kind="stable")]])
    task = np.full(person.max() + 1, _WHOLE)
    task[dealt] = np.arange(len(dealt)) % FOLDS
    return np.asarray(task[person])
