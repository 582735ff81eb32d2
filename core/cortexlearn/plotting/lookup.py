"""Finds what a figure or a section needs in the results. Nothing is estimated here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import SIDES, capitalised, feature_name
from cortexlearn.record.cells import KEYS, NESTED, PIPELINE, STACKED, Key, rows_by_cell
from cortexlearn.results import Results
from cortexlearn.statistics.verdicts import Verdict
from cortexlearn.targets import TARGET_KINDS
from cortexlearn.targets.base import Target
from cortexlearn.targets.classes.metrics import chance_level

Row: TypeAlias = Mapping[str, Any]
Pipeline: TypeAlias = str | Sequence[str] | None
BEST = "best"
_AS_KEYS = {"target": "contrast", "regressor": "classifier"}


def records(frame: pd.DataFrame) -> list[Row]:
    """A table's rows."""
    names = frame.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object)]


def table_of(results: Results, name: str) -> pd.DataFrame:
    """A table of the statistics, which is empty if the study has none of this name."""
    return results.tables.get(name, pd.DataFrame())


def the_group(name: str) -> str:
    """A group's name as a sentence has it: "the control group", or "group 1"."""
    return f"group {name}" if name.isdigit() else f"the {name} group"


class Names:
    """The anatomy of a study's features, and their names in words."""

    def __init__(self, results: Results) -> None:
        self._known = results.record.known_features
        cortical = [f for f in self._known.values() if f.region and f.measure != "subcortical"]
        self._several_atlases = len({feature.atlas for feature in cortical}) > 1

    def feature(self, name: str) -> Feature:
        """A feature's anatomy, as far as it is known."""
        return self._known.get(name) or Feature(name)

    def label(self, name: str) -> str:
        """A feature's name in words, with its atlas where that tells features apart."""
        feature = self.feature(name)
        if feature.hemisphere and not feature.region and name.startswith(f"{feature.measure}."):
            surface, vertex = name.split(".", 1)[1].rsplit(".", 2)[::2]  # surfaces.NAME.lh.VERTEX
            return f"{capitalised(surface)}, {SIDES[feature.hemisphere].lower()} vertex {vertex}"
        ambiguous = self._several_atlases and feature.atlas and feature.measure != "subcortical"
        return feature_name(feature) + (f" ({feature.atlas})" if ambiguous else "")


@dataclass(frozen=True, eq=False)
class Question:
    """One contrast or continuous target, with all its cells."""

    results: Results
    kind: type[Target]
    name: str
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    _splits: dict[str, dict[Key, pd.DataFrame]] = field(default_factory=dict)

    @cached_property
    def names(self) -> Names:
        return Names(self.results)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each class's size, the positive class first. A continuous target has none."""
        about = self.results.record.run.contrasts.get(self.name)
        return dict(zip(about.classes, about.counts, strict=True)) if about else {}

    @property
    def title(self) -> str:
        """Such as "left: left_tle against control"."""
        names = list(self.counts)
        classes = " against ".join(names) if len(names) == 2 else listing(names, 4)
        if self.name == "_vs_".join(names):
            return classes
        return f"{self.name}: {classes}" if names else f"Predicting {self.name}"

    @property
    def metric(self) -> str:
        """The score by which pipelines are compared, and which permutations test."""
        return self.results.record.run.study.validation.metric if self.counts else "r"

    def chance(self, metric: str) -> float:
        """What a metric comes to without any information."""
        sizes = list(self.counts.values())
        return chance_level(metric, sizes) if sizes else self.kind.yardstick.chance

    @cached_property
    def cells(self) -> dict[Key, Cell]:
        """The cells of every protocol."""
        summary = self._own(self.kind.summary(self.results.record))
        cells = (Cell(self, Key(*(row[key] for key in KEYS)), row) for row in records(summary))
        return {cell.key: cell for cell in cells}

    @cached_property
    def headline(self) -> Cell:
        """The cell to quote."""
        return next(cell for cell in self.cells.values() if cell.row["headline"])

    @cached_property
    def pipelines(self) -> list[Cell]:
        """The nested cells but `auto`, the best first."""
        nested = [c for key, c in self.cells.items() if not key.optimistic and not key.auto]
        if self.counts:
            return sorted(nested, key=lambda cell: -cell.row[self.metric])
        return sorted(nested, key=lambda cell: cell.row["mae"])

    @property
    def nested(self) -> list[Cell]:
        """Every nested cell, the headline first."""
        return list(dict.fromkeys([self.headline, *self.pipelines]))

    def table(self, name: str) -> pd.DataFrame:
        """This question's rows of a table, under the keys of a contrast whatever its kind."""
        if name not in self._tables:
            record, own = self.results.record, self.kind.prefix + name
            whole = (
                self.results.importance if name == "importance" else self.results.tables.get(own)
            )
            if whole is None:
                whole = self.results.tables.get(name, record.frame(own))
            self._tables[name] = self._own(whole)
        return self._tables[name]

    def by_cell(self, name: str) -> dict[Key, pd.DataFrame]:
        """The same, split by cell."""
        if name not in self._splits:
            table = self.table(name)
            rows = rows_by_cell(table[KEYS]) if len(table) else {}
            self._splits[name] = {key: table.iloc[own] for key, own in rows.items()}
        return self._splits[name]

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.rename(columns=_AS_KEYS)
        return table[table["contrast"] == self.name] if len(table) else table


