"""The rules for loaders."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import cloudpickle
import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.plugin.catalogue import Catalogue, Entry
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import load_target
from cortexlearn.simulate import simulated_frames, write_cohort
from cortexlearn.testing.rules import NotChecked, Rule, require

_GROUPS = {"patient": 3, "control": 3}


class LoaderTrial:
    """A loader, and a scratch folder for the files that it is tried on."""

    def __init__(self, entry: Entry[Any], folder: Path) -> None:
        self.entry, self.folder = entry, folder
        load_target(entry.component)
        self.recognises = resolve(entry.component.recognises)
        self.samples = self._write_samples()
        self.written = self.contents()

    def _write_samples(self) -> list[Path]:
        """The loader's own sample, or else the first file in a common format that it recognises."""
        home = self.folder / "samples"
        home.mkdir()
        if sample := self.entry.component.sample:
            return [Path(resolve(sample)(home))]
        return list(islice(filter(self._claims, _common_formats(home)), 1))

    def _claims(self, path: Path) -> bool:
        try:
            return bool(self.recognises(path))
        except Exception:  # as in a study; the rule on recognition reports it
            return False

    def read(self) -> list[FeatureTable]:
        if not self.samples:
            raise NotChecked("there is no file to try; give the descriptor a `sample`")
        return [read_sources(path, catalogue=Catalogue((self.entry,))) for path in self.samples]

    def contents(self) -> dict[Path, bytes]:
        paths = (self.folder / "samples").rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file()}


def _common_formats(folder: Path) -> Iterator[Path]:
    write_cohort(folder, groups=_GROUPS)
    yield folder / "subjects"
    frame = simulated_frames(groups=_GROUPS).features.filter(regex="^subject$|^lh_.*_thickness$")
    frame.to_csv(folder / "table.csv", index=False)
    frame.to_parquet(folder / "table.parquet")
    as_tool_writes = frame.rename(columns={"subject": "lh.aparc.thickness"})
    as_tool_writes.to_csv(folder / "table.txt", sep="\t", index=False)
    _write_workbook(frame, folder / "table.xlsx")
    yield from sorted(folder.glob("table.*"))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """The least that is a workbook, which spares every install a library for writing them."""
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    lines = [frame.columns, *frame.to_numpy()]
    rows = "".join(f"<row>{''.join(map(cell, line))}</row>" for line in lines)
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'
    with ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link.format(schema, "officeDocument", "xl/workbook.xml"))
        book.writestr(
            "xl/_rels/workbook.xml.rels", link.format(schema, "worksheet", "worksheets/a.xml")
        )
        sheets = '<sheets><sheet name="a" sheetId="1" r:id="a"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{schema}">{sheets}</workbook>')
        book.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
        )


def _recognition(trial: LoaderTrial) -> None:
    folder, empty, binary = (trial.folder / name for name in ("folder", "empty", "binary"))
    folder.mkdir()
    empty.touch()
    binary.write_bytes(bytes(range(256)))
    strangers = {folder: "an empty folder", empty: "an empty file", binary: "arbitrary bytes"}
    for path, what in strangers.items():
        with suppress(InputError):
            require(not trial.recognises(path), f"it claims {what}")
    require(all(map(trial.recognises, trial.samples)), "it does not recognise its own sample")


def _output(trial: LoaderTrial) -> None:
    for table in trial.read():
        values = table.frame[table.named("region", "other", "summary")].to_numpy(float)
        require(values.size, "it gave no subject or no feature")
        require(not np.isinf(values).any(), "it gave infinite values")


def _repeatable(trial: LoaderTrial) -> None:
    for first, second in zip(trial.read(), trial.read(), strict=True):
        require(first.frame.equals(second.frame), "two readings of one file differ")


def _inputs_unchanged(trial: LoaderTrial) -> None:
    trial.read()
    require(trial.contents() == trial.written, "it changed or added files where it read")


def _picklable(trial: LoaderTrial) -> None:
    pickle.loads(cloudpickle.dumps(trial.entry))


LOADER_RULES = [
    Rule(
        "recognition",
        _recognition,
        "`recognises` is asked about every source. It must say yes to its own format, and no, "
        "without raising, to any other file or folder.",
        basic=True,
    ),
    Rule(
        "output",
        _output,
        "Give a DataFrame with a column `subject` of distinct ids, and finite numbers or NaN.",
        basic=True,
    ),
    Rule("inputs-unchanged", _inputs_unchanged, "Open files for reading only."),
    Rule("repeatable", _repeatable, "Make the table depend on the file alone."),
    Rule("picklable", _picklable, "Open files, locks and connections inside the call."),
]
