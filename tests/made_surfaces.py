"""Small meshes, templates and subjects, for the tests of surfaces and group maps."""

from functools import cache

import nibabel
import numpy as np
from nibabel import freesurfer
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from cortexlearn.anatomy.surfaces.mesh import Mesh, vertex_areas


@cache
def ball(vertices=300, seed=0, radius=30.0):
    """An even mesh of a sphere, turned at random, whose cap is its medial wall."""
    steps = np.arange(vertices) + 0.5
    z, angle = 1 - 2 * steps / vertices, np.pi * (1 + 5**0.5) * steps
    unit = np.column_stack(
        [np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    )
    unit = Rotation.random(random_state=seed).apply(unit)
    faces = ConvexHull(unit).simplices
    points = radius * unit
    return Mesh(points, faces, vertex_areas(points, faces), unit[:, 0] < 0.8, sphere=100 * unit)


def write_stack(path, maps):
    """Maps of shape (scans, vertices), as mris_preproc stacks them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frames = np.atleast_2d(maps).astype(np.float32).T[:, None, None]
    nibabel.MGHImage(frames if frames.shape[3] > 1 else frames[..., 0], np.eye(4)).to_filename(path)
    return path


def write_subject(folder, meshes, **measures):
    """A subject's or a template's folder. Each measure is a function of a mesh."""
    for part in ("surf", "label"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for side, mesh in meshes.items():
        freesurfer.write_geometry(folder / f"surf/{side}.white", mesh.points, mesh.faces)
        freesurfer.write_geometry(folder / f"surf/{side}.sphere.reg", mesh.sphere, mesh.faces)
        lines = [f"{vertex} 0 0 0 0" for vertex in np.flatnonzero(mesh.cortex)]
        text = "\n".join(["#!ascii label", str(len(lines)), *lines])
        (folder / f"label/{side}.cortex.label").write_text(text)
        for name, measure in measures.items():
            freesurfer.write_morph_data(folder / f"surf/{side}.{name}", measure(mesh))
    return folder
