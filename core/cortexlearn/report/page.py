"""Assemble the page from its sections, and put it and its files in the results folder."""

from __future__ import annotations

import codecs
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
import pandas as pd

from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.plotting.canvas import COLUMN, DPI, render, styled
from cortexlearn.record.layout import FIGURES, PAGE, TABLES
from cortexlearn.report.blocks import Block, Chapter, Note, Picture, Table
from cortexlearn.report.files import publish
from cortexlearn.report.reading import Contrast, Study
from cortexlearn.report.sections import cohort, overview, performance
from cortexlearn.report.sections.diagnostics import diagnostics
from cortexlearn.report.sections.features import features
from cortexlearn.report.sections.methods import methods
from cortexlearn.results import Results


def write(results: Results, folder: Path) -> Path:
    """Draw everything aside, then move it into place, so that a failure changes nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".report-", dir=folder) as scratch, styled():
        # Compressing a PNG takes a third of a figure's time, and can go on beside the next one.
        with ThreadPoolExecutor(1) as compressor:
            draft = _Draft(Path(scratch), compressor)
            (draft.folder / PAGE).write_text(_html(Study(results), draft), "utf-8")
            draft.wait()
        publish(draft.folder, folder)
    return folder / PAGE


def _contrast_chapter(contrast: Contrast) -> Chapter:
    parts = {
        "Demographics": cohort.demographics(contrast),
        "Performance": performance.pipelines(contrast),
        "Predictions": diagnostics(contrast),
        "Audit": performance.audit(contrast),
        "Features": features(contrast),
        "Group differences": cohort.differences(contrast),
    }
    return Chapter(contrast.name, overview.groups(contrast), parts)


def _html(study: Study, draft: _Draft) -> str:
    whole = {"Subject flow": cohort.flow(study), "Group means": cohort.group_means(study)}
    contrasts = [draft.chapter(_contrast_chapter(c), c.name) for c in study.contrasts]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        verdict=overview.verdict(study),
        answers=zip(map(overview.answer, study.contrasts), contrasts, strict=True),
        checks=overview.checks(study),
        chapters=[
            *contrasts,
            draft.chapter(Chapter("Cohort", "", whole)),
            draft.chapter(Chapter("Methods", "", {"": methods(study)})),
        ],
        version=study.run["versions"]["cortexlearn"],
    )


class _Draft:
    """Numbers the blocks, writes their files, and gives what the template shows of them."""

    def __init__(self, folder: Path, compressor: Executor) -> None:
        self.folder, self._compressor = folder, compressor
        self._saving: Future[None] | None = None
        self._numbers: Counter[str] = Counter()
        self._taken = {"#summary", "#tip"}
        for name in (FIGURES, TABLES):
            (folder / name).mkdir()

    def wait(self) -> None:
        """Let the last PNG be saved, or raise what stopped it."""
        if self._saving:
            self._saving.result()

    def chapter(self, chapter: Chapter, prefix: str = "") -> dict[str, Any]:
        """A chapter without its empty parts. `prefix` starts the names of its files."""
        anchor = self._unique("#", chapter.title)
        stem = anchor[1:] if prefix else ""
        parts = [
            {"title": title, "link": self._unique("#", f"{anchor} {title}"), "blocks": shown}
            for title, blocks in chapter.parts.items()
            if (shown := [item for block in blocks for item in self._block(block, stem)])
        ]
        return {
            "title": chapter.title,
            "subtitle": chapter.subtitle,
            "link": anchor,
            "parts": parts,
        }

    def _block(self, block: Block, stem: str) -> Iterator[dict[str, Any]]:
        if isinstance(block, Note):
            yield {"kind": "note", "block": block}
        elif isinstance(block, Picture):
            yield self._numbered("figure", block) | self._picture(block, stem)
        elif block.rows:
            yield self._numbered("table", block) | self._table(block, stem)

    def _numbered(self, kind: str, block: Block) -> dict[str, Any]:
        self._numbers[kind] += 1
        return {"kind": kind, "block": block, "number": self._numbers[kind]}

    def _picture(self, picture: Picture, stem: str) -> dict[str, Any]:
        file = self._unique(f"{FIGURES}/", f"{stem} {picture.name}")
        svg, image = render(picture.figure, file)
        (self.folder / f"{file}.svg").write_text(svg, "utf-8")
        self.wait()
        png = self.folder / f"{file}.png"
        self._saving = self._compressor.submit(image.save, png, dpi=(DPI, DPI), compress_level=3)
        small = picture.figure.get_figwidth() <= COLUMN
        about = {"title": picture.title, "caption": picture.caption}  # lets go of the figure
        inline = re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2)
        return {"block": about, "file": f"{file}.svg", "svg": inline, "small": small}

    def _table(self, table: Table, stem: str) -> dict[str, Any]:
        file = self._unique(f"{TABLES}/", f"report {stem} {table.name}") + ".csv"
        flat = [[text.replace("\n", " ") for text in row.values()] for row in table.rows]
        path = self.folder / file
        write_csv(pd.DataFrame(flat, columns=[h.replace("\n", " ") for h in table.rows[0]]), path)
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())  # or Excel garbles ± and −
        return {"file": file}

    def _unique(self, prefix: str, words: str) -> str:
        """A name that is safe in a link and on any file system, and not yet used."""
        slug = "-".join(re.findall("[a-z0-9]+", words.lower()))[:80] or "unnamed"
        names = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(2)))
        name = next(prefix + name for name in names if prefix + name not in self._taken)
        self._taken.add(name)
        return name
