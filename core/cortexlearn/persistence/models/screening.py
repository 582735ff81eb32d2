"""Decides which new scans a saved model may answer for, and adapts them to its scanner."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.columns import values_of
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.persistence.models.adaptation import Adapted, adapt
from cortexlearn.persistence.models.cohort_rules import CohortRules
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import (
    NewSubjects,
    column_of,
    read_covariates,
    read_inputs,
)
from cortexlearn.persistence.models.scanners import role_values, sites_of
from cortexlearn.persistence.models.status import Status


@dataclass(frozen=True)
class Screened:
    """A saved model's inputs for new scans. Each array has a row for each scan.

    `X` has NaN for gaps. Scans that were `adapted` are as if from the average training site, so
    their site is blank in `covariates`. `faults` says which scans each reason holds for.
    """

    X: Floats
    covariates: Mapping[str, Array]
    faults: Mapping[Status, Bools]
    in_training: Bools
    is_control: Bools
    adapted: Bools
    findings: tuple[Finding, ...]


def screen(
    new: NewSubjects, rules: CohortRules, inputs: Inputs, needs: str, optional: bool = False
) -> Screened:
    """Read, check and adapt the inputs. `needs` names the model, for a message.

    `optional` inputs are those of a stack's member, which a scan may lack altogether.
    """
    dataset = new.dataset(rules)
    X = read_inputs(inputs, dataset, needs, optional)
    lacking, covariates = np.isnan(X).all(axis=1), read_covariates(inputs, rules, dataset, needs)
    in_training = _recognised(inputs, dataset, X)
    faults = {status: np.zeros(len(X), bool) for status in Status}
    findings = [*_mark_ranges(inputs, dataset, faults), *_unseen_levels(rules, inputs, dataset)]
    is_control = is_adapted = np.zeros(len(X), bool)
    if inputs.plausibility:
        measures = X[:, inputs.is_measure]
        faults |= inputs.plausibility.spoilt(measures, inputs.measures)
        usable = ~np.any([*faults.values()], axis=0)
        adapted = adapt(new, inputs, dataset, measures, usable)
        faults |= _other_scanner(new, inputs, dataset, adapted, usable)
        faults[Status.FAR] = inputs.plausibility.far_outside(adapted.measures)
        X[:, inputs.is_measure], findings = adapted.measures, findings + adapted.findings
        is_control, is_adapted = adapted.is_control, adapted.controls > 0
    for typed in [typed for typed, name in inputs.covariates.items() if name == dataset.site]:
        blank = np.nan if covariates[typed].dtype.kind == "f" else ""
        covariates[typed] = np.where(is_adapted, blank, covariates[typed])
    faults = {status: rows & ~lacking for status, rows in faults.items()}
    faults[Status.MISSING] |= lacking & (not optional)
    return Screened(X, covariates, faults, in_training, is_control, is_adapted, tuple(findings))


def statuses(faults: Mapping[Status, Bools], as_is: bool) -> Array:
    """Each scan's `status`, as text. With `as_is`, only spoilt measures withhold an answer."""
    found = np.full(len(faults[Status.MISSING]), Status.OK.value, dtype=object)
    for status in reversed(Status):
        if status.is_spoilt or not as_is:
            found[faults[status]] = status.value
    return found


def explain_statuses(faults: Mapping[Status, Bools], as_is: bool, subjects: Array) -> list[Finding]:
    """A warning for each reason that holds for some scans, with what to do about it."""
    found, findings = statuses(faults, as_is=False), []
    for status in Status:
        if status is not Status.OK and len(own := subjects[found == status.value]):
            answered = as_is and not status.is_spoilt
            message = f"No answer ({status}). {status.advice}"
            message = f"Answered as is, and so perhaps wrongly ({status})." if answered else message
            findings.append(Finding("status", message, subjects=tuple(own)))
    return findings


def _recognised(inputs: Inputs, dataset: Dataset, X: Floats) -> Bools:
    found, place = np.zeros(len(X), bool), {f.name: j for j, f in enumerate(inputs.features)}
    frame = dataset.table.frame.select_dtypes("number")
    for signatures in inputs.signatures:
        if all(name in place for name in signatures.names):
            values = X[:, [place[name] for name in signatures.names]]
        else:
            values = frame.reindex(columns=signatures.names).to_numpy(np.float64)
        found |= signatures.recognise(values)
    return found


def _mark_ranges(
    inputs: Inputs, dataset: Dataset, faults: dict[Status, Bools]
) -> Iterator[Finding]:
    """Mark in `faults` the scans that are outside a training range, and say what that range is."""
    people = dataset.participants
    for name, (low, high) in inputs.ranges.items():
        column = match_name(name, people) or column_of(name, dataset.table)
        if column is None or (values := values_of(dataset, column)).dtype.kind != "f":
            continue
        outside = (values < low) | (values > high)
        if name == dataset.age and np.isnan(values).all():
            # Among real ages, a few over 120 are codes for missing. Alone, they may be months.
            dropped = [s for f in dataset.findings if f.check == "ages" for s in f.subjects]
            outside = np.asarray(people.index.isin(dropped))
        faults[Status.AGE if name == dataset.age else Status.COVARIATE] |= outside
        if outside.any():
            message = f"The training range of '{name}' is about {low:g} to {high:g}."
            yield Finding("ranges", message, "note")


def _unseen_levels(rules: CohortRules, inputs: Inputs, dataset: Dataset) -> Iterator[Finding]:
    used = inputs.names & rules.levels.keys() & set(dataset.participants)
    for name in sorted(used - {dataset.site}):
        if unseen := sorted(set(values_of(dataset, name).tolist()) - {*rules.levels[name], ""}):
            message = f"'{name}' has values that were rare or absent in training, and add nothing."
            yield Finding("levels", message, detail=listing(unseen))


def _other_scanner(
    new: NewSubjects, inputs: Inputs, dataset: Dataset, adapted: Adapted, usable: Bools
) -> dict[Status, Bools]:
    """Unseen sites, and batches that differ. Each site is a batch, but small ones make one."""
    sites, as_they_came = sites_of(dataset), adapted.controls == 0
    unseen = as_they_came & bool(inputs.sites) & ~np.isin(sites, [*(inputs.sites or ()), ""])
    # With controls in this batch, the user has said which scanner it is from.
    usable = usable & ~unseen & (as_they_came | (new.controls is None))
    _, site, sizes = np.unique(np.where(usable, sites, ""), return_inverse=True, return_counts=True)
    batches, differs = np.where(sizes[site] < FEWEST_SHOWN, -1, site), np.zeros_like(usable)
    for batch in np.unique(batches[usable]):
        own = usable & (batches == batch)
        roles = role_values(dataset, own) | {"site": np.where(as_they_came, sites, "")[own]}
        added = 1 / adapted.controls[own & ~as_they_came].min(initial=np.inf)
        if inputs.baseline:
            differs[own] = inputs.baseline.differs(adapted.measures[own], roles, added)
    return {Status.SITE: unseen, Status.SCANNER: differs}
