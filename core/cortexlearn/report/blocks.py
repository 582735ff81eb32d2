"""What a page is made of. All text here is plain, and the template escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from matplotlib.figure import Figure

from cortexlearn._utils.citations import Citation


class Chapter(StrEnum):
    """The chapters that follow the summary, in the order of a paper."""

    COHORT = "Cohort"
    RESULTS = "Results"
    DRIVERS = "What drives the results"
    CHECKS = "Checks"
    METHODS = "Methods"


@dataclass(frozen=True)
class Note:
    """A paragraph. A `caution` stands out."""

    text: str
    caution: bool = False


@dataclass(frozen=True)
class Picture:
    """A figure. `name` goes into the names of its files."""

    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Table:
    """Rows of text by heading. The first `labels` columns name the row, and the rest are numbers.

    A `folded` table opens on a click. The rows numbered in `bold` are set in bold. A `mark` is a
    warning that stays with the table when it is copied or saved.
    """

    name: str
    title: str
    caption: str
    rows: Sequence[Mapping[str, str]]
    labels: int = 1
    folded: bool = False
    bold: Sequence[int] = ()
    mark: str = ""


@dataclass(frozen=True)
class Fold:
    """Detail that opens on a click."""

    title: str
    blocks: Iterable[Block]


@dataclass(frozen=True)
class Choice:
    """Views of which a menu shows one. Only the first is also written to files.

    Menus of one `group` have the same options, and change together.
    """

    label: str
    group: str
    views: Mapping[str, Iterable[Block]]


Block: TypeAlias = Note | Picture | Table | Fold | Choice


class Gauge(NamedTuple):
    """A score with its interval and its chance level, on a scale from 0 to 1."""

    text: str
    label: str
    value: float
    low: float
    high: float
    chance: float


@dataclass(frozen=True)
class Answer:
    """A card of the summary. `verdict` is a few words, and `positive` says that they are a finding.

    `prefix` is that of the part which the card links to.
    """

    question: str
    answer: str
    verdict: str = ""
    positive: bool = False
    remarks: Sequence[str] = ()
    gauge: Gauge | None = None
    picture: Picture | None = None
    prefix: str = ""


@dataclass(frozen=True)
class Part:
    """A headed part of a chapter. `prefix` starts the names of its files.

    The blocks are made as they are read, so that figures do not pile up in memory.
    """

    chapter: Chapter
    title: str
    blocks: Iterable[Block]
    prefix: str = ""


@dataclass(frozen=True)
class Paragraph:
    """Prose for the methods. A citation goes at the end of the sentence before it."""

    title: str
    sentences: Iterable[str | Citation]


Item: TypeAlias = Answer | Part | Paragraph
