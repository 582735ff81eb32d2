"""A record as files in a results folder."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.dataset.cohort.settings import Role
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.record.layout import FEATURES, OUTLINES, PARTICIPANTS, RUN, frame_file
from cortexlearn.record.record import Record
from cortexlearn.record.run import FORMAT_VERSION, Run

_DAMAGED = "this file of the results is damaged"
_MEND = "Restore it, or delete it and run the study again."


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    """Store a frame without its index."""
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), path)


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    """Write each table under its file name, as CSV or Parquet."""
    for name, table in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (write_csv if name.endswith(".csv") else write_parquet)(table, folder / name)


def write_record(record: Record, folder: Path) -> None:
    """Write every file of a record."""
    record.features.write(folder / FEATURES)
    # The participants may have a column of their own called `subject`.
    participants = record.participants.rename(columns={"subject": "subject (participants)"})
    write_parquet(participants.rename_axis("subject").reset_index(), folder / PARTICIPANTS)
    for name, frame in record.frames.items():
        write_parquet(frame, folder / frame_file(name))
    if record.outlines:
        (folder / OUTLINES).write_text(json.dumps(record.outlines), "utf-8")
    (folder / RUN).write_text(record.run.model_dump_json(indent=1), "utf-8")


def read_json(path: Path, newest_version: int | None = None) -> dict[str, Any]:
    """A stored JSON object, refused if it is damaged or from a later release."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        newer = newest_version is not None and stored["format_version"] > newest_version
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(path, error) from None
    if newer:
        raise InputError(
            f"it has format version {stored['format_version']}, and this cortex reads up to "
            f"{newest_version}",
            "Upgrade cortexlearn.",
            path,
        )
    return stored


def read_run(path: Path) -> Run:
    """Open and validate a `run.json`."""
    try:
        return Run.model_validate(read_json(path, FORMAT_VERSION))
    except ValidationError as error:
        raise invalid(path, error) from None


def invalid(path: Path, error: ValidationError) -> InputError:
    """The error for a stored file whose content has the wrong shape."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"])) or None
    cause = f"{_DAMAGED} ({fault['msg']})"
    return InputError(cause, _MEND, path, place)


def read_record(folder: Path) -> Record:
    """Open the record of a finished run."""
    if not (folder / RUN).is_file():
        raise InputError(
            f"there are no finished results here ({RUN} is missing)",
            "Name the --out folder of `cortex run`. If that run was stopped, repeat its command.",
            folder,
        )
    run = read_run(folder / RUN)
    return Record(
        run=run,
        features=FeatureTable.read(folder / FEATURES),
        participants=read_participants(folder, run),
        outlines=read_json(folder / OUTLINES) if (folder / OUTLINES).is_file() else {},
        frames={
            name: _read_frame(folder / frame_file(name), run.frame_columns.get(name, ()))
            for name in run.frames
        },
    )


def read_participants(folder: Path, run: Run) -> pd.DataFrame:
    """The stored participants, indexed by subject."""
    roles = filter(None, (getattr(run.columns, role) for role in get_args(Role)))
    frame = _read_frame(folder / PARTICIPANTS, ["subject", *roles])
    return frame.set_index("subject").rename(columns={"subject (participants)": "subject"})


def _read_frame(path: Path, columns: Iterable[str] = ()) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            frame = file.read().to_pandas()
        if missing := [name for name in columns if name not in frame]:
            raise InputError(f"{_DAMAGED} (it lacks {listing(missing)})", _MEND, path)
        return frame
    except (OSError, ValueError, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(
        f"this file of the results is missing or damaged ({error!s:.100})", _MEND, path
    )
