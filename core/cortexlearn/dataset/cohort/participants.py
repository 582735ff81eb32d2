"""Reads what is known of each participant: tables, workbooks, BIDS, FSGD and qdec files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.findings import Exclusion
from cortexlearn.dataset.ids import id_key, select_ids
from cortexlearn.dataset.sources.columns import find_id_column
from cortexlearn.dataset.sources.reader import matching_paths, reading
from cortexlearn.dataset.sources.table import FeatureTable, Source, is_parquet, read_parquet
from cortexlearn.io.records import Records
from cortexlearn.io.sheet import TEXT, is_workbook, read_sheet, read_text

_FSGD = re.compile(r"^\s*GroupDescriptorFile\s", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class ParticipantsFile:
    """A table of participants. `name` is as much of its path as tells it from the others."""

    name: str
    path: Path | None
    records: Records

    def reading(self) -> AbstractContextManager[None]:
        """Place any fault in the input at this file."""
        return reading(self.path) if self.path else nullcontext()


def read_files(sources: Sequence[Source], base: Path) -> list[ParticipantsFile]:
    """Read each file, glob or table in memory. A file that is named twice is read once."""
    paths = {
        path.resolve(): path
        for source in sources
        if isinstance(source, str | Path)
        for path in matching_paths(source, base)
    }
    names = Counter(path.name for path in paths.values())
    files = []
    for path in paths.values():
        name = path.name if names[path.name] == 1 else f"{path.absolute().parent.name}/{path.name}"
        with reading(path):
            files.append(ParticipantsFile(name, path, read_participants(path)))
    for number, source in enumerate(sources, 1):
        if not isinstance(source, str | Path):
            files.append(ParticipantsFile(f"table {number}", None, read_participants(source)))
    return files


def scans_listed_in(files: Sequence[ParticipantsFile], settings: DataSettings) -> FeatureTable:
    """A table with no columns and a row for each participant, for a study with no sources."""
    if not files:
        raise InputError("'sources' is missing", "Add it.", place="[data]")
    ids: list[str] = []
    for file in files:
        with file.reading():
            own = set(file.records.text(find_id_column(file.records, settings.id)))
        earlier = set(map(id_key, ids))
        ids += [subject for subject in own if subject and id_key(subject) not in earlier]
    excluded: set[str] = set()
    for pattern, named in select_ids(settings.exclude, ids).items():
        if not named:
            raise InputError(f"`exclude` names '{pattern}', which is no one", suggest(pattern, ids))
        excluded.update(named)
    frame = pd.DataFrame(index=pd.Index(sorted(set(ids) - excluded), name="subject"))
    exclusions = tuple(Exclusion(subject, "named in `exclude`") for subject in sorted(excluded))
    return FeatureTable(frame, {}, exclusions=exclusions)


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
