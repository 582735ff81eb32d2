"""A record as files in a results folder."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from cortexlearn._utils.errors import InputError
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.record.layout import FEATURES, OUTLINES, PARTICIPANTS, RUN, frame_file
from cortexlearn.record.record import Record
from cortexlearn.record.run import FORMAT_VERSION, Run


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    """Store a frame without its index."""
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), path)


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
    except (OSError, ValueError, KeyError, TypeError) as error:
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
    cause = f"this file of the results is damaged ({fault['msg']})"
    return InputError(cause, "Restore it, or run the study again.", path, place)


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
        participants=_read_frame(folder / PARTICIPANTS)
        .set_index("subject")
        .rename(columns={"subject (participants)": "subject"}),
        outlines=read_json(folder / OUTLINES) if (folder / OUTLINES).is_file() else {},
        frames={name: _read_frame(folder / frame_file(name)) for name in run.frames},
    )


def _read_frame(path: Path) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            return file.read().to_pandas()
    except (OSError, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    cause = f"this file of the results is missing or damaged ({error!r:.100})"
    return InputError(cause, "Restore it, or run the study again.", path)
