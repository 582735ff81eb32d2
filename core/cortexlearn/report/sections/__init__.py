"""What the report says. Each module's `contents` yields its answers, parts and paragraphs.

The page sorts them into its chapters, and within a chapter keeps the order of `SECTIONS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from cortexlearn.report.blocks import Item
from cortexlearn.report.sections import (
    checklist,
    cohort,
    continuous,
    contrasts,
    differences,
    drivers,
    findings,
    group_maps,
    norms,
    protocol,
    software,
)
from cortexlearn.results import Results

SECTIONS: tuple[Callable[[Results], Iterable[Item]], ...] = (
    cohort.contents,
    contrasts.contents,
    continuous.contents,
    drivers.contents,
    protocol.contents,
    differences.contents,
    group_maps.contents,
    norms.contents,
    findings.contents,
    software.contents,
    checklist.contents,
)
