"""Opens features and stored results."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import Source
from cortexlearn.plugin.catalogue import Plugin, load_catalogue
from cortexlearn.record.store import read_record
from cortexlearn.results import Results


def flatten(sources: Iterable[Source | Sequence[Source]]) -> list[Source]:
    """Sources given one by one, in lists, or both."""
    return [one for item in sources for one in ([item] if isinstance(item, Source) else item)]


def load_features(
    *sources: Source | Sequence[Source],
    atlas: str | None = None,
    id: str | None = None,
    exclude: Collection[str] = (),
    plugins: Iterable[Plugin] = (),
) -> pd.DataFrame:
    """Read folders, files, globs or DataFrames into one table, as `cortex import` does.

    Gives one row a scan: the text column `subject`, then the features under FreeSurfer's names.
    """
    catalogue = load_catalogue(plugins)
    table = read_sources(flatten(sources), catalogue=catalogue, atlas=atlas, id=id, exclude=exclude)
    return table.frame.copy().reset_index()


def load_results(folder: str | PathLike[str]) -> Results:
    """Open the results folder of a finished run."""
    return Results(read_record(Path(folder)), folder)
