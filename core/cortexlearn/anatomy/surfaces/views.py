"""Shaded pictures of a mesh from three sides, on which any map can be painted."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Floats
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.anatomy.surfaces.projection import (
    Projection,
    project,
    sulcal_depth,
    vertex_normals,
)

# Each camera's right, down and towards the viewer, in FreeSurfer's (right, anterior, superior).
_FROM_LEFT = (0, -1, 0), (0, 0, -1), (-1, 0, 0)
_FROM_RIGHT = (0, 1, 0), (0, 0, -1), (1, 0, 0)
_CAMERAS = {
    "lh": [_FROM_LEFT, _FROM_RIGHT, ((0, -1, 0), (1, 0, 0), (0, 0, -1))],
    "rh": [_FROM_RIGHT, _FROM_LEFT, ((0, 1, 0), (-1, 0, 0), (0, 0, -1))],
}
_SHADES = 10  # few, so that the picture compresses well
_GYRUS, _SULCUS, _WALL = 0.88, 0.76, 0.97


class View(NamedTuple):
    """`light` and `grey` are for each covered pixel, from 0 to 1."""

    projection: Projection
    light: Floats
    grey: Floats


@lru_cache(8)
def three_views(mesh: Mesh, hemisphere: Hemisphere, pixels: int) -> list[View]:
    """The lateral, medial and ventral views, in which the longest side spans so many pixels."""
    points = mesh.points if mesh.inflated is None else mesh.inflated
    points = points * (pixels - 1) / np.ptp(points, axis=0).max()
    normals = vertex_normals(points, mesh.faces)
    depth = np.zeros(len(mesh)) if mesh.inflated is None else sulcal_depth(mesh)
    views = []
    for camera in np.array(_CAMERAS[hemisphere]):
        seen = project(points @ camera.T, mesh.faces)
        light = (
            0.6 + 0.4 * np.round(seen.interpolate(np.abs(normals @ camera[2])) * _SHADES) / _SHADES
        )
        grey = np.where(seen.interpolate(depth) > 0, _SULCUS, _GYRUS)
        views.append(View(seen, light, np.where(seen.interpolate(mesh.cortex) > 0.5, grey, _WALL)))
    return views
