"""Finds the scans in a SUBJECTS_DIR, their ids and people, and their atlas."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cortexlearn import InputError, atlas_name, find_atlas, listing

_NESTED = (
    "sourcedata/freesurfer",
    "freesurfer",
    "subjects",
    "derivatives/freesurfer",
    "derivatives/fmriprep/sourcedata/freesurfer",
    "fmriprep/sourcedata/freesurfer",
)
TEMPLATE = re.compile(r"fsaverage.*|[lr]h\.EC_average|cvs_avg35.*|V1_average|\..*")
_HOUSEKEEPING = frozenset({"qdec", "trash", "scripts", "stats", "tmp", "logs"})
_PARTS = frozenset({"stats", "mri", "surf", "label", "scripts", "touch"})
_BASE_LISTS = ("base-tps", "base-tps.fastsurfer")
SEGMENTATIONS = ("aseg.stats", "aseg+DKT.stats", "aseg+DKT.VINN.stats", "synthseg.vol.csv")
CORTICAL = re.compile(r"([lr]h)\.(?!curv\.|w-g\.pct\.|.*[._]lgi\.)(.+)\.stats")
_VISIT = re.compile(
    r"(ses[-_].+|(session|visit|timepoint|wave|run)[-_]?\d+|baseline|follow.?up.*)", re.I
)
_SHORT_VISIT = re.compile(
    r"(ses|tp|time|year|month|week|day|scan|fu|mr|[vtmy])[-_]?\d{1,3}|bl|pre|post|\d{4}-?\d\d-?\d\d",
    re.I,
)
_CONTAINER = re.compile(r"anat|t1w?|fs|freesurfer(_cross_sectional)?|fastsurfer", re.I)
_DEEPEST = 4
_DK, _DKT = "aparc", "aparc.DKTatlas"


@dataclass(frozen=True)
class Scan:
    """A scan's id, its folder of stats, and the names of the files in that and in `mri`.

    The folder is text, because a Path for each file would slow reading down.
    """

    name: str
    stats: str
    files: frozenset[str]
    in_mri: frozenset[str] = frozenset()

    @property
    def folder(self) -> Path:
        """The folder that holds `stats`, `mri` and `surf`."""
        return Path(self.stats.removesuffix("/stats")).absolute()

    def path(self, name: str) -> str:
        """The path of one of its files."""
        folder = self.stats if name in self.files else f"{self.stats.removesuffix('/stats')}/mri"
        return f"{folder}/{name}"

    def cortical(self, hemisphere: str, stems: Collection[str]) -> str | None:
        """The file of one hemisphere, under any of the names that versions give its atlas."""
        return next((n for s in stems if (n := f"{hemisphere}.{s}.stats") in self.files), None)

    def segmentation(self) -> str | None:
        """The file of subcortical volumes."""
        return next((name for name in SEGMENTATIONS if name in self.files), None)


@dataclass
class Layout:
    """The scans, each visit's person, and the folders that are neither."""

    scans: list[Scan] = field(default_factory=list)
    people: dict[str, str] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)


def subjects_dir(path: Path) -> Path | None:
    """The subject's folder or SUBJECTS_DIR at `path`, or in one of the usual places under it."""
    folders = [folder for folder in (path, *(path / name for name in _NESTED)) if folder.is_dir()]
    for folder in folders:
        if _is_one_subject(folder) or any(_is_subject(_names(child)) for child in folder.iterdir()):
            return folder
    return next((f for f in folders if any(any(_scans_inside(c)) for c in f.iterdir())), None)


def scan_id(folder: Path) -> tuple[str, str | None]:
    """The id of the scan in a folder, such as `sub-01_ses-2` for `sub-01/ses-2`, and its person."""
    *above, name = Path(os.path.abspath(folder)).parts  # noqa: PTH100 - a link keeps its name
    visits: list[str] = []
    while len(above) > 1:
        rest = name.removeprefix(f"{above[-1]}_")
        if _is_visit(rest, above[-1]):
            visits.insert(0, rest)
        elif not _CONTAINER.fullmatch(name):
            break
        name = above.pop()
    return "_".join([name, *visits]), name if visits else None


def _is_visit(name: str, parent: str) -> bool:
    """Whether a folder is a visit. A name like `m01` is one only in a folder named like an id."""
    in_person = any(map(str.isdigit, parent)) and not _CONTAINER.fullmatch(parent)
    return bool(_VISIT.fullmatch(name) or (in_person and _SHORT_VISIT.fullmatch(name)))


