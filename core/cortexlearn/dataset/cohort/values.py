"""Tells which spellings of a value mean the same, and reads sides and ages."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import fold, spelling_key, words
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.cohort.ranges import read_range


def _vocabulary(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, text in meanings.items() for word in text.split()}


_SEXES = _vocabulary(
    male="m male man men boy männlich masculin homme",
    female="f w female woman women girl weiblich féminin femme",
)
_SIDES = _vocabulary(lh="l lh lt left links gauche", rh="r rh rt right rechts droit droite")
_ANSWERS = _vocabulary(
    yes="y yes t true 1 ja oui present checked", no="n no f false 0 nein non absent unchecked"
)
_UNKNOWN = re.compile(
    r"unk|unknown|missing|n[dk]|not(known|recorded|reported|available|applicable|done|stated)"
)
_NEITHER = re.compile(
    r"[abdoux]|other|diverse|nonbinary|ambi(dextrous)?|mixed|bi|bil|bilat(eral)?|both|lr|rl|"
    r"unclear|uncertain|undetermined|indeterminate|none|neither|midline|generali[sz]ed"
)
_JOINER = re.compile(r"(?<=[^\W\d])[-_](?=\w)|(?<=\w)[-_](?=[^\W\d])")
_GENOTYPE = re.compile(r"([A-Za-z])\1", re.IGNORECASE)

_MOST_CODES = 5
OLDEST = 120
_AGE_CODES = 4
"""More distinct values than this above `OLDEST` are no codes, but ages in another unit."""


def is_unknown(text: str) -> bool:
    """Whether the text says in words that the value is missing."""
    return _UNKNOWN.fullmatch(fold(text)) is not None


def meanings(texts: Iterable[str | None], role: str | None = None) -> dict[str, str]:
    """A key for each distinct text, which is the same for spellings of one value.

    Letter case, spaces, hyphens and the way that a number or range is written never matter. `M`
    and `male`, `L` and `left`, or `1`, `TRUE` and `yes` are one only in a column of such answers.
    """
    keys = {text: _meaning(text, role) for text in set(texts) if text}
    if role == "site":
        return keys
    answers = {key for key in keys.values() if not (_NEITHER.fullmatch(key) or is_unknown(key))}
    for synonyms in (_SEXES, _SIDES, _ANSWERS):
        said = {synonyms.get(answer) for answer in answers}
        if role == "sex" or said == set(synonyms.values()):
            return {text: synonyms.get(key, key) for text, key in keys.items()}
    return keys


def _meaning(text: str, role: str | None) -> str:
    if (span := read_range(text)) is not None:
        return " to ".join(f"{end:.15g}" for end in dict.fromkeys(span))
    if role is None and _GENOTYPE.fullmatch(text):  # `AA`, `Aa` and `aa` differ
        return text
    return _JOINER.sub("", spelling_key(text))


def commonest_spellings(texts: Sequence[str | None], role: str | None) -> dict[str, str]:
    """For each distinct text, the commonest of the spellings that mean the same."""
    counts, keys = Counter(texts), meanings(texts, role)
    chosen: dict[str, str] = {}
    return {
        text: chosen.setdefault(keys[text], text)
        for text in sorted(keys, key=lambda text: (-counts[text], text))
    }


def check_sexes(column: str, texts: Iterable[str | None]) -> None:
    """Refuse sexes that are numbers for some people and words for others."""
    keys = set(meanings(texts, "sex").values())
    if len(codes := sorted(filter(str.isdigit, keys))) > 1 and keys & {"male", "female"}:
        raise InputError(
            f"'{column}' gives some sexes in words and others as the codes {listing(codes)}",
            f'Say what the codes mean under [columns], as in sex = {{ from = "{column}", map = '
            '{ male = ["M", 1], female = ["F", 2] } }.',
        )


def read_sides(column: str, texts: Sequence[str | None], neutral: Iterable[str] = ()) -> Array:
    """Each value as "lh" or "rh", and None where it is bilateral, unknown or one of `neutral`."""
    sides: dict[str | None, str | None] = dict.fromkeys([None, *neutral])
    for text in set(filter(None, texts)):
        named = {_SIDES[word] for word in words(text) if word in _SIDES}
        if named or _NEITHER.fullmatch(fold(text)) or is_unknown(text):
            sides[text] = named.pop() if len(named) == 1 else None
    if unread := sorted(map(repr, set(texts) - set(sides))):
        raise InputError(
            f"the `side` column '{column}' holds {listing(unread)}, which is not left or right",
            f'Say what it means under [columns]: side = {{ from = "{column}", map = '
            "{ left = [...], right = [...], missing = [...] } }.",
        )
    return np.array([sides[text] for text in texts], object)


def is_continuous(texts: Iterable[str | None]) -> bool:
    """Whether a column is numbers throughout, and too many to be codes of groups."""
    spans = [read_range(text) for text in set(texts) if text]
    return len(spans) > _MOST_CODES and all(span and span.low == span.high for span in spans)


def possible_ages(ages: Floats) -> Floats:
    """Ages with NaN for the codes that stand for missing, such as -1 and 999."""
    ages = np.where(ages < 0, np.nan, ages)
    if len(np.unique(ages[ages > OLDEST])) > _AGE_CODES:
        return ages
    others = ages[(ages > 0) & (ages != 99) & (ages <= OLDEST)]
    # 0 and 99 are ages among infants and the old, and codes elsewhere.
    codes = (ages == 0) & (others.min(initial=OLDEST) >= 4)
    codes |= (ages == 99) & (others.max(initial=0) < 70)
    return np.where(codes | (ages > OLDEST), np.nan, ages)
