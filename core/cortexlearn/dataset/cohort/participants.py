"""Reads what is known of each participant: tables, workbooks, BIDS, FSGD and qdec files."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.sources.table import FeatureTable, is_parquet, read_parquet
from cortexlearn.io.records import Records
from cortexlearn.io.sheet import TEXT, is_workbook, read_sheet, read_text

_FSGD = re.compile(r"^\s*GroupDescriptorFile\s", re.IGNORECASE | re.MULTILINE)


def read_participants(source: Path | pd.DataFrame | FeatureTable) -> Records:
    """The columns of a participants file, whose format is told from its content."""
    if isinstance(source, FeatureTable):
        return Records.from_frame(source.frame)
    if not isinstance(source, Path):
        return Records.from_frame(source)
    if is_parquet(source):
        return read_participants(read_parquet(source))
    if not is_workbook(source) and _FSGD.search(text := read_text(source)):
        return _read_fsgd(text)
    sheet = read_sheet(source)
    return Records.from_sheet(sheet.rows(sheet.cells[:, 0] != "SUBJECTS_DIR"), ragged=True)


def _read_fsgd(text: str) -> Records:
    """A group descriptor file. Each subject's class becomes the column `group`."""
    tagged: dict[str, list[tuple[int, list[str]]]] = {"class": [], "variables": [], "input": []}
    for number, line in enumerate(text.splitlines(), 1):
        tag, *cells = re.split(r"(?:^|\s)#", line)[0].split() or [""]
        if cells and tag.lower() in tagged:
            tagged[tag.lower()].append((number, cells))
    classes = [cells[0] for _, cells in tagged["class"]]
    names = ["subject", "group", *(name for _, cells in tagged["variables"] for name in cells)]
    if not tagged["input"]:
        raise InputError("the FSGD file has no Input lines", "Add one for each subject.")
    for number, cells in tagged["input"]:
        place = f"line {number}"
        if len(cells) != len(names):
            cause = f"the Input line has {len(cells)} values, not {len(names)}"
            raise InputError(cause, "Give the id, the class and each variable.", place=place)
        if cells[1].casefold() not in map(str.casefold, classes):
            cause = f"no Class line declares '{cells[1]}'"
            raise InputError(cause, suggest(cells[1], classes), place=place)
    lines, rows = zip(*tagged["input"], strict=True)
    return Records.from_cells(names, np.array(rows, TEXT), np.array(lines), "line", " ")
