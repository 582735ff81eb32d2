"""Reads a SUBJECTS_DIR, a subject's folder or one of its files, with no FreeSurfer installed."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
from cortexlearn_plugins.loaders.layout import (
    TEMPLATE,
    Layout,
    Scan,
    choose_atlas,
    is_stats_file,
    scan_id,
    subjects_dir,
    survey,
)
from cortexlearn_plugins.loaders.parts import CORTEX, SEGMENTATION, Part, further_files, part_of
from cortexlearn_plugins.loaders.stats_file import (
    Damaged,
    Shape,
    ends_early,
    lacks_area,
    not_a_number,
    release,
    to_numbers,
)

_MAX_STATS_BYTES = 16 * 2**20
_FASTSURFER_FILES = ("aseg+DKT.stats", "aseg+DKT.VINN.stats", "lh.aparc.DKTatlas.mapped.stats")
_VERSION = describe_column("freesurfer_version")

_Kind = tuple[Part, Shape]
"""Most files of a part have one shape, so their columns are described once."""


@dataclass
class _Reading:
    """What has been read of the scans, each known by its row."""

    values: dict[_Kind, dict[int, bytes]] = field(default_factory=lambda: defaultdict(dict))
    versions: dict[int, str | None] = field(default_factory=dict)
    faults: dict[int, list[tuple[Part, str]]] = field(default_factory=lambda: defaultdict(list))
    paths: list[str] = field(default_factory=list)
    digest: hashlib._Hash = field(default_factory=hashlib.sha256)

    def add(self, row: int, scan: Scan, part: Part, name: str | None) -> None:
        """Parse one file, or note why it cannot be."""
        try:
            content = _content(scan, name)
            shape, values = part.parse(content, str(name))
        except Damaged as fault:
            self.faults[row].append((part, f"{name or part.file} {fault}"))
            return
        self.digest.update(content)
        self.paths.append(scan.path(str(name)))
        self.values[part, shape][row] = values
        if row not in self.versions:
            self.versions[row] = _version(scan, content)


def recognises(path: Path) -> bool:
    """Whether this is a folder of FreeSurfer's, or one of the files in a subject's folder."""
    if not path.is_file():
        return subjects_dir(path) is not None
    if not (part := part_of(path.name)):
        return is_stats_file(path)
    if path.suffix != ".csv" or path.absolute().parent.name == "stats":
        with path.open("rb") as file, suppress(Damaged):
            return bool(part.parse(file.read(2**16), path.name))
    return is_stats_file(path) or not path.stat().st_size


def load_subjects(
    path: Path, atlas: str | None = None, exclude: Sequence[str] = ()
) -> FeatureTable:
    """Read the stats of every scan in a folder, or one scan's file, but for those in `exclude`."""
    root = subjects_dir(path)
    layout = survey(root.absolute()) if root else _layout_of_file(path)
    selected = select_ids(exclude, [scan.name for scan in layout.scans])
    excluded = {name for names in selected.values() for name in names}
    scans = [scan for scan in layout.scans if scan.name not in excluded]
    findings = []
    if root:
        chosen, stems = choose_atlas(scans, atlas) if scans else (atlas, [])
        reading = _read_folders(scans, chosen, stems)
        findings += _findings(layout, atlas, chosen) if reading.values else []
    else:
        reading = _Reading()
        for scan in scans:
            reading.add(0, scan, part_of(path.name) or Part(SEGMENTATION, path.name), path.name)
        reading.versions.clear()  # a scan's files may be of different versions, and are merged
    numbers = _convert(reading)
    findings += _check_faults(scans, reading.faults)
    frame, features = _frame(scans, reading, numbers)
    if layout.people:
        frame["person"] = [layout.people.get(scan.name, scan.name) for scan in scans]
        features["person"] = Feature("person", "covariate")
    return FeatureTable(
        frame,
        features,
        {(root or path).resolve().name: reading.digest.hexdigest()},
        tuple(Exclusion(name, "named in `exclude`") for name in sorted(excluded)),
        tuple(findings),
        paths=tuple(map(Path, reading.paths)),
        folders={scan.name: scan.folder for scan in scans} if root else {},
    )


def _layout_of_file(path: Path) -> Layout:
    """The one scan that a file is of, which is named by its folder."""
    if not part_of(path.name):
        cause = "cortex does not read a stats file of this name"
        raise InputError(cause, "Name its subject's folder or SUBJECTS_DIR.")
    folder = path.absolute().parent
    name, person = scan_id(folder.parent if folder.name in ("stats", "mri") else folder)
    scans = [] if TEMPLATE.fullmatch(name) else [Scan(name, str(folder), frozenset({path.name}))]
    return Layout(scans, {name: person} if person else {})


def _read_folders(scans: list[Scan], atlas: str | None, stems: list[str]) -> _Reading:
    reading = _Reading()
    segmented = any(scan.segmentation() for scan in scans)
    further = further_files(scans, atlas)
    has_main = bool(stems or segmented)
    if not (has_main or further) and any((scan.folder / "surf").is_dir() for scan in scans):
        return reading  # only the surfaces were copied
    cortical = [
        Part(CORTEX, f"{side}.{stem}.stats", side, atlas)
        for stem in stems[:1]
        for side in ("lh", "rh")
    ]
    volumes = Part(SEGMENTATION, "aseg.stats", atlas=atlas)
    for row, scan in enumerate(scans):
        files = {part: scan.cortical(part.side, stems) for part in cortical}
        files |= {volumes: scan.segmentation()} if segmented else {}
        others = {p: p.file for p in further if p.file in scan.files or p.file in scan.in_mri}
        if not any((files if has_main else others).values()):
            reading.faults[row].append((volumes, "no stats files"))
            continue
        reading.digest.update(scan.name.encode(errors="replace"))
        for part, name in (files | others).items():
            reading.add(row, scan, part, name)
    return reading


