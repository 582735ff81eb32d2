"""A surface measure of a cohort, as a block of the dataset."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.surfaces.mesh import Hemisphere
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.surfaces.surface import PREFIX, Surface
from cortexlearn.dataset.surfaces.workspace import fingerprint


@dataclass(frozen=True, eq=False)
class SurfaceBlock:
    """Group maps use every vertex of `maps`; prediction uses the means of the surface's patches."""

    surface: Surface
    _load: Callable[[], Mapping[Hemisphere, Array]]
    paths: Sequence[Path] = ()  # the files that the maps are read from

    @cached_property
    def maps(self) -> Mapping[Hemisphere, Array]:
        """Each hemisphere's float32 array of (scans, vertices), with 0 where nothing was measured.

        Subjects' folders are read when this is first asked for, which can take minutes.
        """
        return self._load()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the maps and their meshes."""
        meshes = [a for mesh in self.surface.meshes.values() for a in (mesh.faces, mesh.areas)]
        return fingerprint(*self.maps.values(), *meshes)

    def __reduce__(
        self,
    ) -> tuple[type[SurfaceBlock], tuple[Surface, partial[dict[Hemisphere, Array]]]]:
        """A worker is sent the maps, since it may not see their files."""
        return SurfaceBlock, (self.surface, partial(dict, self.maps))

    def select(self, entry: str) -> Sequence[Feature]:
        """All the patches if the entry is `surfaces.NAME`, and otherwise none."""
        named = entry.strip().casefold() == f"{PREFIX}{self.surface.name}".casefold()
        return list(self.surface.columns) if named else []

    def values(self, features: Sequence[Feature]) -> Floats:
        """Each scan's mean over the measured vertices of each patch; NaN where there are none."""
        places = [self.surface.columns[feature] for feature in features]
        X = np.empty((len(next(iter(self.maps.values()))), len(features)))
        for side, maps in self.maps.items():
            own = np.flatnonzero([place[0] == side for place in places])
            # Shifted by one, so that the medial wall is bin 0.
            bins, wanted = self.surface.patches[side] + 1, [places[j][1] + 1 for j in own]
            with np.errstate(invalid="ignore"):
                for row, scan in enumerate(maps):
                    X[row, own] = (
                        np.bincount(bins, scan)[wanted] / np.bincount(bins, scan != 0)[wanted]
                    )
        return X


def surface_blocks(dataset: Dataset) -> dict[str, SurfaceBlock]:
    """The dataset's surfaces, by name."""
    return {name: b for name, b in dataset.surfaces.items() if isinstance(b, SurfaceBlock)}
