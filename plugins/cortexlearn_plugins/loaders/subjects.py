"""A SUBJECTS_DIR, or one subject's folder, read with no FreeSurfer installed."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cortexlearn import (
    Exclusion,
    Feature,
    FeatureTable,
    Finding,
    Floats,
    InputError,
    describe_column,
    listing,
    select_ids,
)
from cortexlearn_plugins.loaders.layout import Layout, Scan, choose_atlas, subjects_dir, survey
from cortexlearn_plugins.loaders.stats_file import (
    Damaged,
    Shape,
    check_kind,
    ends_early,
    lacks_area,
    not_a_number,
    parse_stats,
    release,
    to_numbers,
)

_MAX_STATS_BYTES = 16 * 2**20
_HEMISPHERE_TOTALS = {"MeanThickness": "thickness", "WhiteSurfArea": "area", "PialSurfArea": "area"}
_VERSION = describe_column("freesurfer_version")

_Kind = tuple[str, Shape]
"""The part (`lh`, `rh` or `aseg`) and shape of a file. Most files of a part share one."""


@dataclass
class _Read:
    """The values read so far, kept by shape so that names are looked up once and not per file."""

    rows: dict[_Kind, dict[int, bytes]] = field(default_factory=lambda: defaultdict(dict))
    versions: dict[int, str | None] = field(default_factory=dict)
    faults: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    digest: hashlib._Hash = field(default_factory=hashlib.sha256)


def is_folder(path: Path) -> bool:
    """Whether this is a folder of FreeSurfer's, or a lone stats file, which gets advice."""
    return path.suffix == ".stats" if path.is_file() else subjects_dir(path) is not None


def load_folder(path: Path, atlas: str | None = None, exclude: Sequence[str] = ()) -> FeatureTable:
    """Read every subject's cortical and subcortical stats, but for those in `exclude`."""
    root = subjects_dir(path)
    if root is None:
        raise InputError(
            "a stats file is not read alone", "Name its subject's folder or SUBJECTS_DIR."
        )
    layout = survey(root)
    selected = select_ids(exclude, [scan.name for scan in layout.scans])
    excluded = {name for names in selected.values() for name in names}
    scans = [scan for scan in layout.scans if scan.name not in excluded]
    chosen, stems = choose_atlas(scans, atlas) if scans else (atlas, [])
    read = _read(scans, chosen, stems)
    values = _convert(read, chosen, stems)
    _refuse_faults(scans, read.faults)
    frame, features = _frame(scans, read, values, chosen)
    if layout.people:
        frame["person"] = [layout.people.get(scan.name, scan.name) for scan in scans]
        features["person"] = Feature("person", "covariate")
    return FeatureTable(
        frame,
        features,
        {root.resolve().name: read.digest.hexdigest()},
        tuple(Exclusion(name, "named in `exclude`") for name in sorted(excluded)),
        tuple(_findings(layout, atlas, chosen)) if read.rows else (),
        paths=tuple(Path(scan.stats).absolute() for scan in scans),
        folders={scan.name: scan.folder for scan in scans},
    )


def _read(scans: list[Scan], atlas: str | None, stems: list[str]) -> _Read:
    read = _Read()
    if (
        not stems
        and not any(map(Scan.segmentation, scans))
        and any((s.folder / "surf").is_dir() for s in scans)
    ):
        return read  # only the surfaces were copied
    segmented = not stems or any(scan.segmentation() for scan in scans)
    for row, scan in enumerate(scans):
        files = {side: scan.cortical(side, stems) for side in ("lh", "rh") if stems}
        files |= {"aseg": scan.segmentation()} if segmented else {}
        if not any(files.values()):
            read.faults[row].append("no stats files")
            continue
        read.digest.update(scan.name.encode(errors="replace"))
        for part, name in files.items():
            try:
                content = _content(scan, name)
                shape, values = parse_stats(content)
                check_kind(shape, content, part, atlas)
            except Damaged as fault:
                read.faults[row].append(f"{name or _file_name(part, stems)} {fault}")
                continue
            read.digest.update(content)
            read.rows[part, shape][row] = values
            if row not in read.versions:
                read.versions[row] = _version(scan, content)
    return read


def _convert(read: _Read, atlas: str | None, stems: list[str]) -> dict[_Kind, Floats]:
    """The numbers of each kind of file. The faults that only these show are added to `read`."""
    converted = {}
    for (part, shape), files in read.rows.items():
        converted[part, shape] = numbers = to_numbers(list(files.values()))
        rows, name = list(files), _file_name(part, stems)
        for file, place in np.argwhere(np.isinf(numbers)):
            read.faults[rows[file]].append(
                f"{name} {not_a_number(shape, files[rows[file]], place)}"
            )
        # A cortical file has no row count, so one cut after a row shows only in its parcels.
        others = [other.regions for side, other in read.rows if side == part]
        if part != "aseg" and ends_early(shape.regions, atlas, others):
            last = shape.regions[-1].decode(errors="replace")
            for row, values in zip(rows, numbers, strict=True):
                if lacks_area(shape, values):
                    read.faults[row].append(f"{name} is truncated after {last}")
    return converted


