"""Building a DataFrame from many small parts, much faster than `pandas.concat` does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Ints

Columns: TypeAlias = Mapping[str, Any]
"""Part of a table: arrays of one length by column name. A single value fills its column."""


def build_frame(parts: Iterable[Columns]) -> pd.DataFrame:
    """Join parts from top to bottom. A column that a part lacks is NaN in its rows."""
    listed = list(parts)
    lengths = [max(map(len, filter(_is_column, part.values())), default=1) for part in listed]
    names = dict.fromkeys(name for part in listed for name in part)
    return pd.DataFrame(
        {name: _column([part.get(name, np.nan) for part in listed], lengths) for name in names},
        copy=False,
    )


def _is_column(value: object) -> bool:
    return isinstance(value, np.ndarray | list)


def _column(values: Sequence[Any], lengths: Sequence[int]) -> Any:
    if not any(map(_is_column, values)):
        if all(isinstance(value, float | int | np.number | np.bool_) for value in values):
            return np.repeat(values, lengths)
        return pd.Series(values).array.repeat(lengths)
    pieces = [
        value
        if _is_column(value)
        else np.full(length, value, object if isinstance(value, str) else None)
        for value, length in zip(values, lengths, strict=True)
        if length
    ]
    return np.concatenate(pieces) if pieces else np.empty(0)


def codes(values: pd.Series, names: Sequence[str] | pd.Index) -> Ints:
    """The place of each value among `names`, or -1."""
    local, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(pd.Index(names).get_indexer(distinct)[local], dtype=np.int64)
