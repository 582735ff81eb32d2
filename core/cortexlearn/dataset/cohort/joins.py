"""Joins tables of participants to the scans, and accounts for what does not match."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name, spelling_key
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.dataset.cohort.matches import Column, Matches, match_scans
from cortexlearn.dataset.cohort.participants import ParticipantsFile
from cortexlearn.dataset.cohort.people import People, as_texts
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.cohort.values import meanings
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import PERSON, id_key, match_ids, people_of, with_near_matches


def join_participants(
    people: People, files: Sequence[ParticipantsFile], settings: DataSettings
) -> None:
    """Add the files' columns: stacked where their people differ, and joined where they do not."""
    index = people.table.frame.index
    persons = people_of(index.tolist())
    if PERSON in people.columns:
        persons |= {s: name for s, name in zip(index, people.texts(PERSON), strict=True) if name}
    of_sources, people.columns = people.columns, {}
    matched = []
    for file in files:
        with file.reading():
            matched.append(matches := match_scans(persons, file.records, settings.id))
            rows = index.get_indexer(list(matches.ids))
            earlier = {_heading(name): name for name in people.columns}
            for column in matches.columns(settings.where):
                name = earlier.get(_heading(column.name), column.name)
                _add_column(people, name, column, rows, file)
        people.files[file.name] = index.isin(matches.ids)
        people.exclusions += [Exclusion(f"({cell})", why) for cell, why in file.records.dropped]
        people.exclusions += [
            Exclusion(f"({file.records.place(row)})", "a second row for one participant")
            for id in ([] if matches.events else dict.fromkeys(matches.ids.values()))
            for row in matches.rows[id][1:]
        ]
        people.id_columns.append(file.records.names[matches.id_column])
    for name, values in of_sources.items():
        if (own := match_name(name, people.columns)) is None:
            people.columns[name] = values
        elif differ := tuple(people.subjects[_differ(people, own, values)]):
            message = (
                f"The sources and the participants differ in '{own}' for "
                f"{counted(len(differ), 'scan')}. The participants' values are used."
            )
            people.column_findings[own].append(Finding("participants", message, subjects=differ))
    people.findings += _notes(matched)
    if files:
        _leave_out_unmatched(people, matched)


def _heading(name: str) -> str:
    return spelling_key(name).replace("_", "")


def _add_column(
    people: People, name: str, column: Column, rows: Ints, file: ParticipantsFile
) -> None:
    values = np.full(len(people.kept), None if column.values.dtype == object else np.nan)
    values[rows] = column.values
    people.covered.setdefault(name, np.zeros_like(people.kept))[rows] = True
    if name not in people.columns:
        people.columns[name] = values
        people.faults.pop(name, None)
    else:
        for row in _differ(people, name, values):
            old, new = (as_texts(own[row : row + 1])[0] for own in (people.columns[name], values))
            first = next(other for other, listed in people.files.items() if listed[row])
            people.conflicts[name][row] = InputError(
                f"the participants files disagree: {old} in {first}, but {new} in {file.name}",
                "Correct one of them, or give different people different ids.",
                place=f"subject {people.subjects[row]}, column '{name}'",
            )
        people.fill(name, values)
    if column.fault:
        people.faults[name] = column.fault.at(file.path)
    for subject, conflict in column.conflicts.items():
        people.conflicts[name][people.table.frame.index.get_loc(subject)] = conflict.at(file.path)


def _differ(people: People, name: str, values: Array) -> list[int]:
    """The rows in which a column and `values` both have a value, and not the same one."""
    old, new = people.texts(name), as_texts(values)
    keys = meanings([*old, *new], people.role_of(name) or "label")
    pairs = enumerate(zip(old, new, strict=True))
    return [row for row, (a, b) in pairs if a and b and keys[a] != keys[b]]


def _notes(matched: Sequence[Matches]) -> list[Finding]:
    findings = []
    repeated = [i for m in matched if not m.events for i in m.ids.values() if len(m.rows[i]) > 1]
    if ids := tuple(dict.fromkeys(repeated)):
        message = f"The same row is there more than once for {counted(len(ids), 'participant')}."
        findings.append(Finding("ids", message + " It counts once.", subjects=ids))
    if loose := {scan: id for m in matched for scan, id in m.ids.items() if scan != id}:
        message = (
            f"Matched {counted(len(loose), 'scan')} to participants whose ids differ by a `sub-` "
            "prefix, zero padding, letter case, a folder or the visit."
        )
        detail = listing((f"{scan} = {id}" for scan, id in loose.items()), 3)
        findings.append(Finding("ids", message, "note", tuple(loose), detail))
    return findings


def _leave_out_unmatched(people: People, matched: Sequence[Matches]) -> None:
    listed = np.any(list(people.files.values()), axis=0)
    lone_scans = people.subjects[~listed].tolist()
    excluded = {exclusion.subject for exclusion in people.table.exclusions}
    lone_rows: list[str] = []
    for matches in matched:
        ids = set(filter(None, matches.rows))
        used = {*matches.ids.values(), *match_ids(excluded, ids).values()}
        counted_before = set(map(id_key, lone_rows))
        for id in sorted(ids - used):
            # A placeholder such as `no_filename` stands for another person in each of its rows.
            if id_key(id) not in counted_before:
                lone_rows += [id] * (1 if matches.events else len(matches.rows[id]))
        lone_rows += [f"({matches.records.place(row)})" for row in matches.rows.get(None, ())]
    for lone, others, noun, reason in (
        (lone_scans, lone_rows, "scan", "no row among the participants"),
        (lone_rows, lone_scans, "participant", "no scan"),
    ):
        if lone:
            people.exclusions += [Exclusion(subject, reason) for subject in lone]
            message = f"Left out {counted(len(lone), noun)} with {reason}."
            detail = listing(with_near_matches(list(dict.fromkeys(lone)), others))
            people.findings.append(
                Finding("ids", message, "warning" if lone_scans else "note", tuple(lone), detail)
            )
    if people.strict:
        people.kept &= listed
