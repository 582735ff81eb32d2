"""Each nested cell's held-out predictions, split by a column of the participants."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.frames import build_frame
from cortexlearn.record.categories import breakdown_levels
from cortexlearn.record.cells import Key
from cortexlearn.record.record import Record
from cortexlearn.targets.classes.held_out import HeldOut
from cortexlearn.targets.classes.intervals import estimates, variance_inflation


def breakdowns(record: Record, cells: Mapping[Key, HeldOut]) -> pd.DataFrame:
    """The metrics within each level of sex, site and the columns that the study names."""
    parts, levels = [], {}
    for key, held in cells.items():
        if key.optimistic:
            continue
        if key.contrast not in levels:
            levels[key.contrast] = list(breakdown_levels(record, held.subject))
        inflation = variance_inflation(held)
        for column, level, member in levels[key.contrast]:
            if len((part := held.take(member[held.subject])).y):
                parts.append(
                    {
                        **key._asdict(),
                        "column": column,
                        "level": level,
                        "n_positive": len(np.unique(part.subject[part.y == held.n_classes - 1])),
                        **estimates(part, inflation),
                    }
                )
    return build_frame(parts)
