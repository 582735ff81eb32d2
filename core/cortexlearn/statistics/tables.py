"""Every table of a study, by the name of its file."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from cortexlearn.record.model import Record
from cortexlearn.statistics.cells import HeldOut, Key
from cortexlearn.statistics.importance import stability


def tables(
    record: Record, cells: Mapping[Key, HeldOut], importance: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables that have rows. None holds a subject's id."""
    return {"stability": stability(record)}
