"""The feature table: one row a scan, with each column's anatomy."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.io.limits import check_shape, check_size
from cortexlearn.io.sheet import first_bytes
from cortexlearn.plugin.catalogue import Entry

FORMAT_VERSION = 1
METADATA_KEY = b"cortexlearn"


@dataclass(frozen=True)
class FeatureTable:
    """`frame` is indexed by `subject` (text); `features` describes each of its columns.

    Columns are float64, with NaN for missing; a covariate or quality column may be text.
    `sources` maps the name of each source, without its folder, to its SHA-256.
    `exclusions` and `findings` tell what reading left out and noticed, and are stored too.
    `loaders` read the sources, and `id_columns` are the columns that held the ids there.
    `faults` holds, for a column of numbers with some text in it, the error to raise if it is used.
    `paths` are the absolute paths of the files or folders that were read. They are not stored.
    """

    frame: pd.DataFrame
    features: Mapping[str, Feature]
    sources: Mapping[str, str] = field(default_factory=dict)
    exclusions: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    loaders: tuple[Entry[Any], ...] = ()
    id_columns: tuple[str, ...] = ()
    faults: Mapping[str, InputError] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    folders: Mapping[str, Path] = field(default_factory=dict)

    def named(self, *roles: str) -> list[str]:
        """The columns that have one of these roles."""
        return [name for name, feature in self.features.items() if feature.role in roles]

    @property
    def has_anatomy(self) -> bool:
        """Whether it holds regional measures. A lone `CSF` could be a laboratory value."""
        return any(f.role == "region" and f.hemisphere for f in self.features.values())

    def write(self, path: Path) -> None:
        """Store the table as Parquet."""
        numeric = self.frame.select_dtypes("number")
        numbers = dict(zip(numeric, numeric.to_numpy(float).T, strict=True))
        columns = {"subject": pa.array(self.frame.index.tolist(), pa.string())}
        for name in self.frame:
            if name in numbers:
                columns[name] = pa.array(numbers[name], from_pandas=True)
            else:
                columns[name] = pa.array(self.frame[name].tolist(), pa.string(), from_pandas=True)
        about = {
            "format_version": FORMAT_VERSION,
            "features": [vars(feature) for feature in self.features.values()],
            "sources": dict(self.sources),
            "exclusions": [vars(exclusion) for exclusion in self.exclusions],
            "findings": [vars(finding) for finding in self.findings],
        }
        table = pa.table(columns, metadata={METADATA_KEY: json.dumps(about)})
        pq.write_table(table, path, use_dictionary=False)

    @classmethod
    def read(cls, path: Path) -> FeatureTable:
        """Open a table that `write` stored."""
        table = read_parquet(path)
        if not isinstance(table, cls):
            raise InputError("this is not a feature table", "Make one with `cortex import`.", path)
        return table


Source: TypeAlias = str | Path | pd.DataFrame | FeatureTable
"""A file, folder or glob, or a table in memory."""


def is_parquet(path: Path) -> bool:
    """Whether this is a file that starts with Parquet's mark."""
    return first_bytes(path) == b"PAR1"


def read_parquet(path: Path) -> FeatureTable | pd.DataFrame:
    """A stored feature table, or the plain columns of any other Parquet file."""
    check_size(path)
    try:
        with pq.ParquetFile(path) as file:
            check_shape(file.metadata.num_rows, file.metadata.num_columns, path)
            table = file.read()
        stored = (table.schema.metadata or {}).get(METADATA_KEY)
        frame = table.to_pandas(integer_object_nulls=True)
        return _restore(frame, json.loads(stored)) if stored else frame
    except InputError as error:
        raise error.at(path) from None
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"the Parquet file is damaged ({error})", "Copy or write it again.", path
        ) from None


def _restore(frame: pd.DataFrame, about: dict[str, Any]) -> FeatureTable | pd.DataFrame:
    if about["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"the feature table has format version {about['format_version']}, and this cortex "
            f"reads up to {FORMAT_VERSION}",
            "Upgrade cortexlearn.",
        )
    features = {fields["name"]: Feature(**fields) for fields in about["features"]}
    if {"subject", *features} != set(frame) or not frame["subject"].is_unique:
        return frame  # another program changed it and kept the metadata
    return FeatureTable(
        frame.set_index("subject"),
        features,
        about["sources"],
        tuple(Exclusion(**fields) for fields in about["exclusions"]),
        tuple(Finding(**f | {"subjects": tuple(f["subjects"])}) for f in about["findings"]),
        id_columns=("subject",),
    )
