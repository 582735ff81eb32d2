"""Maps from files that a study names: a stack, one file for each scan, or a lab's own format."""

from __future__ import annotations

import glob
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.surfaces.formats import MapFile, open_maps
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.dataset.cohort.participants import read_participants
from cortexlearn.dataset.ids import match_ids
from cortexlearn.dataset.sources.columns import find_id_column
from cortexlearn.dataset.sources.reader import call_loader, loader_for, reading
from cortexlearn.dataset.sources.table import FeatureTable, is_parquet
from cortexlearn.dataset.surfaces.stacking import MapSource, refuse_scans
from cortexlearn.io.sheet import is_workbook, read_text
from cortexlearn.plugin.catalogue import Catalogue

_SUBJECT = "{subject}"
_SMOOTHED = re.compile(r"fwhm-?(\d+)")
_SIDE = re.compile(r"(?<![a-z])(?:hemi-([lr])|([lr])h)(?![a-z])")


def stated_fwhm(path: Path) -> float:
    """The smoothing that a file's name states, as qcache's do, or else 0."""
    return float(found[1]) if (found := _SMOOTHED.search(path.name)) else 0.0


def refuse_swapped(paths: Mapping[Hemisphere, Path]) -> None:
    """Refuse a file whose name is the other hemisphere's, unless it is given for both."""
    for side, path in paths.items():
        named = {"".join(found) for found in _SIDE.findall(path.name.lower())}
        if named and side[0] not in named and [*paths.values()].count(path) == 1:
            cause = f"`{side}` is '{path.name}', which is named for the other hemisphere"
            raise InputError(cause, "Swap `lh` and `rh`, or rename the file.")


def file_source(
    path: Path,
    side: Hemisphere,
    mesh: Mesh,
    order: Path | None,
    subjects: Sequence[str],
    catalogue: Catalogue,
) -> MapSource:
    """How to read one hemisphere's maps from a stack, or from a pattern with `{subject}` in it."""

    def read_one(file: Path) -> Array:
        maps, _ = _open(file, side, mesh, catalogue)
        if maps.frames != 1:
            raise InputError(f"it holds {maps.frames:,} maps, and not one", file=file)
        return _on_own_mesh(maps.read(), mesh)

    if _SUBJECT in str(path):
        files = _match_pattern(path, subjects)
        return MapSource(
            lambda: enumerate(partial(read_one, file) for file in files), files, stated_fwhm(path)
        )

    stack, ids = _open(path, side, mesh, catalogue)
    frames = _frames(stack, ids or _read_order(order, stack, subjects), subjects)

    def in_file_order() -> Iterator[tuple[int, Callable[[], Array]]]:
        for row in np.argsort(frames).tolist():
            yield row, partial(_on_own_mesh, stack.read(frames[row]), mesh)

    return MapSource(in_file_order, [path, order or path], stated_fwhm(path))


def _open(
    path: Path, side: Hemisphere, mesh: Mesh, catalogue: Catalogue
) -> tuple[MapFile, list[str] | None]:
    """A file's maps, and any ids that it holds. What nibabel cannot read goes to a lab's loader."""
    try:
        maps, ids = open_maps(path, side, len(mesh)), None
    except InputError:
        labs = tuple(entry for entry in catalogue.of_kind("loader") if not entry.built_in)
        if not (labs and (entry := loader_for(path, Catalogue(labs)))):
            raise
        loaded = call_loader(entry, path)
        frame = loaded.frame if isinstance(loaded, FeatureTable) else loaded
        frame = frame.set_index("subject") if "subject" in frame else frame
        rows, ids = frame.to_numpy(), [str(subject) for subject in frame.index]
        maps = MapFile(path, rows.shape[1], len(rows), rows.__getitem__)
    maps.require(len(mesh))
    return maps, ids


def _on_own_mesh(values: Array, mesh: Mesh) -> Array:
    """A template's hemispheres have the same size, but their medial walls share few numbers."""
    empty, wall = ~np.isfinite(values) | (values == 0), ~mesh.cortex
    if empty.sum() > wall.sum() / 2 > (empty & wall).sum():
        raise InputError("its medial wall is not the mesh's, so it may be the other hemisphere's")
    return values


def _match_pattern(pattern: Path, subjects: Sequence[str]) -> list[Path]:
    """Each subject's file. Ids may be spelt in the files' names in any way that matches."""
    first, *rest = str(pattern).split(_SUBJECT)
    shape = re.compile(re.escape(first) + "(?P<id>.+)" + "(?P=id)".join(map(re.escape, rest)))
    paths = glob.glob("*".join(map(glob.escape, [first, *rest])))  # noqa: PTH207
    found = {match["id"]: Path(path) for path in paths if (match := shape.fullmatch(path))}
    matches = match_ids(subjects, found)
    cause = f"no file matches {pattern}"
    refuse_scans({s: cause for s in subjects if s not in matches}, len(subjects))
    return [found[matches[subject]] for subject in subjects]


def _read_order(order: Path | None, stack: MapFile, subjects: Sequence[str]) -> list[str]:
    """The id of each frame of a stack."""
    if order is None:
        mend = f"Name the file that lists them with `order`, or put {_SUBJECT} in the path."
        raise InputError("a stack does not say whose maps it holds", mend, stack.path)
    with reading(order):
        ids = _listed_ids(order, subjects)
    if len(ids) != stack.frames:
        raise InputError(
            f"it has {counted(stack.frames, 'frame')}, but {order.name} lists {len(ids):,} scans",
            "Give as `order` the very list that the stack was made from.",
            stack.path,
        )
    return ids


def _listed_ids(order: Path, subjects: Sequence[str]) -> list[str]:
    """A bare list, or a table's evident column of ids, or else its first that names a scan."""
    text = "" if is_workbook(order) or is_parquet(order) else read_text(order).strip()
    if text and not re.search(r"[,;]|\S[ \t]+\S", text):
        ids = text.split()
        return ids[1:] if evident("id", ids[:1]) else ids
    records = read_participants(order)
    for column in [find_id_column(records, None), *range(len(records.names))]:
        lists = [records.text(column), *records.with_sessions(column)]
        texts = ([subject or "" for subject in ids] for ids in lists)
        ids = max(texts, key=lambda ids: len(match_ids(subjects, ids)))
        if match_ids(subjects, ids):
            break
    return ids


def _frames(stack: MapFile, ids: list[str], subjects: Sequence[str]) -> list[int]:
    """Each subject's frame of a stack."""
    matches, counts = match_ids(subjects, ids), Counter[str | None](ids)
    faults = {
        subject: f"{counts[matches.get(subject)] or 'no'} frames of {stack.path.name} have this id"
        for subject in subjects
        if counts[matches.get(subject)] != 1
    }
    refuse_scans(faults, len(subjects))
    frames = {subject: frame for frame, subject in enumerate(ids)}
    return [frames[matches[subject]] for subject in subjects]
