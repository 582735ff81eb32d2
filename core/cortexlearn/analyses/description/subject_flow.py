"""How many subjects were found, left out by each rule, and analysed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.record.categories import analysed, class_members
from cortexlearn.record.record import Record


def subject_flow(record: Record) -> pd.DataFrame:
    """Every subject once: those `found`, less those `excluded` for each reason, are the `cohort`.

    The `analysed` rows then count the cohort's scans in each class and for each target.
    """
    blank = dict.fromkeys(("stage", "reason", "contrast", "class"))
    return build_frame({**blank, **step} for step in _steps(record))


def _steps(record: Record) -> Iterator[Columns]:
    reasons = Counter(exclusion.reason for exclusion in record.run.exclusions)
    cohort = int(analysed(record).sum())
    yield {"stage": "found", "n": cohort + reasons.total()}
    for reason, count in reasons.items():
        yield {"stage": "excluded", "reason": reason, "n": count}
    yield {"stage": "cohort", "n": cohort}
    for contrast in record.run.contrasts:
        for name, member in class_members(record, contrast).items():
            yield {"stage": "analysed", "contrast": contrast, "class": name, "n": member.sum()}
    for name, target in record.run.targets.items():
        yield {"stage": "analysed", "contrast": name, "n": target.count}
