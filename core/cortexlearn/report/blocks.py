"""What a page is made of. All text here is plain, and the template escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Note:
    """A paragraph; a `caution` stands out."""

    text: str
    caution: bool = False


@dataclass(frozen=True)
class Picture:
    """A figure. `name` goes into its files' names."""

    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Table:
    """Rows of text by heading. The first `labels` columns name the row, and the rest are numbers.

    A `folded` table opens on a click. `lead` sets the first row in bold.
    """

    name: str
    title: str
    caption: str
    rows: Sequence[Mapping[str, str]]
    labels: int = 1
    folded: bool = False
    lead: bool = False


Block: TypeAlias = Note | Picture | Table


@dataclass(frozen=True)
class Chapter:
    """Blocks by subheading. They are made as they are read, so figures do not pile up."""

    title: str
    subtitle: str
    parts: Mapping[str, Iterable[Block]]
