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

_USUAL_NAMES = {
    kind: tuple(names.split())
    for kind, names in {
        "id": "subject participantid subjectid subjid fsid subid fileid scanid id participant subj "
        "sub subjects subjectname subjectkey srcsubjectid patientid ptid rid eid caseid pid names "
        "recordid mriid mrid imageid filename iid subjectnumber subjectcode subjno patno naccid "
        "bidsid",
        "label": "group diagnosis dx dxgroup label class diagnosticgroup researchgroup condition "
        "diag dxbl groupname clinicaldiagnosis casecontrol status target outcome y",
        "person": "person fsidbase personid subjectcolumn participantid subjectid subjid "
        "participant patientid ptid rid individualid subjectkey srcsubjectid recordid",
        "family": "familyid famid fid",
        "session": "sessionid session ses visit viscode eventname timepoint visitid visitcode "
        "visitnumber visitno visitnum visitlabel visitname sessionlabel viscode2 wave",
        # The numbers are UK Biobank's fields, as its three kinds of export write them.
        "age": "age ageatscan ageyears ageyrs ageinyears ageinyrs scanage ageatmri interviewage "
        "ptage naccage visitage ageatvisit alter edad 2100320 f2100320 p21003i2",
        "sex": "sex gender ptgender sexmf mf biologicalsex geschlecht sexe sexo 3100 f3100 p31",
        "site": "site siteid sitename centre center scansite scanner 5420 f5420 p54i2",
        "batch": "datasource",
    }.items()
}
"""Folded column names by what they hold, the likeliest first."""

_NAMING = "id|name|code|number|num|no|nr|label|type"
_SCANNING = "mri?|scan(ning)?|imag(e|ing)|acq(uisition)?"
_WORDS_OF_NAMES = {
    kind: (re.compile(f"({head})({others})?"), re.compile(others))
    for kind, (head, others) in {
        "family": (
            "family|fam|twins?|twinpair|sib(ship|lings?)?|pair|pedigree|household|kinship|kindred|"
            "mother|father",
            f"{_NAMING}|rel|group",
        ),
        "age": (
            "age",
            f"{_SCANNING}|at|in|of|time|bl|base(line)?|visit|session|exam|assessment|interview|"
            "enroll?ment|recruitment|inclusion|entry|consent|screening|test(ing)?|v|tp?|"
            "current|subject|participant|patient|demo|y|yrs?|years?|mos?|"
            "months?|weeks?|days?|binned|bins?|range|band|group|cat(egory)?",
        ),
        "sex": (
            "sex|gender",
            f"{_NAMING}|at|birth|assigned|biological|subject|participant|patient|demo|m|f",
        ),
        "site": (
            "site|centre|center|hospital|clinic|institut(e|ion)|scanner|manufacturers?|vendor|"
            "machine|magnet|device|station|coil|tesla|strength|(field|fld)streng(th)?|dataset",
            f"{_NAMING}|{_SCANNING}|model|make|brand|serial|software|versions?|magnetic|field|t|"
            "head|study|data|source|recruit(ment|ing)|assessment|location|l",
        ),
        "batch": (
            "batch|cohort|study|project|protocol|sequence|database",
            f"{_NAMING}|{_SCANNING}|data",
        ),
    }.items()
}
"""Other names are evident by their words: one that says what is held, and any that qualify it.

So `MRI_scanner_model` is a site, and `lesion_site` and `age_at_onset` are no site and no age.
"""

_CONTROL_WORD = re.compile(
    r"controls?|controles?|kontrollen?|ctrls?|ctl|ctr|cnt|cntr?l|con|cont|hcs?|hvs?|cn|cu|nci?|"
    r"nl|nml|nor|nt|nv|hoa|[oy]hc|gesunde?|sains?|"
    r"td|tdc|healthy\w*|normals?|norm|(neuro)?typical|unaffected|unimpaired|volunteers?|comparison"
)
_ABSENCE_WORD = re.compile(
    r"negative|neg|non\w*|no|not|without|absent|false|reference|baseline|placebo|sham"
)

_ABOUT_THE_PERSON = re.compile(
    r"age|sex|gender|site|scanner|dx|sdx|diagnosis|group|label|id|date|handedness|education|"
    r"family|batch|cohort|visit|session|unnamed"
)
_ALL_USUAL = frozenset(name for names in _USUAL_NAMES.values() for name in names)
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
    """Find the one group or column that a typed name means, across letter case and padding.

    Parameters
    ----------
    typed : str
        The name as the user wrote it.
    names : iterable of str
        The names that there are.

    Returns
    -------
    str or None
        The name that is meant, or None if there is none or more than one.

    Examples
    --------
    >>> match_name("left tle", ["Left TLE", "control"])
    'Left TLE'
    """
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
    """Those of `names` that evidently hold `kind`, such as "id" or "age", the likeliest first."""
    usual = _USUAL_NAMES[kind]
    found = []
    for name in names:
        if (key := _meaning(name)) in usual:
            found.append((usual.index(key), name))
        elif kind in _WORDS_OF_NAMES and _is_worded_as(kind, name):
            found.append((len(usual) + len(words(name)), name))
    return [name for _, name in sorted(found)]


def _is_worded_as(kind: str, name: str) -> bool:
    head, qualifier = _WORDS_OF_NAMES[kind]
    parts = words(name)
    return any(map(head.fullmatch, parts)) and all(
        head.fullmatch(word) or qualifier.fullmatch(word) for word in parts
    )


def control_likeness(group: str) -> int:
    """2 for a name such as `healthy`, 1 for one such as `no_aura`, `MRI-` or `0`, and else 0."""
    parts = words(group)
    if any(map(_CONTROL_WORD.fullmatch, parts)):
        return 0 if parts[0] in ("non", "not") else 2
    absent = any(map(_ABSENCE_WORD.fullmatch, parts)) or group.endswith(("-", "−"))
    return int(absent or group.casefold() in ("0", "c", "co", "h", "n", "nd"))


def controls_last(groups: Iterable[str]) -> list[str]:
    """The distinct groups in alphabetical order, with control-like ones at the end."""
    return sorted(set(groups), key=lambda group: (control_likeness(group), group.casefold(), group))


def is_covariate(name: str) -> bool:
    """Whether a column of this name is about the person or the row, and not the brain."""
    key = _meaning(name)
    if key in _ALL_USUAL or key in _ROW_COUNTERS:
        return True
    return any(_ABOUT_THE_PERSON.fullmatch(word) for word in words(name))
