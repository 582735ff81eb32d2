"""Reshapes a long table, with several rows a scan, to one row a scan."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import fold
from cortexlearn.anatomy.atlases import DK, DKT, atlas_name
from cortexlearn.anatomy.spellings import name_parts
from cortexlearn.anatomy.vocabulary import MEASURE_WORDS, SIDES
from cortexlearn.io.limits import check_shape
from cortexlearn.io.records import Records

_KEY_NAMES = {
    name: kind
    for kind, names in {
        "side": "hemisphere hemi",
        "region": "region regionname roi roiname structure structname parcel feature variable",
        "measure": "measure metric measurement parameter",
        "atlas": "atlas parcellation",
        "unit": "unit units",
    }.items()
    for name in names.split()
}
_VALUE_NAMES = frozenset({"value", "values", "val", "mean", "estimate", "result", "measurement"})
_NO_SIDE = frozenset({"both", "bilateral", "midline", "none", "global"})
_VALUES_SAMPLED = 200


def widen(records: Records, id_column: int, atlas: str | None) -> Records:
    """One row a scan, if columns of sides, regions or measures tell each scan's rows apart.

    Any other table is returned as it is. Columns that are constant within scans are kept.
    """
    ids = next(records.with_sessions(id_column), None) or records.text(id_column)
    scans = _codes(ids)
    if None in ids or 1.5 * (scans.max() + 1) > len(scans):
        return records
    first = np.unique(scans, return_index=True)[1]
    varying = [
        j for j, cells in enumerate(records.columns) if _differ(cells[first][scans], cells).any()
    ]
    keys = _key_columns(records, varying)
    if not any(keys.get(kind) in varying for kind in ("side", "region", "measure")):
        return records
    texts = {kind: [text or "" for text in records.text(j)] for kind, j in keys.items()}
    if (kept := _rows_of_one_atlas(texts.get("atlas", []), atlas)) is not None:
        return widen(records.take(kept), id_column, atlas)
    blank = [""] * len(ids)
    sides = [SIDES.get(fold(text), "") for text in texts.get("side", blank)]
    labels = list(zip(sides, texts.get("region", blank), texts.get("measure", blank), strict=True))
    codes = _codes(labels)
    rest = [j for j, name in enumerate(records.names) if name and j not in keys.values()]
    values = [j for j in rest if fold(records.names[j]) in _VALUE_NAMES]
    values += [
        j for j in varying if j in rest and j not in values and not records.numbers(j)[1].all()
    ]
    wide = records.take(first)
    carried = [j for j in {id_column, *rest} if j not in varying and j not in values]
    names, columns = [wide.names[j] for j in carried], [wide.columns[j] for j in carried]
    headings = dict(records.headings)
    # If the rows say what was measured, the name of a lone column of values adds nothing.
    said = (name_parts("_".join(label)) for label in set(labels))
    unnamed = len(values) == 1 and any(parts and parts.measures for parts in said)
    for j in values:
        own = "" if unnamed or fold(records.names[j]) in _VALUE_NAMES else records.names[j]
        columns += list(_spread(records, j, codes, scans))
        for row in np.unique(codes, return_index=True)[1]:
            names.append("_".join(filter(None, [*labels[row], own])))
            about = (texts[kind][row] for kind in ("unit", "atlas") if kind in texts)
            headings[names[-1]] = (*about, *records.headings.get(records.names[j], ()))
    return replace(wide, names=names, columns=columns, headings=headings)


def _codes(values: list[str | None] | list[tuple[str, str, str]]) -> Ints:
    codes: Ints = pd.factorize(pd.Series(values, dtype=object), use_na_sentinel=False)[0]
    return codes


def _differ(first: Array, second: Array) -> Array:
    differ: Array = (first != second) & ((first == first) | (second == second))  # NaN equals NaN
    return differ


def _key_columns(records: Records, varying: list[int]) -> dict[str, int]:
    """The columns that say what each row's value is, known by their names or else their cells."""
    keys: dict[str, int] = {}
    for j, name in enumerate(records.names):
        if not records.numbers(j)[1].any():
            continue
        if kind := _KEY_NAMES.get(fold(name)) or (j in varying and _kind_of_cells(records.text(j))):
            keys.setdefault(kind, j)
    return keys


def _kind_of_cells(texts: list[str | None]) -> str | None:
    cells = [text for text in dict.fromkeys(texts) if text][:_VALUES_SAMPLED]
    words = {fold(cell) for cell in cells}
    if words - _NO_SIDE <= SIDES.keys():
        return "side"
    if 2 * len(words & MEASURE_WORDS.keys()) >= len(words):
        return "measure"
    return "region" if 2 * sum(bool(name_parts(cell)) for cell in cells) >= len(cells) else None


def _rows_of_one_atlas(cells: list[str], asked: str | None) -> Array | None:
    """The rows to keep if there are both DK's and DKT's, whose parcels share names."""
    atlases = {cell: atlas_name(cell) for cell in set(cells)}
    if not {DK, DKT} <= set(atlases.values()):
        return None
    if asked is None:
        cause = f"the table holds the atlases {DK} and {DKT}, whose regions share names"
        raise InputError(cause, "Choose one with `--atlas`, or `atlas` under [data].")
    return np.array([atlases[cell] != (DK if asked == DKT else DKT) for cell in cells])


def _spread(records: Records, column: int, codes: Ints, scans: Ints) -> Array:
    """A column's cells in a grid of shape (labels, scans). Two values for one cell are an error."""
    cells = records.columns[column]
    shape = codes.max() + 1, scans.max() + 1
    check_shape(shape[1], shape[0])
    grid = np.zeros(shape, cells.dtype) if cells.dtype.kind == "T" else np.full(shape, np.nan)
    grid[codes, scans] = cells
    for row in np.flatnonzero(_differ(grid[codes, scans], cells))[:1]:
        last = np.flatnonzero((codes == codes[row]) & (scans == scans[row]))[-1]
        raise InputError(
            f"two rows give different values of '{records.names[column]}' for one scan and region",
            "Keep one of them, or add a column `session` that tells the scans apart.",
            place=f"{records.place(row)} and {records.place(last)}",
        )
    return grid
