"""The feature table: one row a scan, with each column's anatomy."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
    """A table of one row a scan, with a description of each column.

    Parameters
    ----------
    frame : DataFrame of shape (n_scans, n_columns)
        Indexed by `subject`, which is text. Columns are float64, with NaN for missing values; a
        covariate or quality column may be text.
    features : mapping of str to Feature
        The description of each column.
    sources : mapping of str to str, optional
        The SHA-256 of each source, by its name without its folder.
    exclusions : tuple of Exclusion, optional
        The rows that were left out in reading, with the reasons.
    findings : tuple of Finding, optional
        What reading noticed. This field and those above are stored in the file.
    loaders : tuple, optional
        The loaders that read the sources.
    id_columns : tuple of str, optional
        The columns that held the ids in the sources.
    faults : mapping of str to InputError, optional
        For each column of numbers with some text in it, the error to raise if it is used.
    paths : tuple of Path, optional
        The absolute paths of the files or folders that were read.
    folders : mapping of str to Path, optional
        Each scan's FreeSurfer folder, where it has one.
    stored : bool, default=False
        Whether it was opened from a stored feature table, whose values are taken as they are.

    See Also
    --------
    tabulate : Make one of any table's columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from cortexlearn import FeatureTable, describe_column
    >>> frame = pd.DataFrame({"eTIV": [1.5e6]}, index=["sub-01"])
    >>> FeatureTable(frame, {"eTIV": describe_column("eTIV")}).named("summary")
    ['eTIV']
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
    stored: bool = False

    def named(self, *roles: str) -> list[str]:
        """List the columns that have certain roles.

        Parameters
        ----------
        *roles : str
            Any of the roles of a `Feature`.

        Returns
        -------
        list of str
            The names of the columns, in the table's order.
        """
        return [name for name, feature in self.features.items() if feature.role in roles]

    @property
    def has_anatomy(self) -> bool:
        """Whether it holds regional measures. A lone `CSF` could be a laboratory value."""
        return any(
            feature.role in ("region", "other") and feature.region not in (None, "CSF")
            for feature in self.features.values()
        )

    def noting(self, finding: Finding) -> FeatureTable:
        """Add a finding, unless the table has it already.

        Parameters
        ----------
        finding : Finding
            What a reader of the results should know.

        Returns
        -------
        FeatureTable
            A copy with that finding.
        """
        return replace(self, findings=tuple(dict.fromkeys((*self.findings, finding))))

    def write(self, path: Path) -> None:
        """Store the table as Parquet.

        Parameters
        ----------
        path : Path
            The file to write.
        """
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
        """Open a stored table.

        Parameters
        ----------
        path : Path
            A file that `write` or `cortex import` wrote.

        Returns
        -------
        FeatureTable
            The table as it was stored.
        """
        table = read_parquet(path)
        if not isinstance(table, cls):
            raise InputError("this is not a feature table", "Make one with `cortex import`.", path)
        return table


Source: TypeAlias = str | Path | pd.DataFrame | FeatureTable
"""A file, folder or glob, or a table in memory."""


def is_parquet(path: Path) -> bool:
    """Tell whether a file is in the Parquet format.

    Parameters
    ----------
    path : Path
        A file or folder. Its content decides, and not its extension.

    Returns
    -------
    bool
        Whether it starts with Parquet's mark.
    """
    return first_bytes(path) == b"PAR1"


def read_parquet(path: Path) -> FeatureTable | pd.DataFrame:
    """Read a Parquet file.

    Parameters
    ----------
    path : Path
        The file.

    Returns
    -------
    FeatureTable or DataFrame
        A stored feature table, or the plain columns of any other Parquet file.
    """
    check_size(path)
    try:
        with pq.ParquetFile(path) as file:
            check_shape(file.metadata.num_rows, file.metadata.num_columns, path)
            table = file.read()
        stored = (table.schema.metadata or {}).get(METADATA_KEY)
        frame = table.to_pandas(integer_object_nulls=True)
        return _restore(frame, stored) if stored else frame
    except InputError as error:
        raise error.at(path) from None
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"the Parquet file is damaged ({error})", "Copy or write it again.", path
        ) from None


@dataclass(frozen=True)
class _Metadata:
    """What a stored table holds besides its values."""

    features: tuple[Feature, ...]
    sources: dict[str, str]
    exclusions: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def _restore(frame: pd.DataFrame, stored: bytes) -> FeatureTable | pd.DataFrame:
    from pydantic import TypeAdapter, ValidationError

    try:
        version = TypeAdapter(_Versioned).validate_json(stored).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"the feature table has format version {version}, and this cortex reads up to "
                f"{FORMAT_VERSION}",
                "Upgrade cortexlearn.",
            )
        about = TypeAdapter(_Metadata).validate_json(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the whole"
        cause = f"the feature table's metadata is damaged ({where}: {fault['msg']})"
        raise InputError(cause, "Make the table again with `cortex import`.") from None
    features = {feature.name: feature for feature in about.features}
    measures = [name for name, f in features.items() if f.role not in ("covariate", "quality")]
    if (
        {"subject", *features} != set(frame)
        or not frame["subject"].is_unique
        or any(dtype.kind not in "fiu" for dtype in frame.dtypes[measures])
    ):
        return frame  # another program changed it and kept the metadata
    return FeatureTable(
        frame.set_index("subject"),
        features,
        about.sources,
        about.exclusions,
        about.findings,
        id_columns=("subject",),
        stored=True,
    )
