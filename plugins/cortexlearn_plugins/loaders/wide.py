"""Tables of one row a subject: delimited text, workbooks and Parquet."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cortexlearn import (
    FeatureTable,
    Records,
    is_workbook,
    read_parquet,
    read_sheet,
    read_text,
    tabulate,
)


def is_text(path: Path) -> bool:
    """Whether the file starts with text."""
    start = read_text(path, 4096) if path.is_file() else ""
    return bool(start.strip()) and "\0" not in start


def load_text(
    path: Path, id: str | None = None, atlas: str | None = None, covariates: Sequence[str] = ()
) -> FeatureTable:
    """Read a table, whose columns' anatomy is inferred from their names."""
    return tabulate(Records.from_sheet(read_sheet(path)), id=id, atlas=atlas, covariates=covariates)


def is_parquet(path: Path) -> bool:
    """Whether the file starts with Parquet's mark."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def load_parquet(path: Path) -> FeatureTable | pd.DataFrame:
    """Read a stored feature table, or any other Parquet file as a plain table."""
    return read_parquet(path)


load_workbook = load_text
__all__ = ["is_workbook"]
