"""A group map of one surface: the model at every vertex, its permutations and its clusters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.frames import Columns
from cortexlearn.analyses.maps.clusters import Cluster, list_clusters
from cortexlearn.analyses.maps.corrections import corrected_p, significance, vertex_scores
from cortexlearn.analyses.maps.design import person_means
from cortexlearn.analyses.maps.families import Family
from cortexlearn.analyses.maps.linear_model import Fit, LinearModel, restrict
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.dataset.surfaces.block import SurfaceBlock
from cortexlearn.execution.fingerprints import digest
from cortexlearn.study.maps import Correction

_CHUNK = 2048  # vertices at a time, so that no copy of the maps is ever made
_SCORED_AT_ONCE = 2**21  # vertices times permutations
_CLUSTERS_WITH_VALUES = 6
_USUAL_GAPS = 0.05  # of the cortex; a few vertices beside the medial wall are 0 in most scans


class _Scans(NamedTuple):
    """The scans of the observations that have every covariate."""

    rows: Ints
    observation: Ints


@dataclass(frozen=True, eq=False)
class VertexFamily(Family):
    """The vertices of both hemispheres of a surface."""

    block: SurfaceBlock

    @property
    def subject(self) -> str:
        return f"vertices of {self.block.surface.name}"

    @property
    def columns(self) -> int:
        return sum(map(len, self._meshes.values()))

    @property
    def permutations(self) -> int:
        return super().permutations if self._model else 0

    @property
    def _meshes(self) -> dict[Hemisphere, Mesh]:
        return dict(self.block.surface.meshes)

    @cached_property
    def _model(self) -> LinearModel | None:
        return self.design.model(self.design.complete)

    @cached_property
    def _scans(self) -> _Scans:
        known, observation = self.design.complete, self.design.observation
        kept = known[observation]
        return _Scans(self.design.rows[kept], (np.cumsum(known) - 1)[observation[kept]])

    def _chunks(self, side: Hemisphere) -> Iterator[tuple[slice, Array]]:
        maps, rows = self.block.maps[side], self._scans.rows
        for start in range(0, maps.shape[1], _CHUNK):
            span = slice(start, start + _CHUNK)
            yield span, maps[:, span] if len(rows) == len(maps) else maps[rows, span]

    @cached_property
    def _fits(self) -> dict[Hemisphere, Fit]:
        """A vertex that any scan lacks is made constant, and so is not tested."""
        assert self._model
        fits = {}
        for side in self._meshes:
            means = (
                person_means(Y * Y.all(axis=0), self._scans.observation)
                for _, Y in self._chunks(side)
            )
            fits[side] = Fit(*map(np.hstack, zip(*map(self._model.fit, means), strict=True)))
        return fits

    @cached_property
    def fingerprint(self) -> str:
        design, scoring = self.design, (self.correction, self.settings.threshold)
        laid_out = (*self._scans, design.tested, design.covariates, design.blocks)
        # Asking for the fits here also makes them once, before any worker starts.
        tested = [fit.scale > 0 for fit in self._fits.values()]
        return digest(self.block.fingerprint, *laid_out, *tested, *scoring)

    def maxima(self, permutations: Ints) -> Floats:
        assert self._model
        known, observation = self.design.complete, self._scans.observation
        weights = self._model.permuted_weights(
            restrict(permutations, known), self.design.blocks[known]
        )
        weights = (weights / np.bincount(observation)).take(observation, axis=2).astype(np.float32)
        maxima = np.zeros(len(permutations))
        for side, mesh in self._meshes.items():
            statistics = np.empty((len(permutations), len(mesh)), np.float32)
            scale = self._fits[side].scale.astype(np.float32)
            for span, Y in self._chunks(side):
                statistics[:, span] = self._model.permuted_statistics(weights, Y, scale[span])
            parts = np.array_split(
                statistics, min(1 + statistics.size // _SCORED_AT_ONCE, len(statistics))
            )
            largest = [self._scores(part, mesh).max(axis=1) for part in parts]
            maxima = np.maximum(maxima, np.concatenate(largest))
        return maxima

    def _scores(self, statistics: Array, mesh: Mesh) -> Array:
        assert self._model
        critical = self._model.critical(self.settings.threshold)
        return vertex_scores(statistics, mesh, self.correction, critical)

    def results(self, maxima: Floats) -> Iterator[tuple[str, Columns]]:
        surface = self.block.surface.name
        if self._model is None:
            yield "maps", self._summary(surface, np.empty(0), np.empty(0))
            return
        fits, meshes = self._fits, self._meshes
        statistics = {side: np.nan_to_num(fits[side].statistic[None]) for side in meshes}
        scores = np.hstack(
            [self._scores(statistics[s].astype(np.float32), meshes[s])[0] for s in meshes]
        )
        p_value = self._model.p_value(np.hstack([fit.statistic for fit in fits.values()]))
        corrected = corrected_p(self.correction, p_value, scores, maxima)
        yield "maps", self._summary(surface, p_value, corrected, *self._gaps(p_value))
        if self.correction is Correction.CLUSTER:  # all are listed, with their p values
            inside = scores > 0
        else:
            inside = (p_value if self.correction is Correction.NONE else corrected) < self.level
        keys = {"map": self.name, "surface": surface}
        clusters = self._clusters(self._by_side(inside), self._by_side(corrected))
        numbers = {side: np.zeros(len(mesh), np.int32) for side, mesh in meshes.items()}
        for number, cluster in enumerate(clusters, 1):
            numbers[cluster.hemisphere][cluster.vertices] = number
            yield "clusters", {**keys, "cluster": number, **cluster.row()}
            shown = np.isnan(cluster.p_corrected) or cluster.p_corrected < self.level
            if shown and number <= _CLUSTERS_WITH_VALUES:
                yield "cluster_values", {**keys, "cluster": number, **self._values_in(cluster)}
        if self.correction is Correction.NONE:  # `sig_corrected` must never hold uncorrected values
            corrected = corrected_p(Correction.FDR, p_value, scores, maxima)
        for side, fit in fits.items():
            maps = {"t": fit.t, "effect": fit.effect}
            for name, p in {"sig": p_value, "sig_corrected": corrected}.items():
                maps[name] = np.sign(fit.t) * significance(self._by_side(p)[side])
            stored = {name: np.nan_to_num(map_).astype(np.float32) for name, map_ in maps.items()}
            yield "vertex_maps", {**keys, "hemisphere": side, **stored, "cluster": numbers[side]}

    def _by_side(self, values: Array) -> dict[Hemisphere, Array]:
        """Values for the vertices of both hemispheres, taken apart."""
        ends = np.cumsum([len(mesh) for mesh in self._meshes.values()])
        return dict(zip(self._meshes, np.split(values, ends[:-1]), strict=True))

    def _gaps(self, p_value: Floats) -> Iterator[str]:
        cortex = sum(mesh.cortex.sum() for mesh in self._meshes.values())
        if (lost := 1 - np.isfinite(p_value).sum() / cortex) > _USUAL_GAPS:
            yield f"{lost:.0%} of the surface is not tested: it is 0 in some scan, or never varies."

    def _clusters(
        self, inside: dict[Hemisphere, Array], corrected: dict[Hemisphere, Array]
    ) -> list[Cluster]:
        """The clusters of both hemispheres, the clearest first."""
        clusters: list[Cluster] = []
        for side, mesh in self._meshes.items():
            clusters += list_clusters(
                side, mesh, self._fits[side].t * inside[side], corrected[side]
            )
        return sorted(clusters, key=lambda own: (np.nan_to_num(own.p_corrected), -own.mass))

    def _values_in(self, cluster: Cluster) -> Columns:
        """Each observation's mean over a cluster, weighted by area and not adjusted."""
        design, known, (rows, observation) = self.design, self.design.complete, self._scans
        maps, areas = self.block.maps[cluster.hemisphere], cluster.mesh.areas[cluster.vertices]
        means = np.array([maps[row, cluster.vertices] @ areas for row in rows]) / areas.sum()
        values, groups = person_means(means[:, None], observation)[:, 0], design.group[known]
        order = np.argsort(groups, kind="stable")
        return {
            "group": np.array([*self.question.classes] or ["all"], dtype=object)[groups[order]],
            "slope": np.nan if design.slope is None else design.slope[known, 0][order],
            "value": values[order],
        }
