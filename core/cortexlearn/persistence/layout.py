"""The names in a results folder."""

from __future__ import annotations

import re
from collections.abc import Iterable

RUN, OUTLINES, SUMMARY, PAGE = "run.json", "outlines.json", "summary.csv", "report.html"
FEATURES, PARTICIPANTS = "features.parquet", "participants.parquet"
IMPORTANCE = "importance.parquet"
_FIELDS = ("predictions", "folds", "selections", "curves", "permutations", "learning", "baseline")
FRAMES = {field: f"{field}.parquet" for field in _FIELDS}
TABLES, FIGURES, MODELS, WORK = "tables", "figures", "models", ".work"

FILES = (OUTLINES, SUMMARY, PAGE, FEATURES, PARTICIPANTS, IMPORTANCE, *FRAMES.values())
"""All at the top but `RUN`, which marks the rest as finished."""
FOLDERS = (TABLES, FIGURES, MODELS)


def table_file(name: str) -> str:
    """Where a table of the statistics is."""
    return f"{TABLES}/{name}.csv"


def model_files(contrasts: Iterable[str]) -> dict[str, str]:
    """Where each contrast's model is."""
    safe = {name: re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:60] for name in contrasts}
    return {name: f"{MODELS}/{number:02}-{safe[name]}.json" for number, name in enumerate(safe, 1)}
