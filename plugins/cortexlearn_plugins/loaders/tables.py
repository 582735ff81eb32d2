"""Reads tables of measures: delimited text, workbooks, and Stata and SPSS files."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from cortexlearn import (
    FeatureTable,
    Finding,
    InputError,
    Records,
    Sheet,
    describe_column,
    listing,
    merge_tables,
    read_sheets,
    read_text,
    tabulate,
)
from cortexlearn_plugins.loaders.stats_table import read_blocks

_NUMBER = re.compile(r"-?[\d.,]*\d")
_CELLS_SAMPLED = 50


def is_text(path: Path) -> bool:
    """Whether the file starts with text."""
    start = read_text(path, 4096) if path.is_file() else ""
    return bool(start.strip()) and "\0" not in start.partition("\n")[0]


def load_tables(
    path: Path,
    id: str | None = None,
    atlas: str | None = None,
    covariates: Sequence[str] = (),
    column_names: Mapping[str, str] | None = None,
) -> FeatureTable:
    """Read a file's table, or merge the tables on a workbook's visible sheets.

    Sheets of notes or summaries, which share neither ids nor columns with the main one, are
    passed over.
    """

    def read(sheet: Sheet) -> FeatureTable:
        if table := read_blocks(sheet, covariates, column_names):
            return table
        records, ids = Records.from_sheet(sheet), id
        if _has_a_row_a_region(records):
            records, ids = records.transposed(), records.names[0]
        return tabulate(
            records, id=ids, atlas=atlas, covariates=covariates, column_names=column_names
        )

    sheets = read_sheets(path)
    if len(sheets) == 1:
        return read(sheets[0])
    sheets.sort(key=_count_numbers, reverse=True)
    tables: list[tuple[str, FeatureTable]] = []
    passed_over = []
    for sheet in sheets:
        name = f"the sheet '{sheet.titles[0]}'"
        if tables and not _belongs_with(sheet, sheets[0], tables[0][1]):
            passed_over.append(sheet.titles[0])
            continue
        try:
            tables.append((name, read(sheet)))
        except InputError as error:
            if not tables or any(
                describe_column(c).region for c in sheet.cells[:3].ravel().tolist()
            ):
                place = ", ".join(filter(None, [name, error.place]))
                raise InputError(error.cause, error.mend, place=place) from None
            passed_over.append(sheet.titles[0])
    merged = merge_tables(tables)
    note = Finding(
        "sources", "Passed over sheets with no measures.", "note", detail=listing(passed_over)
    )
    return merged.noting(note) if passed_over else merged


def _has_a_row_a_region(records: Records) -> bool:
    """Whether the first column names regions, each once. A long table repeats them."""
    cells = records.text(0)
    found = [describe_column(cell or "") for cell in cells[:_CELLS_SAMPLED]]
    regions = sum(bool(feature.region) or feature.role == "summary" for feature in found)
    return 2 * regions > len(found) and 2 * len(set(cells)) > len(cells)


def _count_numbers(sheet: Sheet) -> float:
    """About how many numbers a sheet holds."""
    sample = sheet.cells[:_CELLS_SAMPLED, :_CELLS_SAMPLED].ravel().tolist()
    return float(np.mean([bool(_NUMBER.fullmatch(cell)) for cell in sample]) * sheet.cells.size)


def _belongs_with(sheet: Sheet, main: Sheet, table: FeatureTable) -> bool:
    """Whether a sheet has ids or the header of the `main` one, or a fifth as many numbers."""
    edges = {*sheet.cells[:, :3].ravel().tolist(), *sheet.cells[0].tolist()}
    return (
        not edges.isdisjoint(table.frame.index)
        or np.array_equal(sheet.cells[0], main.cells[0])
        or 5 * _count_numbers(sheet) >= _count_numbers(main) > 0
    )
