"""Finds a table's header in a sheet: under any title, and in one row or several."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import chain

import numpy as np

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident, fold
from cortexlearn.io.cells import is_number, is_text
from cortexlearn.io.other_rows import Dropped, without_comments
from cortexlearn.io.sheet import Sheet

_DECIMAL = re.compile(r"-?\d+[.,]\d+")
_UNIT = re.compile(
    r"(in)?(1?[mcuµμ]m[123²³]?|ml|cc|y(ea)?rs?|months?|days?|unitless|score|points?)"
)
_ID_LIKE = re.compile(r"\S*\d\S*")
_TITLE_ROWS = 40
_HEADER_ROWS = 4
_COLUMNS_SAMPLED = 60


@dataclass(frozen=True)
class Table:
    """The columns' names, the other header cells of each name, and the rows under the header."""

    names: list[str]
    headings: dict[str, tuple[str, ...]]
    body: Sheet
    dropped: Dropped


def find_table(sheet: Sheet, header: int | None, ragged: bool) -> Table:
    """The table whose header starts at the row `header`, or by default wherever it evidently does.

    `ragged` lets a row leave its last cells out.
    """
    start = _header_row(sheet) if header is None else header
    above = sheet.cells[max(start - _HEADER_ROWS, 0) : start].tolist()
    names, width = sheet.cells[start].tolist(), int(sheet.widths[start])
    if header is None and _is_data(names):
        cause, mend = "the table has no header", "Put a row of column names above the numbers."
        raise InputError(cause, mend, place=f"line {sheet.lines[start]}")
    body, dropped = without_comments(sheet.rows(slice(start, None)))
    if not len(body.lines):
        raise InputError("the table has a header and no rows", "Save the whole table again.")
    if names[0] == "#" and sheet.delimiter == " " and body.widths.max() < width:
        names, width = [*names[1:], ""], width - 1
    names[0] = names[0].lstrip("# ") or names[0]  # NumPy writes its header as a comment
    if (body.widths == width + 1).all() and (body.cells[:, width] != "").any():
        _check_row_names(names, body, sheet.lines[start])
        names, width = ["", *names[:-1]], width + 1
    below: list[list[str]] = []
    while len(below) < _HEADER_ROWS and len(body.lines) > 1 and _continues_header(names, body):
        row, body = body.cells[0].tolist(), body.rows(slice(1, None))
        if not any(row[1:]):  # pandas names its index in a row of its own
            names[0] = row[0]
        elif _are_units(row) or not _spans_columns(names[:width]):
            below.append(row)
        else:
            above, names = [*above, names], row
    names, headings = _combine(above, names, below, body)
    named = max(j for j, name in enumerate(names) if name) + 1
    _check_widths(body, 0 if ragged else named, max(width, named))
    return Table(names[: max(width, named)], headings, body, dropped)


def _header_row(sheet: Sheet) -> int:
    top = sheet.cells[:_TITLE_ROWS]
    present = top != ""
    filled = present.sum(axis=1)
    hashed = np.strings.startswith(top[:, 0], "#")
    widest = (filled if hashed.all() else filled[~hashed]).max()
    if widest < 2:
        raise InputError(
            "the file does not hold a table of two or more columns",
            "Separate the columns with commas, semicolons or tabs.",
        )
    # A comment can be the header if it has a cell for each column. A title may have a few cells,
    # and a header may have blank ones, or share its names out over two rows.
    words = filled - ((top[:, 0] == "#") & (sheet.delimiter == " "))
    may_be = (filled >= 2) & (~hashed | (words == widest))
    rows = np.flatnonzero(may_be & (filled * 2 >= widest)).tolist()
    pairs = (present[:-1] | present[1:]).sum(axis=1)
    upper = np.flatnonzero(may_be[:-1] & (pairs >= widest)).tolist()
    likeliest = [*sorted(rows[:5], key=lambda row: hashed[row]), *upper[:5]]
    with_id = (row for row in likeliest if evident("id", top[row, :50].tolist()))
    nearly_full = [row for row in rows if filled[row] >= 0.8 * widest - 1]
    plain = next((row for row in nearly_full if not hashed[row]), nearly_full[0])
    above, first = top[[plain - 1, plain], :_COLUMNS_SAMPLED].tolist()
    labelled = evident("label", above) and not evident("label", first)
    if plain - 1 in nearly_full and (labelled or any(map(is_number, first))):
        plain -= 1  # the first row that is no comment holds data
    return int(next(chain(with_id, [plain])))


