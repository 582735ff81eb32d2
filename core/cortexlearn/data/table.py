"""The feature table: one row a scan, with each column's anatomy."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cortexlearn.data.feature import Feature

FORMAT_VERSION = 1
METADATA_KEY = b"cortexlearn"


@dataclass(frozen=True)
class FeatureTable:
    """`frame` is indexed by `subject` (text); `features` describes each of its columns.

    Columns are float64, with NaN for missing; a covariate or quality column may be text.
    `sources` maps the name of each source, without its folder, to its SHA-256.
    """

    frame: pd.DataFrame
    features: Mapping[str, Feature]
    sources: Mapping[str, str] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        """Store the table as Parquet."""
        table = pa.Table.from_pandas(self.frame.reset_index(), preserve_index=False)
        about = {
            "format_version": FORMAT_VERSION,
            "features": [asdict(feature) for feature in self.features.values()],
            "sources": dict(self.sources),
        }
        pq.write_table(table.replace_schema_metadata({METADATA_KEY: json.dumps(about)}), path)

    @classmethod
    def read(cls, path: Path) -> FeatureTable:
        """Open a table that `write` stored."""
        table = pq.ParquetFile(path).read()
        about = json.loads(table.schema.metadata[METADATA_KEY])
        features = {fields["name"]: Feature(**fields) for fields in about["features"]}
        return cls(table.to_pandas().set_index("subject"), features, about["sources"])
