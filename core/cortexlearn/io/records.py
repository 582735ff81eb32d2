"""Named columns of cells, from a file or a DataFrame, before anything is known of their meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident
from cortexlearn.io.cells import (
    MISSING_NUMBERS,
    decimal_marks,
    is_ambiguous,
    is_missing,
    to_numbers,
)
from cortexlearn.io.headers import find_table
from cortexlearn.io.limits import check_shape
from cortexlearn.io.sheet import TEXT, Sheet, as_text

_CODE = re.compile(r"0\d+|\d{16,}")
_CELLS_SAMPLED = 20_000


@dataclass(frozen=True)
class Records:
    """`columns` are arrays of numbers or text. A name may repeat, or be empty.

    Messages place row `i` at `unit` number `positions[i]`. `mark` is the decimal mark.
    """

    names: list[str]
    columns: list[Array]
    positions: Ints
    unit: str = "line"
    mark: str | None = "."

    @classmethod
    def from_cells(
        cls, names: list[str], cells: Array, positions: Ints, unit: str, delimiter: str | None
    ) -> Records:
        """A column of `cells` for each name."""
        mark = _decimal_mark(names, cells, delimiter)
        return cls(names, list(cells.T), positions, unit, mark)

    @classmethod
    def from_sheet(
        cls, sheet: Sheet, *, header: int | None = None, ragged: bool = False
    ) -> Records:
        """The table under any title, or under the row `header`.

        `ragged` lets a row leave its last cells out.
        """
        names, body = find_table(sheet, header, ragged)
        unit = "line" if sheet.delimiter else "row"
        return cls.from_cells(names, body.cells[:, : len(names)], body.lines, unit, sheet.delimiter)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Records:
        """The columns of a DataFrame, after its index, which is nameless unless it has a name."""
        check_shape(*frame.shape)
        if frame.empty:
            raise InputError("the table is empty", "Give one row a subject.")
        dtypes = frame.dtypes.tolist()
        columns: list[Array] = [np.empty(0)] * len(dtypes)
        for dtype in set(dtypes):  # in blocks, because pandas is slow to hand out single columns
            places = [j for j, own in enumerate(dtypes) if own == dtype]
            block = frame.iloc[:, places]
            found = (
                block.to_numpy().T if _is_numeric(dtype) else (_cells(c) for _, c in block.items())
            )
            for place, column in zip(places, found, strict=True):
                columns[place] = column
        levels = [frame.index.get_level_values(j) for j in range(frame.index.nlevels)]
        names = [str(level.name or "") for level in levels] + [
            str(n).strip() for n in frame.columns.tolist()
        ]
        return cls(names, [*map(_cells, levels), *columns], np.arange(1, len(frame) + 1), "row")

    def transposed(self) -> Records:
        """Text records turned on their side, with the cells of the first column as the names."""
        kept = [j for j, name in enumerate(self.names) if j and (name or any(self.columns[j]))]
        ids = np.array([self.names[j] for j in kept], TEXT)
        cells = np.array([self.columns[j] for j in kept], TEXT).reshape(-1, len(self.positions))
        names = [self.names[0], *self.columns[0].tolist()]
        return Records(names, [ids, *cells.T], np.array(kept) + 1, "column", self.mark)

    def take(self, rows: Array) -> Records:
        """Some of the rows."""
        columns = [column[rows] for column in self.columns]
        return replace(self, columns=columns, positions=self.positions[rows])

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.unit} {self.positions[row]}"

    def text(self, column: int) -> list[str | None]:
        """A column as it was written, with None for missing."""
        cells = self.columns[column]
        texts = cells.tolist() if cells.dtype.kind == "T" else list(map(as_text, cells.tolist()))
        missing = set(filter(is_missing, set(texts)))
        return [None if text in missing else text for text in texts]

    def with_sessions(self, column: int) -> Iterator[list[str | None]]:
        """A column of ids joined to each column of sessions, as in `sub-01_ses-2`."""
        for name in evident("session", self.names):
            pairs = zip(self.text(column), self.text(self.names.index(name)), strict=True)
            yield [f"{id}_ses-{s.removeprefix('ses-')}" if id and s else id for id, s in pairs]

    def numbers(self, column: int) -> tuple[Floats, Bools]:
        """A column's values, with missing codes still in, and which cells are not numbers."""
        cells = self.columns[column]
        if cells.dtype.kind == "T":
            return to_numbers(cells, self.mark)
        return cells.astype(float, copy=False), np.isinf(cells)

    def covariate(self, column: int) -> Array:
        """A column as numbers if it is that throughout, and else as text, such as `007`."""
        values, bad = self.numbers(column)
        is_text = self.columns[column].dtype.kind == "T" or np.abs(values).max() > 2**53
        texts = self.text(column) if is_text or bad.any() else []
        distinct = {text for text in texts if text}
        if (
            bad.any()
            or any(map(_CODE.fullmatch, distinct))
            or (distinct and np.isnan(values).all())
        ):
            return np.array(texts, object)
        return np.where(np.isin(values, MISSING_NUMBERS), np.nan, values)

    def stray_text(self, column: int, subjects: list[str]) -> InputError | None:
        """The error for a column that is mostly numbers, but not throughout."""
        values, bad = self.numbers(column)
        if not bad.any():
            return None
        unclear = sum(is_ambiguous(as_text(cell)) for cell in self.columns[column][bad][:100])
        if bad.sum() <= np.isfinite(values).sum() or unclear * 2 > min(bad.sum(), 100):
            return self.not_a_number(column, bad, subjects)
        return None

    def not_a_number(self, column: int, bad: Bools, subjects: list[str]) -> InputError:
        """The error for the first cell of `bad`."""
        row = int(bad.argmax())
        cell = as_text(self.columns[column][row])
        cause, mend = "is not a number", "Write a number there, or leave the cell empty."
        if is_ambiguous(cell):
            cause = "could hold a decimal mark or a thousands separator"
            mend = "Save the table with one kind of decimal mark and no thousands separators."
        name = self.names[column]
        where = f"column '{name}'" if self.unit != "column" else f"row '{name}'"
        place = f"{self.place(row)} (subject {subjects[row]}), {where}"
        return InputError(f"'{cell[:40]}' {cause}", mend, place=place)


def _is_numeric(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _cells(values: pd.Series | pd.Index) -> Array:
    if _is_numeric(values.dtype):
        return np.asarray(values)
    cells = zip(values.tolist(), np.asarray(values.isna()).tolist(), strict=True)
    return np.array(["" if absent else as_text(cell).strip() for cell, absent in cells], TEXT)


def _decimal_mark(names: list[str], cells: Array, delimiter: str | None) -> str | None:
    if not (np.strings.find(cells, ",") >= 0).any():
        return "."
    sample = cells[: max(_CELLS_SAMPLED // len(names), 10)]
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
