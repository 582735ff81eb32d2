"""The output of aparcstats2table and asegstats2table: plain, transposed, stacked or appended."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cortexlearn import (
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
    blocks = [sheet.rows(slice(a, b)) for a, b in zip(starts, [*starts[1:], None], strict=True)]
    tables = [(f"the block at line {b.lines[0]}", _read_block(b, covariates)) for b in blocks]
    return replace(merge_tables(tables), id_columns=())


def _header_rows(sheet: Sheet) -> list[int]:
    first = sheet.cells[:, int((sheet.cells[:50] != "").any(axis=0).argmax())]
    return [row for row, cell in enumerate(first.tolist()) if _CORNER_CELL.fullmatch(cell)]


def _read_block(block: Sheet, covariates: Sequence[str]) -> FeatureTable:
    records = Records.from_sheet(block, header=0)
    first = next(j for j, name in enumerate(records.names) if name)
    corner = _CORNER_CELL.fullmatch(records.names[first])
    assert corner is not None
    down = [cell or "" for cell in records.text(first)]
    if _share_known(down, corner) > _share_known(records.names[first + 1 :], corner):
        records = records.transposed(first)
    features = {name: _describe(name, corner) for name in records.names if name}
    known = {name: feature for name, feature in features.items() if name not in covariates}
    table = tabulate(records, id=corner[0], features=known, covariates=covariates)
    _refuse_percentages(table)
    return table


def _share_known(names: list[str], corner: re.Match[str]) -> float:
    """How much of a row or column reads as anatomy rather than as ids."""
    sample = names[:20] + names[-20:]
    described = [describe_column(name) for name in sample]
    known = [feature.role in ("region", "summary") for feature in described]
    if corner[1]:
        bare = [describe_column(f"{corner[1]}_{name}_{corner[3]}").atlas for name in sample]
        known = [is_known or bool(atlas) for is_known, atlas in zip(known, bare, strict=True)]
    else:
        known = [
            k or bool(re.match("(Left|Right|wm|ctx)-", n))
            for k, n in zip(known, sample, strict=True)
        ]
    return float(np.mean(known)) if known else 0


def _describe(name: str, corner: re.Match[str]) -> Feature:
    """What a column is, given the first cell, which alone names the atlas or the measure."""
    feature = describe_column(name)
    if feature.role in ("summary", "quality", "covariate"):
        return feature
    if corner[4]:
        measure = corner[4].lower()
        if measure == "volume":
            return feature
        return Feature(f"{name}_{measure}", measure=measure)  # intensities are not volumes
    hemisphere, atlas, measure = corner[1].lower(), atlas_name(corner[2]), corner[3].lower()
    region = re.sub(rf"^{hemisphere}_|_{re.escape(measure)}$", "", name, flags=re.IGNORECASE)
    if measure == "thickness.t1":
        return Feature(f"{hemisphere}_{region}_thickness.T1", measure="thickness.T1")
    if feature.role == "region" and feature.measure != "subcortical":
        return describe_column(name, atlas)
    bare = f"{hemisphere}_{region}_{measure}"
    added_by_hand = name == region and atlas.startswith("aparc") and not describe_column(bare).atlas
    return (
        feature if added_by_hand and describe_column(bare).region else describe_column(bare, atlas)
    )


def _refuse_percentages(table: FeatureTable) -> None:
    if "eTIV" in table.features and (table.frame["eTIV"] == 100).all():
        raise InputError(
            "eTIV is 100 throughout, so the values are percentages of it under the names of "
            "measures in millimetres",
            "Write the table without --etiv; [preprocess.confounds] can adjust for eTIV.",
        )
