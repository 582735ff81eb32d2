"""From the `[surfaces]` of a study, or the surface of a saved model, to blocks of maps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.anatomy.surfaces.patches import tile
from cortexlearn.anatomy.surfaces.templates import FSAVERAGE5, find_template, read_mesh
from cortexlearn.dataset.columns import person_codes
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.ids import match_ids
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.dataset.surfaces.block import SurfaceBlock
from cortexlearn.dataset.surfaces.files import file_source, refuse_swapped, stated_fwhm
from cortexlearn.dataset.surfaces.settings import SurfaceSettings
from cortexlearn.dataset.surfaces.stacking import MapSource, stack_maps
from cortexlearn.dataset.surfaces.subjects_dir import (
    Route,
    choose_route,
    hemispheres_present,
    list_files,
    subject_sources,
)
from cortexlearn.dataset.surfaces.surface import Surface
from cortexlearn.dataset.surfaces.workspace import Workspace
from cortexlearn.plugin.catalogue import Catalogue

DEFAULT_FWHM = 10.0


def add_surfaces(
    dataset: Dataset,
    sections: Mapping[str, SurfaceSettings],
    *,
    base: Path,
    catalogue: Catalogue,
    workspace: Workspace,
) -> Dataset:
    """The dataset with a block for each section.

    Files that a section names are read now. In a SUBJECTS_DIR, files are only looked for.
    """
    if sections and dataset.side:
        raise InputError(
            "surfaces cannot be used with `side`, because a template's two hemispheres do not "
            "have matching vertices",
            "Remove `side` and compare each side's group with the controls, or remove the section.",
            place=f"[surfaces.{next(iter(sections))}]",
        )
    blocks, findings = {}, []
    for name, settings in sections.items():
        try:
            surface = _describe(name, settings, dataset.table, base)
            block = read_surface(
                surface, dataset.table, settings, base, catalogue, workspace, person_codes(dataset)
            )
        except InputError as error:
            place = error.place if error.file else f"[surfaces.{name}]"
            raise InputError(error.cause, error.mend, error.file, place) from None
        blocks[name] = _tiled(block)
        if not settings.files and len(surface.meshes) == 1:
            message = f"The surface '{name}' has only the hemisphere {next(iter(surface.meshes))}."
            findings.append(Finding("surfaces", message))
    paths = (*dataset.paths, *(path for block in blocks.values() for path in block.paths))
    return replace(dataset, surfaces=blocks, findings=(*dataset.findings, *findings), paths=paths)


def read_surface(
    surface: Surface,
    table: FeatureTable,
    settings: SurfaceSettings,
    base: Path,
    catalogue: Catalogue,
    workspace: Workspace,
    people: Ints | None = None,
) -> SurfaceBlock:
    """The maps of the table's scans, from the files of `settings` or else from their folders.

    Only `lh`, `rh` and `order` of the settings are used. A saved model calls this with its stored
    surface and new scans, and so gets the columns that it was trained on.
    """
    subjects = table.frame.index.tolist()
    if settings.files:
        sources = _file_sources(surface, subjects, settings, base, catalogue)
    else:
        folders, route = _folders(table), _route(surface, table)
        surface = replace(surface, route=route.file)
        sources = subject_sources(surface, route, [folders[s] for s in subjects], workspace)
    load = partial(stack_maps, sources, surface.meshes, surface.fwhm, subjects, people, workspace)
    paths = [path.absolute() for source in sources.values() for path in source.paths]
    if settings.files:
        return SurfaceBlock(surface, load().copy, paths)
    if workspace.planning_only:
        shapes = {side: (len(subjects), len(mesh)) for side, mesh in surface.meshes.items()}
        return SurfaceBlock(
            surface, lambda: {s: np.broadcast_to(0, shapes[s]) for s in shapes}, paths
        )
    return SurfaceBlock(surface, load, paths)


def _file_sources(
    surface: Surface,
    subjects: list[str],
    settings: SurfaceSettings,
    base: Path,
    catalogue: Catalogue,
) -> dict[Hemisphere, MapSource]:
    refuse_swapped(settings.files)
    if settings.files.keys() != surface.meshes.keys():
        maps_of, mesh_of = " and ".join(settings.files), " and ".join(surface.meshes)
        cause = f"the maps are of {maps_of}, but the mesh is of {mesh_of}"
        raise InputError(cause, "Give both for the same hemispheres.")
    order = settings.order and base / settings.order.expanduser()
    return {
        side: file_source(
            base / path.expanduser(), side, surface.meshes[side], order, subjects, catalogue
        )
        for side, path in settings.files.items()
    }


def has_maps(table: FeatureTable, measure: str) -> bool:
    """Whether `[surfaces.MEASURE]`, with no keys, would find files for every scan."""
    try:
        _route(_describe(measure, SurfaceSettings(), table, Path()), table)
    except InputError:
        return False
    return True


def _route(surface: Surface, table: FeatureTable) -> Route:
    folders = _folders(table)
    return choose_route(surface, {s: list_files(folders.get(s)) for s in table.frame.index})


def _folders(table: FeatureTable) -> dict[str, Path]:
    matches = match_ids(table.frame.index.tolist(), table.folders)
    return {subject: table.folders[name] for subject, name in matches.items()}


def _describe(name: str, settings: SurfaceSettings, table: FeatureTable, base: Path) -> Surface:
    measure, folders = settings.measure or name, _folders(table).values()
    if not settings.files and not folders:
        mend = "Add one to `sources`, or name the maps' files with `lh` and `rh`."
        raise InputError("no source is a SUBJECTS_DIR to read the surfaces from", mend)
    if settings.mesh and (settings.template or not settings.files):
        mend = "Use `mesh` for the files of `lh` and `rh`, and otherwise `template`."
        raise InputError("`mesh` cannot be used with `template` or a SUBJECTS_DIR", mend)
    meshes: dict[Hemisphere, Mesh]
    if settings.mesh:
        refuse_swapped(settings.mesh)
        template = None
        meshes = {s: read_mesh(base / path.expanduser(), s) for s, path in settings.mesh.items()}
    else:
        template = settings.template or Path(FSAVERAGE5)
        meshes = find_template(template, base, dict.fromkeys(folder.parent for folder in folders))
    sides = settings.files or hemispheres_present(map(list_files, folders), measure)
    meshes = {side: mesh for side, mesh in sorted(meshes.items()) if side in sides} or meshes
    stated = max(map(stated_fwhm, settings.files.values()), default=DEFAULT_FWHM)
    fwhm = stated if settings.fwhm is None else settings.fwhm
    if settings.files and fwhm < stated:
        cause = f"`fwhm` is {fwhm:g} mm in all, but the files' names say {stated:g} already"
        raise InputError(cause, "Leave it out, or name files that are smoothed less.")
    return Surface(name, measure, fwhm, template.name if template else None, None, meshes, {})


def _tiled(block: SurfaceBlock) -> SurfaceBlock:
    """A mesh that has no cortex label gets as its medial wall what the files never measure."""
    meshes = dict(block.surface.meshes)
    for side, mesh in meshes.items():
        if block.surface.route is None and mesh.cortex.all():
            meshes[side] = replace(mesh, cortex=np.asarray(block.maps[side].any(axis=0)))
    patches = {side: tile(mesh) for side, mesh in meshes.items()}
    return replace(block, surface=replace(block.surface, meshes=meshes, patches=patches))
