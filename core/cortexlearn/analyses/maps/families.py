"""A family is the tests that are corrected together: a map's regions, or one surface's vertices."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Floats, Ints
from cortexlearn._utils.frames import Columns
from cortexlearn.analyses.maps.corrections import ALPHA, corrected_p, significance
from cortexlearn.analyses.maps.design import Design, Question, limitations
from cortexlearn.analyses.maps.region_fits import RegionFits
from cortexlearn.analyses.maps.regions import describe_features
from cortexlearn.analyses.maps.stored import MapSummary, covariates_cell
from cortexlearn.execution.fingerprints import digest
from cortexlearn.study.maps import Correction, MapSettings


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """`name` is the map's, and `table_columns` are those of the feature table that it tests."""

    name: str
    settings: MapSettings
    question: Question
    design: Design
    table_columns: Sequence[str]

    @property
    def correction(self) -> Correction:
        """The correction that is applied."""
        return self.settings.correction

    @property
    def permutations(self) -> int:
        """How many permutations it needs."""
        return self.settings.permutations if self.correction.permutes else 0

    @property
    def level(self) -> float:
        """The p value under which a result is shown: corrected, unless there is no correction."""
        return self.settings.threshold if self.correction is Correction.NONE else ALPHA

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on what is left out, or why nothing can be found."""
        notes, design = limitations(self.design), self.design
        cells = np.unique(np.column_stack([design.blocks, design.tested]), axis=0)
        if self.permutations and len(cells) == len(set(design.blocks)) > 1:
            notes.append("No site has people who differ in it, so permutations can show nothing.")
        return notes

    @property
    @abstractmethod
    def subject(self) -> str:
        """What is tested, in a few words."""

    @property
    @abstractmethod
    def columns(self) -> int:
        """How many vertices or regions it has."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of all that `maxima` depends on."""

    @abstractmethod
    def maxima(self, permutations: Ints) -> Floats:
        """The largest score anywhere, under each permutation of the design's observations."""

    @abstractmethod
    def results(self, maxima: Floats) -> Iterator[tuple[str, Columns]]:
        """Rows for the frames of the record, each with its frame's name."""

    def _summary(
        self, surface: str | None, p_value: Floats, corrected: Floats, *notes: str
    ) -> Columns:
        """The family's row of the `maps` table."""
        known = self.design.complete
        shown = p_value if self.correction is Correction.NONE else corrected
        return MapSummary(
            map=self.name,
            surface=surface,
            question=str(self.question),
            slope=self.question.slope,
            statistic="t" if self.design.tested.shape[1] == 1 else "F",
            n=int(known.sum()),
            adjusted_for=covariates_cell(self.design.adjusted_for),
            correction=self.correction,
            threshold=self.settings.threshold,
            permutations=self.permutations,
            level=self.level,
            tested=int(np.isfinite(p_value).sum()),
            significant=int((shown < self.level).sum()),
            notes=" ".join([*self.notes, *notes]),
        ).model_dump(mode="json")


@dataclass(frozen=True, eq=False)
class RegionFamily(Family):
    """All the regional features of a map."""

    fits: RegionFits

    @property
    def correction(self) -> Correction:
        """Regions have no neighbours, so max-t stands in for cluster mass and TFCE."""
        return Correction.MAX_T if self.settings.correction.permutes else self.settings.correction

    @property
    def subject(self) -> str:
        return "regional features"

    @property
    def columns(self) -> int:
        return len(self.fits.features)

    @cached_property
    def fingerprint(self) -> str:
        parts = [part for d, own in self.fits.designs for part in (d.covariates, own)]
        return digest(self.fits.Y, self.design.tested, self.design.blocks, *parts)

    def maxima(self, permutations: Ints) -> Floats:
        return self.fits.maxima(permutations)

    def results(self, maxima: Floats) -> Iterator[tuple[str, Columns]]:
        found = self.fits.estimates()
        p_value = found["p_value"]
        corrected = corrected_p(self.correction, p_value, significance(p_value), maxima)
        columns = {
            **describe_features(self.fits.features),
            **found,
            "p_corrected": corrected,
            "adjusted_for": self.fits.adjusted_for(),
        }
        order = np.argsort(p_value, kind="stable")
        yield (
            "region_maps",
            {"map": self.name} | {k: values[order] for k, values in columns.items()},
        )
        yield "maps", self._summary(None, p_value, corrected)
