"""Splits a column's name into its region, side, measure and unit, in any order and spelling."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from cortexlearn._utils.names import fold, words
from cortexlearn.anatomy.vocabulary import (
    DKT_WORDS,
    FILLER_WORDS,
    MEAN_WORDS,
    MEASURE_WORDS,
    MIDLINE,
    OTHER_VISIT_WORDS,
    PARCELS,
    REGION_WORDS,
    SIDES,
    STRUCTURES,
    TOTALS,
    UNIT_WORDS,
    WHITE_MATTER_WORDS,
    Side,
)

_WORDS = frozenset().union(
    SIDES, MEASURE_WORDS, UNIT_WORDS, DKT_WORDS, WHITE_MATTER_WORDS, OTHER_VISIT_WORDS, MEAN_WORDS,
    FILLER_WORDS,
)  # fmt: skip
# In a title such as `left_tle` or `AD_ml`, these could mean anything.
_AMBIGUOUS = frozenset(
    {"l", "r", "lt", "rt", "left", "right", "ct", "sa", "ad", "md", "rd", "cm", "um", "ml", "cc"}
)
_LONGEST = 100
_SEPARATORS = re.compile(r"[\W_]+")
_R_PREFIX = re.compile(r"^X(?=\d)")
# Without these endings, `insular` is not the right insula, nor `areas_central` a sulcus.
_ENDINGS = re.compile(r"(?<=nsula|gdala)r(?!h|ight)|(?i:(?:(?<=area|lume)|(?<=vol|roi))s(?![a-z]))")
# R and pandas mark a name that a merge repeats, or number one that a file repeats.
_MERGE_MARK = re.compile(r"([._][xy])+$")
_COPY_NUMBER = re.compile(r"\.+\d+$")
_SIDED_PARCEL = re.compile(  # Schaefer's and Glasser's
    r"\d+Networks[\W_](?P<side>[LR]H)[\W_].+?[\W_]\d+(?!\d)|(?<![a-z])(?P<letter>[LR])_[\w.-]+_ROI",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Parts:
    """What a name or a title says. `region` is FreeSurfer's name, without its side.

    `words` are the known words beside the region, such as `ctx`.
    """

    region: str | None = None
    side: Side | None = None
    measures: tuple[str, ...] = ()
    unit: tuple[str, float] | None = None
    words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, found: Iterable[str], region: str | None = None) -> Parts:
        """The meaning of some known words. Two sides, or two units, are as good as none."""
        found = frozenset(found)
        sides = {SIDES[word] for word in found if word in SIDES}
        units = {UNIT_WORDS[word] for word in found if word in UNIT_WORDS}
        measures = {MEASURE_WORDS[word] for word in found if word in MEASURE_WORDS}
        side, unit = (
            sides.pop() if len(sides) == 1 else None,
            units.pop() if len(units) == 1 else None,
        )
        return cls(region, side, tuple(sorted(measures)), unit, found)


def _plain(text: str) -> str:
    return _ENDINGS.sub("", unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=2**12)
def _known_words(key: str) -> tuple[str, ...] | None:
    """The words of a folded text, the longest first, if it is made of known words alone."""
    for end in range(len(key) if len(key) < _LONGEST else 0, 0, -1):
        if key[:end] in _WORDS and (rest := _known_words(key[end:])) is not None:
            return key[:end], *rest
    return None if key else ()


@lru_cache(maxsize=2**12)
def _split(key: str) -> tuple[str, ...] | None:
    """The first and longest region of a folded name, and the known words on both sides of it."""
    starts = [key[:end] for end in range(len(key) if len(key) < _LONGEST else 0, 0, -1)]
    for start in filter(REGION_WORDS.__contains__, starts):
        if (after := _known_words(key[len(start) :])) is not None:
            return start, *after
    for start in filter(_WORDS.__contains__, starts):
        if rest := _split(key[len(start) :]):
            return *rest, start
    return None


@cache
def _dictionaries() -> list[tuple[re.Pattern[str], dict[str, dict[str, str]]]]:
    paths = sorted(files(__package__).joinpath("dictionaries").iterdir(), key=str)
    loaded = (tomllib.loads(p.read_text("utf-8")) for p in paths if p.name.endswith(".toml"))
    return [(re.compile(tables.pop("pattern"), re.IGNORECASE), tables) for tables in loaded]


@lru_cache(maxsize=2**16)
def decode(name: str) -> str | None:
    """A cohort's coded name in plain words: "" if the code is unknown, and None if it is no code.

    Each file in `dictionaries` has a `pattern`, and a table for each of its named groups that
    needs translating.
    """
    for pattern, tables in _dictionaries():
        if match := pattern.fullmatch(name.replace(" ", "_")):
            plain = [
                tables[group].get(code.lower()) if group in tables else code
                for group, code in match.groupdict().items()
                if code
            ]
            return "" if None in plain else " ".join(filter(None, plain))
    return None


@lru_cache(maxsize=2**16)
def parse_name(name: str) -> Parts | None:
    """The parts of a name that holds a known region, and otherwise only known words."""
    text = _plain(_MERGE_MARK.sub("", _R_PREFIX.sub("", decode(name) or name)))
    unmarked = _COPY_NUMBER.sub("", text)
    if REGION_WORDS.get(fold(unmarked)) in TOTALS:
        return Parts(REGION_WORDS[fold(unmarked)])
    if found := _split(fold(text)):
        spelling, parts = found[0], Parts.of(found[1:], REGION_WORDS[found[0]])
    elif match := _SIDED_PARCEL.search(text):
        around = _known_words(fold(text.replace(spelling := match[0], "")))
        if around is None:
            return None
        region = _SEPARATORS.sub("_", spelling) if match["side"] else spelling
        parts = Parts.of([*around, (match["side"] or match["letter"]).lower()], region)
    else:
        return None
    return parts if _makes_sense(parts, spelling, text) else None


def _makes_sense(parts: Parts, spelling: str, text: str) -> bool:
    """Whether the words agree, and are not there by chance, as `LD` and `L` are in `LDL`."""
    region, sided = str(parts.region), not parts.words.isdisjoint(SIDES)
    if len(parts.measures) > 1 or (sided and (not parts.side or region in MIDLINE)):
        return False
    if region in TOTALS and (sided or parts.measures not in ((), ("volume",))):
        return False
    if region in STRUCTURES and not parts.measures and not parts.words.isdisjoint(MEAN_WORDS):
        return False  # `Left-Hippocampus_mean` is an intensity
    if len(spelling) <= 3 and spelling.isalpha():
        cells = _SEPARATORS.split(text.casefold())
        stands_alone = spelling in (*cells, *map(str.__add__, cells, cells[1:]))
        return stands_alone and (sided or region in MIDLINE or region in TOTALS)
    return sided or region in PARCELS or region in STRUCTURES or region in TOTALS


@lru_cache(maxsize=2**12)
def parse_title(title: str) -> Parts:
    """The side, measures and unit that a file's name, a sheet's name or a heading gives."""
    text = _plain(title)
    if (found := _known_words(fold(text))) is not None:
        return Parts.of(found)
    short = {*_SEPARATORS.split(text.casefold()), *words(text)} & _WORDS
    long = [word for word in _WORDS if len(word) > 4 and word in fold(text)]
    longest = {word for word in long if not any(word in other for other in long if other != word)}
    in_brackets = {fold(unit) for unit in re.findall(r"[(\[](.+?)[)\]]", text)} & UNIT_WORDS.keys()
    short = {word for word in short if len(word) <= 4}
    return Parts.of((short | longest) - _AMBIGUOUS | in_brackets)
