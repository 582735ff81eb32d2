"""Named columns of cells, from a file or a DataFrame."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident
from cortexlearn.io.cells import (
    MISSING_NUMBERS,
    is_ambiguous,
    is_missing,
    table_decimal_mark,
    to_numbers,
)
from cortexlearn.io.headers import find_table
from cortexlearn.io.limits import check_shape
from cortexlearn.io.other_rows import Dropped, without_summaries
from cortexlearn.io.sheet import TEXT, Sheet, as_text

_CODE = re.compile(r"0\d+|\d{16,}")
_FUSED_NUMBERS = re.compile(r"\d{6,7}\.\d+\.\d+")


@dataclass(frozen=True)
class Records:
    """Named columns of cells, before anything is known of their meaning.

    Parameters
    ----------
    names : list of str
        The columns' names. A name may repeat, or be empty.
    columns : list of ndarray of shape (n_rows,)
        The cells of each column, as numbers or as text.
    positions : ndarray of shape (n_rows,)
        The number by which messages refer to each row.
    unit : str, default="line"
        What `positions` count: "line", "row" or "column".
    mark : str or None, default="."
        The decimal mark, or None if the table does not show which it has.
    titles : tuple of str, optional
        The names of the sheet and of its file.
    headings : mapping of str to tuple of str, optional
        By name, a column's other header cells: its unit or description, and the cells above it.
    dropped : tuple of (str, str), optional
        The first cell of each row that describes no subject, and the reason for leaving it out.

    See Also
    --------
    tabulate : Make a feature table of the columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from cortexlearn import Records
    >>> records = Records.from_frame(pd.DataFrame({"id": ["007", "008"], "age": ["61", "n/a"]}))
    >>> records.text(records.names.index("age"))
    ['61', None]
    """

    names: list[str]
    columns: list[Array]
    positions: Ints
    unit: str = "line"
    mark: str | None = "."
    titles: tuple[str, ...] = ()
    headings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    dropped: Dropped = ()

    @classmethod
    def from_cells(
        cls, names: list[str], cells: Array, positions: Ints, unit: str, delimiter: str | None
    ) -> Records:
        """Make records of a grid of text cells.

        Parameters
        ----------
        names : list of str
            The columns' names.
        cells : ndarray of shape (n_rows, n_columns)
            The rows under the header.
        positions : ndarray of shape (n_rows,)
            The number by which messages refer to each row.
        unit : str
            What `positions` count.
        delimiter : str or None
            The file's delimiter, which suggests the decimal mark.

        Returns
        -------
        Records
            A column for each name.
        """
        mark = table_decimal_mark(names, cells, delimiter)
        return cls(names, list(cells.T), positions, unit, mark)

    @classmethod
    def from_sheet(
        cls, sheet: Sheet, *, header: int | None = None, ragged: bool = False
    ) -> Records:
        """Find the table in a sheet, without its title, notes and rows of summary statistics.

        Parameters
        ----------
        sheet : Sheet
            The cells of a file.
        header : int, optional
            The row of `sheet` in which the header starts. By default it is sought.
        ragged : bool, default=False
            Whether a row may leave its last cells out.

        Returns
        -------
        Records
            The table's columns.
        """
        table = find_table(sheet, header, ragged)
        names, body = table.names, table.body
        mark = table_decimal_mark(names, body.cells[:, : len(names)], sheet.delimiter)
        body, dropped = without_summaries(names, body, mark)
        columns, unit = list(body.cells.T[: len(names)]), "line" if sheet.delimiter else "row"
        dropped = table.dropped + dropped
        return cls(names, columns, body.lines, unit, mark, sheet.titles, table.headings, dropped)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Records:
        """Make records of a DataFrame.

        Parameters
        ----------
        frame : DataFrame
            Any table.

        Returns
        -------
        Records
            The index, under its own name or none, and then the frame's columns.
        """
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
        """Swap the rows and columns of text records.

        Returns
        -------
        Records
            A row for each column, with the first column's cells as the names.
        """
        kept = [j for j, name in enumerate(self.names) if j and (name or any(self.columns[j]))]
        ids = np.array([self.names[j] for j in kept], TEXT)
        cells = np.array([self.columns[j] for j in kept], TEXT).reshape(-1, len(self.positions))
        names = [self.names[0], *self.columns[0].tolist()]
        titles = (*self.titles, *self.headings.get(self.names[0], ()))
        return Records(names, [ids, *cells.T], np.array(kept) + 1, "column", self.mark, titles)

    def take(self, rows: Array) -> Records:
        """Select some of the rows.

        Parameters
        ----------
        rows : ndarray
            The rows to keep, as indices or a mask.

        Returns
        -------
        Records
            Those rows.
        """
        columns = [column[rows] for column in self.columns]
        return replace(self, columns=columns, positions=self.positions[rows])

    def place(self, row: int) -> str:
        """Say where a row is in its file.

        Parameters
        ----------
        row : int
            The index of the row.

        Returns
        -------
        str
            Such as "line 7".
        """
        return f"{self.unit} {self.positions[row]}"

    def text(self, column: int) -> list[str | None]:
        """Give a column as it was written.

        Parameters
        ----------
        column : int
            The index of the column.

        Returns
        -------
        list of str or None
            Each cell, with None for missing. A dash is a value in a column that also has `+`.
        """
        cells = self.columns[column]
        texts = cells.tolist() if cells.dtype.kind == "T" else list(map(as_text, cells.tolist()))
        distinct = set(texts)
        missing = set(filter(is_missing, distinct)) - (set("-–") if "+" in distinct else set())
        return [None if text in missing else text for text in texts]

    def with_sessions(self, column: int) -> Iterator[list[str | None]]:
        """Yield a column of ids, joined to each column of sessions in turn.

        Parameters
        ----------
        column : int
            The index of the column.

        Yields
        ------
        list of str or None
            Ids such as `sub-01_ses-2`.
        """
        for name in evident("session", self.names):
            pairs = zip(self.text(column), self.text(self.names.index(name)), strict=True)
            yield [f"{id}_ses-{s.removeprefix('ses-')}" if id and s else id for id, s in pairs]

    def numbers(self, column: int) -> tuple[Floats, Bools]:
        """Give a column as numbers.

        Parameters
        ----------
        column : int
            The index of the column.

        Returns
        -------
        values : ndarray of shape (n_rows,)
            NaN where a cell is blank. Codes such as -999 are kept.
        bad : ndarray of shape (n_rows,)
            Which cells are not numbers.
        """
        cells = self.columns[column]
        if cells.dtype.kind == "T":
            return to_numbers(cells, self.mark)
        return cells.astype(float, copy=False), np.isinf(cells)

    def covariate(self, column: int) -> Array:
        """Give a column as numbers if all its cells are, and else as text.

        Parameters
        ----------
        column : int
            The index of the column.

        Returns
        -------
        ndarray of shape (n_rows,)
            Floats, or objects with None for missing. Codes such as `007` stay text.
        """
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
        """Describe the text in a column that is mostly numbers.

        Parameters
        ----------
        column : int
            The index of the column.
        subjects : list of str
            Each row's id, for the message.

        Returns
        -------
        InputError or None
            The error to raise if the column is used as numbers, if it has such text.
        """
        values, bad = self.numbers(column)
        if not bad.any():
            return None
        unclear = sum(is_ambiguous(as_text(cell)) for cell in self.columns[column][bad][:100])
        if bad.sum() <= np.isfinite(values).sum() or unclear * 2 > min(bad.sum(), 100):
            return self.not_a_number(column, bad, subjects)
        return None

    def not_a_number(self, column: int, bad: Bools, subjects: list[str]) -> InputError:
        """Describe the first cell of a column that is not a number.

        Parameters
        ----------
        column : int
            The index of the column.
        bad : ndarray of shape (n_rows,)
            Which cells are not numbers.
        subjects : list of str
            Each row's id, for the message.

        Returns
        -------
        InputError
            The error to raise.
        """
        row = int(bad.argmax())
        cell = as_text(self.columns[column][row])
        cause, mend = "is not a number", "Write a number there, or leave the cell empty."
        if is_ambiguous(cell):
            cause = "could hold a decimal mark or a thousands separator"
            mend = "Save the table with one kind of decimal mark and no thousands separators."
        if _FUSED_NUMBERS.fullmatch(cell):
            cause = "is two numbers run together, as ENIGMA's script writes eTIV and sTIV for ICV"
            mend = "Keep the first of them, which is eTIV, or leave the cell empty."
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
