"""Opens features and stored results."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import Source
from cortexlearn.plugin.catalogue import Plugin, load_catalogue
from cortexlearn.record.store import read_record
from cortexlearn.results import Results


def flatten(sources: Iterable[Source | Sequence[Source]]) -> list[Source]:
    """Sources given one by one, in lists, or both."""
    return [one for item in sources for one in ([item] if isinstance(item, Source) else item)]


def warn_of(findings: Iterable[Finding]) -> None:
    """Warn at the line that called the API. The commands print findings instead."""
    for finding in findings:
        if finding.level == "warning":
            warnings.warn(str(finding), stacklevel=3)


def load_features(
    *sources: Source | Sequence[Source],
    atlas: str | None = None,
    id: str | None = None,
    exclude: Collection[str] = (),
    plugins: Iterable[Plugin] = (),
) -> pd.DataFrame:
    """Read folders, files, globs or DataFrames into one table, as ``cortex import`` does.

    Parameters
    ----------
    *sources : path-like, DataFrame or list of them
        FreeSurfer subjects folders, tables, or glob patterns of either.
    atlas : str, optional
        The cortical atlas to read, where the sources hold several.
    id : str, optional
        The column of subject ids, if its name does not make it evident.
    exclude : collection of str, optional
        The ids of scans to leave out.
    plugins : iterable of path-like or descriptors, optional
        Loaders that are not installed: Python files, or `Loader` descriptors.

    Returns
    -------
    DataFrame of shape (n_scans, 1 + n_columns)
        The text column ``subject``, then the features under FreeSurfer's names.

    Raises
    ------
    InputError
        If a source cannot be read, or if the sources contradict each other.

    Warns
    -----
    UserWarning
        For each warning that reading gave, such as subjects that lack a file.

    See Also
    --------
    run_study : Run a study on the table.

    Examples
    --------
    >>> import pandas as pd
    >>> from cortexlearn import load_features
    >>> table = pd.DataFrame({"SubjID": ["a", "b"], "L_insula_thickavg": [2.9, 3.1]})
    >>> load_features(table)
      subject  lh_insula_thickness
    0       a                  2.9
    1       b                  3.1
    """
    catalogue = load_catalogue(plugins)
    table = read_sources(flatten(sources), catalogue=catalogue, atlas=atlas, id=id, exclude=exclude)
    warn_of(table.findings)
    return table.frame.copy().reset_index()


def load_results(folder: str | PathLike[str]) -> Results:
    """Open the results folder of a finished run.

    Parameters
    ----------
    folder : path-like
        The ``--out`` folder of ``cortex run``, from this release or an earlier one.

    Returns
    -------
    Results
        The stored predictions, and the statistics that are made from them.

    Raises
    ------
    InputError
        If the run did not finish, a file is damaged, or a later release wrote the folder.

    See Also
    --------
    run_study : Run a study, and write such a folder.

    Examples
    --------
    >>> from cortexlearn import load_results, run_study
    >>> from cortexlearn.testing import simulated_frames
    >>> features, participants, _ = simulated_frames()
    >>> study = {"classifiers": {"lda": {}}, "validation": {"outer": {"folds": 3, "repeats": 1}}}
    >>> _ = run_study(study, "results", features=features, participants=participants, report=False)
    >>> load_results("results").headline["contrast"].tolist()
    ['patient_vs_control']
    """
    return Results(read_record(Path(folder)), folder)
