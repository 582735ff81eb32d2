"""The report: one offline page, and its figures and tables as files, from stored results alone."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cortexlearn.results import Results


def write_report(results: Results, folder: Path, jobs: int = 1) -> Path:
    """Write `report.html`, `figures/` and the report's own tables, and give the page's path."""
    from cortexlearn.report.page import write  # matplotlib loads only when something is drawn

    return write(results, Path(folder), jobs)


def trace_atlas(annotations: Mapping[str, Path], surfaces: Mapping[str, Path]) -> dict[str, Any]:
    """Outline an atlas for the brain maps, from a FreeSurfer or GIFTI file for `lh` and `rh`.

    The result can be stored as JSON. A file that does not serve raises `InputError`.
    """
    from cortexlearn.plotting.atlas.tracing import trace_surfaces

    return trace_surfaces(annotations, surfaces)
