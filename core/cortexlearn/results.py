"""The results of a run, as a researcher handles them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cortexlearn.analyses import ANALYSES
from cortexlearn.analyses.prediction.importance import importance
from cortexlearn.analyses.prediction.tables import with_verdicts
from cortexlearn.persistence.folder import publish_statistics
from cortexlearn.record.layout import PARTICIPANTS, table_file
from cortexlearn.record.record import Record
from cortexlearn.targets import TARGET_KINDS
from cortexlearn.targets.classes.contrast import Contrast
from cortexlearn.targets.continuous.target import ContinuousTarget


class Results:
    """A run's record and its statistics, each worked out when it is first asked for.

    `run_study` and `load_results` make these.

    Parameters
    ----------
    record : Record
        What the run stored.
    folder : path-like, optional
        The results folder, if the run has one.

    See Also
    --------
    load_results : Open the results of a finished run.

    Examples
    --------
    >>> from cortexlearn import run_study
    >>> from cortexlearn.testing import simulated_frames
    >>> features, participants, _ = simulated_frames()
    >>> study = {"validation": {"outer": {"folds": 3, "repeats": 1}}}
    >>> results = run_study(study, features=features, participants=participants)
    >>> results.headline["contrast"].tolist()
    ['patient_vs_control']
    """

    def __init__(self, record: Record, folder: str | PathLike[str] | None = None) -> None:
        self.record = record
        self.folder = None if folder is None else Path(folder)

    @cached_property
    def run(self) -> Mapping[str, Any]:
        """The contents of `run.json`: the settings in effect, versions, hashes and exclusions."""
        return self.record.run.model_dump(mode="json")

    @property
    def predictions(self) -> pd.DataFrame:
        """The contrasts' predictions, with a row for each cell, repeat and held-out subject."""
        return self.record.frame("predictions")

    @property
    def regression_predictions(self) -> pd.DataFrame:
        """The same for continuous targets."""
        return self.record.frame("regression_predictions")

    @property
    def deviations(self) -> pd.DataFrame:
        """With `[norms]`: `subject`, and each feature's z-score. The reference's are held out."""
        return self.record.frame("deviations")

    @property
    def folds(self) -> pd.DataFrame:
        """What each outer fold chose."""
        return self.record.frame("folds")

    @property
    def curves(self) -> pd.DataFrame:
        """The contrasts' held-out scores against feature count."""
        return self.record.frame("curves")

    @property
    def features(self) -> pd.DataFrame:
        """The data as used, indexed by subject."""
        return self.record.features.frame

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each cell of the contrasts: metrics, 95% intervals and permutation test."""
        return Contrast.summary(self.record)

    @property
    def regression(self) -> pd.DataFrame:
        """The same for continuous targets."""
        return ContinuousTarget.summary(self.record)

    @cached_property
    def headline(self) -> pd.DataFrame:
        """The row to quote for each contrast, or for each target if the study has no contrast.

        The verdict and the adjusted scores come first.
        """
        cells = self.summary if len(self.summary) else self.regression
        leading = [cells.columns[0], *cells.filter(["verdict"]), *cells.filter(regex="^adjusted_")]
        order = [*leading, *cells.columns.drop(leading)]
        return cells.loc[cells["headline"], order].reset_index(drop=True)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """A row for each nested cell and feature, the best first."""
        return with_verdicts(self.record, importance(self.record))

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that this study has rows for, by name."""
        return {
            name: table
            for analysis in ANALYSES
            for name, table in analysis.tables(self.record).items()
            if len(table) or name in analysis.kept_empty
        }

    def write_statistics(self, folder: str | PathLike[str]) -> None:
        """Write `summary.csv`, `regression.csv`, `importance.parquet` and `tables/*.csv`.

        Parameters
        ----------
        folder : path-like
            Where to write those of them that this study has rows for.
        """
        reads = [self.folder / PARTICIPANTS] if self.folder else self.record.features.paths
        publish_statistics(self.statistics_files(), Path(folder), reads)

    def statistics_files(self) -> dict[str, pd.DataFrame]:
        """Give what `write_statistics` writes.

        Returns
        -------
        dict of str to DataFrame
            Each table that has rows, by its path within a results folder.
        """
        made = (analysis.files(self.record) for analysis in ANALYSES)
        files = {name: table for own in made for name, table in own.items() if len(table)}
        return files | {table_file(name): table for name, table in self.tables.items()}

    def __repr__(self) -> str:
        return "\n".join([self._caption(), *(t.to_string(index=False) for t in self._overviews())])

    def _repr_html_(self) -> str:
        tables = (table.to_html(index=False, escape=True) for table in self._overviews())
        return "\n".join([f"<p>{self._caption()}</p>", *tables])

    def _caption(self) -> str:
        cells = len(self.summary) + len(self.regression)
        if not cells:
            return "Results with no prediction; see `tables`"
        return f"Nested headline with 95% intervals (cells in all: {cells})"

    def _overviews(self) -> list[pd.DataFrame]:
        kinds = ((kind.summary(self.record), kind.leading_metrics) for kind in TARGET_KINDS)
        return [_overview(cells[cells["headline"]], shown) for cells, shown in kinds if len(cells)]


def _overview(rows: pd.DataFrame, metrics: Iterable[str]) -> pd.DataFrame:
    shown = rows[[rows.columns[0], "verdict", "n"]].copy()
    for name in metrics:
        bounds = rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        shown[name] = [f"{value:.3f} ({low:.3f}-{high:.3f})" for value, low, high in bounds]
    return shown.assign(p_value=rows["p_value"]) if rows["p_value"].notna().any() else shown
