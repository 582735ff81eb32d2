"""Subject ids: which mean the same scan, and which scans are of one person."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

PERSON = "person"
"""The column in which a loader ties the visits of one person."""
INDIVIDUAL = "person_as_listed"
"""The column that tells people apart, where `person` also ties families or likely repeats."""

_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_PREFIX = re.compile(r"^sub[-_]")
_BIDS_VISIT = re.compile(r"(sub-[^_]+)_(?:ses|run|acq)-.+")
_VISIT = r"(?:mri?(?:_d)?|v|visit|tp?|time(?:point)?|ses(?:sion)?|scan|run|rep|wave|fu)[-_]?\d+"
_TIME = r"(?:[dwmy]|day|wk|week|month|yr|year)[-_]?\d+|\d+(?:[wmy]|wk|mo|yr|months?|years?)"
_STAGE = r"bl|baseline|sc|screening|fu|follow[-_]?up|(?:pre|post)(?:op)?|(?:re)?test|rescan"
_DATE = r"(?:19|20)\d\d-?[01]\d-?[0-3]\d"
_NAMED_VISIT = re.compile(
    rf"(.+?)(?:[-_. ]|(?<=\d)(?={_VISIT}))({_VISIT}|{_TIME}|{_STAGE}|{_DATE})", re.IGNORECASE
)
_NUMBERED_VISIT = re.compile(r"(.*\d)[-_](\d\d?|[a-d])", re.IGNORECASE)
_MOST_NUMBERED_VISITS = 4
_IMAGE = re.compile(r"(?:[-_](?:t1w?|mprage|anat|brain))?\.(?:nii(?:\.gz)?|mg[hz]|img|hdr|mnc)$")
_IMAGE_OF_A_FOLDER = re.compile(r"(?:/(?:t1w?|anat|mri|mprage|orig|001|native|rawavg|brain))+$")
_NEAR_MATCHES_SOUGHT = 8


def id_key(subject: str) -> str:
    """An id without its folder, image extension, letter case, `sub-` prefix and zero padding."""
    name = unicodedata.normalize("NFC", subject).casefold().replace("\\", "/").rstrip("/")
    name, is_image = _IMAGE.subn("", name)
    if is_image:  # `T1/001.nii` is the scan 001, and `s1/mri/001.mgz` the scan s1
        folder = _IMAGE_OF_A_FOLDER.sub("", f"/{name}")
        is_number = name.endswith("001") and not re.search(r"\d[^/]*$", folder)
        name = name if is_number or not folder else folder
    if is_image or re.match(r"[/.~]|[a-z]:/", name) or name.count("/") > 1:
        name = name.rpartition("/")[2]
    return _PADDING.sub("", _PREFIX.sub("", name)).removesuffix(".0").removesuffix("_t1w")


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


def colliding_ids(ids: Iterable[str]) -> list[list[str]]:
    """The sets of ids that are written differently, but have the same `id_key`."""
    by_key = defaultdict(list)
    for subject in sorted(set(ids)):
        by_key[id_key(subject)].append(subject)
    # Paths that end alike, such as `s1/ses-1/fs` and `s2/ses-1/fs`, are told apart by the rest.
    sets = (alike for alike in by_key.values() if len(alike) > 1)
    return [alike for alike in sets if not all(re.search(r"[/\\]", path) for path in alike)]


def select_ids(patterns: Collection[str], ids: Collection[str]) -> dict[str, list[str]]:
    """Find the ids that each pattern names: one id, a person's visits, or a glob.

    Parameters
    ----------
    patterns : collection of str
        Ids or globs, as `exclude` holds them.
    ids : collection of str
        The ids of the scans.

    Returns
    -------
    dict of str to list of str
        The ids that each pattern names, which may be none.

    Examples
    --------
    >>> select_ids(["7", "pilot*"], ["sub-007", "sub-008", "pilot1"])
    {'7': ['sub-007'], 'pilot*': ['pilot1']}
    """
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


def split_visits(subjects: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The person and the visit, of each id that ends in a visit such as `_MR2`, `-bl` or `_1`.

    The same endings also number people, as in `site2_V14`. So they are taken for visits only if
    that leaves more people than any one of them has scans.
    """
    visits: dict[str, tuple[str, str]] = {}
    for pattern, most in ((_NUMBERED_VISIT, _MOST_NUMBERED_VISITS), (_NAMED_VISIT, len(subjects))):
        found = {s: (m[1], m[2]) for s in subjects if (m := pattern.fullmatch(s))}
        stems = Counter(person for person, _ in found.values())
        found = {
            scan: (person, visit)
            for scan, (person, visit) in found.items()
            if re.search(r"\d", person) or stems[person] < max(len(stems), 4)  # not `HC_M17`
        }
        scans = Counter(found[s][0] if s in found else s for s in subjects)
        if max(scans.values(), default=0) <= min(most, len(scans) - 1):
            visits |= found
    return visits


def people_of(subjects: Sequence[str]) -> dict[str, str]:
    """Each scan's person, as far as the ids tell."""
    visits = {scan: person for scan, (person, _) in split_visits(subjects).items()}
    bases = {visit_of(s): person_of(s) for s in subjects if visit_of(s) != s}
    named = {s: person for s in subjects if (person := person_of(s)) != s}
    return {s: named.get(s) or bases.get(s) or visits.get(s, s) for s in subjects}


def tie(
    subjects: Sequence[str], *links: Sequence[str | None], pairs: Iterable[tuple[int, int]] = ()
) -> list[str]:
    """A name for each subject, shared by all that a chain of equal links or `pairs` connects."""
    parents: dict[tuple[int, str], tuple[int, str]] = {}

    def root(node: tuple[int, str]) -> tuple[int, str]:
        while node in parents:
            node = parents[node]
        return node

    own = [(len(links), subject) for subject in subjects]
    edges = [
        (node, (kind, value))
        for kind, values in enumerate(links)
        for node, value in zip(own, values, strict=True)
        if value is not None
    ]
    for first, second in [*edges, *((own[a], own[b]) for a, b in pairs)]:
        low, high = sorted([root(first), root(second)])
        if low != high:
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
