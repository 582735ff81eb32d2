"""Parses a subject's `.stats` files and lists of volumes, and checks them for damage."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cortexlearn import REGIONS, Floats, atlas_name, describe_column

_MEASURES = {
    b"ThickAvg": "thickness",
    b"ThickStd": "thicknessstd",
    b"SurfArea": "area",
    b"GrayVol": "volume",
    b"MeanCurv": "meancurv",
    b"GausCurv": "gauscurv",
    b"FoldInd": "foldind",
    b"CurvInd": "curvind",
    b"Volume_mm3": "subcortical",
    b"Mean": "mean",
}
_CORTICAL_MEASURES = 8
# Version 6 leaves out a comma, so the key is a first word and the value is counted from the right.
_TOTAL = re.compile(rb"\n# Measure [^,\n]*, *([^, \n]+)[^\n]*, *([^,\n]*),[^,\n]*(?=\n)")
_ROW_COUNT = re.compile(rb"\n# NRows +(\d+)")
_VERSION = re.compile(rb"\n# cvs_version +([^\r\n]*)")
_FUSED = re.compile(rb"^(\S{40,}?)(\d{5})(?=\s)", re.MULTILINE)
_ANNOTATION = re.compile(rb"\n# AnnotationFile (?:\S*/)?([lr]h\.\S+)\.annot")
_DK, _DKT = atlas_name("dk"), atlas_name("dkt")


class Damaged(Exception):
    """The file cannot be trusted. The message ends a sentence that starts with its name."""


class Shape(NamedTuple):
    """What a file's values are: `regions` for each of `measures` in turn, and then `totals`."""

    regions: tuple[bytes, ...]
    measures: tuple[str, ...]
    totals: tuple[bytes, ...]


def parse_stats(content: bytes) -> tuple[Shape, bytes]:
    """A cortical or segmentation file's shape, and its values a line each. Raises `Damaged`."""
    header, found, rest = content.partition(b"# ColHeaders")
    if not found:
        raise Damaged("is truncated or is no stats file" if content.strip() else "is empty")
    line, _, body = rest.partition(b"\n")
    columns = line.split()
    cells = _cells(body, len(columns))
    if b"StructName" not in columns:
        raise Damaged("has no column StructName")
    regions = tuple(cells[columns.index(b"StructName") :: len(columns)])
    declared = _ROW_COUNT.search(header, max(len(header) - 200, 0))
    if declared and int(declared[1]) != len(regions):
        raise Damaged(f"is truncated: it has {len(regions)} of its {int(declared[1])} rows")
    if len(set(regions)) < len(regions):
        raise Damaged("has a region twice")
    totals = dict(_TOTAL.findall(header))
    wanted = [j for j, column in enumerate(columns) if column in _MEASURES]
    if b"Volume_mm3" in columns:  # the mean of a segmentation is an intensity
        wanted = [columns.index(b"Volume_mm3")]
    if len(wanted) not in (1, _CORTICAL_MEASURES):
        raise Damaged("lacks the columns of a table of parcels or structures")
    values = b"\n".join(chain(*(cells[j :: len(columns)] for j in wanted), totals.values()))
    return Shape(regions, tuple(_MEASURES[columns[j]] for j in wanted), tuple(totals)), values


def parse_list(content: bytes) -> tuple[Shape, bytes]:
    """The same for a file of subfields or nuclei, or for SynthSeg's table of one scan."""
    lines = [line for line in content.splitlines() if line.strip() and not line.startswith(b"#")]
    if len(lines) == 2 and b"," in lines[0]:
        rows = list(zip_longest(*(line.split(b",")[1:] for line in lines), fillvalue=b""))
    else:  # a name and a volume; in `stats`, three numbers, the volume and the name
        rows = [(row[4], row[3]) if len(row) == 5 else (*row,) for row in map(bytes.split, lines)]
    if not rows or any(len(row) != 2 or not all(row) for row in rows):
        raise Damaged("is truncated or is no list of volumes" if rows else "is empty")
    regions, values = zip(*rows, strict=True)
    if len(set(regions)) < len(regions):
        raise Damaged("has a region twice")
    return Shape(regions, ("subcortical",), ()), b"\n".join(value.strip() for value in values)


