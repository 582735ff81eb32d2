"""Finds the table in a sheet: its header under any title, and its rows above any notes."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident, fold
from cortexlearn.io.sheet import Sheet

_FOOTERS = frozenset({"total", "totals", "sum", "mean", "average", "sd", "std", "median"})
_DECIMAL = re.compile(r"-?\d+[.,]\d+")
_NOTE = re.compile(r" |^\W+$")
_TITLE_ROWS = 40


def find_table(sheet: Sheet, header: int | None, ragged: bool) -> tuple[list[str], Sheet]:
    """The columns' names, and the rows under them."""
    sheet = _without_notes(
        sheet.rows(slice(_header_row(sheet) if header is None else header, None))
    )
    names, body = sheet.cells[0].tolist(), sheet.rows(slice(1, None))
    if not len(body.lines):
        raise InputError("the table has a header and no rows", "Save the whole table again.")
    if header is None and _is_data(names):
        cause, mend = "the table has no header", "Put a row of column names above the numbers."
        raise InputError(cause, mend, place=f"line {sheet.lines[0]}")
    width = int(sheet.widths[0])
    if (body.widths == width + 1).all() and (body.cells[:, width] != "").any():
        names, width = ["", *names[:-1]], width + 1  # R writes no header over its row names
    named = max(j for j, name in enumerate(names) if name) + 1
    _check_widths(body, 0 if ragged else named, width)
    return names[:width], body


def _check_widths(body: Sheet, least: int, most: int) -> None:
    """Refuse a row that was cut short, or has cells beyond its header."""
    faulty = (body.widths < least) | (body.cells[:, most:] != "").any(axis=1)
    if faulty.any():
        row = int(faulty.argmax())
        mend = "Quote any cell that holds the delimiter, such as a decimal comma."
        if body.widths[row] < least:
            mend = "The file may be truncated: save it again, or mend this line."
        raise InputError(
            f"the row has {body.widths[row]} cells, and the header has {most}",
            mend,
            place=f"line {body.lines[row]}",
        )


def _is_data(names: list[str]) -> bool:
    """Whether a supposed header is a row of measures. Ids or numbered columns would be whole."""
    decimals = sum(_DECIMAL.fullmatch(name) is not None for name in names[1:])
    return bool(names[0]) and decimals * 4 >= len(names) and not evident("id", names[:50])


def _header_row(sheet: Sheet) -> int:
    top = sheet.cells[:_TITLE_ROWS]
    filled = (top != "").sum(axis=1)
    is_comment = np.strings.startswith(top[:, 0], "# ")
    if sheet.delimiter != " ":  # NumPy writes its header as a comment
        is_comment &= filled < filled[~is_comment].max(initial=0)
    widest = filled[~is_comment].max(initial=0)
    if widest < 2:
        raise InputError(
            "the file does not hold a table of two or more columns",
            "Separate the columns with commas, semicolons or tabs.",
        )
    # A title may have a few cells, and a header may have blank ones.
    rows = np.flatnonzero(~is_comment & (filled >= 2) & (filled * 2 >= widest)).tolist()
    with_id = (row for row in rows[:5] if evident("id", top[row, :50].tolist()))
    nearly_full = (row for row in rows if filled[row] >= 0.8 * widest - 1)
    return int(next(chain(with_id, nearly_full)))


def _without_notes(sheet: Sheet) -> Sheet:
    """Drop comments, the header where it repeats, and notes and totals under the table."""
    keep = np.ones(len(sheet.lines), bool)
    header, first = sheet.cells[0], int((sheet.cells[0] != "").argmax())
    for row in np.flatnonzero(sheet.cells[:, first] == header[first])[1:]:
        keep[row] = (sheet.cells[row] != header).any()
    keep[1:] &= ~np.strings.startswith(sheet.cells[1:, 0], "# ")
    for row in range(len(keep) - 1, 0, -1):
        cells = [cell for cell in sheet.cells[row].tolist() if cell]
        if fold(cells[0]) not in _FOOTERS and not (len(cells) == 1 and _NOTE.search(cells[0])):
            break
        keep[row] = False
    return sheet if keep.all() else sheet.rows(keep)
