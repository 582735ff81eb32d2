"""Norms as a file in `models/`, which gives new scans their z-scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.analyses.norms.centiles import Expected
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.analyses.norms.norms import (
    EXTREME,
    FEWEST_PEOPLE,
    Norms,
    deviations_frame,
    with_asymmetries,
)
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.checks.balance import surface_holes
from cortexlearn.dataset.columns import person_codes
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.dataset.findings import Finding
from cortexlearn.execution.fingerprints import digest
from cortexlearn.persistence.models.adaptation import correction_for
from cortexlearn.persistence.models.base import Answers, Saved
from cortexlearn.persistence.models.cohort_rules import CohortRules, common_levels
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import NewSubjects, column_of, read_inputs
from cortexlearn.persistence.models.plausibility import families
from cortexlearn.persistence.models.scanners import Correction
from cortexlearn.persistence.models.screening import Screened, explain_statuses, screen, statuses
from cortexlearn.persistence.models.signatures import winsorised
from cortexlearn.persistence.models.status import Status
from cortexlearn.study.settings import Study

_NEEDS = "the norms"
_OTHER_UNIT = 3  # a factor on the head size that only a wrong unit explains
_PRIOR_VALUES = 30  # the weight of the reference's spread, against that of local controls


@dataclass(frozen=True)
class Assessment:
    """New scans against the norms. `z` is NaN in the rows whose `status` is not ok.

    `shift` and `stretch` take the reference's mean and spread to those of each scan's scanner.
    `controls` is the number of people that they came from, and 0 if the scan was not adapted.
    """

    values: Floats
    z: Floats
    status: Array
    doubt: Array  # the status that it would have had without `as_is`
    covariates: Covariates
    shift: Floats
    stretch: Floats
    controls: Ints
    findings: Sequence[Finding]


class SavedNorms(Saved):
    """`checks` tell which new scans the norms hold for. `holes` are the reference's centiles."""

    kind: str = "norms"
    norms: Norms
    checks: Inputs
    holes: tuple[int, int] | None  # the median and the 95th centile of surface holes

    @classmethod
    def of(
        cls, norms: Norms, study: Study, dataset: Dataset, chosen: FeatureSet, fitted: Ints
    ) -> Self:
        """Ages and sites are those of the `fitted` scans, but patients' measures are plausible."""
        known = Covariates.read(dataset, norms.head_size).take(fitted)
        ranges = {}
        if dataset.age and norms.ages:
            ranges[dataset.age] = norms.ages
        if norms.head_size and (term := norms.centiles.design.terms.get("head_size")):
            typical = float(f"{np.exp(term['mean']):.2g}")
            ranges[norms.head_size] = (typical / _OTHER_UNIT, typical * _OTHER_UNIT)
        healthy = next(iter(norms.reference), None)
        checks = Inputs.fit(chosen, dataset, np.flatnonzero(chosen.measured), {}, healthy)
        sites = common_levels(known.site, person_codes(dataset)[fitted]) or None
        holes = pd.Series(surface_holes(dataset, fitted), dtype=float).dropna()
        return cls(
            name="norms",
            cohort=CohortRules.of(study, dataset, checks.names),
            norms=norms,
            # A signature is a row for each person, and norms have no validation that needs one.
            checks=checks.model_copy(update={"ranges": ranges, "sites": sites, "signatures": []}),
            holes=holes.quantile([0.5, 0.95]).round().tolist()
            if len(holes) >= FEWEST_PEOPLE
            else None,
        )

    @property
    def inputs(self) -> list[Inputs]:
        return [self.checks]

    def apply(self, new: NewSubjects) -> Answers:
        found, subjects = self.assess(new), new.table.frame.index.to_numpy(object)
        extreme = pd.Series((np.abs(found.z) > EXTREME).sum(axis=1), dtype="Int64")
        summary = {
            "subject": subjects,
            "norms_status": found.status,
            "extreme_values": extreme.where(found.status == Status.OK.value),
        }
        if new.as_is:
            summary["norms_caution"] = pd.Series(found.doubt).mask(found.doubt == found.status)
        deviations = deviations_frame(subjects, found.z, self.norms.features)
        return Answers({"deviations": deviations, "scans": pd.DataFrame(summary)}, found.findings)

    def assess(self, new: NewSubjects) -> Assessment:
        """Check the new scans, adapt the norms to their scanners, and score them."""
        absent = [f for f in self.checks.features if column_of(f.name, new.table) is None]
        new, centiles = _with_empty_columns(new, absent), self.norms.centiles
        dataset, part = new.dataset(self.cohort), screen(new, self.cohort, self.checks, _NEEDS)
        measured = read_inputs(self.checks, dataset, _NEEDS, optional=False)
        values, _ = with_asymmetries(measured, self.checks.features)
        known = Covariates.read(dataset, self.norms.head_size)
        covariates = known._replace(site=np.where(part.adapted, "", known.site))
        expected = centiles.expected(covariates, average=centiles.design.at_site(part.adapted))
        shift, stretch, controls = self._adapt(new, part, known.site, values, expected)
        z = centiles.z_scores(values, Expected(expected.mean + shift, expected.spread * stretch))
        status, subjects = statuses(part.faults, new.as_is), dataset.table.frame.index.to_numpy()
        z[~(ok := status == Status.OK.value)] = np.nan
        findings = [*explain_statuses(part.faults, new.as_is, subjects), *part.findings]
        findings += self.norms.cautions(covariates.take(ok), subjects[ok])
        if absent:
            names = listing(feature.name for feature in absent)
            message = f"The new data lack {counted(len(absent), 'feature')}: {names}."
            findings.append(Finding("norms", message))
        findings = [replace(f, message=f"Norms: {f.message}") for f in findings]
        doubt = statuses(part.faults, as_is=False)
        return Assessment(values, z, status, doubt, covariates, shift, stretch, controls, findings)

    def _adapt(
        self, new: NewSubjects, part: Screened, sites: Array, values: Floats, expected: Expected
    ) -> tuple[Floats, Floats, Ints]:
        """A new scanner is one more site, whose mean and spread come from its controls.

        The models' own correction cannot serve, as it takes no account of head size.
        """
        key = digest(self.norms.centiles.mean)[:16]
        residuals = self.norms.centiles.transformed(values) - expected.mean
        shift, stretch = np.zeros_like(values), np.ones_like(values)
        controls = np.zeros(len(values), np.int64)
        for site in np.unique(sites[part.adapted]).tolist():
            rows = part.adapted & (sites == site)
            if (own := rows & part.is_control).any():
                people = len(np.unique(person_codes(new.dataset(self.cohort))[own]))
                offset, damping = self._site_effects(residuals[own], expected.spread[own], people)
                new.corrections[key, site] = Correction(
                    baseline=key,
                    site=site,
                    controls=people,
                    gain=np.ones_like(offset),
                    offset=offset,
                    centre=np.zeros_like(offset),
                    damping=damping,
                )
            found = correction_for(new, key, site)
            shift[rows] = -found.offset if found else np.nan
            if found:
                stretch[rows], controls[rows] = 1 / found.damping, found.controls
                stretch[own] *= 1 - 1 / found.controls  # as if left out of the controls' mean
        return shift, stretch, controls

    def _site_effects(
        self, residuals: Floats, spread: Floats, people: int
    ) -> tuple[Floats, Floats]:
        """What to add to each residual, and then to multiply it by. A measure shares its factor."""
        usable = (~np.isnan(residuals)).sum(axis=0) >= FEWEST_SHOWN
        mean = np.where(usable, winsorised(residuals).mean(axis=0), np.nan)
        # The norms' spread is a mean absolute deviation, and the mean has an error of its own.
        sizes = (np.abs(residuals - mean) / spread).clip(max=5) * np.sqrt(
            (people + 1) / (people - 1)
        )
        ratio = np.ones_like(mean)
        for kin in families((f.measure, f.derived) for f in self.norms.features):
            known = sizes[:, kin][~np.isnan(sizes[:, kin])]
            ratio[kin] = (known.sum() + _PRIOR_VALUES) / (len(known) + _PRIOR_VALUES)
        return -mean, 1 / ratio


def _with_empty_columns(new: NewSubjects, absent: Sequence[Feature]) -> NewSubjects:
    """Norms cover more features than a model needs, and their absence must not stop the model."""
    if not absent:
        return new
    features = {**new.table.features, **{feature.name: feature for feature in absent}}
    frame = new.table.frame.reindex(columns=list(features))
    return NewSubjects(
        replace(new.table, frame=frame, features=features),
        new.catalogue,
        new.participants,
        new.label,
        new.controls,
        new.as_is,
        corrections=new.corrections,
    )
