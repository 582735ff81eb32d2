"""Small patches that tile a mesh. They depend on the mesh alone, never on a cohort's values."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn.anatomy.surfaces.mesh import Mesh

HALVINGS = 11
MOST_PATCHES = 2**HALVINGS


def tile(mesh: Mesh) -> Ints:
    """Each vertex's patch, named by its central vertex; -1 on the medial wall.

    On a mesh of up to `MOST_PATCHES` vertices, each is a patch. A larger one is cut in two equal
    areas across its longest side, and so on, as a k-d tree is built. The cuts are made on the
    sphere where there is one, so that a patch does not jump across a fold.
    """
    vertices = np.flatnonzero(mesh.cortex)
    centres = np.full(len(mesh), -1)
    if len(vertices) <= MOST_PATCHES:
        centres[vertices] = vertices
        return centres
    shape = next(p for p in (mesh.sphere, mesh.inflated, mesh.points) if p is not None)
    parts = [vertices]
    for _ in range(HALVINGS):
        halves = []
        for part in parts:
            points = shape[part]
            part = part[np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")]
            areas = mesh.areas[part]
            middles = areas.cumsum() - areas / 2
            halves += np.split(part, [np.searchsorted(middles, areas.sum() / 2)])
        parts = [half for half in halves if len(half)]
    for part in parts:
        centres[part] = part[np.square(shape[part] - shape[part].mean(axis=0)).sum(axis=1).argmin()]
    return centres