def _file_name(part: str, stems: list[str]) -> str:
    return "aseg.stats" if part == "aseg" else f"{part}.{stems[0]}.stats"


def _content(scan: Scan, name: str | None) -> bytes:
    if name is None:
        raise Damaged("is missing")
    try:
        with open(f"{scan.stats}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - for speed
            content = file.read(2**16)
            if len(content) == 2**16:
                content += file.read(_MAX_STATS_BYTES)
    except OSError as error:
        raise Damaged(f"cannot be read ({error.strerror})") from None
    if len(content) > _MAX_STATS_BYTES:
        raise Damaged(f"is past the limit of {_MAX_STATS_BYTES // 2**20} MiB")
    return content


def _version(scan: Scan, content: bytes) -> str | None:
    version = release(content)
    if version not in ("5", "6", None):
        return version
    try:
        stamp = Path(scan.stats, "../scripts/build-stamp.txt").read_text(errors="replace")
    except OSError:
        return version
    found = re.search(r"(?<![\d.])\d\.\d\.\d", stamp)
    return found[0] if found else version


def _refuse_faults(scans: list[Scan], faults: dict[int, list[str]]) -> None:
    if not faults:
        return
    lines = [f"\n  {scans[row].name}: {'; '.join(faults[row][:3])}" for row in sorted(faults)]
    names = ", ".join(f'"{scans[row].name}"' for row in sorted(faults))
    raise InputError(
        f"{len(faults)} of {len(scans)} subjects are unfinished or damaged:{''.join(lines)}",
        f"\nProcess them again, or leave them out with `exclude = [{names}]` under [data] "
        "(on the command line, `--exclude ID` for each).",
    )


def _frame(
    scans: list[Scan], read: _Read, values: dict[_Kind, Floats], atlas: str | None
) -> tuple[pd.DataFrame, dict[str, Feature]]:
    described = {kind: _describe(*kind, atlas) for kind in values}
    features = {f.name: f for found in described.values() for f in found if f}
    places = {name: place for place, name in enumerate(features)}
    matrix = np.full((len(scans), len(features)), np.nan)
    # Cortical files repeat some totals of the segmentation's, which is written last and so holds.
    for kind in sorted(values, key=lambda kind: kind[0] == "aseg"):
        kept = [j for j, feature in enumerate(described[kind]) if feature]
        columns = [places[feature.name] for feature in described[kind] if feature]
        matrix[np.ix_(list(read.rows[kind]), columns)] = values[kind][:, kept]
    index = pd.Index([scan.name for scan in scans], name="subject")
    frame = pd.DataFrame(matrix, index, list(features), copy=False)
    if any(read.versions.values()):
        frame[_VERSION.name] = [read.versions[row] for row in range(len(scans))]
        features[_VERSION.name] = _VERSION
    return frame, features


def _describe(part: str, shape: Shape, atlas: str | None) -> list[Feature | None]:
    """A feature for each value of a file, or None for a value that is not kept."""
    regions, measures, totals = shape
    names = [region.decode(errors="replace") for region in regions]
    features: list[Feature | None]
    if part == "aseg":
        features = [_structure(name, atlas) for name in names]
    else:
        features = [describe_column(f"{part}_{n}_{m}", atlas) for m in measures for n in names]
    for total in (total.decode(errors="replace") for total in totals):
        if total in _HEMISPHERE_TOTALS:
            total = f"{part}_{total}_{_HEMISPHERE_TOTALS[total]}"
        feature = describe_column(total)
        features.append(feature if feature.role in ("summary", "quality") else None)
    return features


def _structure(name: str, atlas: str | None) -> Feature | None:
    """FastSurfer's segmentation also holds the parcels' volumes, which surface files supersede."""
    if parcel := re.fullmatch(r"ctx-([lr]h)-(.+)", name):
        return (
            None if atlas else describe_column(f"{parcel[1]}_{parcel[2]}_volume", "aparc.DKTatlas")
        )
    return describe_column(name, "aseg")


def _findings(layout: Layout, asked: str | None, chosen: str | None) -> list[Finding]:
    findings = []
    if chosen is None:
        findings.append(
            Finding("atlas", "The subjects have no surface stats, so only volumes were read.")
        )
    elif asked is None and chosen != "aparc":
        message = f"The subjects have no Desikan-Killiany stats, so the atlas {chosen} was read."
        findings.append(Finding("atlas", message))
    if layout.passed_over:
        message = "Passed over folders that hold nothing of FreeSurfer's."
        findings.append(Finding("sources", message, "note", detail=listing(layout.passed_over)))
    return findings
