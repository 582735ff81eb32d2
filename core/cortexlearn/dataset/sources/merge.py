"""Merges feature tables by subject and by column. Cells that disagree are an error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.limits import check_shape
from cortexlearn.io.sheet import as_text

_SIX_DIGITS = 1e-5
"""Transposed tables keep six significant digits, so values this close are one value."""

Named = Sequence[tuple[str, FeatureTable]]


def merge_tables(tables: Named) -> FeatureTable:
    """Join feature tables by subject and by column.

    Parameters
    ----------
    tables : sequence of (str, FeatureTable)
        The tables, each with the name by which messages refer to it. Their order does not matter.

    Returns
    -------
    FeatureTable
        Every subject and column, sorted by id and by name.

    Raises
    ------
    InputError
        If two tables disagree in a cell, or give a column different atlases or units.

    See Also
    --------
    tabulate : Make a feature table.
    """
    features = _merge_features(tables)
    if len(tables) == 1:
        table = tables[0][1]
        frame = table.frame.reindex(
            index=sorted(table.frame.index.tolist()), columns=list(features)
        )
        return replace(table, frame=frame, features=features)
    parts = [table for _, table in tables]
    subjects = sorted({subject for table in parts for subject in table.frame.index.tolist()})
    check_shape(len(subjects), len(features))
    index = pd.Index(subjects, name="subject")
    texts = {name for t in parts for name, dtype in t.frame.dtypes.items() if dtype.kind != "f"}
    numbers = _merge_numbers(tables, index, pd.Index([n for n in features if n not in texts]))
    words = pd.DataFrame({name: _merge_text(tables, subjects, name) for name in texts}, index)
    return FeatureTable(
        pd.concat([numbers, words], axis=1)[list(features)],
        features,
        {name: digest for table in parts for name, digest in table.sources.items()},
        tuple(dict.fromkeys(exclusion for table in parts for exclusion in table.exclusions)),
        tuple(dict.fromkeys(finding for table in parts for finding in table.findings)),
        id_columns=tuple(dict.fromkeys(name for table in parts for name in table.id_columns)),
        faults={name: fault for table in parts for name, fault in table.faults.items()},
        paths=tuple(dict.fromkeys(path for table in parts for path in table.paths)),
        folders={scan: folder for table in parts for scan, folder in table.folders.items()},
    )


def _merge_features(tables: Named) -> dict[str, Feature]:
    merged: dict[str, tuple[str, Feature]] = {}
    for source, table in tables:
        for name, feature in table.features.items():
            first_source, first = merged.setdefault(name, (source, feature))
            if first.atlas and feature.atlas and first.atlas != feature.atlas:
                raise InputError(
                    f"'{name}' is of the atlas {first.atlas} in {first_source}, and of "
                    f"{feature.atlas} in {source}; their regions share names but not borders",
                    "Choose one with `--atlas`, or `atlas` under [data].",
                )
            if first.unit and feature.unit and first.unit != feature.unit:
                raise InputError(
                    f"'{name}' is in {first.unit} in {first_source}, and in {feature.unit} in "
                    f"{source}",
                    "Give the values of all sources in the same unit.",
                )
            if _precedence(feature) > _precedence(first):
                merged[name] = source, feature
    return {name: merged[name][1] for name in sorted(merged)}


def _precedence(feature: Feature) -> tuple[bool, ...]:
    """Of two descriptions of a column, the fuller one holds, and `region` beats `optional`."""
    role = feature.role
    return bool(feature.region), role == "region", bool(feature.atlas), role != "other"


def _merge_numbers(tables: Named, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    merged = np.full((len(index), len(columns)), np.nan)
    for number, (_, table) in enumerate(tables):
        places = columns.get_indexer(table.frame.columns)
        frame = table.frame.iloc[:, places >= 0]
        cells = np.ix_(index.get_indexer(frame.index), places[places >= 0])
        old, new = merged[cells], frame.to_numpy(float)
        differ = np.abs(old - new) > 0
        if differ.any():
            for row, column in np.argwhere(np.abs(old - new) > _SIX_DIGITS * np.abs(new)):
                raise _disagreement(tables[: number + 1], frame.index[row], frame.columns[column])
            old[differ] = _more_precise(old[differ], new[differ])
        merged[cells] = np.where(np.isnan(old), new, old)
    return pd.DataFrame(merged, index, columns, copy=False)


def _more_precise(first: Floats, second: Floats) -> list[float]:
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    return [max(pair, key=lambda v: (len(f"{v:.15g}".strip("0.")), v)) for pair in pairs]


def _merge_text(tables: Named, subjects: list[str], name: str) -> list[str | None]:
    merged: dict[str, str] = {}
    for number, (_, table) in enumerate(tables):
        if name in table.features:
            for subject, value in table.frame[name].dropna().items():
                text = as_text(value)
                if merged.setdefault(subject, text).casefold() != text.casefold():
                    raise _disagreement(tables[: number + 1], subject, name)
    return [merged.get(subject) for subject in subjects]


def _disagreement(tables: Named, subject: str, column: str) -> InputError:
    """The error for a cell in which the last of `tables` disagrees with an earlier one."""
    cells = [
        (source, table.frame.at[subject, column])
        for source, table in tables
        if column in table.features and subject in table.frame.index
    ]
    held = [(source, as_text(value)) for source, value in cells if pd.notna(value)]
    (first, old), (last, new) = held[0], held[-1]
    return InputError(
        f"the sources disagree: {old} in {first}, but {new} in {last}",
        "Leave one of them out, or give different scans different ids.",
        place=f"subject {subject}, column '{column}'",
    )
