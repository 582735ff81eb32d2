"""Adapts new scans to a saved model's scanners, by local controls or by a saved adaptation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import control_likeness, match_name
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.cohort.values import meanings
from cortexlearn.dataset.columns import group_labels, match_group, person_codes
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.new_subjects import NewSubjects
from cortexlearn.persistence.models.scanners import Baseline, Correction, role_values, sites_of

FEWEST_CONTROLS, _FEWEST_USABLE = 10, 8  # so that one failed scan does not undo a lab's ten


class Adapted(NamedTuple):
    """`controls` is the number of people by whom each scan was adapted, and 0 if it was not."""

    measures: Floats
    controls: Floats
    is_control: Bools
    findings: list[Finding]


def adapt(
    new: NewSubjects, inputs: Inputs, dataset: Dataset, measures: Floats, usable: Bools
) -> Adapted:
    """Correct each site's measures. Corrections that are fitted here join `new.corrections`."""
    sites, baseline = sites_of(dataset), inputs.baseline
    found = Adapted(measures.copy(), np.zeros(len(sites)), np.zeros(len(sites), bool), [])
    if baseline is None:
        if new.controls:
            cause = "the model is too old, or its study too small, to be adapted with --controls"
            raise InputError(cause, "Run the study again, or use --as-is.")
        return found
    named = _in_group(dataset, new.controls) if new.controls else np.zeros_like(usable)
    person = person_codes(dataset)
    for site in np.unique(sites[usable]).tolist():
        rows = sites == site
        own = named & rows & usable
        given, people = len(np.unique(person[named & rows])), len(np.unique(person[own]))
        if given >= FEWEST_CONTROLS and people >= _FEWEST_USABLE:
            group = _healthy_group(baseline, new.controls, inputs.healthy)
            new.corrections[baseline.key, site] = baseline.correction(
                measures[own], role_values(dataset, own), group, site, people
            )
            found.is_control[own] = True
        if correction := correction_for(new, baseline.key, site):
            found.measures[rows] = baseline.corrected(measures[rows], correction)
            found.controls[rows] = correction.controls
        elif new.controls:
            scans = f"The site '{site}' is" if site else "The scans are"
            message = (
                f"{scans} not adapted. That takes {FEWEST_CONTROLS} controls, and there are "
                f"{given}, of whom {people} have sound measures and are of the training ages."
            )
            found.findings.append(Finding("controls", message))
    return found


def _in_group(dataset: Dataset, typed: str) -> Bools:
    labels = group_labels(dataset)
    if not (present := sorted(set(labels.tolist()) - {""})):
        cause = "--controls needs the new subjects' groups, and no column evidently holds them"
        raise InputError(cause, "Give them with --participants, and name the column with --label.")
    keys = meanings([*present, typed], "label")  # the labels now have the study's spelling
    same = [label for label in present if keys[label] == keys[typed]]
    return np.asarray(labels == (same[0] if same else match_group(typed, present)))


def _healthy_group(baseline: Baseline, *names: str | None) -> str:
    """The training group that local controls stand for: one of `names`, or the evident one."""
    if not (groups := list(baseline.shares.get("label", {}))):
        return ""
    evident = [group for group in groups if control_likeness(group) == 2]
    if group := next(filter(None, [*(match_name(n or "", groups) for n in names), *evident]), None):
        return group
    raise InputError(
        f"the study has no evidently healthy group to match '{names[0]}' with",
        f"If one of {listing(groups)} is healthy, give your controls that label.",
    )


def correction_for(new: NewSubjects, key: str, site: str) -> Correction | None:
    """That of this site. The only saved one also serves where either side names no site."""
    found = {own: c for (target, own), c in new.corrections.items() if target == key}
    if len(found) == 1 and not new.controls and "" in (site, *found):
        return next(iter(found.values()))
    return found.get(match_name(site, found) or site)
