"""Group maps: one linear model at every vertex or region, corrected for their number."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.base import Analysis, Load
from cortexlearn.analyses.maps.families import Family
from cortexlearn.analyses.maps.linear_model import draw_permutations
from cortexlearn.analyses.maps.plan import plan_families
from cortexlearn.analyses.maps.regions import region_tables
from cortexlearn.analyses.maps.stored import (
    CLUSTER_COLUMNS,
    covariates_cell,
    map_summaries,
    write_maps,
)
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.sides import HemispherePairs
from cortexlearn.dataset.surfaces.block import SurfaceBlock, surface_blocks
from cortexlearn.dataset.surfaces.surface import PREFIX
from cortexlearn.execution.fingerprints import digest, own_code
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.study.maps import Correction
from cortexlearn.study.settings import Study
from cortexlearn.targets.classes.contrast import plan_contrasts

BATCH = 100
"""Permutations in a task. Each batch has its own seed, so more of them extend a finished run."""

_SECONDS = {"observation": 4e-11, "score": 5e-9, "tfce": 5e-8}  # for one column of one permutation


class Batch(NamedTuple):
    """The permutations of a family from number `start` on."""

    family: int
    start: int
    size: int


@dataclass(eq=False)
class GroupMaps(Analysis[Batch]):
    """A study's `[maps]`, its surfaces' meshes, and the regional tables of its contrasts."""

    name: ClassVar[str] = "maps"
    kept_empty: ClassVar[tuple[str, ...]] = ("clusters",)

    seed: int
    families: Sequence[Family]
    blocks: Mapping[str, SurfaceBlock]

    @classmethod
    def plan(cls, study: Study, dataset: Dataset, catalogue: Catalogue, *, saves: bool) -> Self:
        contrasts = plan_contrasts(study, dataset) if cls.needs_label(study) else {}
        families = list(plan_families(study, dataset, contrasts))
        return cls(study.seed, families, surface_blocks(dataset))

    @classmethod
    def needs_label(cls, study: Study) -> bool:
        return any(settings.slope is None for settings in study.maps.values())

    @property
    def rows(self) -> Ints:
        return np.unique(np.concatenate([super().rows, *(f.design.rows for f in self.families)]))

    @property
    def features(self) -> set[str]:
        return {name for family in self.families for name in family.table_columns}

    def outline(self) -> Iterator[str]:
        for name, block in self.blocks.items():
            yield f"Surface {name}: {block.surface}"
        for family in self.families:
            how = f"correction {family.correction}"
            how += f", {counted(family.permutations, 'permutation')}" * bool(family.permutations)
            adjusted = covariates_cell(family.design.adjusted_for)
            yield (
                f"Map {family.name}: {family.question} at {family.columns:,} {family.subject}, "
                f"adjusted for {adjusted}; {how}. {' '.join(family.notes)}"
            ).strip()

    def describe(self, run: Run) -> Run:
        notes = dict.fromkeys((f.name, note) for f in self.families for note in f.notes)
        findings = [Finding("maps", f"Map '{name}': {note}") for name, note in notes]
        surfaces = {PREFIX + name: block.fingerprint for name, block in self.blocks.items()}
        hashes = run.hashes.model_copy(update={"sources": run.hashes.sources | surfaces})
        return run.model_copy(update={"findings": [*run.findings, *findings], "hashes": hashes})

    def tasks(self) -> list[Batch]:
        batches = [
            Batch(number, start, min(BATCH, family.permutations - start))
            for number, family in enumerate(self.families)
            for start in range(0, family.permutations, BATCH)
        ]
        return sorted(batches, key=self.seconds, reverse=True)

    def keys(self, task: Batch) -> list[str]:
        family = self.families[task.family]
        return [digest(own_code(), self.seed, family.fingerprint, task.start, task.size)]

    def seconds(self, task: Batch) -> float:
        family = self.families[task.family]
        scoring = _SECONDS["tfce" if family.correction is Correction.TFCE else "score"]
        fitting = _SECONDS["observation"] * len(family.design.rows)
        return task.size * family.columns * (fitting + scoring)

    def run(self, task: Batch, parts: Sequence[int]) -> list[str]:
        family, random = self.families[task.family], np.random.default_rng([self.seed, task.start])
        permutations = draw_permutations(family.design.blocks, task.size, random)
        return [json.dumps(family.maxima(permutations).tolist())]

    def collect(self, record: Record, load: Load) -> Record:
        maxima: dict[int, list[float]] = defaultdict(list)
        for task in self.tasks():
            maxima[task.family] += json.loads(load(self.keys(task)[0]))
        parts: dict[str, list[Columns]] = defaultdict(list)
        for number, family in enumerate(self.families):
            for frame, rows in family.results(np.array(maxima[number])):
                parts[frame].append(rows)
        for name, block in self.blocks.items():
            parts["surfaces"].append({"surface": name, "npz": block.surface.to_bytes()})
        # So that figures know the anatomy of every ipsilateral and contralateral feature.
        measured = list(record.features.features.values()) if record.run.columns.side else []
        sided = [
            f for f in HemispherePairs.of(measured).sided if f.name not in record.known_features
        ]
        frames = {name: build_frame(rows) for name, rows in parts.items()}
        return record.extended(frames, derived_features=[*record.run.derived_features, *sided])

    def write(self, record: Record, load: Load, folder: Path) -> None:
        write_maps(record, folder)

    @staticmethod
    def tables(record: Record) -> dict[str, pd.DataFrame]:
        stored = {name: record.frame(name) for name in ("maps", "region_maps")}
        if any(summary.surface for summary in map_summaries(record)):
            stored["clusters"] = record.frame("clusters").reindex(columns=CLUSTER_COLUMNS)
        return region_tables(record) | stored