def _scans_inside(folder: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    """The scans in a person's folder, reached through visits and folders such as `freesurfer`."""
    for name in sorted(_names(folder)) if depth else ():
        rest, child = name.removeprefix(f"{folder.name}_"), folder / name
        same_person = name.partition("_")[0] in folder.parts[-_DEEPEST:]
        if same_person or _is_visit(rest, folder.name) or _CONTAINER.fullmatch(name):
            yield from [child] if _is_subject(_names(child)) else _scans_inside(child, depth - 1)


def _scan_folders(root: Path, layout: Layout) -> dict[str, str]:
    """The folders that may be scans, by id. The people of nested visits are added to `layout`."""
    folders, nested = {}, []
    if _is_one_subject(root):
        nested.append(root.absolute().parent if root.name == "stats" else root)
    for entry in () if nested else os.scandir(root):
        if _VISIT.fullmatch(entry.name) and entry.is_dir():
            nested += [*_scans_inside(Path(entry.path))] or [Path(entry.path)]
        elif os.path.isdir(f"{entry.path}/stats"):  # noqa: PTH112
            folders[entry.name] = entry.path
        elif inside := list(_scans_inside(Path(entry.path))):
            nested += inside
        elif entry.is_dir() or entry.is_symlink():
            folders[entry.name] = entry.path
    for folder in nested:
        name, person = scan_id(folder)
        if folders.setdefault(name, str(folder)) != str(folder):
            cause = f"the folders {folders[name]} and {folder} are both the scan '{name}'"
            raise InputError(cause, "Name only one of them in `sources`, with a glob.")
        layout.people |= {name: person} if person else {}
    return folders


def survey(root: Path) -> Layout:
    """Sort the folders under `root`, or `root` itself, into scans and the rest."""
    layout = Layout()
    folders = _scan_folders(root, layout)
    visits = [name.split(".long.", 1) for name in folders if ".long." in name]
    superseded = {name for pair in visits for name in pair}
    for name, folder in sorted(folders.items()):
        if TEMPLATE.fullmatch(name) or (name == "bert" and len(folders) > 1):
            continue
        names = _names(folder)
        lists = [] if ".long." in name else [n for n in _BASE_LISTS if n in names]
        for file in lists:
            listed = Path(folder, file).read_text(errors="replace").split()
            layout.people |= dict.fromkeys(listed, name)
        if lists or name in superseded:
            continue
        if name in _HOUSEKEEPING or (names and not _is_subject(names)):
            layout.passed_over.append(name)
            continue
        stats = f"{folder}/stats" if "stats" in names else folder
        in_mri = _names(f"{folder}/mri") if "mri" in names else ()
        lists_in_mri = frozenset(file for file in in_mri if file.endswith(".txt"))
        layout.scans.append(Scan(name, stats, _names(stats), lists_in_mri))
    layout.people |= {f"{visit}.long.{base}": base for visit, base in visits}
    return layout


def choose_atlas(scans: list[Scan], asked: str | None) -> tuple[str | None, list[str]]:
    """The atlas to read, and its names in file names. None if the scans have no cortical files."""
    stems: dict[str, list[str]] = {}
    for file in sorted(frozenset().union(*(scan.files for scan in scans))):
        if found := CORTICAL.fullmatch(file):
            stems.setdefault(atlas_name(found[2]), []).append(found[2])
    if not stems and asked in (None, _DKT):
        return None, []
    for atlas in [asked] if asked else [_DK, _DKT]:
        if name := find_atlas(atlas, stems):
            return name, stems[name]
    raise InputError(
        f"no subject has the stats files of the atlas '{asked or _DK}'",
        f"Name another with `--atlas`, or `atlas` under [data]: {listing(stems) or 'none'}.",
    )


def _names(folder: str | Path) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))  # noqa: PTH208 - a Path for each name doubles the time
    except OSError:  # a broken link, or not ours to read: it then lacks its files, and is listed
        return frozenset()


def _is_subject(names: frozenset[str]) -> bool:
    has_stats = any(name in SEGMENTATIONS or CORTICAL.fullmatch(name) for name in names)
    return has_stats or not _PARTS.isdisjoint(names)


def _is_one_subject(folder: Path) -> bool:
    """Whether a folder that the user named is a subject's. A lone `scripts` may be the lab's."""
    names = _names(folder)
    stats = (name for name in names if name in SEGMENTATIONS or CORTICAL.fullmatch(name))
    return (
        any(is_stats_file(folder / name) for name in stats)
        or len(names & _PARTS) > 2
        or ("stats" in names and names <= _PARTS | {"tmp", "trash"})
    )


def is_stats_file(path: Path) -> bool:
    """Whether a file is one of FreeSurfer's stats files, and not a table under such a name."""
    with path.open("rb") as file:
        return file.read(1) == b"#" and b"# ColHeaders" in file.read(2**14)
