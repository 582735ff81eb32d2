"""From the columns of any table to a feature table: ids, anatomy, numbers and absent values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import column_name, evident, match_name, plain
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.atlases import DK, REGIONS, infer_atlas
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import VERSION, cannot_be_zero, describe_column
from cortexlearn.dataset.ids import PERSON
from cortexlearn.dataset.sources.merge import merge_tables
from cortexlearn.dataset.sources.table import FeatureTable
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
) -> FeatureTable:
    """One row a record. `id` names the column of ids, if this table has it and it is not evident.

    `covariates` never become features. `features` describes the columns whose anatomy the caller
    knows; that of the rest is inferred from their names, with `atlas` settling what names cannot.
    """
    id_column = find_id_column(records, id)
    subjects, people = _subjects(records, id_column)
    others = [j for j, name in enumerate(records.names) if name and j != id_column]
    described = _describe([records.names[j] for j in others], atlas, covariates, features or {})
    layers: list[_Columns] = [{}]
    faults: dict[str, InputError] = {}
    for column, feature in zip(others, described, strict=True):
        name = feature.name
        if name in layers[-1]:  # such as the two names of the thalamus, which then merge
            layers.append({})
        layers[-1][name] = _convert(records, column, feature, subjects, faults)
    if people:
        layers[0].setdefault(PERSON, (Feature(PERSON, "covariate"), np.array(people, object)))
    tables = [(f"column {n} of that name", _table(subjects, c)) for n, c in enumerate(layers, 1)]
    return replace(merge_tables(tables), id_columns=(records.names[id_column],), faults=faults)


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
    """Each row's id, and its person where a session column tells a person's rows apart."""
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


def _describe(
    names: list[str], atlas: str | None, covariates: Collection[str], known: Mapping[str, Feature]
) -> list[Feature]:
    inferred = {name: describe_column(name) for name in names if name not in known}
    shared = {str(feature.region) for feature in inferred.values() if feature.atlas == DK}
    unknown = any(f.role == "region" and f.atlas is None for f in inferred.values())
    own = atlas if unknown and atlas not in REGIONS else None
    atlases = {DK: own or infer_atlas(shared, atlas), None: own}
    reserved = set(map(plain, covariates))
    for name, feature in inferred.items():
        if feature.role == "other" and reserved and plain(name) in reserved:
            inferred[name] = Feature(name, "covariate")
        elif (
            feature.role == "region" and atlases.get(feature.atlas, feature.atlas) != feature.atlas
        ):
            inferred[name] = replace(feature, atlas=atlases[feature.atlas])
        elif feature.role == "covariate":
            inferred[name] = Feature(column_name(name), "covariate")
    return [known.get(name) or inferred[name] for name in names]


def _convert(
    records: Records,
    column: int,
    feature: Feature,
    subjects: list[str],
    faults: dict[str, InputError],
) -> tuple[Feature, Array]:
    """A column's values. Text in a column of unknown meaning is noted in `faults`, since only the
    other sources can tell whether it is a feature."""
    if feature.name == VERSION:
        return feature, np.array(records.text(column), object)
    values, bad = records.numbers(column)
    if feature.role in ("region", "summary") or feature.measure:
        if np.count_nonzero(bad):
            raise records.not_a_number(column, bad, subjects)
        return feature, values
    if feature.role == "other" and not np.count_nonzero(bad) and not _counts_rows(values):
        return feature, values
    if fault := records.stray_text(column, subjects):
        faults[feature.name] = fault
    elif feature.role == "other":
        feature = Feature(feature.name, "covariate")
    return feature, records.covariate(column)


def _counts_rows(values: Floats) -> bool:
    return len(values) > 5 and values[1] - values[0] == 1 and bool((np.diff(values) == 1).all())


def _without_absent(columns: Floats) -> Floats:
    """Null the zeros, and codes such as -1, in measures that are positive by nature."""
    negative = columns[columns < 0]
    if negative.size < 0.1 * columns.size and not (negative % 1).any():
        return np.where(columns > 0, columns, np.nan)
    # The table was centred or adjusted, and where a column crosses zero that is a value like any.
    return np.where((columns == 0) & ~(columns < 0).any(axis=1, keepdims=True), np.nan, columns)


def _table(subjects: list[str], columns: _Columns) -> FeatureTable:
    numeric = {name: pair for name, pair in columns.items() if pair[1].dtype != object}
    matrix = np.array([values for _, values in numeric.values()]).reshape(-1, len(subjects))
    matrix[np.isin(matrix, MISSING_NUMBERS)] = np.nan
    positive = np.array([cannot_be_zero(feature) for feature, _ in numeric.values()], bool)
    matrix[positive] = _without_absent(matrix[positive])
    frame = pd.DataFrame(matrix.T, pd.Index(subjects, name="subject"), list(numeric), copy=False)
    texts = {name: values for name, (_, values) in columns.items() if name not in numeric}
    if texts:
        frame = pd.concat([frame, pd.DataFrame(texts, frame.index)], axis=1)
    return FeatureTable(frame, {name: columns[name][0] for name in [*numeric, *texts]})
