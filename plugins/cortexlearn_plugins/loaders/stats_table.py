"""The output of aparcstats2table and asegstats2table: plain, transposed, stacked or appended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cortexlearn import (
    REGIONS,
    Feature,
    FeatureTable,
    InputError,
    Records,
    Sheet,
    atlas_name,
    describe_column,
    is_workbook,
    merge_tables,
    read_sheet,
    read_text,
    tabulate,
)

_MEASURES = r"thickness\.T1|thicknessstd|thickness|area|volume|meancurv|gauscurv|foldind|curvind"
_CORNER = rf"([lr]h)\.([\w.+-]+?)\.({_MEASURES})|Measure:(\w+)"
_CORNER_CELL = re.compile(_CORNER, re.IGNORECASE)
_CORNER_LINE = re.compile(
    rf"""(?:^|\r)[\s,;"]*(?:{_CORNER})["\s,;|]""", re.IGNORECASE | re.MULTILINE
)
_SIDED = re.compile(r"(Left|Right|wm|ctx|[lr]h)[-_]")


def is_table(path: Path) -> bool:
    """Whether a row near the top starts with the cell that names hemisphere, atlas and measure."""
    if not path.is_file():
        return False
    if is_workbook(path):
        return bool(_header_rows(read_sheet(path)))
    return _CORNER_LINE.search(read_text(path, 4096)) is not None


def load_table(path: Path, covariates: Sequence[str] = ()) -> FeatureTable:
    """Read each block under a header of its own, and merge them."""
    sheet = read_sheet(path)
    starts = _header_rows(sheet)
    if not starts:
        raise InputError("the header cannot be split into cells", "Use one delimiter throughout.")
    tables = []
    for start, stop in pairwise([*starts, None]):
        for records in _side_by_side(Records.from_sheet(sheet.rows(slice(start, stop)), header=0)):
            name = f"the block at line {sheet.lines[start]}"
            tables.append((name, _read_block(records, covariates)))
    return replace(merge_tables(tables), id_columns=())


def _header_rows(sheet: Sheet) -> list[int]:
    first = sheet.cells[:, int((sheet.cells[:50] != "").any(axis=0).argmax())]
    return [row for row, cell in enumerate(first.tolist()) if _CORNER_CELL.fullmatch(cell)]


def _side_by_side(records: Records) -> Iterator[Records]:
    """Tables that were pasted together each keep their own ids, in case their rows differ."""
    corners = [j for j, name in enumerate(records.names) if _CORNER_CELL.fullmatch(name)]
    for start, stop in pairwise([*corners, None]):
        yield replace(records, names=records.names[start:stop], columns=records.columns[start:stop])


def _read_block(records: Records, covariates: Sequence[str]) -> FeatureTable:
    corner = _Corner.of(records.names[0])
    if corner.share_known(records.columns[0].tolist()) > corner.share_known(records.names[1:]):
        records = records.transposed()
    features = corner.describe([name for name in records.names[1:] if name not in covariates])
    table = tabulate(records, id=records.names[0], features=features, covariates=covariates)
    _refuse_percentages(table)
    return table


class _Corner(NamedTuple):
    """What the first cell says, and often it alone. asegstats2table names only a measure."""

    hemisphere: str
    atlas: str
    measure: str

    @classmethod
    def of(cls, cell: str) -> _Corner:
        hemisphere, atlas, measure, aseg_measure = _CORNER_CELL.findall(cell)[0]
        return cls(hemisphere.lower(), atlas_name(atlas), (measure or aseg_measure).lower())

    def in_full(self, region: str) -> str:
        return f"{self.hemisphere}_{region}_{self.measure}"

    def share_known(self, names: list[str]) -> float:
        """How much of a row or column reads as anatomy rather than as ids."""
        known = [
            describe_column(name).role in ("region", "summary")
            or describe_column(self.in_full(name)).atlas is not None
            or _SIDED.match(name) is not None
            for name in names[:20] + names[-20:]
        ]
        return sum(known) / max(len(known), 1)

    def describe(self, names: list[str]) -> dict[str, Feature]:
        """The columns whose names do not say it all. The rest may have been added by hand."""
        roles = {name: describe_column(name).role for name in names if name}
        names = [name for name, role in roles.items() if role in ("region", "other")]
        if not self.hemisphere and self.measure == "volume":
            return {}
        if not self.hemisphere:  # intensities and counts must not pass for volumes
            return {name: Feature(f"{name}_{self.measure}", measure=self.measure) for name in names}
        if self.measure == "thickness.t1":
            full = {
                n: n if _SIDED.match(n) else f"{self.hemisphere}_{n}_thickness.T1" for n in names
            }
            return {name: Feature(full[name], measure="thickness.T1") for name in names}
        full = {n: n for n in names if describe_column(n).measure not in (None, "subcortical")}
        if not any(name.lower().startswith(f"{self.hemisphere}_") for name in full):
            full = self._bare(names)
        return {name: describe_column(full[name], self.atlas) for name in full}

    def _bare(self, names: list[str]) -> dict[str, str]:
        """The full names of regions that --parcid-only wrote."""
        features = {name: describe_column(self.in_full(name)) for name in names}
        standard = self.atlas in REGIONS
        return {n: f.name for n, f in features.items() if f.atlas or not f.region or not standard}


def _refuse_percentages(table: FeatureTable) -> None:
    if "eTIV" in table.features and (table.frame["eTIV"] == 100).all():
        raise InputError(
            "eTIV is 100 throughout, so the values are percentages of it under the names of "
            "measures in millimetres",
            "Write the table without --etiv; [preprocess.confounds] can adjust for eTIV.",
        )
