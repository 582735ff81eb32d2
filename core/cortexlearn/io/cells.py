"""Converts text cells to numbers, with either decimal mark and any thousands separator."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.names import evident

MISSING_NUMBERS = (-999.0, -9999.0, -99999.0)
_MISSING_TEXT = re.compile(r"|#?n/?a|n\.a\.|nan|null|<na>|[-–—.?]|-9{3,5}([.,]0+)?", re.IGNORECASE)
_NO_NUMBER = frozenset({"x", "missing", "unknown", "nd", "--"})
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_OTHER_MARK = {".": ",", ",": "."}
_DECIMAL_POINT = re.compile(r"\d\.\d\d? ")
_CELLS_SAMPLED = 20_000


def is_missing(cell: str) -> bool:
    """Whether the text is a code for a missing value, in a column of any kind."""
    return _MISSING_TEXT.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether the text is a number, with either decimal mark."""
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


def is_text(cell: str) -> bool:
    """Whether the text is neither a number nor a code for a missing one."""
    return bool(np.isinf(_number(cell, ".")))


def is_ambiguous(cell: str) -> bool:
    """Whether the mark in a number such as `1,234` could set off thousands or decimals."""
    return _EITHER_WAY.fullmatch(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in only one way."""
    marks = set()
    for cell in cells:
        if is_ambiguous(cell):
            continue
        if grouped := _GROUPED.fullmatch(cell):
            marks.add(grouped[2] or _OTHER_MARK.get(grouped[1], ""))
        elif _PLAIN.fullmatch(cell):
            marks.update(mark for mark in _OTHER_MARK if mark in cell)
    return marks - {""}


def table_decimal_mark(names: list[str], cells: Array, delimiter: str | None) -> str | None:
    """The decimal mark of a whole table, or None if it has both or it cannot be told."""
    sample = cells[: max(_CELLS_SAMPLED // len(names), 10)]
    text = " ".join(sample.ravel().tolist())
    if "," not in text and (_DECIMAL_POINT.search(text) or (np.strings.find(cells, ",") < 0).all()):
        return "."
    # An id such as 1.10 is no number, and a thickness is never in the thousands.
    codes = {names[0], *evident("id", names), *(n for n in names if "version" in n.lower())}
    marks = decimal_marks(sample[:, [name not in codes for name in names]].ravel().tolist())
    thickness = sample[:, ["thick" in name.lower() for name in names]]
    if names[0].lower().endswith(".thickness"):  # the first cell of a table with bare region names
        thickness = sample[:3, 1:4]
    marks |= {cell[-4] for cell in thickness.ravel().tolist() if is_ambiguous(cell)}
    if not marks:
        return {";": ",", ",": ".", None: "."}.get(delimiter)
    return marks.pop() if len(marks) == 1 else None


def to_numbers(cells: Array, mark: str | None) -> tuple[Floats, Bools]:
    """A column's values, NaN where missing, and which of its cells are not numbers.

    `mark` is the table's decimal mark, or None if it has both or it cannot be told.
    """
    if mark and not _holds(cells, "_") and not (mark == "," and _holds(cells, ".")):
        pointed = np.strings.replace(cells, ",", ".") if mark == "," else cells
        filled = pointed != ""
        with suppress(ValueError):
            values = (pointed if filled.all() else np.where(filled, pointed, "nan")).astype(float)
            return values, np.isinf(values)
    texts = [unicodedata.normalize("NFKC", cell).replace("−", "-") for cell in cells.tolist()]
    own = decimal_marks(texts)
    mark = own.pop() if len(own) == 1 else mark
    parsed = {text: _number(text, mark) for text in set(texts)}
    values = np.array([parsed[text] for text in texts], float)
    # One `2,564` among thicknesses is a slip of the finger, not two thousand.
    grouped = np.array([is_ambiguous(text) and str(mark) not in text for text in texts], bool)
    others = np.abs(values[~grouped & np.isfinite(values)])
    if others.size and others.max() < 50:
        values[grouped] = np.inf
    return values, np.isinf(values)


def _holds(cells: Array, character: str) -> bool:
    return bool((np.strings.find(cells, character) >= 0).any())


def _number(text: str, mark: str | None) -> float:
    """The value of a cell: NaN if it is missing, and infinity if it is not a number."""
    if is_missing(text) or text.casefold() in _NO_NUMBER or text == "None":  # `none` is a group
        return np.nan
    if is_ambiguous(text) and mark is None:
        return np.inf
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (is_ambiguous(text) and grouped[1] == mark):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else np.inf
