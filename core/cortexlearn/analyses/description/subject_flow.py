"""How many subjects were found, left out and analysed."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.categories import class_members
from cortexlearn.record.record import Record


def subject_flow(record: Record) -> pd.DataFrame:
    """How many subjects were found, left out for each reason, and analysed in each class."""
    blank = dict.fromkeys(("stage", "reason", "contrast", "class"))
    return build_frame({**blank, **step} for step in _steps(record))


def _steps(record: Record) -> Iterator[Columns]:
    # Subjects who are merely in no contrast still belong to the cohort.
    cohort = set(record.participants.index)
    reasons = [e.reason for e in record.run.exclusions if e.subject not in cohort]
    yield {"stage": "found", "n": len(record.participants) + len(reasons)}
    for reason in dict.fromkeys(reasons):
        yield {"stage": "excluded", "reason": reason, "n": reasons.count(reason)}
    yield {"stage": "cohort", "n": len(record.participants)}
    for contrast in record.run.contrasts:
        for name, member in class_members(record, contrast).items():
            yield {"stage": "analysed", "contrast": contrast, "class": name, "n": member.sum()}
