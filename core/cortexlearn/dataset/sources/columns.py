"""Makes a feature table of any table's columns: finds the ids, the anatomy and the numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident, match_name, plain
from cortexlearn._utils.phrases import counted, listing, suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import VERSION, describe_column
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import PERSON
from cortexlearn.dataset.sources.long_tables import widen
from cortexlearn.dataset.sources.merge import merge_tables
from cortexlearn.dataset.sources.naming import Column, describe_columns
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.dataset.sources.units import cannot_be_zero, without_absent
from cortexlearn.io.cells import MISSING_NUMBERS
from cortexlearn.io.records import Records

_Columns = dict[str, tuple[Feature, Array]]


def tabulate(
    records: Records,
    *,
    id: str | None = None,
    atlas: str | None = None,
    covariates: Collection[str] = (),
    features: Mapping[str, Feature] | None = None,
    column_names: Mapping[str, str] | None = None,
) -> FeatureTable:
    """Make a feature table of named columns, with ids, numbers and anatomy worked out.

    A long table is reshaped to one row a scan. A column that is not recognised as a brain measure
    gets the role `covariate`.

    Parameters
    ----------
    records : Records
        The columns of a table.
    id : str, optional
        The column of ids, if this table has it. By default it is the evident one.
    atlas : str, optional
        The atlas of the cortical columns, where their names could be of several.
    covariates : collection of str, optional
        Columns that must not become features.
    features : mapping of str to Feature, optional
        The columns whose anatomy the caller knows. That of the rest is inferred.
    column_names : mapping of str to str, optional
        The study's table of names: what to read in place of a column's own name.

    Returns
    -------
    FeatureTable
        One row a scan, under FreeSurfer's names and in its units.

    See Also
    --------
    merge_tables : Join several such tables.

    Examples
    --------
    >>> import pandas as pd
    >>> from cortexlearn import Records, tabulate
    >>> frame = pd.DataFrame({"id": ["a", "b"], "Hippo_L (ml)": [4.1, 3.9], "MMSE": [29, 24]})
    >>> table = tabulate(Records.from_frame(frame))
    >>> table.named("region"), table.named("covariate")
    (['Left-Hippocampus'], ['MMSE'])
    """
    records = widen(records, find_id_column(records, id), atlas)
    id_column = find_id_column(records, id)
    subjects, people = _subjects(records, id_column)
    renamed = {plain(old): new for old, new in (column_names or {}).items()}
    columns, inferred = {}, []
    for j, written in enumerate(records.names):
        if written and j != id_column:
            name = renamed.get(plain(written), written) if renamed else written
            titles = (*records.headings.get(written, ()), *records.titles)
            known = (features or {}).get(written) if name == written else None
            cells = records.columns[j], *records.numbers(j)
            columns[j] = Column(name, titles, *cells, known or Feature(name))
            inferred += [] if known else [columns[j]]
    describe_columns(inferred, atlas, covariates)
    layers: list[_Columns] = [{}]
    faults: dict[str, InputError] = {}
    for j, column in columns.items():
        values = _values(records, j, column, subjects, faults)
        name = column.feature.name
        if name in layers[-1]:  # such as the two names of the thalamus, which then merge
            layers.append({})
        layers[-1][name] = column.feature, values
    if people:
        layers[0].setdefault(PERSON, (Feature(PERSON, "covariate"), np.array(people, object)))
    tables = [(f"column {n} of that name", _table(subjects, c)) for n, c in enumerate(layers, 1)]
    scaled = [column.name for column in inferred if column.scale != 1]
    note = (
        f"Converted {counted(len(scaled), 'column')} to FreeSurfer's units ({listing(scaled, 4)})."
    )
    return replace(
        merge_tables(tables),
        exclusions=tuple(Exclusion(*row) for row in records.dropped),
        findings=(Finding("units", note, "note"),) if scaled else (),
        id_columns=(records.names[id_column],),
        faults=faults,
    )


def find_id_column(records: Records, id: str | None) -> int:
    """The column named `id`, else an evident one, else the first that can hold ids."""
    names = records.names
    if id is not None and (found := match_name(id, names)) is not None:
        return names.index(found)
    if candidates := [names.index(name) for name in evident("id", names)]:
        return next((j for j in candidates if _is_key(records.text(j))), candidates[0])
    keys = [j for j in range(len(names)) if _can_hold_ids(records, j)]
    if keys:  # row numbers only if there is nothing better
        return next((j for j in keys if names[j] and records.numbers(j)[1].any()), keys[0])
    if id is not None:
        raise InputError(f"there is no column '{id}'", suggest(id, filter(None, names)))
    raise InputError(
        "no column evidently holds the subjects' ids",
        "Call it `subject`, or name it with `id` under [data].",
    )


def _is_key(texts: list[str | None]) -> bool:
    return None not in texts and len(set(texts)) == len(texts)


def _can_hold_ids(records: Records, column: int) -> bool:
    name = records.names[column]
    if describe_column(name).role not in ("other", "covariate") or "date" in name.lower():
        return False
    values, bad = records.numbers(column)
    whole = column == 0 and not (values[~bad] % 1).any()
    return bool(whole or bad.sum() * 2 > len(bad)) and _is_key(records.text(column))


def _subjects(records: Records, column: int) -> tuple[list[str], list[str]]:
    """Each row's id; and each row's person, if ids repeat and a session column tells them apart."""
    texts, name = records.text(column), records.names[column]
    if None in texts:
        place = f"{records.place(texts.index(None))}, column '{name}'"
        raise InputError("the row has no id", "Give it one, or delete the row.", place=place)
    ids = [str(text) for text in texts]
    if _is_key(texts):
        return ids, []
    for visits in records.with_sessions(column):
        if _is_key(visits):
            return [str(visit) for visit in visits], ids
    repeated = [subject for subject, count in Counter(ids).items() if count > 1]
    places = [records.place(row) for row, subject in enumerate(ids) if subject == repeated[0]]
    raise InputError(
        f"the id {listing(repr(subject) for subject in repeated)} is repeated",
        "Keep one row a scan. Give repeat scans ids of their own, and tie them with `person`.",
        place=" and ".join(places[:2]),
    )


def _values(
    records: Records, j: int, column: Column, subjects: list[str], faults: dict[str, InputError]
) -> Array:
    """The values of the column `j`. Text among numbers of unknown meaning is noted in `faults`,
    because it is an error only if the column is used."""
    feature, values = column.feature, column.values
    if feature.name == VERSION:
        return np.array(records.text(j), object)
    has_text = np.count_nonzero(column.bad)
    unknown = describe_column(column.name).role != "covariate"
    if feature.role == "summary" or feature.region or feature.measure:
        if has_text:
            raise records.not_a_number(j, column.bad, subjects)
        if column.scale == 1:
            return values
        is_code = np.isin(values, MISSING_NUMBERS)
        return np.where(is_code, np.nan, np.round(values * column.scale, 9))
    if not has_text and (feature.role == "other" or unknown):
        return values
    if fault := records.stray_text(j, subjects):
        faults[feature.name] = fault
    elif has_text and unknown and (values[np.isfinite(values)] % 1).any():
        faults[feature.name] = records.not_a_number(j, column.bad, subjects)
    elif feature.role == "other":
        column.demote()
    return records.covariate(j)


def _table(subjects: list[str], columns: _Columns) -> FeatureTable:
    numeric = {name: pair for name, pair in columns.items() if pair[1].dtype != object}
    features = [feature for feature, _ in numeric.values()]
    matrix: Floats = np.array([values for _, values in numeric.values()]).reshape(-1, len(subjects))
    matrix[np.isin(matrix, MISSING_NUMBERS)] = np.nan
    positive = np.array(list(map(cannot_be_zero, features)), bool)
    matrix[positive] = without_absent(matrix[positive])
    frame = pd.DataFrame(matrix.T, pd.Index(subjects, name="subject"), list(numeric), copy=False)
    texts = {name: values for name, (_, values) in columns.items() if name not in numeric}
    if texts:
        frame = pd.concat([frame, pd.DataFrame(texts, frame.index)], axis=1)
    return FeatureTable(frame, {name: columns[name][0] for name in [*numeric, *texts]})
