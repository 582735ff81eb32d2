"""CSV files that a spreadsheet opens without running anything."""

from __future__ import annotations

import re
from os import PathLike

import pandas as pd

# Quotes already in front are matched too, so that a reader can tell which one was added.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def _as_text(value: object) -> object:
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value


def write_csv(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a table without its index. Text that looks like a formula gets a leading `'`."""
    safe = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            column = frame.iloc[:, place]
            if any(_as_text(value) is not value for value in column.unique()):
                safe.isetitem(place, column.astype(object).map(_as_text))
    safe.columns = [_as_text(name) for name in frame.columns]
    # With this line ending, a lone carriage return is quoted too and cannot start a new row.
    safe.to_csv(path, index=False, lineterminator="\r\n")
