"""One of FreeSurfer's `.stats` files: `#` lines, then a row for each parcel or structure."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import NamedTuple

from cortexlearn import atlas_name, describe_column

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
}
# Version 6 leaves out a comma, so the key is a first word and the value is counted from the right.
_TOTAL = re.compile(rb"\n# Measure [^,\n]*, *([^, \n]+)[^\n]*, *([^,\n]*),[^,\n]*(?=\n)")
_ROW_COUNT = re.compile(rb"\n# NRows +(\d+)")
_VERSION = re.compile(rb"\n# cvs_version +([^\r\n]*)")
_FUSED = re.compile(rb"^(\S{40,}?)(\d{5})(?=\s)", re.MULTILINE)
_ANNOTATION = re.compile(rb"\n# AnnotationFile (?:\S*/)?([lr]h\.\S+)\.annot")
_LAST_PARCEL = {
    "aparc": b"insula",
    "aparc.DKTatlas": b"insula",
    "aparc.a2009s": b"S_temporal_transverse",
}


class Damaged(Exception):
    """The file cannot be trusted. The message ends a sentence that starts with its name."""


class Stats(NamedTuple):
    """`values` runs through `regions` for each of `measures` in turn, and then through `totals`."""

    regions: tuple[bytes, ...]
    measures: tuple[str, ...]
    totals: tuple[bytes, ...]
    values: list[float]


def parse_stats(content: bytes) -> Stats:
    """Read a cortical or a segmentation file. Raises `Damaged`."""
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
    if len(wanted) not in (1, len(_MEASURES) - 1):
        raise Damaged("lacks the columns of a table of parcels or structures")
    texts = [cell for j in wanted for cell in cells[j :: len(columns)]] + list(totals.values())
    stats = Stats(regions, tuple(_MEASURES[columns[j]] for j in wanted), tuple(totals), [])
    try:
        stats.values.extend(map(float, texts))
    except ValueError:
        raise Damaged(_not_a_number(stats, texts, len(stats.values))) from None
    if not math.isfinite(sum(stats.values)):
        for place in (place for place, value in enumerate(stats.values) if math.isinf(value)):
            raise Damaged(_not_a_number(stats, texts, place))
    return stats


def check_kind(stats: Stats, content: bytes, part: str, atlas: str | None) -> None:
    """Refuse a file that was renamed from another hemisphere, atlas or kind of table."""
    if (part == "aseg") != (stats.measures == ("subcortical",)):
        raise Damaged("holds another kind of table")
    if part != "aseg" and (found := _ANNOTATION.search(content)):
        hemisphere, own = _annotation(found[1])
        if hemisphere != part or (own != atlas and own in _LAST_PARCEL and atlas in _LAST_PARCEL):
            raise Damaged(f"was computed from {hemisphere}.{own}.annot")
    if part != "aseg" and atlas in _LAST_PARCEL and (stray := _stray_parcel(stats.regions)):
        raise Damaged(f"has '{stray[:30]}', which is no parcel of its atlas")


@lru_cache(maxsize=64)
def _annotation(name: bytes) -> tuple[str, str]:
    hemisphere, _, stem = name.decode(errors="replace").partition(".")
    return hemisphere, atlas_name(stem)


@lru_cache(maxsize=64)
def _stray_parcel(regions: tuple[bytes, ...]) -> str | None:
    features = (describe_column(f"lh_{name.decode(errors='replace')}_area") for name in regions)
    return next((f.region for f in features if f.role == "region" and not f.atlas), None)


def ends_early(
    regions: tuple[bytes, ...], atlas: str | None, others: list[tuple[bytes, ...]]
) -> bool:
    """Whether the parcels stop before the atlas's last, or before those of `others` do."""
    if atlas in _LAST_PARCEL:
        return _LAST_PARCEL[atlas] not in regions
    return any(len(other) > len(regions) and other[: len(regions)] == regions for other in others)


def lacks_area(stats: Stats) -> bool:
    """Whether the parcels fall short of the header's total area, as they do if rows were lost."""
    count = len(stats.regions)
    totals = dict(zip(stats.totals, stats.values[count * len(stats.measures) :], strict=True))
    total = totals.get(b"WhiteSurfArea", totals.get(b"PialSurfArea", math.inf))
    return total - sum(stats.values[stats.measures.index("area") * count :][:count]) > count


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


def _not_a_number(stats: Stats, texts: list[bytes], place: int) -> str:
    names = [*stats.regions * len(stats.measures), *stats.totals]
    cell, name = (text.decode("ascii", "replace") for text in (texts[place], names[place]))
    return f"has '{cell[:20]}' in place of a number for {name}"
