"""Reads a delimited text file or a workbook as a grid of trimmed text cells."""

from __future__ import annotations

import csv
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.io.limits import check_shape, check_size
from cortexlearn.io.workbooks import SPSS, STATA, WORKBOOK, labelled_rows, visible_sheets

TEXT = np.dtypes.StringDType()
"""The type of all cells. It takes sixteen bytes a cell, a quarter of what Python's strings take."""

# A table has too few words to tell code pages apart, so only the Western European ones are offered.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_DELIMITERS = "\t;,| "
_ROWS_AT_ONCE = 256
_LINES_SAMPLED = 40


@dataclass(frozen=True)
class Sheet:
    """A grid of text cells, before its header has been found.

    Parameters
    ----------
    cells : ndarray of shape (n_rows, n_columns)
        The rows that are not empty, trimmed, and padded with "" to one width.
    lines : ndarray of shape (n_rows,)
        Each row's line number in the file.
    widths : ndarray of shape (n_rows,)
        The number of cells that each row has in the file.
    delimiter : str, optional
        The delimiter of a text file. A workbook has none.
    titles : tuple of str, optional
        The names of the sheet and of its file, which may give the side or the measure.

    See Also
    --------
    read_sheet : Make one from a file.
    Records.from_sheet : Find the table in it.
    """

    cells: Array
    lines: Ints
    widths: Ints
    delimiter: str | None = None
    titles: tuple[str, ...] = ()

    def rows(self, which: slice | Array) -> Sheet:
        """Select some of the rows.

        Parameters
        ----------
        which : slice or ndarray
            The rows to keep, as a slice, indices or a mask.

        Returns
        -------
        Sheet
            Those rows, with their line numbers.
        """
        return replace(
            self, cells=self.cells[which], lines=self.lines[which], widths=self.widths[which]
        )


def first_bytes(path: Path) -> bytes:
    """The first four bytes of a file, which tell binary formats apart. A folder has none."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4)


def is_workbook(path: Path) -> bool:
    """Tell whether a file is an Excel or OpenDocument workbook, or a Stata or SPSS file.

    Parameters
    ----------
    path : Path
        A file or folder. Its content decides, and not its extension.

    Returns
    -------
    bool
        Whether it starts as one of those formats does.
    """
    start = first_bytes(path)
    return any(mark.match(start) for mark in (WORKBOOK, STATA, SPSS))


def read_text(path: Path, limit: int = -1) -> str:
    """Read a file as text, from UTF-8, UTF-16 or Windows-1252.

    Parameters
    ----------
    path : Path
        The file.
    limit : int, default=-1
        The most bytes to read. By default the whole file is read.

    Returns
    -------
    str
        The text, with accents composed (NFC).
    """
    from charset_normalizer import from_bytes

    check_size(path)
    with path.open("rb") as file:
        content = file.read(limit)
    # A table of numbers is in no language, so the first encoding that decodes it is taken.
    found = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    return unicodedata.normalize("NFC", str(found.best() or ""))


def read_sheets(path: Path) -> list[Sheet]:
    """Read each visible sheet of a workbook, or the one table of any other file.

    Parameters
    ----------
    path : Path
        Delimited text, an Excel or OpenDocument workbook, or a Stata or SPSS file.

    Returns
    -------
    list of Sheet
        The sheets that are not empty. There is at least one.

    See Also
    --------
    read_sheet : The same, for a file that must hold one table.
    """
    check_size(path)
    if is_workbook(path):
        start = first_bytes(path)
        grids = (
            visible_sheets(path)
            if WORKBOOK.match(start)
            else [("", labelled_rows(path, stata=bool(STATA.match(start))))]
        )
        sheets = [
            _collect(enumerate(([*map(as_text, row)] for row in rows), 1), None, name, path.stem)
            for name, rows in grids
        ]
    else:
        sheets = [_read_delimited(path)]
    if filled := [sheet for sheet in sheets if sheet.cells.size]:
        return filled
    raise InputError("the file is empty", "Save the table again as CSV.", path)


def read_sheet(path: Path) -> Sheet:
    """Read the one table of a file.

    Sheets that start with the same header are stacked. Sheets under a fifth of that table's size
    are taken for notes.

    Parameters
    ----------
    path : Path
        Delimited text, an Excel or OpenDocument workbook, or a Stata or SPSS file.

    Returns
    -------
    Sheet
        The cells of the table.

    See Also
    --------
    read_sheets : Read every sheet of a workbook.
    """
    sheets = read_sheets(path)
    if len(sheets) == 1:
        return sheets[0]
    largest = max(sheets, key=lambda sheet: sheet.cells.size)
    alike = [np.array_equal(sheet.cells[0], largest.cells[0]) for sheet in sheets]
    if any(
        not same and sheet.cells.size * 5 >= largest.cells.size
        for same, sheet in zip(alike, sheets, strict=True)
    ):
        raise InputError(
            f"the workbook has several tables: {listing(s.titles[0] for s in sheets)}",
            "Hide the others, or save each sheet that you need as a file of its own.",
            path,
        )
    parts = [(s.cells, s.lines, s.widths) for same, s in zip(alike, sheets, strict=True) if same]
    cells, lines, widths = map(np.concatenate, zip(*parts, strict=True))
    return Sheet(cells, lines, widths, None, largest.titles[len(parts) > 1 :])


def _read_delimited(path: Path) -> Sheet:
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
    return _collect(_split(lines, delimiter), delimiter, path.name)


def _delimiter(lines: list[str]) -> str:
    """The first delimiter that splits most lines. Commas and spaces also occur inside cells, so
    they are tried last. `csv.Sniffer` is misled by titles and by decimal commas."""
    content = (line.strip(" \n") for line in lines if line.strip() and not line.startswith("#"))
    sample = [line[:100_000] for line in islice(content, _LINES_SAMPLED)] or [""]
    splits = {mark: [_is_split(line, mark) for line in sample] for mark in _DELIMITERS}
    spaced = all(splits[" "]) and len({len(line.split()) for line in sample}) == 1
    if spaced and not splits[","][0]:
        del splits[","]  # the header has none, so they are decimal commas
    most = (delimiter for delimiter in splits if 2 * sum(splits[delimiter]) >= len(sample))
    return next(most, max(splits, key=lambda delimiter: sum(splits[delimiter])))


def _is_split(line: str, delimiter: str) -> bool:
    if '"' not in line:
        return delimiter in line
    return len(next(csv.reader([line], delimiter=delimiter))) > 1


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


def as_text(value: object) -> str:
    """A cell of any type as text. Whole numbers lose their decimals, so 7.0 is `7`."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if whole else str(value)


def _collect(rows: Iterable[tuple[int, list[str]]], delimiter: str | None, *titles: str) -> Sheet:
    """A sheet of the numbered rows that are not empty. Batches keep Python's strings few."""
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
        text = "".join("".join(row) for _, row in batch)
        blocks.append(block if text.split(maxsplit=1) == [text] else np.strings.strip(block))
    cells = np.zeros((len(lines), widest), TEXT, order="F")  # they are read by column
    for number, block in enumerate(blocks):
        cells[number * _ROWS_AT_ONCE :][: len(block), : block.shape[1]] = block
    return Sheet(cells, np.array(lines), np.array(widths), delimiter, titles)
