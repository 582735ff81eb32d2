"""Maps from FreeSurfer's subject folders: those of `recon-all -qcache`, or each subject's own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.surfaces.formats import open_maps, read_geometry, read_label
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.anatomy.surfaces.resampling import link_spheres, resample
from cortexlearn.anatomy.surfaces.templates import FSAVERAGE, FSAVERAGE5, VERTICES
from cortexlearn.dataset.surfaces.stacking import MapSource, refuse_scans
from cortexlearn.dataset.surfaces.surface import Surface, is_extensive
from cortexlearn.dataset.surfaces.workspace import Workspace

_SPHERE = "sphere.reg"


@dataclass(frozen=True)
class Route:
    """One way from a subject's `surf` folder to a map on the template."""

    file: str  # without its hemisphere
    fwhm: float = 0  # mm by which the file is smoothed
    native: bool = False  # on the subject's own mesh
    sampled: bool = False  # on fsaverage, whose first vertices are those of fsaverage5

    def lacking(self, listed: set[str], sides: Iterable[Hemisphere]) -> list[str]:
        """The files that it needs and that are not among those `listed`."""
        names = [self.file, _SPHERE] if self.native else [self.file]
        return [f"{side}.{n}" for side in sides for n in names if f"{side}.{n}" not in listed]


def _routes(surface: Surface) -> list[Route]:
    """The best first. Sampling a map that is not yet smoothed wastes most of it, so comes last."""

    def qcache(template: str | None, sampled: bool) -> list[Route]:
        smoothed = f"{surface.measure}.fwhm{surface.fwhm:g}.{template}.mgh"
        plain = (f"{surface.measure}{fwhm}.{template}.mgh" for fwhm in ("", ".fwhm0"))
        return [
            Route(smoothed, surface.fwhm, sampled=sampled),
            *(Route(name, sampled=sampled) for name in plain),
        ]

    finer = qcache(FSAVERAGE, True) if surface.template == FSAVERAGE5 else []
    spheres = all(mesh.sphere is not None for mesh in surface.meshes.values())
    native = [Route(surface.measure, native=True)] if spheres else []
    routes = [*qcache(surface.template, False), *finer[:1], *native, *finer[1:]]
    return sorted(routes, key=lambda route: route.file != surface.route)  # a model's own first


def list_files(folder: Path | None) -> set[str]:
    """The names in a subject's `surf` folder."""
    return set(next(os.walk(folder / "surf"), ("", [], []))[2]) if folder else set()


def hemispheres_present(listings: Iterable[set[str]], measure: str) -> set[str]:
    """The hemispheres of which any subject has a file of this measure."""
    return {name[:2] for name in set().union(*listings) if f"{name[3:]}.".startswith(f"{measure}.")}


def choose_route(surface: Surface, listings: Mapping[str, set[str]]) -> Route:
    """The best route that every subject has, so that all are treated alike."""
    routes = _routes(surface)
    lacking = [
        {
            s: names
            for s, listed in listings.items()
            if (names := route.lacking(listed, surface.meshes))
        }
        for route in routes
    ]
    # If no subject has any, the files to ask for are those that recon-all always writes.
    route, faults = min(
        zip(routes, lacking, strict=True),
        key=lambda pair: (len(pair[1]), len(pair[1]) == len(listings) and not pair[0].native),
    )
    causes = {subject: f"surf/ has no {', '.join(names)}" for subject, names in faults.items()}
    refuse_scans(causes, len(listings))
    return route


def subject_sources(
    surface: Surface, route: Route, folders: Sequence[Path], workspace: Workspace
) -> dict[Hemisphere, MapSource]:
    """How to read each hemisphere's maps from the subjects' folders."""

    def read(path: Path, side: Hemisphere) -> Array:
        mesh, keep_total = surface.meshes[side], is_extensive(surface.measure)
        file = open_maps(path, side)
        if route.native:
            return _resample_native(file.read(), path, mesh, keep_total, workspace)
        file.require(VERTICES[FSAVERAGE] if route.sampled else len(mesh))
        values = file.read()
        sample = values[: len(mesh)] * mesh.cortex
        if route.sampled and keep_total and sample.any():
            sample *= np.nansum(values, dtype=float) / np.nansum(sample, dtype=float)
        return np.asarray(sample)

    def source(side: Hemisphere) -> MapSource:
        paths = [folder / "surf" / f"{side}.{route.file}" for folder in folders]
        return MapSource(
            lambda: enumerate(partial(read, path, side) for path in paths), paths, route.fwhm
        )

    return {side: source(side) for side in surface.meshes}


def _resample_native(
    values: Array, path: Path, mesh: Mesh, keep_total: bool, workspace: Workspace
) -> Array:
    side, target = path.name[:2], mesh.sphere
    assert target is not None
    sphere, _ = read_geometry(path.with_name(f"{side}.{_SPHERE}"))
    if len(values) != len(sphere):
        cause = f"it has {len(values):,} values, but {side}.{_SPHERE} has {len(sphere):,} vertices"
        raise InputError(cause, file=path)
    if (label := path.parents[1] / "label" / f"{side}.cortex.label").is_file():
        values = values * read_label(label, len(values))
    links = workspace.cached(lambda: link_spheres(sphere, target), sphere, target)
    return resample(values, links, keep_total=keep_total)
