"""Finds each scan's row among the participants, and says what did not match."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import column_name, evident, match_name, plain
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import match_ids, visit_of, with_near_matches
from cortexlearn.io.records import Records


@dataclass(frozen=True)
class Attached:
    """`records` has a row for each of `subjects`, the scans that were found."""

    subjects: list[str]
    records: Records
    id_column: int
    exclusions: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]

    def columns(self) -> Iterator[tuple[str, Array, InputError | None]]:
        """Each column's name and values, and its fault if there is text among its numbers."""
        first: dict[str, int] = {}
        for j, name in enumerate(self.records.names):
            if not name or j == self.id_column:
                continue
            if first.setdefault(name, j) == j:
                fault = self.records.stray_text(j, self.subjects)
                yield column_name(name), self.records.covariate(j), fault
            elif self.records.text(j) != self.records.text(first[name]):
                raise InputError(f"two columns are named '{name}'", "Rename or delete one.")


def attach(
    people: dict[str, str], records: Records, id: str | None, left_out: set[str]
) -> Attached:
    """Match scans, the keys of `people`, to rows. `left_out` holds scans that were excluded."""
    column, ids, matches = _best_match(people, records, id)
    rows = defaultdict(list)
    for row, participant in enumerate(ids):
        if participant is not None:
            rows[participant].append(row)
    if not matches:
        theirs = listing(with_near_matches(list(rows), list(people)), 4) or "blank"
        raise InputError(
            f"no id in the column '{records.names[column]}' matches a scan: the participants are "
            f"{theirs}, and the scans are {listing(people, 4)}",
            "Write the ids alike, or name the right column with `id` under [data].",
        )
    subjects = [subject for subject in people if subject in matches]
    findings = _check_repeats(records, {matches[s]: rows[matches[s]] for s in subjects})
    findings += _loose_matches(matches)
    lone_scans = [subject for subject in people if subject not in matches]
    used = {*matches.values(), *match_ids(left_out, rows).values()}
    lone_rows = sorted(rows.keys() - used)
    exclusions = []
    for lone, others, noun, reason in (
        (lone_scans, lone_rows, "scan", "no row among the participants"),
        (lone_rows, lone_scans, "participant", "no scan"),
    ):
        if lone:
            exclusions += [Exclusion(subject, reason) for subject in lone]
            message = f"Left out {counted(len(lone), noun)} with {reason}."
            detail = listing(with_near_matches(lone, others))
            findings.append(
                Finding("ids", message, "warning" if lone_scans else "note", tuple(lone), detail)
            )
    taken = records.take(np.array([rows[matches[subject]][0] for subject in subjects]))
    return Attached(subjects, taken, column, tuple(exclusions), tuple(findings))


def _best_match(
    people: dict[str, str], records: Records, id: str | None
) -> tuple[int, list[str | None], dict[str, str]]:
    """The column of ids, its ids, and each scan's. Of evident columns, the one that fits best."""
    names = records.names
    chosen = match_name(id, names) if id is not None else None
    candidates = [names.index(name) for name in ([chosen] if chosen else evident("id", names))]
    if not candidates:
        named = [j for j, name in enumerate(names[:3]) if name]
        candidates = named + [j for j in range(min(len(names), 1)) if j not in named]
    readings = [
        (j, ids) for j in candidates for ids in (*records.with_sessions(j), records.text(j))
    ]
    found = [(j, ids, _match(people, set(filter(None, ids)))) for j, ids in readings]
    # Between equals, rows that each describe one scan beat rows that describe a person.
    return max(found, key=lambda fit: (len(fit[2]), len(set(fit[2].values()))))


def _match(people: dict[str, str], ids: set[str]) -> dict[str, str]:
    """By the scan's own id, else by its visit's, else by its person's."""
    matches = match_ids(people, ids)
    for aliases in ({subject: visit_of(subject) for subject in people}, people):
        if len(matches) < len(people):
            found = match_ids(set(aliases.values()), ids)
            matches = {s: found[alias] for s, alias in aliases.items() if alias in found} | matches
    return matches


def _loose_matches(matches: dict[str, str]) -> list[Finding]:
    loose = {scan: row for scan, row in sorted(matches.items()) if scan != row}
    if not loose:
        return []
    message = (
        f"Matched {counted(len(loose), 'scan')} to participants whose ids differ by a `sub-` "
        "prefix, zero padding, letter case, a folder or the visit."
    )
    detail = listing((f"{scan} = {row}" for scan, row in loose.items()), 3)
    return [Finding("ids", message, "note", tuple(loose), detail)]


def _check_repeats(records: Records, rows: dict[str, list[int]]) -> list[Finding]:
    repeated = {subject: found for subject, found in rows.items() if len(found) > 1}
    for subject, found in repeated.items():
        copies = records.take(np.array(found))
        for column, name in enumerate(records.names):
            if name and len({plain(text or "") for text in copies.text(column)}) > 1:
                raise InputError(
                    f"the id '{subject}' is repeated, with different values of '{name}'",
                    "Keep one row for each scan or person.",
                    place=" and ".join(map(records.place, found[:2])),
                )
    if not repeated:
        return []
    message = f"The same row is there more than once for {counted(len(repeated), 'participant')}."
    return [Finding("ids", message + " It counts once.", subjects=tuple(repeated))]
