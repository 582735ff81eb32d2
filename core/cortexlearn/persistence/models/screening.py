"""Decides which new scans a saved model may answer for, and adapts them to its scanner."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.cohort.values import meanings
from cortexlearn.dataset.columns import group_labels, in_groups, person_codes, values_of
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.persistence.models.cohort_rules import CohortRules
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import (
    NewSubjects,
    column_of,
    read_covariates,
    read_inputs,
)
from cortexlearn.persistence.models.scanners import FEWEST_CONTROLS, Correction, role_values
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
    lacking, nobody = np.isnan(X).all(axis=1), np.zeros(len(X), bool)
    covariates = read_covariates(inputs, rules, dataset, needs)
    measures, in_training = X[:, inputs.is_measure], _recognised(inputs, dataset, X)
    faults, findings = _outside_ranges(inputs, dataset)
    findings += _unseen_levels(rules, inputs, dataset)
    is_control = adapted = nobody
    if inputs.plausibility:
        faults |= inputs.plausibility.spoilt(measures, inputs.measures)
        usable = ~np.any([lacking, *faults.values()], axis=0)
        roles = role_values(dataset)
        sites = roles.get("site", np.full(len(X), ""))
        if new.controls:
            is_control = in_groups(dataset, [_controls(new, rules, dataset)], "--controls")[1]
            findings += _fit_corrections(new, inputs, dataset, measures, is_control & usable)
        corrections = {site: _correction(new, inputs, site) for site in np.unique(sites).tolist()}
        adapted = np.isin(sites, [site for site, found in corrections.items() if found])
        for site, found in corrections.items():
            if found:
                measures[sites == site] = measures[sites == site] * found.gain + found.offset
        X[:, inputs.is_measure], is_control = measures, is_control & adapted
        for typed in [typed for typed, name in inputs.covariates.items() if name == dataset.site]:
            blank = np.nan if covariates[typed].dtype.kind == "f" else ""
            covariates[typed] = np.where(adapted, blank, covariates[typed])
        if inputs.sites:
            faults[Status.SITE] = ~adapted & ~np.isin(sites, [*inputs.sites, ""])
            usable &= ~faults[Status.SITE]
        # With controls in this batch, the user has said which scanner it is from.
        usable &= ~adapted | (new.controls is None)
        roles["site"] = np.where(adapted, "", sites)
        faults[Status.SCANNER] = _other_scanner(inputs, measures, roles, sites, usable, corrections)
        faults[Status.FAR] = inputs.plausibility.far_outside(measures)
    faults = {status: rows & ~lacking for status, rows in faults.items()}
    faults[Status.MISSING] = faults.get(Status.MISSING, nobody) | (lacking & (not optional))
    return Screened(X, covariates, faults, in_training, is_control, adapted, tuple(findings))


def statuses(faults: Mapping[Status, Bools], as_is: bool) -> Array:
    """Each scan's `status`, as text. With `as_is`, only spoilt measures withhold an answer."""
    found = np.full(len(faults[Status.MISSING]), Status.OK.value, dtype=object)
    for status in reversed(Status):
        if status in faults and (status.is_spoilt or not as_is):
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


def _outside_ranges(inputs: Inputs, dataset: Dataset) -> tuple[dict[Status, Bools], list[Finding]]:
    people = dataset.participants
    faults = {status: np.zeros(len(people), bool) for status in (Status.AGE, Status.COVARIATE)}
    findings = []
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
            findings.append(Finding("ranges", message, "note"))
    return faults, findings


def _unseen_levels(rules: CohortRules, inputs: Inputs, dataset: Dataset) -> Iterator[Finding]:
    for name in sorted(
        inputs.names & rules.levels.keys() & set(dataset.participants) - {dataset.site}
    ):
        if unseen := sorted(set(values_of(dataset, name).tolist()) - {*rules.levels[name], ""}):
            message = f"'{name}' has values that were rare or absent in training, and add nothing."
            yield Finding("levels", message, detail=listing(unseen))


def _controls(new: NewSubjects, rules: CohortRules, dataset: Dataset) -> str:
    """The group that `--controls` names, as the dataset spells it."""
    labels = sorted(set(group_labels(dataset).tolist()) - {""})
    if not labels:
        cause = "--controls needs the new subjects' groups, and no column evidently holds them"
        raise InputError(cause, "Give them with --participants, and name the column with --label.")
    keys = meanings([*labels, new.controls], "label")
    return next((own for own in labels if keys[own] == keys[str(new.controls)]), str(new.controls))


def _fit_corrections(
    new: NewSubjects, inputs: Inputs, dataset: Dataset, measures: Floats, controls: Bools
) -> Iterator[Finding]:
    """Add to `new.corrections` one for each site that has enough usable controls."""
    if (baseline := inputs.baseline) is None:
        cause = "the model is too old, or its study too small, to be adapted with --controls"
        raise InputError(cause, "Run the study again, or use --as-is.")
    group = baseline.healthy_group(*filter(None, [new.controls, inputs.healthy]))
    if group is None:
        raise InputError(
            f"the study has no evidently healthy group to match '{new.controls}' with",
            f"If one of {listing(baseline.shares['label'])} is, give your controls that label.",
        )
    roles, person = role_values(dataset), person_codes(dataset)
    sites = roles.get("site", np.full(len(controls), ""))
    for site in np.unique(sites).tolist():
        own = controls & (sites == site)
        if (count := len(np.unique(person[own]))) >= FEWEST_CONTROLS:
            found = baseline.correction(measures[own], role_values(dataset, own), group, site)
            new.corrections[baseline.key, site] = found.model_copy(update={"controls": count})
        else:
            scans = f"The site '{site}' is" if site else "The scans are"
            message = (
                f"{scans} not adapted. That takes {FEWEST_CONTROLS} controls with sound measures "
                f"and of the training ages, and there are {count}."
            )
            yield Finding("controls", message)


def _correction(new: NewSubjects, inputs: Inputs, site: str) -> Correction | None:
    """That of this site. A saved one also serves if it is the only one and a site is not named."""
    key = inputs.baseline and inputs.baseline.key
    found = {own: c for (baseline, own), c in new.corrections.items() if baseline == key}
    if len(found) == 1 and not new.controls and "" in (site, *found):
        return next(iter(found.values()))
    return found.get(site if new.controls else match_name(site, found) or site)


def _other_scanner(
    inputs: Inputs,
    measures: Floats,
    roles: Mapping[str, Array],
    sites: Array,
    usable: Bools,
    corrections: Mapping[str, Correction | None],
) -> Bools:
    """Test each site's scans as a batch. Sites with few scans make one batch together."""
    differs = np.zeros(len(sites), bool)
    _, site, sizes = np.unique(np.where(usable, sites, ""), return_inverse=True, return_counts=True)
    batches = np.where(sizes[site] < FEWEST_SHOWN, -1, site)
    for batch in np.unique(batches[usable]) if inputs.baseline else ():
        own = usable & (batches == batch)
        added = max(1 / c.controls if (c := corrections[name]) else 0 for name in set(sites[own]))
        assert inputs.baseline
        differs[own] = inputs.baseline.differs(
            measures[own], {role: values[own] for role, values in roles.items()}, added
        )
    return differs
