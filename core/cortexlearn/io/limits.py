"""The largest input that cortex reads. Past these, it refuses before doing the work."""

from __future__ import annotations

from pathlib import Path

from cortexlearn._utils.errors import InputError

MAX_FILE_BYTES = 2 * 2**30
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500_000
MAX_CELLS = 200_000_000


def check_size(path: Path, size: int | None = None) -> None:
    """Refuse a file that is too large, on disk or at `size` bytes once unpacked."""
    size = path.stat().st_size if size is None else size
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"the file holds {size / 2**30:.1f} GiB, past the limit of "
            f"{MAX_FILE_BYTES / 2**30:g} GiB",
            "Check that it is the table you mean, or split it.",
            path,
        )


def check_shape(rows: int, columns: int, path: Path | None = None) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"the table has {count:,} {what}, past the limit of {limit:,}",
                "Keep only the subjects and columns that the study needs.",
                path,
            )
