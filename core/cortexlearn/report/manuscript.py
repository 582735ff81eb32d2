"""The methods as text with references, as Markdown and as BibTeX."""

from __future__ import annotations

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from cortexlearn._utils.citations import Citation
from cortexlearn.report.blocks import Paragraph

_MARKDOWN = str.maketrans({mark: f"\\{mark}" for mark in "\\`*_[]<>$&"} | {"\n": " "})
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_"} | {"\\": r"\textbackslash ", "{": "(", "}": ")"}
)


class Manuscript:
    """The text of each paragraph by its title, and the works that they cite."""

    def __init__(self, paragraphs: Iterable[Paragraph]) -> None:
        self._cited: set[Citation] = set()
        texts = ((p.title, " ".join(self._sentences(p.sentences))) for p in paragraphs)
        self.paragraphs = [(title, text) for title, text in texts if text]
        self.citations = sorted(self._cited, key=lambda work: (work.short.casefold(), work.title))

    def _sentences(self, items: Iterable[str | Citation]) -> list[str]:
        sentences: list[str] = []
        for _, run in groupby(items, type):
            same = list(dict.fromkeys(run))
            sentences += [item for item in same if isinstance(item, str)]
            if works := [item for item in same if isinstance(item, Citation)]:
                self._cited.update(works)
                cited = "; ".join(work.short for work in works)
                sentences[-1] = f"{sentences[-1].removesuffix('.')} ({cited})."
        return sentences

    @property
    def references(self) -> list[str]:
        """Each cited work in full."""
        return [
            f"{_authors(work)} ({work.year}). {_stopped(work.title)} {_stopped(work.journal)}"
            + f" https://doi.org/{work.doi}" * bool(work.doi)
            for work in self.citations
        ]

    @property
    def markdown(self) -> str:
        """The paragraphs and the references."""
        parts = [f"## {title}\n\n{text.translate(_MARKDOWN)}" for title, text in self.paragraphs]
        listed = "\n".join(f"- {line.translate(_MARKDOWN)}" for line in self.references)
        return "\n\n".join(["# Methods", *parts, "## References", listed]) + "\n"

    @property
    def bibtex(self) -> str:
        """The references, with keys such as `li2018`."""
        return "\n".join(self._entries())

    def _entries(self) -> Iterator[str]:
        used: Counter[str] = Counter()
        for work in self.citations:
            family = unicodedata.normalize("NFKD", work.short.split()[0]).lower()
            key = "".join(c for c in family if c in string.ascii_lowercase) + str(work.year)
            used[key] += 1
            fields = {
                "author": work.authors.translate(_LATEX),
                "title": f"{{{work.title.translate(_LATEX)}}}",  # braced, to keep its capitals
                "journal": work.journal.translate(_LATEX),
                "year": work.year,
                "doi": work.doi,
            }
            lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
            yield f"@article{{{key}{f'-{used[key]}' * (used[key] > 1)},\n{lines}}}\n"


def _authors(work: Citation) -> str:
    names = [name.replace(",", "") for name in work.authors.split(" and ")]
    return ", ".join(names).replace(", others", " et al.")


def _stopped(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
