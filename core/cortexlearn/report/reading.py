"""The results, looked up as the sections need them. Nothing is estimated here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import feature_name
from cortexlearn.plotting.atlas.geometry import Geometry, surface
from cortexlearn.record.cells import AUTO, KEYS, NESTED, PIPELINE
from cortexlearn.results import Results

Row: TypeAlias = Mapping[str, Any]
ALPHA = 0.05


def records(frame: pd.DataFrame) -> list[Row]:
    """A table's rows."""
    return list(frame.to_dict("records"))


def matching(frame: pd.DataFrame, row: Row, keys: list[str]) -> pd.DataFrame:
    """The rows that agree with `row` on `keys`."""
    for key in keys:
        frame = frame[frame[key] == row[key]] if len(frame) else frame
    return frame


@dataclass(frozen=True)
class Study:
    """What all contrasts share."""

    results: Results

    @property
    def run(self) -> Row:
        return self.results.run

    @property
    def validation(self) -> Row:
        settings: Row = self.run["study"]["validation"]
        return settings

    @cached_property
    def contrasts(self) -> list[Contrast]:
        headlines = {row["contrast"]: row for row in records(self.results.headline)}
        return [Contrast(self, name, headlines[name]) for name in self.run["contrasts"]]

    @cached_property
    def own_atlas(self) -> Geometry | None:
        outlines = self.results.record.outlines
        return surface(outlines) if outlines else None

    @cached_property
    def _features(self) -> Mapping[str, Feature]:
        return self.results.record.known_features

    @cached_property
    def _several_atlases(self) -> bool:
        cortical = [f for f in self._features.values() if f.region and f.measure != "subcortical"]
        return len({feature.atlas for feature in cortical}) > 1

    def feature(self, name: str) -> Feature:
        """A feature's anatomy, as far as it is known."""
        return self._features.get(name) or Feature(name)

    def label(self, name: str) -> str:
        """A feature's readable name, with its atlas where that tells features apart."""
        feature = self.feature(name)
        ambiguous = self._several_atlases and feature.atlas and feature.measure != "subcortical"
        return feature_name(feature) + (f" ({feature.atlas})" if ambiguous else "")

    def table(self, name: str) -> pd.DataFrame:
        """A table of the statistics; empty if the study has none."""
        return self.results.tables.get(name, pd.DataFrame())


@dataclass(frozen=True)
class Contrast:
    """One contrast, and the nested cell that is its `headline`."""

    study: Study
    name: str
    headline: Row

    @property
    def metric(self) -> str:
        return str(self.study.validation["metric"])

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each class's size, the positive class first."""
        about = self.study.run["contrasts"][self.name]
        return dict(zip(about["classes"], about["counts"], strict=True))

    @property
    def chance(self) -> float:
        """What the study's metric comes to without any information."""
        sizes = self.counts.values()
        by_metric = {"auc": 0.5, "accuracy": max(sizes) / sum(sizes)}
        return by_metric.get(self.metric, 1 / len(sizes))

    @property
    def tested(self) -> bool:
        """Whether there were enough permutations for their test to reach significance."""
        enough = 1 / (1 + self.study.validation["permutations"]) <= ALPHA
        return bool(enough and pd.notna(self.headline["p_value"]))

    @property
    def beats_chance(self) -> bool:
        """By the permutation test where there is one, and otherwise by the interval."""
        row = self.headline
        if self.tested:
            return bool(row["p_value"] <= ALPHA and row[self.metric] > self.chance)
        return bool(row[f"{self.metric}_low"] > self.chance)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return matching(self.study.results.summary, self.headline, ["contrast"])

    @cached_property
    def pipelines(self) -> list[Row]:
        """The nested cells but `auto`, in the study's order."""
        nested = records(self.summary[self.summary["protocol"] == NESTED])
        return [row for row in nested if row["classifier"] != AUTO]

    @property
    def cells(self) -> list[Row]:
        """Every nested cell, the headline first."""
        return [self.headline, *self.pipelines] if len(self.pipelines) > 1 else [self.headline]

    @cached_property
    def best_first(self) -> list[Row]:
        """The pipelines by score."""
        return sorted(self.pipelines, key=lambda row: row[self.metric], reverse=True)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The headline's features, the best first."""
        return matching(self.study.results.importance, self.headline, KEYS)

    @cached_property
    def _varying(self) -> list[str]:
        keys = [key for key in PIPELINE if len({row[key] for row in self.pipelines}) > 1]
        return keys or PIPELINE[1:]

    def label(self, cell: Row) -> str:
        """A cell's name, in just the parts that differ between this contrast's pipelines."""
        if cell["classifier"] == AUTO:
            return "auto (headline)"
        return " · ".join(cell[key] for key in self._varying)

    def table(self, name: str) -> pd.DataFrame:
        """This contrast's rows of a table."""
        return matching(self.study.table(name), self.headline, ["contrast"])

    def headline_table(self, name: str) -> pd.DataFrame:
        """The headline's rows of a table."""
        return matching(self.study.table(name), self.headline, KEYS)
