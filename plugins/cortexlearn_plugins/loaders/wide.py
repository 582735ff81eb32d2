"""Tables of one row a subject: delimited text and workbooks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from cortexlearn import (
    FeatureTable,
    Records,
    read_sheet,
    read_text,
    tabulate,
)


def is_text(path: Path) -> bool:
    """Whether the file starts with text."""
    start = read_text(path, 4096) if path.is_file() else ""
    return bool(start.strip()) and "\0" not in start.partition("\n")[0]


def load_sheet(
    path: Path, id: str | None = None, atlas: str | None = None, covariates: Sequence[str] = ()
) -> FeatureTable:
    """Read a table, whose columns' anatomy is inferred from their names."""
    return tabulate(Records.from_sheet(read_sheet(path)), id=id, atlas=atlas, covariates=covariates)
