"""The triangle mesh of one hemisphere, and what is known of its vertices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Hemisphere: TypeAlias = Literal["lh", "rh"]
HEMISPHERES: tuple[Hemisphere, ...] = ("lh", "rh")


@dataclass(frozen=True, eq=False)
class Mesh:
    """A hemisphere, or any other surface. Every array but `faces` has a row for each vertex."""

    points: Array  # x, y and z in mm; on a template, those of the white surface
    faces: Array  # the three vertices of each triangle, counted from 0
    areas: Floats  # mm²; on a template, in a real brain and not on the smaller averaged mesh
    cortex: Bools  # False on the medial wall
    regions: Array | None = None  # names in the Desikan-Killiany atlas, as bytes
    inflated: Array | None = None
    sphere: Array | None = None  # the registered sphere, through which maps are resampled

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def adjacency(self) -> csr_array:
        """A symmetric matrix with 1 wherever an edge joins two vertices."""
        from scipy.sparse import csr_array

        faces = self.faces.astype(np.int32)
        starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
        edges = csr_array((np.ones(faces.size), (starts, ends)), shape=(len(self), len(self)))
        return (edges + edges.T).sign()

    def region(self, vertex: int) -> str | None:
        """The region that a vertex lies in, if the mesh has an atlas."""
        return None if self.regions is None else self.regions[vertex].decode(errors="replace")


def vertex_areas(points: Array, faces: Array, total: float | None = None) -> Floats:
    """A third of the area of each vertex's triangles, scaled to sum to `total` if that is given."""
    a, b, c = points.astype(float)[faces.T]
    thirds = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 6
    areas = np.bincount(faces.ravel(), thirds.repeat(3), len(points))
    return np.asarray(areas * (total / areas.sum() if total else 1), dtype=float)
