"""Builds a study's dataset from its `[data]`, `[columns]` and `[groups]`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.cohort.joins import join_participants
from cortexlearn.dataset.cohort.participants import ParticipantsFile, read_files, scans_listed_in
from cortexlearn.dataset.cohort.people import People, as_array
from cortexlearn.dataset.cohort.roles import (
    align_roles,
    find_roles,
    find_side,
    harmonise,
    scanner_columns,
)
from cortexlearn.dataset.cohort.rules import apply_rules
from cortexlearn.dataset.cohort.settings import CohortSettings, DataSettings
from cortexlearn.dataset.cohort.ties import tie_people
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.ids import colliding_ids
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.plugin.catalogue import Catalogue


def load_dataset(
    cohort: CohortSettings, *, base: Path, catalogue: Catalogue, needs_label: bool = True
) -> Dataset:
    """Read the sources and participants, and keep the scans that the study's rules keep.

    Unless `needs_label`, there need be no label, and scans that lack one are kept.
    """
    settings = cohort.data
    files = read_files(settings.participants, base)
    if settings.sources:
        table = read_sources(
            settings.sources,
            catalogue=catalogue,
            base=base,
            atlas=settings.atlas,
            id=settings.id,
            names=settings.names,
            exclude=settings.exclude,
            covariates=_defining_columns(cohort),
            skip=[file.path for file in files if file.path],
        )
    else:
        table = scans_listed_in(files, settings)
    if settings.person is None:
        _refuse_collisions(table)
    people = People(table, settings.roles)
    _gather(people, files, cohort)
    with files[0].reading() if len(files) == 1 else nullcontext():
        _check_id(people, settings)
        find_roles(people, needs_label=needs_label)
        if needs_label:
            _drop_unlabelled(people, cohort)
    if table.features:
        measures = table.frame[table.named("region", "other") or list(table.features)]
        people.drop(measures.isna().to_numpy().all(axis=1), "no measures")
    return _finish(people, files)


def attach_participants(
    table: FeatureTable,
    cohort: CohortSettings,
    *,
    base: Path,
    bins: Mapping[str, Mapping[str, float]] | None = None,
) -> Dataset:
    """Describe new people as an earlier study described its own, and keep every scan.

    `cohort` holds that study's roles, `[columns]` and `[groups]`, and the new `participants`;
    `bins` is its `Dataset.bins`. A rule whose columns are absent is skipped, and a role whose
    column is absent falls to an evident one. `sources` and `where` are not used.
    """
    files = read_files(cohort.data.participants, base)
    people = People(table, cohort.data.roles, strict=False, bins=dict(bins or {}))
    _gather(people, files, cohort)
    find_roles(people, needs_label=True)
    return _finish(people, files)


def _defining_columns(cohort: CohortSettings) -> list[str]:
    """The columns that define roles and groups, which therefore are never features by default."""
    in_groups = (typed for conditions in cohort.groups.values() for typed in conditions)
    return [*cohort.data.roles.values(), *in_groups, *(c.origin for c in cohort.columns.values())]


def _refuse_collisions(table: FeatureTable) -> None:
    if alike := colliding_ids(table.frame.index.tolist()):
        pairs = listing(" and ".join(map(repr, ids)) for ids in alike)
        raise InputError(
            f"ids differ only by a `sub-` prefix, zero padding, letter case or a folder: {pairs}",
            "If they are one scan, leave one out with `exclude`. If not, rename them, or say whose "
            "each is with a `person` column.",
        )


def _gather(people: People, files: Sequence[ParticipantsFile], cohort: CohortSettings) -> None:
    table = people.table
    named = filter(None, (match_name(n, table.named("other")) for n in _defining_columns(cohort)))
    people.columns = {n: as_array(table.frame[n]) for n in [*table.named("covariate"), *named]}
    people.faults |= table.faults
    people.id_columns += filter(None, table.id_columns)
    join_participants(people, files, cohort.data)
    align_roles(people)
    apply_rules(people, cohort)


def _check_id(people: People, settings: DataSettings) -> None:
    names = list(filter(None, people.id_columns))
    if settings.id and names and not any(match_name(settings.id, [name]) for name in names):
        hint = suggest(settings.id, [*names, *people.columns])
        raise InputError(f"`id` names '{settings.id}', and there is no such column", hint)


def _drop_unlabelled(people: People, cohort: CohortSettings) -> None:
    if (label := people.roles.get("label")) is None:
        mend = f"Name it with `label` or `--label`: one of {listing(people.columns, 20)}."
        mend = mend if people.columns else "Give a `participants` file that holds it."
        raise InputError("no column evidently holds each subject's group", mend)
    reason = "in none of the [groups]" if cohort.groups else f"no value of '{label}'"
    people.drop(pd.isna(people.columns[label]), reason, intended=bool(cohort.groups))


def _finish(people: People, files: Sequence[ParticipantsFile]) -> Dataset:
    harmonise(people)
    find_side(people)
    copies = tie_people(people)
    table, kept, roles = people.table, people.kept, people.roles
    scanners = [people.require(name) for name in scanner_columns(people)]
    conflicts = {name: error for name in people.columns if (error := people.conflict(name))}
    demoted = {n: Feature(n, "covariate") for n in table.named("other") if n in people.columns}
    frame = table.frame if kept.all() else table.frame[kept]
    notes = people.column_findings
    of_roles = [f for name in [*roles.values(), *scanners] for f in notes.pop(name, ())]
    return Dataset(
        replace(
            table,
            frame=frame,
            features={**table.features, **demoted},
            faults=people.faults | conflicts,
        ),
        pd.DataFrame({name: values[kept] for name, values in people.columns.items()}, frame.index),
        label=roles.get("label"),
        person=roles.get("person"),
        age=roles.get("age"),
        sex=roles.get("sex"),
        site=roles.get("site"),
        side=roles.get("side"),
        scanner_columns=tuple(scanners),
        origins=people.origins,
        bins=people.bins,
        exclusions=(*table.exclusions, *people.exclusions),
        findings=(*table.findings, *people.findings, *of_roles),
        column_findings=dict(notes),
        copies=copies,
        files={name: listed[kept] for name, listed in people.files.items()},
        paths=(*table.paths, *(file.path.absolute() for file in files if file.path)),
    )