def _convert(reading: _Reading) -> dict[_Kind, Floats]:
    """The numbers of each kind of file. The faults that only these show are added to `reading`."""
    converted = {}
    for (part, shape), files in reading.values.items():
        numbers, rows = to_numbers(list(files.values())), list(files)
        for file, place in np.argwhere(np.isinf(numbers)):
            fault = not_a_number(shape, files[rows[file]], place)
            reading.faults[rows[file]].append((part, f"{part.file} {fault}"))
        converted[part, shape] = np.where(np.isinf(numbers), np.nan, numbers)
        # A cortical file has no row count, so one cut after a row shows only in its parcels.
        others = [other.regions for same, other in reading.values if same == part]
        if part.kind == CORTEX and ends_early(shape.regions, part.atlas, others):
            last = shape.regions[-1].decode(errors="replace")
            for row, values in zip(rows, numbers, strict=True):
                if lacks_area(shape, values):
                    reading.faults[row].append((part, f"{part.file} is truncated after {last}"))
    return converted


def _content(scan: Scan, name: str | None) -> bytes:
    if name is None:
        raise Damaged("is missing")
    try:
        with open(scan.path(name), "rb", buffering=0) as file:  # noqa: PTH123 - for speed
            content = file.read(2**16)
            if len(content) == 2**16:
                content += file.read(_MAX_STATS_BYTES)
    except OSError as error:
        raise Damaged(f"cannot be read ({error.strerror})") from None
    if len(content) > _MAX_STATS_BYTES:
        raise Damaged(f"is past the limit of {_MAX_STATS_BYTES // 2**20} MiB")
    return content


def _version(scan: Scan, content: bytes) -> str | None:
    """The release of FreeSurfer, after the name of the pipeline if that is not recon-all."""
    version = release(content)
    if version in ("5", "6", None):
        with suppress(OSError):
            stamp = Path(scan.stats, "../scripts/build-stamp.txt").read_text(errors="replace")
            found = re.search(r"(?<![\d.])\d\.\d\.\d", stamp)
            version = found[0] if found else version
    if not scan.files.isdisjoint(_FASTSURFER_FILES):
        return f"FastSurfer ({version})" if version else "FastSurfer"
    if scan.segmentation() == "synthseg.vol.csv":
        return f"recon-all-clinical ({version})" if version else "recon-all-clinical"
    return version


def _check_faults(scans: list[Scan], faults: Mapping[int, list[tuple[Part, str]]]) -> list[Finding]:
    """Refuse scans whose main files are faulty. Faulty optional files leave values missing."""
    main = {
        row: [text for part, text in faults[row] if not part.optional] for row in sorted(faults)
    }
    if main := {row: texts for row, texts in main.items() if texts}:
        lines = [f"\n  {scans[row].name}: {'; '.join(texts[:3])}" for row, texts in main.items()]
        names = ", ".join(f'"{scans[row].name}"' for row in main)
        raise InputError(
            f"{len(main)} of {len(scans)} subjects are unfinished or damaged:{''.join(lines)}",
            f"\nProcess them again, or leave them out with `exclude = [{names}]` under [data] "
            "(on the command line, `--exclude ID` for each).",
        )
    detail = listing(f"{scans[row].name}: {texts[0][1]}" for row, texts in faults.items())
    message = "Some files of optional measures are damaged, so their values are missing."
    return [Finding("sources", message, detail=detail)] if faults else []


def _frame(
    scans: list[Scan], reading: _Reading, numbers: dict[_Kind, Floats]
) -> tuple[pd.DataFrame, dict[str, Feature]]:
    described = {(part, shape): part.describe(shape) for part, shape in numbers}
    features = {f.name: f for found in described.values() for f in found if f}
    places = {name: place for place, name in enumerate(features)}
    matrix = np.full((len(scans), len(features)), np.nan)
    # Cortical files repeat some totals of the segmentation's, which is written last and so holds.
    for kind in sorted(numbers, key=lambda kind: kind[0].kind == SEGMENTATION):
        kept = [j for j, feature in enumerate(described[kind]) if feature]
        columns = [places[feature.name] for feature in described[kind] if feature]
        matrix[np.ix_(list(reading.values[kind]), columns)] = numbers[kind][:, kept]
    index = pd.Index([scan.name for scan in scans], name="subject")
    frame = pd.DataFrame(matrix, index, list(features), copy=False)
    if any(reading.versions.values()):
        frame[_VERSION.name] = [reading.versions.get(row) for row in range(len(scans))]
        features[_VERSION.name] = _VERSION
    return frame, features


def _findings(layout: Layout, asked: str | None, chosen: str | None) -> list[Finding]:
    findings = []
    if chosen is None:
        message = "The subjects have no surface stats, so only volumes and further files were read."
        findings.append(Finding("atlas", message))
    elif asked is None and chosen != "aparc":
        message = f"The subjects have no Desikan-Killiany stats, so the atlas {chosen} was read."
        findings.append(Finding("atlas", message))
    if layout.passed_over:
        message = "Passed over folders that hold nothing of FreeSurfer's."
        findings.append(Finding("sources", message, "note", detail=listing(layout.passed_over)))
    return findings
