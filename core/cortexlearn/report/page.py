"""Assembles the page from the sections' items, and puts it and its files in the results folder."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from cortexlearn.execution.local import run_locally
from cortexlearn.execution.workload import Work, Workload
from cortexlearn.persistence.folder import publishing_report
from cortexlearn.plotting.canvas import style
from cortexlearn.plotting.export import freesurfer_terms
from cortexlearn.record.layout import PAGE
from cortexlearn.report.blocks import Answer, Chapter, Item, Paragraph, Part
from cortexlearn.report.manuscript import Manuscript
from cortexlearn.report.markup import Writer, slugs, template
from cortexlearn.report.sections import SECTIONS
from cortexlearn.report.sections.overview import heading
from cortexlearn.results import Results


def write(results: Results, folder: Path, jobs: int) -> Path:
    """Draw everything aside, then move it into place, so that a failure changes nothing."""
    with publishing_report(folder) as draft:
        drawing = _Drawing(
            lambda: (item for section in SECTIONS for item in section(results)), draft
        )
        (draft / PAGE).write_text(_html(*heading(results), drawing, jobs), "utf-8")
    return folder / PAGE


def render(title: str, subtitle: str, items: Iterable[Item]) -> str:
    """A page of any items as HTML. No file is written."""
    return _html(title, subtitle, _Drawing(lambda: items, None), jobs=1)


class _Drawing(Workload[int]):
    """A task for each answer and each part, which gives its HTML and writes its files."""

    def __init__(self, contents: Callable[[], Iterable[Item]], folder: Path | None) -> None:
        self._contents, self.folder = contents, folder

    def __reduce__(self) -> tuple[Any, ...]:  # generators cannot be sent, so a worker makes its own
        return _Drawing, (self._contents, self.folder)

    @cached_property
    def items(self) -> list[Item]:
        return list(self._contents())

    @cached_property
    def drawn(self) -> list[Answer | Part]:
        return [item for item in self.items if not isinstance(item, Paragraph)]

    @cached_property
    def _file_prefixes(self) -> dict[str, str]:
        return _distinct(item.prefix for item in self.drawn if item.prefix)

    def tasks(self) -> list[int]:
        slow = [
            getattr(i, "chapter", None) in (Chapter.DRIVERS, Chapter.RESULTS) for i in self.drawn
        ]
        return sorted(range(len(slow)), key=lambda task: not slow[task])

    def seconds(self, task: int) -> float:
        return 0.3

    def run(self, task: int, parts: Sequence[int]) -> list[str]:
        item = self.drawn[task]
        blocks = item.blocks if isinstance(item, Part) else filter(None, [item.picture])
        prefix = self._file_prefixes.get(item.prefix, "")
        with style():
            return [Writer(prefix, str(task), self.folder).html(blocks)]


def _distinct(texts: Iterable[str]) -> dict[str, str]:
    """A slug of its own for each text, although some may differ only in what a slug drops."""
    named: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        named[text] = next(slug for slug in slugs(text) if slug not in named.values())
    return named


class _Shown(NamedTuple):
    part: Part
    anchor: str
    html: Markup


def _html(title: str, subtitle: str, drawing: _Drawing, jobs: int) -> str:
    with style():
        manuscript = Manuscript(item for item in drawing.items if isinstance(item, Paragraph))
    if drawing.folder:
        (drawing.folder / "methods.md").write_text(manuscript.markdown, "utf-8")
        (drawing.folder / "methods.bib").write_text(manuscript.bibtex, "utf-8")
    html: dict[int, Markup] = {}
    queue = deque(Work(0, task, [0]) for task in drawing.tasks())
    run_locally([drawing], queue, jobs, lambda work, done: html.update({work.task: Markup(*done)}))

    drawn = [(item, html[task]) for task, item in enumerate(drawing.drawn)]
    parts = [
        _Shown(item, next(slugs(f"part {number} {item.title}")), text)
        for number, (item, text) in enumerate(drawn)
        if isinstance(item, Part) and text
    ]
    links = {shown.part.prefix: shown.anchor for shown in reversed(parts) if shown.part.prefix}
    chapters = {
        chapter: own
        for chapter in Chapter
        if (own := [shown for shown in parts if shown.part.chapter is chapter])
        or (chapter is Chapter.METHODS and manuscript.paragraphs)
    }
    return template("report.html").render(
        title=title,
        subtitle=subtitle,
        answers=[(it, links.get(it.prefix), text) for it, text in drawn if isinstance(it, Answer)],
        chapters=chapters,
        manuscript=manuscript,
        terms=freesurfer_terms(),
    )
