"""The surfaces and maps that a record holds, and their export for Freeview."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.surfaces.surface import Surface
from cortexlearn.record.record import Record, once_per_record
from cortexlearn.study.maps import Correction

MAPS = "maps"
CORRECTIONS = {
    Correction.FDR: "false discovery rate",
    Correction.MAX_T: "the maximum statistic",
    Correction.CLUSTER: "cluster mass",
    Correction.TFCE: "threshold-free cluster enhancement",
}
CLUSTER_COLUMNS = (
    *("map", "surface", "cluster", "hemisphere", "peak_vertex", "peak_t", "x", "y", "z"),
    *("vertices", "area", "p_corrected", "region"),
)
_NO_COVARIATES = "nothing"


def covariates_cell(names: Sequence[str]) -> str:
    """The covariates as the `adjusted_for` column of a table holds them."""
    return ", ".join(names) or _NO_COVARIATES


def covariates_in(cell: str) -> list[str]:
    """The names that `covariates_cell` was given."""
    return [] if cell == _NO_COVARIATES else cell.split(", ")


class MapSummary(Stored):
    """A row of the `maps` table: one map of one surface, or of regions if `surface` is None."""

    map: str
    surface: str | None
    question: str
    slope: str | None
    statistic: str
    n: int
    adjusted_for: str
    correction: Correction
    threshold: float
    permutations: int
    level: float  # the p value under which a result is shown
    tested: int
    significant: int
    notes: str

    @property
    def title(self) -> str:
        """Such as "thickness: patient against control"."""
        return f"{self.surface or 'regions'}: {self.question}"

    @property
    def criterion(self) -> str:
        """Such as "p < 0.01, uncorrected"."""
        if self.correction is Correction.NONE:
            return f"p < {self.level:g}, uncorrected"
        return f"p < {self.level:g}, corrected by {CORRECTIONS[self.correction]}"

    def rows_of(self, frame: pd.DataFrame) -> pd.DataFrame:
        """This map's rows of one of the record's frames."""
        if frame.empty:
            return frame
        own = frame["map"] == self.map
        return frame[own & (frame["surface"] == self.surface) if self.surface else own]

    def found(self, record: Record) -> pd.DataFrame:
        """The clusters or regions that meet the criterion, the clearest first."""
        rows = self.rows_of(record.frame("clusters" if self.surface else "region_maps"))
        if self.correction is not Correction.NONE:
            return rows[rows["p_corrected"] < self.level] if len(rows) else rows
        return rows if self.surface else rows[rows["p_value"] < self.level]

    def outcome(self) -> str:
        """What the map shows, in a sentence or two."""
        if not self.tested:
            return self.notes or "Nothing is tested: no value is measured in everyone and varies."
        noun = "vertices" if self.surface else "features"
        text = f"{self.significant:,} of {self.tested:,} {noun} reach {self.criterion}."
        if self.correction is Correction.NONE:
            return f"{text} Chance alone gives about {self.level * self.tested:,.0f}."
        return text


def map_summaries(record: Record) -> list[MapSummary]:
    """Every map of a run, in the order of the study file."""
    frame = record.frame("maps")
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [MapSummary(**row) for row in rows]


@once_per_record
def stored_surfaces(record: Record) -> dict[str, Surface]:
    """The meshes and patches of each surface of a run, by name."""
    rows = record.frame("surfaces").itertuples()
    return {row.surface: Surface.from_bytes(row.npz) for row in rows}


def write_maps(record: Record, folder: Path) -> None:
    """Write `maps/NAME/HEMI.SURFACE.KIND.mgh`."""
    if (frame := record.frame("vertex_maps")).empty:
        return
    from cortexlearn.anatomy.surfaces.formats import write_map

    for (name, side, surface), rows in frame.groupby(["map", "hemisphere", "surface"]):
        (folder / MAPS / name).mkdir(parents=True, exist_ok=True)
        for kind in ("t", "effect", "sig", "sig_corrected", "cluster"):
            write_map(rows[kind].to_numpy(), folder / MAPS / name / f"{side}.{surface}.{kind}.mgh")
