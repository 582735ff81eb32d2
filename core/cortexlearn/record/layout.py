"""The names in a results folder."""

from __future__ import annotations

import re
from collections.abc import Iterable

RUN, OUTLINES, PAGE = "run.json", "outlines.json", "report.html"
FEATURES, PARTICIPANTS = "features.parquet", "participants.parquet"
TABLES, FIGURES, MODELS, WORK = "tables", "figures", "models", ".work"


def frame_file(name: str) -> str:
    """Where a frame of the record is."""
    return f"{name}.parquet"


def table_file(name: str) -> str:
    """Where a table of the statistics is."""
    return f"{TABLES}/{name}.csv"


def model_files(contrasts: Iterable[str]) -> dict[str, str]:
    """Where each contrast's model is."""
    safe = {name: re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:60] for name in contrasts}
    return {name: f"{MODELS}/{number:02}-{safe[name]}.json" for number, name in enumerate(safe, 1)}
