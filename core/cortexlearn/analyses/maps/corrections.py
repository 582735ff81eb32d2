"""Corrections for testing many vertices or regions, and the clusters that they work on."""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.anatomy.surfaces.mesh import Mesh
from cortexlearn.statistics.significance import false_discovery_rate
from cortexlearn.study.maps import Correction

ALPHA = 0.05
"""The corrected p value under which a vertex, cluster or region is shown."""

_TIE = 1e-4  # permutations are computed in float32, and one may repeat the data's own order


def find_clusters(signs: Array, mesh: Mesh) -> tuple[Ints, Ints]:
    """The flat places of the nonzero `signs`, and the number of the cluster that each is in.

    A cluster is vertices of one sign that edges join. `signs` may hold several maps, as rows.
    """
    from scipy.sparse import csgraph, csr_array

    flat = signs.ravel()
    members = np.flatnonzero(flat != 0)
    vertices = members % len(mesh)
    edges = mesh.adjacency[vertices].tocoo()
    ends = (members - vertices)[edges.row] + edges.col
    joined = (flat[ends] == flat[members][edges.row]) & (edges.col > vertices[edges.row])
    pairs = edges.row[joined], np.searchsorted(members, ends[joined])
    graph = csr_array((edges.data[joined], pairs), shape=(len(members), len(members)))
    return members, csgraph.connected_components(graph, directed=False)[1]


def vertex_scores(statistics: Array, mesh: Mesh, correction: Correction, critical: float) -> Array:
    """What each vertex of each map is judged by: its statistic, its cluster's mass, or its TFCE.

    Mass is the sum of statistic times area, over the vertices beyond `critical`.
    """
    if correction is Correction.TFCE:
        from cortexlearn.analyses.maps.tfce import enhance

        return enhance(statistics, mesh)
    if correction is not Correction.CLUSTER:
        return np.abs(statistics)
    signs = (statistics > critical).view(np.int8) - (statistics < -critical).view(np.int8)
    members, clusters = find_clusters(signs, mesh)
    masses = np.abs(statistics.take(members)) * mesh.areas[members % len(mesh)]
    scores = np.zeros_like(statistics)
    scores.put(members, np.bincount(clusters, masses)[clusters])
    return scores


def corrected_p(correction: Correction, p_value: Floats, scores: Array, maxima: Floats) -> Floats:
    """Each test's corrected p value; NaN where it has no p value, or there is no correction.

    By permutation, it is the share of the `maxima`, and the data's own, that reach its score.
    """
    if correction is Correction.NONE:
        return np.full(len(p_value), np.nan)
    if correction is Correction.FDR:
        return false_discovery_rate(p_value)
    reached = len(maxima) - np.searchsorted(np.sort(maxima), scores * (1 - _TIE))
    return np.where(np.isnan(p_value), np.nan, (1 + reached) / (1 + len(maxima)))


def significance(p_value: Floats) -> Floats:
    """-log10 p, which FreeSurfer calls `sig`."""
    return np.asarray(np.abs(np.log10(p_value.clip(min=1e-300))))
