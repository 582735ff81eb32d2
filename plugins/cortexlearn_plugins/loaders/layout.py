"""Which folders of a SUBJECTS_DIR are scans, and which of their files to read."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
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
_TEMPLATE = re.compile(r"fsaverage.*|[lr]h\.EC_average|cvs_avg35.*|V1_average|\..*")
_HOUSEKEEPING = frozenset({"qdec", "trash", "scripts", "stats", "tmp", "logs"})
_PARTS = frozenset({"stats", "mri", "surf", "label", "scripts", "touch"})
_BASE_LISTS = ("base-tps", "base-tps.fastsurfer")
_SEGMENTATIONS = ("aseg.stats", "aseg+DKT.stats", "aseg+DKT.VINN.stats")
_CORTICAL = re.compile(r"[lr]h\.(?!curv\.|w-g\.pct\.)(.+)\.stats")
_DK, _DKT = "aparc", "aparc.DKTatlas"


@dataclass(frozen=True)
class Scan:
    """A subject's folder. `stats` holds its `files`, and is text because a Path is slower."""

    name: str
    stats: str
    files: frozenset[str]

    @property
    def folder(self) -> Path:
        """The folder that holds `stats`, `mri` and `surf`."""
        return Path(self.stats.removesuffix("/stats")).absolute()

    def cortical(self, hemisphere: str, stems: Collection[str]) -> str | None:
        """The file of one hemisphere, under any of the names that versions give its atlas."""
        return next((n for s in stems if (n := f"{hemisphere}.{s}.stats") in self.files), None)

    def segmentation(self) -> str | None:
        """The file of subcortical volumes."""
        return next((name for name in _SEGMENTATIONS if name in self.files), None)


@dataclass
class Layout:
    """The scans, each visit's person, and the folders that are neither."""

    scans: list[Scan] = field(default_factory=list)
    people: dict[str, str] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)


def subjects_dir(path: Path) -> Path | None:
    """The subject's folder or SUBJECTS_DIR at `path`, or in one of the usual places under it."""
    for folder in (path, *(path / nested for nested in _NESTED)):
        if folder.is_dir() and (
            _is_subject(_names(folder), strict=True)
            or any(_is_subject(_names(child)) for child in folder.iterdir() if child.is_dir())
        ):
            return folder
    return None


def survey(root: Path) -> Layout:
    """Sort the folders under `root`, or `root` itself, into scans and the rest."""
    if _is_subject(_names(root), strict=True):
        own = Path(os.path.abspath(root))  # noqa: PTH100 - a link keeps its name
        folders = {(own.parent if own.name == "stats" else own).name: str(own)}
    else:
        folders = {
            entry.name: entry.path
            for entry in os.scandir(root)
            if entry.is_dir() or entry.is_symlink()
        }
    layout = Layout()
    visits = [name.split(".long.", 1) for name in folders if ".long." in name]
    superseded = {name for pair in visits for name in pair}
    for name, folder in sorted(folders.items()):
        if _TEMPLATE.fullmatch(name) or (name == "bert" and len(folders) > 1):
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
        layout.scans.append(Scan(name, stats, _names(stats)))
    layout.people |= {f"{visit}.long.{base}": base for visit, base in visits}
    return layout


def choose_atlas(scans: list[Scan], asked: str | None) -> tuple[str | None, list[str]]:
    """The atlas to read, and its names in file names. None if the scans have no cortical files."""
    stems: dict[str, list[str]] = {}
    for file in sorted(frozenset().union(*(scan.files for scan in scans))):
        if found := _CORTICAL.fullmatch(file):
            stems.setdefault(atlas_name(found[1]), []).append(found[1])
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


def _is_subject(names: frozenset[str], *, strict: bool = False) -> bool:
    """`strict` is for a folder that the user named, where a lone `scripts` may be the lab's."""
    has_stats = any(name in _SEGMENTATIONS or _CORTICAL.fullmatch(name) for name in names)
    if strict:
        return (
            has_stats
            or len(names & _PARTS) > 2
            or ("stats" in names and names <= _PARTS | {"tmp", "trash"})
        )
    return has_stats or not _PARTS.isdisjoint(names)
