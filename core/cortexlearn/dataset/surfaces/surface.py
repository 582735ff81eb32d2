"""What a surface measure is, apart from any cohort's values: all that results and models store."""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.surfaces.mesh import HEMISPHERES, Hemisphere, Mesh

PREFIX = "surfaces."
"""What a surface's name follows in a feature set."""


@dataclass(frozen=True, eq=False)
class Surface:
    """One measure on its meshes."""

    name: str
    measure: str  # as FreeSurfer names its file
    fwhm: float  # mm of smoothing in all, as far as it is known
    template: str | None  # the name of its folder; None for a mesh of the study's own
    route: str | None  # which of a SUBJECTS_DIR's files were read; None for the study's own files
    meshes: Mapping[Hemisphere, Mesh]
    patches: Mapping[Hemisphere, Ints]  # each vertex's patch; see `anatomy.surfaces.patches.tile`

    def __str__(self) -> str:
        source = f"each subject's surf/?h.{self.route}" if self.route else "the study's files"
        smoothing = f"smoothed by {self.fwhm:g} mm" if self.fwhm else "with no smoothing added"
        mesh = self.template or "a mesh of the study's own"
        return f"from {source}, on {mesh} ({' and '.join(self.meshes)}), {smoothing}"

    @cached_property
    def columns(self) -> dict[Feature, tuple[Hemisphere, int]]:
        """The features that prediction gets, each with the central vertex of its patch."""
        entry = PREFIX + self.name
        return {
            Feature(f"{entry}.{side}.{vertex}", hemisphere=side, measure=entry): (side, vertex)
            for side, patches in self.patches.items()
            for vertex in np.unique(patches[patches >= 0]).tolist()
        }

    def to_bytes(self) -> bytes:
        """The surface as a NumPy .npz file, which holds no code and nothing of any subject."""
        about = {key: getattr(self, key) for key in _PLAIN_FIELDS}
        arrays = {f"{side}.patches": patches for side, patches in self.patches.items()}
        for side, mesh in self.meshes.items():
            arrays |= {f"{side}.{field.name}": getattr(mesh, field.name) for field in fields(mesh)}
        file = io.BytesIO()
        present = {key: array for key, array in arrays.items() if array is not None}
        np.savez_compressed(file, about=json.dumps(about), **present)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Surface:
        """The surface that `to_bytes` gave."""
        with np.load(io.BytesIO(stored)) as file:
            sides = [side for side in HEMISPHERES if f"{side}.points" in file]
            meshes = {
                side: Mesh(**{f.name: file.get(f"{side}.{f.name}") for f in fields(Mesh)})
                for side in sides
            }
            patches = {side: file[f"{side}.patches"] for side in sides}
            return cls(**json.loads(file["about"].item()), meshes=meshes, patches=patches)


_PLAIN_FIELDS = ("name", "measure", "fwhm", "template", "route")


def is_extensive(measure: str) -> bool:
    """Whether a measure adds up over vertices and grows with the head, as area and volume do."""
    return "area" in measure.lower() or "volume" in measure.lower()
