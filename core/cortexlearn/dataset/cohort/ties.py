"""Ties the scans that must stay on one side of every split: one person's, or one family's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cortexlearn._utils.names import evident, spelling_key
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.dataset.checks.repeat_scans import Pair, find_repeat_scans
from cortexlearn.dataset.cohort.people import People
from cortexlearn.dataset.cohort.values import is_unknown
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.ids import INDIVIDUAL, PERSON, people_of, tie

_NOBODY = frozenset({"0", "-1", "-9", "no", "none", "singleton", "unrelated"})
_Links = Sequence[str | None]


def tie_people(people: People) -> tuple[tuple[str, str], ...]:
    """Fill in the `person` role from columns, ids and likeness. Gives the pairs that are copies."""
    subjects = people.subjects[people.kept].tolist()
    stated = people.find(people.named["person"]) if "person" in people.named else None
    columns = _tying_columns(people, stated)
    links = [*columns.values(), list(people_of(subjects).values())]
    tied = tie(subjects, *links)
    if len(set(tied)) < len(set(tie(subjects, columns[stated]) if stated else subjects)):
        by = listing([*map(repr, columns)]) or "their ids"
        message = (
            f"The scans are tied by {by} to {len(set(tied)):,} people or families, none of whom "
            "straddles a split."
        )
        people.findings.append(Finding("person", message, "note"))
    copies, repeats = _find_repeats(people, tied) if people.strict else ([], [])
    if repeats:
        people.findings.append(_describe_repeats(repeats, subjects))
        tied = tie(subjects, *links, pairs=repeats)
    if stated or len(set(tied)) < len(tied):
        name = people.roles["person"] = next(iter(columns), None) or people.find(PERSON) or PERSON
        _store(people, name, tied)
    if (families := evident("family", columns)) or repeats:
        of_one = [own for name, own in columns.items() if name not in families]
        _store(people, INDIVIDUAL, tie(subjects, *of_one, links[-1]))
    # Only a study that names its `person` column can mean to hold one scan twice.
    return tuple((subjects[a], subjects[b]) for a, b in copies if not stated or tied[a] != tied[b])


def _store(people: People, name: str, values: list[str]) -> None:
    people.columns[name] = np.full(len(people.kept), None)
    people.columns[name][people.kept] = values
    people.faults.pop(name, None)


def _tying_columns(people: People, stated: str | None) -> dict[str, _Links]:
    """The values of the stated column, and of each evident one in which some values repeat."""
    families = evident("family", people.columns)
    columns: dict[str, _Links] = {}
    for name in filter(None, [stated, *evident("person", people.columns), *families]):
        texts = np.array(people.texts(name), object)[people.kept].tolist()
        keys = [spelling_key(text or "") for text in texts]
        blank = {""} if name == stated else _placeholders(keys, name in families)
        spelling: dict[str, str] = {}
        pairs = zip(keys, texts, strict=True)
        links = [None if key in blank else spelling.setdefault(key, text) for key, text in pairs]
        # A column named `twin` or `family` may hold no more than a yes, or a kind of twin.
        fewest = max(3, len(texts) // 30) if name in families else 2
        if name == stated or fewest <= len(spelling) < len(list(filter(None, links))):
            columns[people.require(name)] = links
    return columns


def _placeholders(keys: list[str], of_families: bool) -> set[str]:
    """The values that stand for nobody. Family 0 is real, unless far larger than the rest."""
    counts = Counter(key for key in keys if key and not is_unknown(key))
    largest = max((count for key, count in counts.items() if key not in _NOBODY), default=0)
    return {
        key for key in set(keys) if key not in counts or (of_families and counts[key] > 2 * largest)
    }


def _find_repeats(people: People, tied: list[str]) -> tuple[list[Pair], list[Pair]]:
    """Pairs of rows that are one scan, and pairs not yet tied that are likely of one person."""
    table = people.table
    names = table.named("region", "other") or table.frame.select_dtypes("number").columns
    values = table.frame[[name for name in names if name not in people.roles.values()]]
    if not values.shape[1] or len(tied) < 2:
        return [], []
    numbers = values.to_numpy(float)[people.kept]
    copies, alike = find_repeat_scans(numbers)
    repeats: list[Pair] = []
    rows = np.arange(len(tied))
    # Only nearest neighbours are compared, so a person's four scans may first show as two pairs.
    while alike:
        repeats += [(rows[a], rows[b]) for a, b in alike]
        rows = np.delete(rows, [b for _, b in alike])
        alike = find_repeat_scans(numbers[rows])[1] if len(rows) > 2 else []
    return copies, [(a, b) for a, b in repeats if tied[a] != tied[b]]


def _describe_repeats(pairs: list[Pair], subjects: list[str]) -> Finding:
    message = (
        f"Likely repeat scans of one person, or twins: {counted(len(pairs), 'pair')} of scans "
        "far more alike than the rest. Each pair stays on one side of every split."
    )
    detail = listing((f"{subjects[a]} = {subjects[b]}" for a, b in pairs), 20)
    involved = tuple(subjects[row] for row in np.unique(pairs))
    return Finding("repeats", message, subjects=involved, detail=detail)
