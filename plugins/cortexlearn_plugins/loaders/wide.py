"""Tables of one row a subject: delimited text and workbooks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from cortexlearn import (
    FeatureTable,
    Records,
    describe_column,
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
    records = Records.from_sheet(read_sheet(path))
    down = [describe_column(cell or "").role == "region" for cell in records.text(0)[:50]]
    if 2 * sum(down) > len(down):  # one row a region, and one column a subject
        records, id = records.transposed(), records.names[0]
    return tabulate(records, id=id, atlas=atlas, covariates=covariates)
