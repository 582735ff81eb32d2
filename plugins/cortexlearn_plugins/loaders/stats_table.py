"""Reads the output of aparcstats2table and asegstats2table: plain, transposed or stacked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cortexlearn import (
    REGIONS,
    Feature,
    FeatureTable,
    Records,
    Sheet,
    atlas_name,
    describe_column,
    merge_tables,
    read_text,
    tabulate,
)

_MEASURES = r"thickness\.T1|thicknessstd|thickness|area|volume|meancurv|gauscurv|foldind|curvind"
_CORNER = rf"([lr]h)\.([\w.+-]+?)\.({_MEASURES})|Measure:(\w+)"
_CORNER_CELL = re.compile(_CORNER, re.IGNORECASE)
_CORNER_LINE = re.compile(
    rf"""(?:^|\r)[\s,;"]*(?:{_CORNER})["\s,;|]""", re.IGNORECASE | re.MULTILINE
)
_SIDED = re.compile(r"(Left|Right|wm|ctx|[lr]h)[-_](?![Hh]and)")


def is_table(path: Path) -> bool:
    """Whether a row near the top starts with the cell that names hemisphere, atlas and measure."""
    return path.is_file() and _CORNER_LINE.search(read_text(path, 4096)) is not None


def read_blocks(
    sheet: Sheet, covariates: Sequence[str], names: Mapping[str, str] | None
) -> FeatureTable | None:
    """Read each block under a header of its own, and merge them. None if the sheet has none."""
    tables = []
    for start, stop in pairwise([*_header_rows(sheet), None]):
        for records in _side_by_side(Records.from_sheet(sheet.rows(slice(start, stop)), header=0)):
            name = f"the block at line {sheet.lines[start]}"
            tables.append((name, _read_block(records, covariates, names)))
    return replace(merge_tables(tables), id_columns=()) if tables else None


def _header_rows(sheet: Sheet) -> list[int]:
    first = sheet.cells[:, int((sheet.cells[:50] != "").any(axis=0).argmax())]
    return [row for row, cell in enumerate(first.tolist()) if _CORNER_CELL.fullmatch(cell)]


def _side_by_side(records: Records) -> Iterator[Records]:
    """Tables that were pasted together each keep their own ids, in case their rows differ."""
    corners = [j for j, name in enumerate(records.names) if _CORNER_CELL.fullmatch(name)]
    for start, stop in pairwise([*corners, None]):
        yield replace(records, names=records.names[start:stop], columns=records.columns[start:stop])


def _read_block(
    records: Records, covariates: Sequence[str], names: Mapping[str, str] | None
) -> FeatureTable:
    corner = _Corner.of(records.names[0])
    if corner.share_known(records.columns[0].tolist()) > corner.share_known(records.names[1:]):
        records = records.transposed()
    written = [name for name in records.names[1:] if name not in covariates]
    features = corner.describe(written, records.titles)
    return tabulate(
        records, id=records.names[0], features=features, covariates=covariates, column_names=names
    )


class _Corner(NamedTuple):
    """What a table's first cell says. That of asegstats2table gives only the measure."""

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
        """The share of these cells that name anatomy, and so are not ids."""
        sample = names[:20] + names[-20:]
        known = [
            describe_column(name).role in ("region", "summary")
            or describe_column(self.in_full(name)).atlas is not None
            or _SIDED.match(name) is not None
            for name in sample
            if not name.isdigit()
        ]
        return sum(known) / max(len(sample), 1)

    def describe(self, names: list[str], titles: Sequence[str]) -> dict[str, Feature]:
        """The columns that need the first cell. The rest name themselves, or were added by hand."""
        roles = {name: describe_column(name).role for name in names if name}
        names = [name for name, role in roles.items() if role in ("region", "other")]
        if not self.hemisphere:
            return self._segmented(names, titles)
        if self.measure == "thickness.t1":
            full = {
                n: n if _SIDED.match(n) else f"{self.hemisphere}_{n}_thickness.T1" for n in names
            }
            return {name: Feature(full[name], measure="thickness.T1") for name in names}
        full = {n: n for n in names if describe_column(n).measure in _MEASURES.split("|")}
        if not any(describe_column(name).hemisphere == self.hemisphere for name in full):
            full = self._bare(names)
        return {name: describe_column(full[name], self.atlas) for name in full}

    def _segmented(self, names: list[str], titles: Sequence[str]) -> dict[str, Feature]:
        """The structures of asegstats2table, which tabulates any file of mri_segstats."""
        sided = [name for name in names if _SIDED.match(name)]
        if self.measure == "volume":
            unknown = [name for name in sided if not describe_column(name).region]
            return {name: describe_column(name, "aseg") for name in unknown} | {
                name: feature
                for name in sided
                if (feature := describe_column(f"{name} volume")).role == "region"
            }
        features = {}  # intensities and counts must not pass for volumes
        for name in (name for name in names if name in sided or describe_column(name).region):
            titled = (describe_column(f"{title} {name}") for title in titles)
            features[name] = next(
                (f for f in titled if f.measure and f.unit != "mm^3" and self.measure == "mean"),
                Feature(f"{name}_{self.measure}", measure=self.measure),
            )
        return features

    def _bare(self, names: list[str]) -> dict[str, str]:
        """The full names of regions that --parcid-only wrote."""
        features = {name: describe_column(self.in_full(name)) for name in names}
        standard = self.atlas in REGIONS
        return {
            name: self.in_full(name)
            for name, f in features.items()
            if f.atlas not in (None, "aseg") or f.role == "summary" or not standard
        }
