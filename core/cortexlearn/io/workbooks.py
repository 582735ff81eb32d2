"""Reads tables in binary formats: Excel and OpenDocument workbooks, and Stata and SPSS files."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from cortexlearn._utils.errors import InputError
from cortexlearn.io.limits import check_shape, check_size

WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
STATA = re.compile(rb"<sta|[\x6e-\x73][\x01\x02]\x01\x00")
SPSS = re.compile(rb"\$FL[23]")

Grid: TypeAlias = Sequence[Sequence[object]]


def visible_sheets(path: Path) -> Iterator[tuple[str, Grid]]:
    """The name and the rows of each sheet of a workbook that is not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                check_shape(sheet.height, sheet.width, path)
                yield about.name, sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"the workbook is damaged ({error})", "Save it again.", path) from None


def labelled_rows(path: Path, *, stata: bool) -> Grid:
    """The header and rows of a Stata or SPSS file, with value labels in place of their codes."""
    import pyreadstat

    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    try:
        _, about = read(path, metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns or 0, path)
        frame, _ = read(path, apply_value_formats=True, formats_as_category=False)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        cause = f"the {'Stata' if stata else 'SPSS'} file is damaged ({error})"
        raise InputError(cause, "Save it again.", path) from None
    return [list(frame), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
