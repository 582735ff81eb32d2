"""One page for one person: the scan's quality, the models' answers, and z-scores against norms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cortexlearn.persistence.models.base import Saved
from cortexlearn.persistence.models.new_subjects import NewSubjects


@dataclass(frozen=True)
class Pages:
    """What the pages of one `cortex predict` are made from."""

    models: Sequence[Saved]
    new: NewSubjects
    prevalence: float | None
