"""Turns blocks into HTML, and writes their figures and tables as files."""

from __future__ import annotations

import base64
import codecs
import gzip
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup

from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.plotting import export
from cortexlearn.record.layout import FIGURES, TABLES
from cortexlearn.report import glossary
from cortexlearn.report.blocks import Block, Choice, Fold, Note, Picture, Table


@cache
def template(name: str) -> jinja2.Template:
    """One of the report's templates, which escape all text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"explained": glossary.explained, "anchor": glossary.anchor}
    return environment.get_template(name, globals={"glossary": glossary.GLOSSARY})


def slugs(words: str) -> Iterator[str]:
    """A name that is safe in a link and on any file system, and then the same with 2, 3, ..."""
    slug = "-".join(re.findall("[a-z0-9]+", words.lower()))[:100] or "unnamed"
    return itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(2)))


def _show(macro: str, *arguments: object) -> Markup:
    return Markup(getattr(template("blocks.html").module, macro)(*arguments))


@dataclass(frozen=True)
class Writer:
    """Writes one part of the page. `prefix` starts its files' names, and `salt` its SVG ids."""

    prefix: str
    salt: str
    folder: Path | None
    _figures: Iterator[int] = field(default_factory=itertools.count)

    def html(self, blocks: Iterable[Block]) -> Markup:
        """The blocks as HTML. Tables with no rows and folds with no blocks are left out."""
        return Markup().join(map(self._block, blocks))

    def _block(self, block: Block) -> Markup:
        match block:
            case Note():
                return _show("note", block)
            case Picture():
                return self._picture(block)
            case Table(rows=[_, *_]):
                return self._table(block)
            case Fold() if inside := self.html(block.blocks):
                return _show("fold", block.title, inside)
            case Choice():
                return self._choice(block)
        return Markup()

    def _choice(self, choice: Choice) -> Markup:
        """The later views are compressed, and the page's script unpacks one when it is chosen."""
        (_, first), *others = choice.views.items()
        shown, packed = self.html(first), []
        for name, blocks in others:
            view = replace(self, prefix=f"{self.prefix} {name}", folder=None).html(blocks)
            packed.append(base64.b64encode(gzip.compress(view.encode(), 4, mtime=0)).decode())
        return _show("choice", choice, shown, packed) if packed else shown

    def _picture(self, picture: Picture) -> Markup:
        svg = export.Svg(picture.figure, f"{self.salt} {next(self._figures)}")
        path = self._new_file(FIGURES, f"{self.prefix} {picture.name}", ".svg")
        if self.folder:
            path.write_text(svg.document(), "utf-8")
            export.write_png(picture.figure, path.with_suffix(".png"))
        return _show("figure", picture, Markup(svg.inline()), path.stem, svg.credited)

    def _table(self, table: Table) -> Markup:
        path = self._new_file(TABLES, f"report {self.prefix} {table.name}", ".csv")
        if self.folder:
            rows = [{**row, **({"Note": table.mark} if table.mark else {})} for row in table.rows]
            flat = [[text.replace("\n", " ") for text in row.values()] for row in rows]
            write_csv(pd.DataFrame(flat, columns=[h.replace("\n", " ") for h in rows[0]]), path)
            path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())  # or Excel garbles ± and −
        return _show("table", table, path.stem)

    def _new_file(self, subfolder: str, words: str, ending: str) -> Path:
        """Claim a name by creating the file, since other processes write beside this one."""
        names = slugs(words)
        while self.folder:
            path = self.folder / subfolder / f"{next(names)}{ending}"
            path.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path
        return Path(next(names))
