"""What each pixel shows when a mesh is seen from one side. Any map is then drawn by indexing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn.anatomy.surfaces.mesh import Mesh
from cortexlearn.anatomy.surfaces.smoothing import smoothing_steps

_FOLD_WIDTH = 12.0  # mm


class Projection(NamedTuple):
    """An image of a mesh, whose first row is its top."""

    covered: Bools  # (height, width)
    vertices: Array  # (covered pixels, 3): the corners of the nearest triangle
    weights: Array  # the same shape: how near each corner is

    def interpolate(self, values: Array) -> Floats:
        """The value at each covered pixel, from those at the vertices."""
        return np.asarray(np.einsum("pc,pc->p", values[self.vertices], self.weights))


def project(points: Array, faces: Array) -> Projection:
    """Look at points that are given in pixels: to the right, downwards, and towards the viewer."""
    points = points - points.min(axis=0)
    corners = points[faces]
    low = np.ceil(corners[..., :2].min(axis=1)).astype(int)
    size = corners[..., :2].max(axis=1).astype(int) - low + 1
    # Try every pixel in each triangle's bounding box.
    counts = size.prod(axis=1)
    face = np.arange(len(faces)).repeat(counts)
    down, across = np.divmod(np.arange(len(face)) - (counts.cumsum() - counts)[face], size[face, 0])
    column, row = low[face, 0] + across, low[face, 1] + down
    x, y = corners[face, :, 0] - column[:, None], corners[face, :, 1] - row[:, None]
    areas = x[:, [1, 2, 0]] * y[:, [2, 0, 1]] - x[:, [2, 0, 1]] * y[:, [1, 2, 0]]
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = areas / areas.sum(axis=1, keepdims=True)
    hits = np.flatnonzero((weights > -1e-6).all(axis=1))
    hits = hits[np.argsort((weights[hits] * corners[face[hits], :, 2]).sum(axis=1))[::-1]]
    width, height = points[:, :2].max(axis=0).astype(int) + 1
    pixels, nearest = np.unique(row[hits] * width + column[hits], return_index=True)
    covered = np.zeros((height, width), dtype=bool)
    covered.put(pixels, True)
    return Projection(covered, faces[face[hits[nearest]]], weights[hits[nearest]])


def vertex_normals(points: Array, faces: Array) -> Floats:
    """A unit vector at right angles to the surface at each vertex."""
    a, b, c = points[faces.T]
    sums = [np.bincount(faces.ravel(), n.repeat(3), len(points)) for n in np.cross(b - a, c - a).T]
    return np.asarray(np.transpose(sums) / np.linalg.norm(sums, axis=0).clip(1e-12)[:, None])


def sulcal_depth(mesh: Mesh) -> Floats:
    """How far each vertex lies under a smoothed copy of the mesh; negative on a gyrus."""
    smoothed, counts = mesh.points.astype(float), 1 + mesh.adjacency.sum(axis=1)[:, None]
    for _ in range(smoothing_steps(mesh, _FOLD_WIDTH)):
        smoothed = (smoothed + mesh.adjacency @ smoothed) / counts
    return np.asarray(((smoothed - mesh.points) * vertex_normals(smoothed, mesh.faces)).sum(axis=1))
