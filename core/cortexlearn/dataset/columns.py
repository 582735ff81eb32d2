"""Looking up the columns and groups that a study names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.dataset import Dataset


def column_values(column: pd.Series) -> Array:
    """A column as a step gets it: floats with NaN, or text with "", for missing."""
    if column.dtype.kind == "f":
        return np.asarray(column, dtype=np.float64)
    return np.asarray(column.to_numpy(object, na_value=""), dtype=str)


def values_of(dataset: Dataset, column: str) -> Array:
    """A column of the participants, or else of the feature table."""
    frame = dataset.participants if column in dataset.participants else dataset.table.frame
    return column_values(frame[column])


def look_up(dataset: Dataset, typed: str) -> str | None:
    """The column that a typed name, or the role `age`, `sex` or `site`, means; or None."""
    evident = {"age": dataset.age, "sex": dataset.sex, "site": dataset.site}
    found = match_name(typed, dataset.participants) or match_name(typed, dataset.table.features)
    return found or evident.get(typed.casefold())


def find_column(dataset: Dataset, typed: str, place: str) -> str:
    """The column that a typed name means."""
    if (column := look_up(dataset, typed)) is None:
        hint = suggest(typed, [*dataset.participants, *dataset.table.named("summary", "quality")])
        raise InputError(f"there is no column '{typed}'", hint, place=place)
    return dataset.column(column)


def group_labels(dataset: Dataset, needed_by: str | None = None) -> Array:
    """Each scan's group, or "" if it has none. `needed_by` names what cannot do without groups."""
    if dataset.label:
        return values_of(dataset, dataset.label)
    if needed_by:
        cause = f"{needed_by} needs groups, and no column evidently holds them"
        raise InputError(cause, "Name it with `label` under [data], or define [groups].")
    return np.full(len(dataset.participants), "")


def match_group(typed: str, present: Sequence[str]) -> str:
    """The label that a typed group means."""
    if (group := match_name(typed, present)) is None:
        raise InputError(f"no subject is in the group '{typed}'", suggest(typed, present))
    return group


def in_groups(dataset: Dataset, typed: Sequence[str], needed_by: str) -> tuple[list[str], Bools]:
    """The labels that typed groups mean, and which scans have one of them."""
    labels = group_labels(dataset, needed_by)
    groups = [match_group(name, sorted(set(labels.tolist()) - {""})) for name in typed]
    return groups, np.isin(labels, groups)


def person_codes(dataset: Dataset) -> Ints:
    """A number for the person behind each scan."""
    if dataset.person is None:
        return np.arange(len(dataset.participants))
    return np.asarray(np.unique(values_of(dataset, dataset.person), return_inverse=True)[1])


def lineage(dataset: Dataset, column: str) -> set[str]:
    """A column and all that it was derived from."""
    return {column, *dataset.origins.get(column, ())}
