"""The results of a run, as a researcher handles them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from cortexlearn.analyses.prediction.importance import importance
from cortexlearn.analyses.prediction.tables import tables
from cortexlearn.io.spreadsheet import as_written, write_csv
from cortexlearn.persistence.layout import IMPORTANCE, SUMMARY, TABLES, table_file
from cortexlearn.persistence.record import KEYS, Record
from cortexlearn.persistence.store import write_parquet
from cortexlearn.targets.classes.held_out import HeldOut, Key, held_out_cells
from cortexlearn.targets.classes.summary import summary


class Results:
    """A run's record, and its statistics, each worked out when first asked for.

    Where `folder` holds the summary and the importance, they are read from it.
    """

    def __init__(self, record: Record, folder: str | PathLike[str] | None = None) -> None:
        self.record = record
        self.folder = None if folder is None else Path(folder)

    @property
    def run(self) -> Mapping[str, Any]:
        """The settings in effect, versions, hashes and exclusions."""
        return self.record.run

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each cell, repeat and held-out subject."""
        return self.record.predictions

    @property
    def folds(self) -> pd.DataFrame:
        """What each outer fold chose."""
        return self.record.folds

    @property
    def curves(self) -> pd.DataFrame:
        """Held-out scores against feature count."""
        return self.record.curves

    @property
    def features(self) -> pd.DataFrame:
        """The data as used, indexed by subject."""
        return self.record.features.frame

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell: metrics, 95% intervals and permutation test."""
        if stored := self._stored(SUMMARY):
            keys = dict.fromkeys(KEYS, as_written)  # a contrast may be named `1` or `NA`
            return pd.read_csv(stored, converters=keys, keep_default_na=False, na_values=[""])
        return summary(self.record, self._cells)

    @cached_property
    def headline(self) -> pd.DataFrame:
        """The summary's row to quote for each contrast: `auto`, or the only nested pipeline."""
        return self.summary[self.summary["headline"]].reset_index(drop=True)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """A row for each nested cell and feature, the best first."""
        if stored := self._stored(IMPORTANCE):
            return pq.ParquetFile(stored).read().to_pandas()
        return importance(self.record)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that this study has rows for, by name."""
        return tables(self.record, self._cells, self.importance)

    def write_statistics(self, folder: str | PathLike[str]) -> None:
        """Write `summary.csv`, `importance.parquet` and `tables/*.csv`."""
        folder = Path(folder)
        (folder / TABLES).mkdir(parents=True, exist_ok=True)
        write_csv(self.summary, folder / SUMMARY)
        write_parquet(self.importance, folder / IMPORTANCE)
        for name, table in self.tables.items():
            write_csv(table, folder / table_file(name))

    def __repr__(self) -> str:
        return f"{self._caption()}\n{self._overview().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{self._caption()}</p>\n{self._overview().to_html(index=False, escape=True)}"

    @cached_property
    def _cells(self) -> dict[Key, HeldOut]:
        return held_out_cells(self.record, self.record.predictions)

    def _stored(self, name: str) -> Path | None:
        return self.folder / name if self.folder and (self.folder / name).is_file() else None

    def _caption(self) -> str:
        return f"Nested headline with 95% intervals (cells in .summary: {len(self.summary)})"

    def _overview(self) -> pd.DataFrame:
        rows = self.headline
        shown = rows[["contrast", "feature_set", "selector", "classifier", "n"]].copy()
        for name in ("balanced_accuracy", "auc"):
            bounds = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            shown[name] = [f"{value:.3f} ({low:.3f}-{high:.3f})" for value, low, high in bounds]
        return shown.assign(p_value=rows["p_value"]) if rows["p_value"].notna().any() else shown
