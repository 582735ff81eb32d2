"""The clusters of a thresholded map, described as FreeSurfer's mri_surfcluster describes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn._utils.frames import Columns
from cortexlearn.analyses.maps.corrections import find_clusters
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh


@dataclass(frozen=True, eq=False)
class Cluster:
    """Joined vertices of one sign, in rising order, and the statistic `t` at each."""

    hemisphere: Hemisphere
    mesh: Mesh
    vertices: Ints
    t: Floats
    p_corrected: float

    @property
    def mass(self) -> float:
        """The sum of the statistic's size times area."""
        return float(np.abs(self.t) @ self.mesh.areas[self.vertices])

    def row(self) -> Columns:
        """Its row of the cluster table. Of tied peaks, the lowest vertex is taken."""
        place = np.abs(self.t).argmax()
        peak = int(self.vertices[place])
        return {
            "hemisphere": self.hemisphere,
            "peak_vertex": peak,
            "peak_t": self.t[place],
            **dict(zip("xyz", self.mesh.points[peak].astype(float).round(2), strict=True)),
            "vertices": len(self.vertices),
            "area": self.mesh.areas[self.vertices].sum(),
            "p_corrected": self.p_corrected,
            "region": self.mesh.region(peak),
        }


def list_clusters(
    hemisphere: Hemisphere, mesh: Mesh, t: Floats, p_corrected: Floats
) -> Iterator[Cluster]:
    """The clusters of a map that is 0 or NaN outside them. Each has its vertices' smallest p."""
    members, labels = find_clusters(np.sign(np.nan_to_num(t)), mesh)
    ordered = members[np.argsort(labels, kind="stable")]
    for vertices in np.split(ordered, np.cumsum(np.bincount(labels)))[:-1]:
        yield Cluster(hemisphere, mesh, vertices, t[vertices], p_corrected[vertices].min())
