"""What the commands print of norms."""

from __future__ import annotations

from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.norms.norms import EXTREME
from cortexlearn.analyses.norms.tables import stored_norms
from cortexlearn.record.record import Record


def print_norms(record: Record) -> None:
    """How well the norms are calibrated, and where the z-scores are."""
    if norms := stored_norms(record):
        print(
            f"\nNorms of {counted(len(norms.features), 'feature')}, from {norms.people:,} people: "
            f"{norms.chance.mean_share:.1%} of their held-out z-scores are beyond {EXTREME}, where "
            "5% is right. Every scan's are in deviations.parquet."
        )
