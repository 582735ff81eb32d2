"""Threshold-free cluster enhancement (Smith and Nichols, 2009), with no steps to choose.

A vertex's score is the integral, over heights h up to its own, of h² times the area of the
cluster that holds it at h. These are the powers for surfaces: H = 2 and E = 1.
"""

from __future__ import annotations

from contextlib import suppress

import numba
import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn.anatomy.surfaces.mesh import Mesh


def enhance(statistics: Array, mesh: Mesh) -> Array:
    """The score of each vertex of each float32 map. Positive and negative vertices stay apart."""
    scores = np.zeros_like(statistics)
    graph = mesh.adjacency.indptr.astype(np.uint32), mesh.adjacency.indices.astype(np.uint32)
    areas = mesh.areas.astype(np.float32)
    for statistic, score in zip(statistics, scores, strict=True):
        # A float's bits sort as its sign and then its size, and carry the vertex's number along.
        keys = statistic.view(np.uint32).astype(np.uint64) << 32 | np.arange(len(mesh), dtype="u8")
        keys = np.sort(keys[statistic != 0])
        for part in np.split(keys, [np.searchsorted(keys, np.uint64(2**63))]):
            heights = np.abs((part[::-1] >> 32).astype(np.uint32).view(np.float32))
            _integrate(part[::-1].astype(np.uint32), heights, areas, *graph, score)
    return scores


@numba.njit(nogil=True)
def _integrate(
    order: Array, heights: Array, areas: Array, starts: Array, neighbours: Array, score: Array
) -> None:
    """One pass of union-find over the vertices in `order`, from the highest down.

    Invariant: the cluster that holds the i-th vertex when it is added has the area `extent[i]`,
    and keeps it down to the height of vertex `grows_at[i]`, the next to join it.
    """
    count, absent = len(order), np.uint32(len(areas))
    root = np.full(len(areas), absent, np.uint32)
    latest = np.empty(len(areas), np.uint32)  # for a root, the place in `order` of its last vertex
    extent, grows_at = np.empty(count), np.full(count, count, np.uint32)
    touched = np.empty(len(areas), np.uint32)  # the clusters that one vertex touches
    for i in range(count):
        vertex = order[i]
        root[vertex] = own = vertex
        area = np.float64(areas[vertex])
        found, last = 0, absent
        for edge in range(starts[vertex], starts[vertex + 1]):  # no branch here to mispredict
            touched[found] = other = root[neighbours[edge]]
            found += (other != absent) & (other != last)
            last = min(last, other)
        for place in range(found):
            other = touched[place]
            while root[other] != other:
                root[other] = root[root[other]]
                other = root[other]
            if other != own:
                joined = extent[latest[other]]
                grows_at[latest[other]] = i
                if joined > area:
                    own, other = other, own
                root[other] = own
                area += joined
        latest[own], extent[i] = i, area
    cubes, below = np.zeros(count + 1), np.zeros(count + 1)
    for i in range(count - 1, -1, -1):
        cubes[i] = np.float64(heights[i]) ** 3 / 3
        below[i] = below[grows_at[i]] + extent[i] * (cubes[i] - cubes[grows_at[i]])
        score[order[i]] = below[i]


with suppress(RuntimeError):  # raised where no folder is writable
    _integrate.enable_caching()
