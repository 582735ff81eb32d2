"""Names as people type them, and the column names whose meaning is evident."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_PUNCTUATION = re.compile(r"[\W_]+")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")
_TABLE_CORNER = re.compile(r"[lr]h\.aparc\..+|Measure[:.]volume")  # over stats2table's ids
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

EVIDENT = {
    kind: tuple(names.split())
    for kind, names in {
        "id": "subject participantid subjectid subjid fsid subid fileid scanid id participant subj "
        "sub subjects subjectname subjectkey srcsubjectid patientid ptid rid eid caseid pid names",
        "label": "group diagnosis dx dxgroup label class diagnosticgroup researchgroup condition "
        "diag status target outcome y",
        "person": "person fsidbase personid subjectcolumn participantid subjectid subjid "
        "participant patientid ptid rid",
        "session": "sessionid session ses visit viscode eventname timepoint",
        "age": "age ageatscan ageyears ageyrs ageinyears ageinyrs scanage ageatmri interviewage",
        "sex": "sex gender ptgender sexmf mf biologicalsex",
        "site": "site siteid sitename centre center scansite scanner",
    }.items()
}
"""Folded column names by what they hold, the likeliest first."""

_ABOUT_THE_PERSON = re.compile(
    r"age|sex|gender|site|scanner|dx|sdx|diagnosis|group|label|id|date|handedness|education|"
    r"family|batch|cohort|visit|session|unnamed"
)
_ALL_EVIDENT = frozenset(name for names in EVIDENT.values() for name in names)
_ROW_COUNTERS = frozenset({"", "index", "level0", "indexlevel0", "row", "no", "nr"})


@lru_cache(maxsize=2**16)
def fold(name: str) -> str:
    """`name` without letter case, spaces and punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


def words(name: str) -> list[str]:
    """The lower-case words of a name in any of the usual styles."""
    return [word.lower() for word in _WORD.findall(name)]


def spelling_key(text: str) -> str:
    """`text` without letter case, spaces and a closing full stop."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def plain(text: str) -> str:
    """The `spelling_key`; of a whole number, without leading or trailing zeros."""
    key = spelling_key(text)
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else key


def match_name(typed: str, names: Iterable[str]) -> str | None:
    """The one group or column that `typed` means across case and padding, or None."""
    choices = list(dict.fromkeys(names))
    if typed in choices:
        return typed
    wanted = plain(typed)
    found = [name for name in choices if plain(name) == wanted]
    return found[0] if len(found) == 1 else None


def column_name(name: str) -> str:
    """The name under which a column is kept, since `subject` is taken by the ids."""
    return "subject_column" if name == "subject" else name


@lru_cache(maxsize=2**16)
def _meaning(name: str) -> str:
    return "fsid" if _TABLE_CORNER.fullmatch(name) else fold(name)


def evident(kind: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that evidently hold `kind`, a key of `EVIDENT`, the likeliest first."""
    order = EVIDENT[kind]
    found = [(order.index(key), name) for name in names if (key := _meaning(name)) in order]
    return [name for _, name in sorted(found)]


def is_covariate(name: str) -> bool:
    """Whether a column of this name is about the person or the row, and not the brain."""
    key = _meaning(name)
    if key in _ALL_EVIDENT or key in _ROW_COUNTERS:
        return True
    return any(_ABOUT_THE_PERSON.fullmatch(word) for word in words(name))