def _check_row_names(names: list[str], body: Sheet, line: int) -> None:
    """Refuse a header that is one name short, unless R left out the name of its row names."""
    for name in evident("id", names)[:1]:
        first, ids = body.cells[:, 0], body.cells[:, names.index(name) + 1].tolist()
        distinct = len(set(ids)) == len(ids) and not any(map(_DECIMAL.fullmatch, ids))
        numbered = first.tolist() == [str(row + 1) for row in range(len(ids))]
        subset = np.strings.isdigit(first).all() and not all(map(is_number, ids))
        if not (first.tolist() == ids or (distinct and (numbered or subset))):
            raise InputError(
                f"the rows have {body.widths[0]} cells, and the header has one name fewer",
                "Give every column a name in the header.",
                place=f"line {line}",
            )


def _continues_header(names: list[str], body: Sheet) -> bool:
    """Whether the first row of `body` holds more names, units or descriptions, and no subject."""
    row, *rest = body.cells[:21, :_COLUMNS_SAMPLED].tolist()
    if not any(body.cells[0, 1:]):
        return bool(evident("id", row[:1]))
    if any(map(is_number, row)):
        return False
    if not any(map(is_text, body.cells[0].tolist())):  # dashes for no unit
        return True
    if any(cell == name != "" for cell, name in zip(row, names, strict=False)):
        return True
    numeric = [2 * sum(map(is_number, column)) >= len(rest) for column in zip(*rest, strict=True)]
    texts = [cell for cell, holds in zip(row, numeric, strict=True) if holds and is_text(cell)]
    others = [cell for cell, holds in zip(row, numeric, strict=True) if not holds]
    if not texts or any(map(_ID_LIKE.fullmatch, others)):
        return False
    ids = [body.cells[0, names.index(name)] for name in evident("id", names[:_COLUMNS_SAMPLED])]
    phrases = len({text for text in texts if " " in text})
    return (
        not any(ids or others)
        or _are_units(texts)
        or _spans_columns([name for name, holds in zip(names, numeric, strict=False) if holds])
        or (2 * phrases >= len(texts) and (phrases > 1 or " " in row[0]))
        or bool(evident("id", row[:1]))
    )


def _are_units(row: list[str]) -> bool:
    cells = [fold(cell) for cell in row if is_text(cell)]
    return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) >= len(cells)


def _spans_columns(names: list[str]) -> bool:
    """Whether many names are blank or repeated, as those of merged cells are."""
    return len(set(names) - {""}) < 0.8 * len(names)


def _combine(
    above: list[list[str]], names: list[str], below: list[list[str]], body: Sheet
) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """Each column's name and its other header cells, the nearest first.

    A blank name is taken from above, and the names that repeat are joined to the cells above.
    """
    if not above and not below:
        return names, {}
    levels = [row for row in above if sum(map(bool, row)) > 1]
    for j in (j for j, name in enumerate(names) if not name and any(body.cells[:, j])):
        names[j] = next((row[j] for row in reversed(levels) if row[j]), "")
    spread = [_spread_rightwards(row) for row in reversed(above)]
    for row in spread:
        over: dict[str, set[str]] = {}
        for name, cell in zip(names, row, strict=True):
            over.setdefault(name, set()).add(cell)
        repeated = [cells for name, cells in over.items() if name and len(cells) > 1]
        if any("" in cells or evident("id", cells) for cells in repeated):
            cause = "the header repeats its names, and the first of them have no heading above"
            raise InputError(cause, "Put each heading above the first column that it covers.")
        names = [
            f"{cell} {name}".strip() if name and len(over[name]) > 1 else name
            for name, cell in zip(names, row, strict=True)
        ]
    return names, dict(zip(names, zip(*below, *spread, strict=True), strict=True))


def _spread_rightwards(row: list[str]) -> list[str]:
    """The row with each blank cell filled from its left, as a merged cell covers it."""
    spread = row.copy()
    for j in range(1, len(row)):
        spread[j] = row[j] or spread[j - 1]
    return spread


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
