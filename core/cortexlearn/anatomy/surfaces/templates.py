"""Meshes from a template's folder, from a lone file, or from the fsaverage5 that nilearn ships."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.surfaces.formats import (
    open_maps,
    read_geometry,
    read_group_area,
    read_label,
    read_regions,
)
from cortexlearn.anatomy.surfaces.mesh import HEMISPHERES, Hemisphere, Mesh, vertex_areas

FSAVERAGE, FSAVERAGE5 = "fsaverage", "fsaverage5"
VERTICES = {FSAVERAGE: 163_842, FSAVERAGE5: 10_242}
_GROUP_AREAS = {"lh": 84_969.3, "rh": 85_131.23}  # mm², as FreeSurfer's fsaverage5 records them


def find_template(name: Path, base: Path, subjects_dirs: Iterable[Path]) -> dict[Hemisphere, Mesh]:
    """The hemispheres of a template, given by its folder's path or by FreeSurfer's name."""
    home = os.environ.get("FREESURFER_HOME")
    places = [base, *subjects_dirs, *([Path(home, "subjects")] if home else [])]
    for place in places:
        surf = place / name.expanduser() / "surf"
        whites = {side: surf / f"{side}.white" for side in HEMISPHERES}
        if found := {side: read_mesh(p, side) for side, p in whites.items() if p.is_file()}:
            return found
    if str(name) == FSAVERAGE5:
        return {side: fsaverage5(side) for side in HEMISPHERES}
    raise InputError(
        f"the template '{name}' is not beside the study file, in the SUBJECTS_DIR or in "
        "FREESURFER_HOME (it needs surf/lh.white or surf/rh.white)",
        f'Give the path of its folder, or use "{FSAVERAGE5}", which needs no files.',
    )


def read_mesh(path: Path, hemisphere: Hemisphere) -> Mesh:
    """A mesh, with the areas, labels and other shapes that FreeSurfer keeps beside it, if any."""
    points, faces = read_geometry(path)
    size = len(points)

    def beside(folder: str, name: str) -> Path | None:
        file = path.parent.parent / folder / f"{path.name[:2]}.{name}"
        return file if path.parent.name == "surf" and file.is_file() else None

    areas = vertex_areas(points, faces, read_group_area(path, points, faces))
    if file := beside("surf", "white.avg.area.mgh"):
        areas = open_maps(file, hemisphere).read().astype(float)
    label, atlas = beside("label", "cortex.label"), beside("label", "aparc.annot")
    inflated, sphere = beside("surf", "inflated"), beside("surf", "sphere.reg")
    mesh = Mesh(
        points,
        faces,
        areas,
        cortex=read_label(label, size) if label else np.ones(size, dtype=bool),
        regions=read_regions(atlas) if atlas else None,
        inflated=read_geometry(inflated)[0] if inflated else None,
        sphere=read_geometry(sphere)[0] if sphere else None,
    )
    for name, values in vars(mesh).items():
        if name != "faces" and values is not None and len(values) != size:
            cause = f"it has {size:,} vertices, but the file of its {name} has {len(values):,}"
            raise InputError(cause, "Take all of a template's files from one folder.", path)
    return mesh


@cache
def fsaverage5(hemisphere: Hemisphere) -> Mesh:
    """fsaverage5 with no FreeSurfer. Its vertex areas are the mesh's, scaled to the group area."""
    nilearn = find_spec("nilearn")  # found and not imported, which would take seconds
    assert nilearn and nilearn.origin
    folder = Path(nilearn.origin).parent / "datasets" / "data" / FSAVERAGE5
    side = {"lh": "left", "rh": "right"}[hemisphere]
    (points, faces), (inflated, _), (sphere, _) = (
        read_geometry(folder / f"{shape}_{side}.gii.gz") for shape in ("white", "infl", "sphere")
    )
    with np.load(Path(__file__).with_name(FSAVERAGE5) / "labels.npz") as labels:
        cortex, regions = labels[f"{hemisphere}.cortex"], labels[f"{hemisphere}.regions"]
    areas = vertex_areas(points, faces, _GROUP_AREAS[hemisphere])
    return Mesh(points, faces, areas, cortex, regions, inflated, sphere)
