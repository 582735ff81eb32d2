"""The headline's held-out predictions, split by a column of the participants."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn.analyses.description.participants import (
    MISSING,
    Category,
    as_category,
    is_quantity,
)
from cortexlearn.persistence.record import Record
from cortexlearn.targets.classes.held_out import HeldOut, Key, headline_keys, person_codes, stack
from cortexlearn.targets.classes.intervals import estimates, variance_inflation


def breakdowns(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """The metrics within each level of sex, site and the columns that the study names."""
    roles, asked = record.run["columns"], record.run["study"].get("report", {}).get("breakdowns")
    columns = filter(None, dict.fromkeys([roles.get("sex"), roles.get("site"), *(asked or ())]))
    categories = {column: _levels(record, column) for column in columns}
    parts = []
    for key in headline_keys(cells):
        held = cells[key]
        inflation = variance_inflation(held)
        for column, (codes, levels) in categories.items():
            level = codes[held.subject]
            for code in np.unique(level % (len(levels) + 1)):  # the missing come last
                part = held.take(level % (len(levels) + 1) == code)
                parts.append(
                    {
                        **key._asdict(),
                        "column": column,
                        "level": [*levels, MISSING][code],
                        "n_positive": len(np.unique(part.subject[part.y == held.n_classes - 1])),
                        **estimates(part, inflation),
                    }
                )
    return stack(parts)


def _levels(record: Record, column: str) -> Category:
    if is_quantity(record, column):
        return _thirds(record.participants[column].to_numpy(float))
    return as_category(record.participants[column], person_codes(record))


def _thirds(values: Floats) -> Category:
    known = ~np.isnan(values)
    third = np.searchsorted(np.quantile(values[known], [1 / 3, 2 / 3]), values)
    codes: Ints = np.full(len(values), -1)
    used, codes[known] = np.unique(third[known], return_inverse=True)
    ranges = [values[codes == code] for code in range(len(used))]
    return Category(codes, [f"{part.min():g} to {part.max():g}" for part in ranges])
