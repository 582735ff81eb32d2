"""Smoothing along a mesh, as FreeSurfer's mri_surf2surf and mris_fwhm do it."""

from __future__ import annotations

import math

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn.anatomy.surfaces.mesh import Mesh


def smoothing_steps(mesh: Mesh, fwhm: float) -> int:
    """How many rounds of averaging FreeSurfer takes to match a Gaussian of this width, in mm."""
    variance = fwhm**2 / math.log(256)
    return math.floor(1.14 * 4 * math.pi * variance / (7 * float(mesh.areas.mean())) + 0.5)


def smooth(values: Array, mesh: Mesh, steps: int) -> Array:
    """Give each vertex the mean of itself and its neighbours, `steps` times over.

    The medial wall and the map's own zeros take no part, and are 0 in the result.
    """
    inside = (mesh.cortex & (values != 0)).astype(float)
    share = inside / (1 + mesh.adjacency @ inside)
    smoothed = values * inside
    for _ in range(steps):
        smoothed += mesh.adjacency @ smoothed
        smoothed *= share
    return np.asarray(smoothed, dtype=np.float32)