@dataclass(frozen=True, eq=False)
class Cell:
    """One pipeline of a question under one protocol. `row` is its row of the summary."""

    question: Question
    key: Key
    row: Row

    @cached_property
    def label(self) -> str:
        """The cell's name, in just the parts that differ between the question's pipelines."""
        if self.key.auto:
            return "Headline"
        if self.key.selector == STACKED:
            return f"{self.key.feature_set} (stack)"
        keys = [cell.key for cell in self.question.pipelines if cell.key.selector != STACKED]
        parts = [part for part in (1, 2, 3) if len({key[part] for key in keys}) > 1] or [3]
        return " · ".join(self.key[part] for part in parts)

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.row["verdict"])

    @property
    def warning(self) -> str:
        """What marks this cell's figures and tables, unless it is a finding.

        One of many pipelines may pass by luck, so it is a finding only if the headline is.
        """
        for cell, whose in ((self, ""), (self.question.headline, "the headline is ")):
            if cell.verdict is not Verdict.ABOVE_CHANCE:
                return f"Not a finding: {whose}{cell.verdict.replace('_', ' ')}"
        return ""

    @property
    def tested(self) -> tuple[str, float]:
        """The metric of the permutation test and its p: the adjusted score's, where it has one."""
        if pd.isna(self.row["adjusted_p_value"]):
            return self.question.metric, self.row["p_value"]
        return f"adjusted_{self.question.kind.yardstick.metric}", self.row["adjusted_p_value"]

    def under(self, protocol: str) -> Row:
        """This pipeline's row of the summary under another protocol, which may be empty."""
        other = self.question.cells.get(self.key._replace(protocol=protocol))
        return other.row if other else {}

    def table(self, name: str, protocol: str = NESTED) -> pd.DataFrame:
        """This pipeline's rows of a table."""
        own = self.question.by_cell(name).get(self.key._replace(protocol=protocol))
        return pd.DataFrame() if own is None else own

    @property
    def importance(self) -> pd.DataFrame:
        """The cell's features, the best first."""
        return self.table("importance")

    @cached_property
    def features(self) -> list[Feature]:
        """The same features' anatomy."""
        names = self.importance["feature"].tolist() if len(self.importance) else []
        return [self.question.names.feature(name) for name in names]

    @cached_property
    def chosen(self) -> float:
        """The share of outer folds in which `auto` took this pipeline."""
        rows = records(self.question.table("choices"))
        return float(sum(r["share"] for r in rows if tuple(map(r.get, PIPELINE)) == self.key[1:4]))

    @cached_property
    def linear(self) -> bool:
        """Whether all folds have weights. Those of only some folds would misdescribe `auto`."""
        if self.key.auto:
            return all(cell.linear for cell in self.question.pipelines if cell.chosen)
        return bool(len(self.importance) and self.importance["weight"].notna().any())


@lru_cache(maxsize=1)
def questions(results: Results) -> list[Question]:
    """The study's contrasts, and then its continuous targets."""
    return [
        Question(results, kind, name)
        for kind in TARGET_KINDS
        for name in kind.summary(results.record)[kind.keys[0]].unique()
    ]


def find_question(results: Results, contrast: str | None) -> Question:
    """A contrast or target by its name, or the study's first."""
    known = {question.name: question for question in questions(results)}
    if not known:
        raise InputError("this study predicts nothing", "Name [contrasts] or [targets] in it.")
    if contrast is not None and contrast not in known:
        raise InputError(f"there is no contrast or target '{contrast}'", suggest(contrast, known))
    return known[next(iter(known)) if contrast is None else contrast]


def find_target(results: Results, name: str | None) -> Question:
    """A continuous target by its name, or the study's first."""
    targets = results.record.run.targets
    if (name := name or next(iter(targets), None)) not in targets:
        mend = f"Choose from: {listing(targets)}." if targets else "Name one under [targets]."
        raise InputError("this figure needs a continuous target", mend)
    return find_question(results, name)


def find_cell(results: Results, contrast: str | None = None, pipeline: Pipeline = None) -> Cell:
    """The nested cell that a plotting function's arguments name."""
    question = find_question(results, contrast)
    if pipeline is None:
        return question.headline
    words = (pipeline,) if isinstance(pipeline, str) else tuple(pipeline)
    cells = question.nested
    found = [cell for cell in cells if cell.key[1:4] == words or (cell.label,) == words]
    found = found or [cell for cell in cells if set(words) <= set(cell.key[1:4])]
    if not found and words == (BEST,):
        return question.pipelines[0]
    if len(found) != 1:
        cause = f"{'several pipelines have' if found else 'no pipeline has'} {series(words)}"
        choices = listing((cell.key[1:4] for cell in found or cells), 20)
        raise InputError(cause, f"Choose from: {choices}.", place=f"contrast '{question.name}'")
    return found[0]


def required(table: pd.DataFrame, what: str, mend: str) -> pd.DataFrame:
    """The table that a figure draws, or an error if the results have no rows of it."""
    if table.empty:
        raise InputError(f"these results have no {what} for this choice", mend)
    return table