def to_numbers(files: list[bytes]) -> Floats:
    """A row for the values of each file of one shape. Infinity stands for what is no number.

    Arrow converts them together several times as fast as `float` does one by one.
    """
    try:
        cells = pc.split_pattern(pa.array(files, pa.large_binary()), "\n").flatten()
        numbers: Floats = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        parts = files if len(files) > 1 else files[0].split(b"\n")
        if len(parts) == 1:
            return np.full((1, 1), np.inf)
        numbers = np.concatenate([to_numbers([part]) for part in parts])
    return numbers.reshape(len(files), -1)


def check_cortical(shape: Shape, content: bytes, side: str, atlas: str | None) -> None:
    """Refuse a file of parcels that was renamed from another hemisphere or atlas."""
    if found := _ANNOTATION.search(content):
        hemisphere, own = _annotation(found[1])
        # DKT's parcels are all in DK too, so only the header can tell.
        if hemisphere != side or (own, atlas) == (_DKT, _DK):
            raise Damaged(f"was computed from {hemisphere}.{own}.annot")
    if atlas in REGIONS and (stray := _stray_parcel(shape.regions, atlas)):
        raise Damaged(f"has '{stray[:30]}', which is no parcel of {atlas}")


@lru_cache(maxsize=64)
def _annotation(name: bytes) -> tuple[str, str]:
    hemisphere, _, stem = name.decode(errors="replace").partition(".")
    return hemisphere, atlas_name(stem)


@lru_cache(maxsize=64)
def _stray_parcel(regions: tuple[bytes, ...], atlas: str) -> str | None:
    features = (
        describe_column(f"lh_{name.decode(errors='replace')}_area", atlas) for name in regions
    )
    return next((f.region for f in features if f.region and f.region not in REGIONS[atlas]), None)


def ends_early(
    regions: tuple[bytes, ...], atlas: str | None, others: list[tuple[bytes, ...]]
) -> bool:
    """Whether the parcels stop before the atlas's last, or before those of `others` do."""
    if atlas in REGIONS:
        return REGIONS[atlas][-1].encode() not in regions
    return any(len(other) > len(regions) and other[: len(regions)] == regions for other in others)


def lacks_area(shape: Shape, values: Floats) -> bool:
    """Whether the parcels fall short of the header's total area, as they do if rows were lost."""
    count = len(shape.regions)
    totals = dict(zip(shape.totals, values[count * len(shape.measures) :], strict=True))
    total = totals.get(b"WhiteSurfArea", totals.get(b"PialSurfArea", np.inf))
    return bool(total - values[shape.measures.index("area") * count :][:count].sum() > count)


def release(content: bytes) -> str | None:
    """The FreeSurfer release that wrote a file. Before 7, headers give only a date."""
    found = _VERSION.search(content, 0, 1000)
    stamp = found[1].decode("ascii", "replace").strip() if found else ""
    if dated := re.search(r" (\d{4})/\d\d/\d\d ", stamp):
        return "6" if int(dated[1]) >= 2015 else "5"
    return stamp or None


def _cells(body: bytes, width: int) -> list[bytes]:
    cells = body.split()
    if not cells:
        raise Damaged("is truncated: it has no rows")
    if not body.endswith((b"\n", b" ")) and not _ends_whole(cells, width):
        raise Damaged("is truncated in the middle of a row")
    if len(cells) != body.count(b"\n") * width:
        rows = [row.split() for row in body.splitlines() if row.strip()]
        rows = [_FUSED.sub(rb"\1 \2", b" ".join(r)).split() if len(r) < width else r for r in rows]
        for row in rows:
            if len(row) != width:
                start = b" ".join(row).decode("ascii", "replace")[:30]
                raise Damaged(f"has {len(row)} values, not {width}, in the row '{start}'")
        cells = [cell for row in rows for cell in row]
    return cells


def _ends_whole(cells: list[bytes], width: int) -> bool:
    """Whether the last number has as many decimals as the one above it."""
    if len(cells) <= width or b"." not in cells[-1]:
        return False
    return len(cells[-1].partition(b".")[2]) == len(cells[-1 - width].partition(b".")[2])


def not_a_number(shape: Shape, values: bytes, place: int) -> str:
    """What to say of a file whose value at `place` is no number."""
    name = [*shape.regions * len(shape.measures), *shape.totals][place].decode(errors="replace")
    cell = values.split(b"\n")[place].decode(errors="replace")
    return f"has '{cell[:20]}' in place of a number for {name}"
