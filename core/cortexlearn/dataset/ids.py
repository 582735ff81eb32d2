"""Subject ids: which mean the same scan, and which scans are of one person."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

PERSON = "person"
"""The column in which a loader ties the visits of one person."""

_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_PREFIX = re.compile(r"^sub[-_]")
_BIDS_VISIT = re.compile(r"(sub-[^_]+)_(?:ses|run|acq)-.+")
_NEAR_MATCHES_SOUGHT = 8


def id_key(subject: str) -> str:
    """An id without its folder, letter case, `sub-` prefix and zero padding."""
    name = unicodedata.normalize("NFC", subject).replace("\\", "/").rstrip("/")
    if re.match(r"[/.~]|[A-Za-z]:/", name) or name.count("/") > 1:
        name = name.rpartition("/")[2]
    return _PADDING.sub("", _PREFIX.sub("", name.casefold())).removesuffix(".0")


def match_ids(wanted: Collection[str], offered: Collection[str]) -> dict[str, str]:
    """Each wanted id's partner: itself, or else the only id on either side with the same key."""
    offered = set(offered)
    matches = {subject: subject for subject in wanted if subject in offered}
    if len(matches) < len(wanted):
        theirs = _by_unique_key(offered)
        for key, subject in _by_unique_key(set(wanted)).items():
            if key in theirs:
                matches[subject] = theirs[key]
    return matches


def _by_unique_key(ids: Iterable[str]) -> dict[str, str]:
    keys = {subject: id_key(subject) for subject in ids}
    counts = Counter(keys.values())
    return {key: subject for subject, key in keys.items() if counts[key] == 1}


def select_ids(patterns: Collection[str], ids: Collection[str]) -> dict[str, list[str]]:
    """The ids that each pattern names: one id, a person's visits, or a glob."""
    matches = match_ids(patterns, ids) if patterns else {}
    return {
        pattern: [matches[pattern]]
        if pattern in matches
        else [s for s in ids if fnmatchcase(s, pattern) or pattern in (visit_of(s), person_of(s))]
        for pattern in patterns
    }


def visit_of(subject: str) -> str:
    """`<tp>` of a longitudinal run's `<tp>.long.<base>`."""
    return subject.partition(".long.")[0]


def person_of(subject: str) -> str:
    """The person that an id names: `<base>` of `<tp>.long.<base>`, `sub-X` of `sub-X_ses-Y`."""
    if ".long." in subject:
        return subject.partition(".long.")[2]
    visit = _BIDS_VISIT.fullmatch(subject)
    return visit[1] if visit else subject


def tie(subjects: Sequence[str], *links: Sequence[str | None]) -> list[str]:
    """A name for each subject, shared by all that any chain of equal links connects."""
    parents: dict[tuple[int, str], tuple[int, str]] = {}

    def root(node: tuple[int, str]) -> tuple[int, str]:
        while node in parents:
            node = parents[node]
        return node

    own = [(len(links), subject) for subject in subjects]
    for kind, values in enumerate(links):
        for node, value in zip(own, values, strict=True):
            if value is not None and root(node) != root((kind, value)):
                low, high = sorted([root(node), root((kind, value))])
                parents[high] = low
    roots = [root(node) for node in own]
    kinds = Counter(name for _, name in set(roots))  # family 7 is not the lone subject 7
    return [name if kinds[name] == 1 or not kind else f"{name} ({kind})" for kind, name in roots]


def with_near_matches(ids: Sequence[str], candidates: Sequence[str]) -> list[str]:
    """`ids`, the first few followed by the candidate that each most resembles."""
    keys: Mapping[str, str] = {id_key(other): other for other in candidates[:2000]}
    described = list(ids)
    for place, subject in enumerate(ids[:_NEAR_MATCHES_SOUGHT]):
        for near in difflib.get_close_matches(id_key(subject), keys, n=1, cutoff=0.7):
            described[place] = f"{subject} (near {keys[near]})"
    return described
