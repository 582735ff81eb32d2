"""Finds each scan's rows in one table of participants."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import column_name, evident, match_name, plain
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.cohort.conditions import Condition
from cortexlearn.dataset.ids import (
    colliding_ids,
    id_key,
    match_ids,
    split_visits,
    visit_of,
    with_near_matches,
)
from cortexlearn.io.records import Records

_REDCAP = re.compile(r"redcap_(event|repeat)|repeat inst", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A value for each matched scan. `conflicts` holds the scans whose rows give two values."""

    name: str
    values: Array
    fault: InputError | None
    conflicts: dict[str, InputError]


@dataclass(frozen=True)
class Matches:
    """`ids` maps each scan that was found to its id in `records`, and `rows` each id to its rows.

    Rows with no id are under None.
    """

    records: Records
    id_column: int
    ids: dict[str, str]
    rows: dict[str | None, list[int]]

    @property
    def events(self) -> list[str]:
        """The columns which show that a person may have several rows, such as REDCap's."""
        names = self.records.names
        return [*evident("session", names), *filter(_REDCAP.match, names)]

    def columns(self, where: Mapping[str, Condition]) -> Iterator[Column]:
        """Each column. A person's rows fill each other's gaps; `where` may choose an event."""
        records, subjects = self.records, list(self.ids)
        chosen = np.ones(len(records.positions), bool)
        for typed, condition in where.items():
            if (event := match_name(typed, self.events)) is not None:
                chosen &= condition.allows(records.text(records.names.index(event)))
        rows = [self.rows[self.ids[subject]] for subject in subjects]
        several = [place for place, own in enumerate(rows) if len(own) > 1]
        for name, (j, *namesakes) in self._named_columns().items():
            taken, conflicts = np.array([own[0] for own in rows]), {}
            texts = records.text(j) if several else []
            for place in several:
                filled = [row for row in rows[place] if texts[row] is not None]
                filled = [row for row in filled if chosen[row]] or filled
                distinct = list({plain(texts[row] or ""): row for row in filled}.values())
                taken[place] = filled[0] if filled else taken[place]
                if len(distinct) > 1:
                    conflicts[subjects[place]] = self._conflict(subjects[place], name, distinct)
            for conflict in () if self.events else conflicts.values():
                raise conflict
            if any(records.text(other) != records.text(j) for other in namesakes):
                twice = InputError(f"two columns are named '{name}'", "Rename or delete one.")
                conflicts = dict.fromkeys(subjects, twice)
            column = replace(records, names=[name], columns=[records.columns[j]]).take(taken)
            fault = column.stray_text(0, subjects)
            yield Column(column_name(name), column.covariate(0), fault, conflicts)

    def _named_columns(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for j, name in enumerate(self.records.names):
            if name and j != self.id_column:
                places[name].append(j)
        return places

    def _conflict(self, subject: str, name: str, rows: list[int]) -> InputError:
        mend = "Keep one row for each scan or person."
        if self.events:
            mend = f'Choose an event under [data]: where = {{ {self.events[0]} = "..." }}.'
        return InputError(
            f"the id '{self.ids[subject]}' is repeated, with different values of '{name}'",
            mend,
            place=" and ".join(map(self.records.place, rows[:2])),
        )


def match_scans(people: dict[str, str], records: Records, id: str | None) -> Matches:
    """Match scans to rows. `people` maps each scan's id to its person's."""
    column, ids, matches = _best_match(people, records, id)
    rows = defaultdict(list)
    for row, participant in enumerate(ids):
        rows[participant].append(row)
    theirs = list(filter(None, rows))
    for alike in colliding_ids(theirs):
        if not {*alike} <= {*matches.values()} and id_key(alike[0]) in map(id_key, people):
            raise InputError(
                f"the ids {listing(map(repr, alike))} could each mean the same scan",
                "Keep one row for it, or give different people clearly different ids.",
                place=" and ".join(records.place(rows[one][0]) for one in alike[:2]),
            )
    if not matches:
        raise InputError(
            f"no id in the column '{records.names[column]}' matches a scan: the participants are "
            f"{listing(with_near_matches(theirs, list(people)), 4) or 'blank'}, and the scans are "
            f"{listing(people, 4)}",
            "Write the ids alike, or name the right column with `id` under [data].",
        )
    return Matches(records, column, {s: matches[s] for s in people if s in matches}, dict(rows))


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
    aliases = _aliases(people)
    found = [(j, ids, _match(aliases, set(filter(None, ids)))) for j, ids in readings]
    # Between equals, rows that each describe one scan beat rows that describe a person.
    return max(found, key=lambda fit: (len(fit[2]), len(set(fit[2].values()))))


def _aliases(people: dict[str, str]) -> list[dict[str, str]]:
    """The ids under which a scan may be listed: its own, its visit's, and last its person's."""
    visits = split_visits(list(people))
    return [
        {scan: scan for scan in people},
        {scan: visit_of(scan) for scan in people},
        {scan: f"{person}_ses-{visit}" for scan, (person, visit) in visits.items()},
        {s: f"{person}_ses-{re.sub(r'^[^0-9]+', '', v)}" for s, (person, v) in visits.items()},
        people,
    ]


def _match(aliases: list[dict[str, str]], ids: set[str]) -> dict[str, str]:
    matches: dict[str, str] = {}
    for place, names in enumerate(aliases):
        if len(matches) < len(aliases[0]) and names not in aliases[:place]:
            found = match_ids(set(names.values()), ids)
            matches = {s: found[alias] for s, alias in names.items() if alias in found} | matches
    return matches
