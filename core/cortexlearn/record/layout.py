"""The names in a results folder."""

from __future__ import annotations

import re
from collections.abc import Iterable

RUN, OUTLINES, PAGE = "run.json", "outlines.json", "report.html"
FEATURES, PARTICIPANTS = "features.parquet", "participants.parquet"
TABLES, FIGURES, MODELS, MAPS, WORK = "tables", "figures", "models", "maps", ".work"
REPORT = (PAGE, "methods.md", "methods.bib")
STATISTICS = ("summary.csv", "regression.csv", "importance.parquet")


def is_of_report(name: str) -> bool:
    """Whether a file of the results is one that the report draws."""
    return name in REPORT or name.startswith((f"{FIGURES}/", f"{TABLES}/report-"))


def is_of_statistics(name: str) -> bool:
    """Whether a file of the results is a table that is worked out from the record."""
    return name in STATISTICS or (name.startswith(f"{TABLES}/") and not is_of_report(name))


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
