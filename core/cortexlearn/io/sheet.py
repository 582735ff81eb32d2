"""A delimited text file or a workbook, as a grid of trimmed text cells."""

from __future__ import annotations

import csv
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.io.limits import check_shape, check_size

TEXT = np.dtypes.StringDType()
"""Sixteen bytes a cell, a quarter of what Python's strings take."""

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_DELIMITERS = "\t;,| "
_ROWS_AT_ONCE = 256
_LINES_SAMPLED = 40


@dataclass(frozen=True)
class Sheet:
    """`cells` holds the rows that are not empty, padded with "" to one width.

    `lines` gives each row's line in the file, and `widths` the number of cells written there.
    A workbook has no `delimiter`.
    """

    cells: Array
    lines: Ints
    widths: Ints
    delimiter: str | None = None

    def rows(self, which: slice | Array) -> Sheet:
        """Some of the rows."""
        return replace(
            self, cells=self.cells[which], lines=self.lines[which], widths=self.widths[which]
        )


def first_bytes(path: Path) -> bytes:
    """The four bytes that tell binary formats apart. A folder has none."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4)


def is_workbook(path: Path) -> bool:
    """Whether this is a file that starts as Excel's and OpenDocument's workbooks do."""
    return first_bytes(path) in _WORKBOOK_MARKS


def read_text(path: Path, limit: int = -1) -> str:
    """The file, or its first `limit` bytes, as text."""
    check_size(path)
    with path.open("rb") as file:
        content = file.read(limit)
    # Tables of numbers are no language, so do not judge the text: take the first that decodes.
    best = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    return unicodedata.normalize("NFC", str(best or ""))


def read_sheet(path: Path) -> Sheet:
    """The cells of a table in any delimiter, or of a workbook's one table."""
    if is_workbook(path):
        return _collect(enumerate(_workbook_rows(path), 1), None)
    text = read_text(path)
    if "\0" in text:
        raise InputError("the file holds a NUL character", "Save it again as CSV.", path)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_shape(text.count("\n"), 1, path)
    lines = [line + "\n" for line in text.split("\n")]
    del text
    delimiter = _delimiter(lines)
    if delimiter == " ":  # any run of white space, as in qdec tables
        lines = [" ".join(line.split()) for line in lines]
    check_shape(len(lines), lines[len(lines) // 2 - 1].count(delimiter) + 1, path)
    return _collect(_split(lines, delimiter), delimiter)


def _delimiter(lines: list[str]) -> str:
    """The first that splits most lines: commas and spaces, which also occur in cells, come last."""
    content = (line.strip(" \n") for line in lines if line.strip() and not line.startswith("# "))
    sample = [line[:100_000] for line in islice(content, _LINES_SAMPLED)] or [""]
    splits = {
        delimiter: [len(next(csv.reader([line], delimiter=delimiter), [])) > 1 for line in sample]
        for delimiter in _DELIMITERS
    }
    spaced = all(splits[" "]) and len({len(line.split()) for line in sample}) == 1
    if spaced and not splits[","][0]:
        del splits[","]  # the header has none, so they are decimal commas
    most = (delimiter for delimiter in splits if 2 * sum(splits[delimiter]) >= len(sample))
    return next(most, max(splits, key=lambda delimiter: sum(splits[delimiter])))


def _split(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if (
                reader.line_num > start
                and "".join(lines[start - 1 : reader.line_num]).count('"') % 2
            ):
                raise csv.Error("a quotation mark is never closed")
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"the line cannot be split into cells ({error})",
            "Check its quotation marks.",
            place=f"line {start}",
        ) from None


def _workbook_rows(path: Path) -> Iterator[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    check_size(path)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"the workbook is damaged ({error})", "Save it again.", path) from None
    largest = max(sheet.height * sheet.width for sheet in sheets)
    tables = [sheet for sheet in sheets if sheet.height * sheet.width * 5 >= largest]
    if len(tables) > 1 and largest:
        raise InputError(
            f"the workbook has several tables, on the sheets {listing(t.name for t in tables)}",
            "Save each sheet that you need as a file of its own.",
            path,
        )
    check_shape(tables[0].height, tables[0].width, path)
    return ([as_text(cell) for cell in row] for row in tables[0].to_python(skip_empty_area=False))


def as_text(value: object) -> str:
    """A typed cell as it would be written: 7.0 is `7`."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if whole else str(value)


def _collect(rows: Iterable[tuple[int, list[str]]], delimiter: str | None) -> Sheet:
    filled = ((line, row) for line, row in rows if any(map(str.strip, row)))
    lines: list[int] = []
    widths: list[int] = []
    blocks, widest = [], 0
    while batch := list(islice(filled, _ROWS_AT_ONCE)):
        lines += [line for line, _ in batch]
        widths += [len(row) for _, row in batch]
        widest = max(widest, *widths[-len(batch) :])
        check_shape(len(lines), widest)
        block = np.array([row + [""] * (widest - len(row)) for _, row in batch], TEXT)
        blocks.append(np.strings.strip(block))
    if not blocks:
        raise InputError("the file is empty", "Save the table again as CSV.")
    cells = np.zeros((len(lines), widest), TEXT, order="F")  # they are read by column
    for number, block in enumerate(blocks):
        cells[number * _ROWS_AT_ONCE :][: len(block), : block.shape[1]] = block
    return Sheet(cells, np.array(lines), np.array(widths), delimiter)
