"""Assembles the page from the sections' items, and puts it and its files in the results folder."""

from __future__ import annotations

import base64
import codecs
import gzip
import itertools
import re
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.persistence.folder import publishing_report
from cortexlearn.plotting import export
from cortexlearn.plotting.canvas import style
from cortexlearn.record.layout import FIGURES, PAGE, TABLES
from cortexlearn.report import glossary
from cortexlearn.report.blocks import (
    Answer,
    Block,
    Chapter,
    Choice,
    Fold,
    Item,
    Note,
    Paragraph,
    Part,
    Picture,
    Table,
)
from cortexlearn.report.manuscript import Manuscript
from cortexlearn.report.sections import SECTIONS
from cortexlearn.report.sections.overview import heading
from cortexlearn.results import Results


def write(results: Results, folder: Path) -> Path:
    """Draw everything aside, then move it into place, so that a failure changes nothing."""
    with publishing_report(folder) as draft:
        items = (item for contents in SECTIONS for item in contents(results))
        (draft / PAGE).write_text(render(*heading(results), items, draft), "utf-8")
    return folder / PAGE


def render(title: str, subtitle: str, items: Iterable[Item], folder: Path | None = None) -> str:
    """The page as HTML. With a `folder`, its figures, tables and methods are also written there."""
    # Compressing a PNG takes a third of a figure's time, and can go on beside the next one.
    with style(), ThreadPoolExecutor(1) as compressor:
        draft, listed = _Draft(compressor), list(items)
        parts = [
            _Shown(part, draft.unique("", f"{part.chapter.name} {part.title}"), html)
            for part in listed
            if isinstance(part, Part) and (html := draft.blocks(part.blocks, part.prefix, folder))
        ]
        links = {shown.part.prefix: shown.anchor for shown in parts[::-1] if shown.part.prefix}
        answers = [
            (answer, links.get(answer.prefix), draft.blocks(pictures, answer.prefix, folder))
            for answer in listed
            if isinstance(answer, Answer)
            for pictures in [[answer.picture] if answer.picture else []]
        ]
        for saving in draft.saving:
            saving.result()
    manuscript = Manuscript(item for item in listed if isinstance(item, Paragraph))
    if folder:
        (folder / "methods.md").write_text(manuscript.markdown, "utf-8")
        (folder / "methods.bib").write_text(manuscript.bibtex, "utf-8")
    chapters = {
        chapter: own
        for chapter in Chapter
        if (own := [shown for shown in parts if shown.part.chapter is chapter])
        or (chapter is Chapter.METHODS and manuscript.paragraphs)
    }
    return _template("report.html").render(
        title=title,
        subtitle=subtitle,
        answers=answers,
        chapters=chapters,
        manuscript=manuscript,
        terms=export.freesurfer_terms(),
    )


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"explained": glossary.explained, "anchor": glossary.anchor}
    return environment.get_template(name, globals={"glossary": glossary.GLOSSARY})


def _show(macro: str, *arguments: object) -> Markup:
    return Markup(getattr(_template("blocks.html").module, macro)(*arguments))


class _Shown(NamedTuple):
    part: Part
    anchor: str
    html: Markup


class _Draft:
    """Turns blocks into HTML, and writes their files under names that do not collide."""

    def __init__(self, compressor: ThreadPoolExecutor) -> None:
        self._compressor = compressor
        self._taken: set[str] = set()
        self.saving: list[Future[None]] = []

    def blocks(self, blocks: Iterable[Block], prefix: str, folder: Path | None) -> Markup:
        return Markup().join(self._block(block, prefix, folder) for block in blocks)

    def _block(self, block: Block, prefix: str, folder: Path | None) -> Markup:
        match block:
            case Note():
                return _show("note", block)
            case Picture():
                return self._picture(block, prefix, folder)
            case Table(rows=[_, *_]):
                return self._table(block, prefix, folder)
            case Fold() if inside := self.blocks(block.blocks, prefix, folder):
                return _show("fold", block.title, inside)
            case Choice():
                return self._choice(block, prefix, folder)
        return Markup()

    def _choice(self, choice: Choice, prefix: str, folder: Path | None) -> Markup:
        """The later views are compressed, and the page's script unpacks one when it is chosen."""
        (_, first), *others = choice.views.items()
        shown = self.blocks(first, prefix, folder)
        views = (self.blocks(blocks, f"{prefix} {name}", None) for name, blocks in others)
        packed = [base64.b64encode(gzip.compress(v.encode(), 5, mtime=0)).decode() for v in views]
        return _show("choice", choice, shown, packed) if packed else shown

    def _picture(self, picture: Picture, prefix: str, folder: Path | None) -> Markup:
        file = self.unique(f"{FIGURES}/", f"{prefix} {picture.name}")
        svg = export.Svg(picture.figure, salt=file)
        if folder:
            (folder / FIGURES).mkdir(exist_ok=True)
            (folder / f"{file}.svg").write_text(svg.document(), "utf-8")
            save = export.png_writer(picture.figure)
            self.saving.append(self._compressor.submit(save, folder / f"{file}.png"))
        return _show("figure", picture, Markup(svg.inline()), Path(file).name, svg.credited)

    def _table(self, table: Table, prefix: str, folder: Path | None) -> Markup:
        file = self.unique(f"{TABLES}/", f"report {prefix} {table.name}")
        if folder:
            marked = {"Note": table.mark} if table.mark else {}
            rows = [{**row, **marked} for row in table.rows]
            flat = [[text.replace("\n", " ") for text in row.values()] for row in rows]
            (folder / TABLES).mkdir(exist_ok=True)
            path = folder / f"{file}.csv"
            write_csv(pd.DataFrame(flat, columns=[h.replace("\n", " ") for h in rows[0]]), path)
            path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())  # or Excel garbles ± and −
        return _show("table", table, Path(file).name)

    def unique(self, start: str, words: str) -> str:
        """A name that is safe in a link and on any file system, and not yet used."""
        slug = "-".join(re.findall("[a-z0-9]+", words.lower()))[:100] or "unnamed"
        names = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(2)))
        name = next(start + name for name in names if start + name not in self._taken)
        self._taken.add(name)
        return name
