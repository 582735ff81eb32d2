"""What the checks of the data found. A finding's subjects and detail are never shown."""

from __future__ import annotations

from collections.abc import Iterator

from cortexlearn._utils.phrases import counted
from cortexlearn.report.blocks import Answer, Chapter, Item, Note, Part
from cortexlearn.results import Results

_PRIVATE = "spelling"  # in folders from version 0.1.0, this check's messages hold people's values


def contents(results: Results) -> Iterator[Item]:
    """The warnings in the summary, and all findings among the checks."""
    found = [finding for finding in results.record.run.findings if finding.check != _PRIVATE]
    levels = {finding.message: finding.level for finding in found}
    warnings = [message for message, level in levels.items() if level == "warning"]
    if warnings:
        reply = f"The checks of the data gave {counted(len(warnings), 'warning')}."
        yield Answer("Is there reason for caution?", reply, remarks=warnings, prefix="data")
    notes = [Note(text, caution=True) for text in warnings]
    notes += [Note(text) for text in levels if text not in warnings]
    nothing = Note("The checks of the data found nothing to report.")
    yield Part(Chapter.CHECKS, "The data", notes or [nothing], "data")
