"""Simulated maps of cortical thickness, with a planted patch."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools
from cortexlearn.anatomy.surfaces.mesh import HEMISPHERES, Mesh
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps

PATCH_CENTRE = (-60.0, -14.0, -1.0)  # in fsaverage's left superior temporal gyrus
_MEAN, _SD, _FWHM = 2.5, 0.25, 5.0  # mm


def planted_patch(mesh: Mesh, width: float = 24.0) -> Bools:
    """The vertices of a round patch, `width` mm across, on a template's left hemisphere."""
    from scipy.sparse.csgraph import dijkstra

    centre = np.linalg.norm(mesh.points - PATCH_CENTRE, axis=1).argmin()
    edges = mesh.adjacency.tocoo(copy=True)
    edges.data = np.linalg.norm(mesh.points[edges.row] - mesh.points[edges.col], axis=1)
    return np.asarray(dijkstra(edges, indices=centre) <= width / 2)


def simulated_thickness(mesh: Mesh, random: np.random.Generator, shift: Array | float = 0) -> Array:
    """One map of smooth noise, moved by `shift` standard deviations. The medial wall is 0."""
    noise = smooth(random.standard_normal(len(mesh)), mesh, smoothing_steps(mesh, _FWHM))
    return np.asarray((_MEAN + _SD * (noise / noise.std() + shift)) * mesh.cortex, np.float32)


def write_surfaces(
    subjects_dir: Path, participants: pd.DataFrame, group: str, *, seed: int, effect: float
) -> None:
    """Write each subject's thickness on fsaverage5, named as `recon-all -qcache` names it.

    Thickness falls with age, and is `effect` standard deviations less in the patch for `group`.
    """
    from cortexlearn.anatomy.surfaces.formats import write_map
    from cortexlearn.anatomy.surfaces.templates import FSAVERAGE5, fsaverage5

    random = np.random.default_rng([seed, 1])  # a stream apart from that of the regional measures
    for side in HEMISPHERES:
        mesh = fsaverage5(side)
        patch = planted_patch(mesh) & (side == "lh")
        for row in participants.to_dict("records"):
            shift = -0.01 * (row["age"] - 40) - effect * patch * (row["group"] == group)
            surf = subjects_dir / row["subject"] / "surf"
            surf.mkdir(parents=True, exist_ok=True)
            values = simulated_thickness(mesh, random, shift)
            write_map(values, surf / f"{side}.thickness.{FSAVERAGE5}.mgh")
