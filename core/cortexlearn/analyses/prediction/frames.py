"""Gathers stored outcomes into the frames of a record, and makes the `auto` choice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array
from cortexlearn.analyses.prediction.plan import Plan
from cortexlearn.analyses.prediction.tasks import Kind, Task
from cortexlearn.model_selection.protocols import Outcome
from cortexlearn.persistence.record import AUTO, KEYS, LEAKY, LEAKY_SHUFFLED, NESTED, PIPELINE
from cortexlearn.targets.classes import metrics
from cortexlearn.targets.classes.contrasts import Contrast

Pipeline: TypeAlias = tuple[str, str, str]
Cells: TypeAlias = dict[Pipeline, list[Outcome]]
Columns: TypeAlias = dict[str, Any]
Load: TypeAlias = Callable[[Task], list[list[Outcome]]]

_PER_FOLD = ["n_train", "n_features", "params", "inner_score", "fits", "failed_fits"]
_PREDICTIONS = ["repeat", "fold", "subject", "truth", "predicted", "score", "n_features"]
_EMPTY = {
    "curves": ["n_features", "accuracy", "balanced_accuracy", "sensitivity", "specificity"],
    "permutations": ["permutation", *metrics.METRICS],
    "learning": ["fraction", "n_train", *metrics.METRICS],
    "baseline": [*_PREDICTIONS, "standard_score", "probability"],
}


def gather(plan: Plan, tasks: Iterable[Task], load: Load) -> Cells:
    """Each pipeline's outcomes over the tasks, in order."""
    cells: Cells = defaultdict(list)
    for task in tasks:
        pipelines = task.features(plan).methods.pipelines
        for (selector, classifier), outcomes in zip(pipelines, load(task), strict=True):
            pipeline = (task.feature_set, selector.name, classifier.name)
            cells[pipeline] += [outcome | {"pipeline": pipeline} for outcome in outcomes]
    return cells


def best_of(rivals: Iterable[Outcome]) -> Outcome:
    """By inner score. Ties go to fewer features, then to the earlier pipeline."""
    return max(rivals, key=lambda outcome: (outcome["inner_score"], -outcome["n_features"]))


def _with_auto(cells: Cells) -> Cells:
    if len(cells) < 2:
        return cells
    chosen = [best_of(rivals) for rivals in zip(*cells.values(), strict=True)]
    return {**cells, (AUTO, AUTO, AUTO): chosen}


class Collector:
    """Builds the record's frames, one contrast at a time."""

    def __init__(self, plan: Plan, subjects: Array, load: Load) -> None:
        self._plan, self._subjects, self._load = plan, subjects, load
        self._blocks: dict[str, list[tuple[Sequence[str], Columns]]] = defaultdict(list)
        self.features_out: dict[str, dict[str, Any]] = defaultdict(dict)
        self.failures: dict[str, str] = {}
        for contrast in plan.contrasts.values():
            self._nested(contrast)
            self._optional(contrast)

    def frames(self) -> dict[str, pd.DataFrame]:
        """By the name of the record's field."""
        empty = {name: pd.DataFrame(columns=KEYS + more) for name, more in _EMPTY.items()}
        return empty | {name: _frame(blocks) for name, blocks in self._blocks.items()}

    def _cells(self, contrast: Contrast, kind: Kind, indices: Iterable[float] = (0,)) -> Cells:
        baseline = self._plan.baseline if kind is Kind.BASELINE else None
        names = [baseline.name] if baseline else self._plan.feature_sets
        tasks = (Task(kind, contrast.name, name, index) for name in names for index in indices)
        return gather(self._plan, tasks, self._load)

    def _add(
        self, frame: str, contrast: Contrast, pipeline: Pipeline, protocol: str, columns: Columns
    ) -> None:
        self._blocks[frame].append(((contrast.name, *pipeline, protocol), columns))

    def _add_cell(
        self, contrast: Contrast, pipeline: Pipeline, protocol: str, outcomes: list[Outcome]
    ) -> None:
        cell = (contrast, pipeline, protocol)
        self._add("predictions", *cell, _predictions(contrast, self._subjects, outcomes))
        self._add("folds", *cell, _folds(outcomes))
        if pipeline[0] != AUTO:
            self._add("curves", *cell, _curves(outcomes, len(contrast.classes)))
            for cause in filter(None, (outcome["failure"] for outcome in outcomes)):
                self.failures.setdefault(pipeline[2], cause)

    def _nested(self, contrast: Contrast) -> None:
        cells = self._cells(contrast, Kind.FOLD, range(len(contrast.splits)))
        for pipeline, outcomes in _with_auto(cells).items():
            self._add_cell(contrast, pipeline, NESTED, outcomes)
            selections = _selections(outcomes)
            self._add("selections", contrast, pipeline, NESTED, selections)
            if pipeline[0] != AUTO:
                known = self.features_out[pipeline[0]]
                known |= outcomes[0]["features_out"]
                known |= dict.fromkeys(sorted(set(selections["feature"]) - known.keys()))

    def _optional(self, contrast: Contrast) -> None:
        validation = self._plan.validation
        audits = {LEAKY: Kind.LEAKY, LEAKY_SHUFFLED: Kind.LEAKY_SHUFFLED}
        for protocol, kind in audits.items() if validation.audit else ():
            for pipeline, outcomes in self._cells(contrast, kind).items():
                self._add_cell(contrast, pipeline, protocol, outcomes)
        if self._plan.baseline:
            cells = self._cells(contrast, Kind.BASELINE, range(len(contrast.splits)))
            for pipeline, outcomes in cells.items():
                columns = _predictions(contrast, self._subjects, outcomes)
                self._add("baseline", contrast, pipeline, NESTED, columns)
        for number in range(1, validation.permutations + 1):
            cells = _with_auto(self._cells(contrast, Kind.PERMUTATION, [number]))
            for pipeline, outcomes in cells.items():
                columns = {"permutation": [number], **_scores(outcomes)}
                self._add("permutations", contrast, pipeline, NESTED, columns)
        for share in sorted(set(validation.learning_curve)):
            cells = _with_auto(self._cells(contrast, Kind.LEARNING, [share]))
            for pipeline, outcomes in cells.items():
                size = np.mean([outcome["n_train"] for outcome in outcomes])
                columns = {"fraction": [share], "n_train": [size], **_scores(outcomes)}
                self._add("learning", contrast, pipeline, NESTED, columns)


def _frame(blocks: list[tuple[Sequence[str], Columns]]) -> pd.DataFrame:
    lengths = [len(next(iter(columns.values()))) for _, columns in blocks]
    block = np.repeat(np.arange(len(blocks)), lengths)
    keys = zip(*(cell for cell, _ in blocks), strict=True)
    data = {
        name: pd.Series(values).array.take(block) for name, values in zip(KEYS, keys, strict=True)
    }
    for name in dict.fromkeys(name for _, columns in blocks for name in columns):
        parts = [
            columns[name] if name in columns else np.full(length, np.nan)
            for (_, columns), length in zip(blocks, lengths, strict=True)
            if length
        ]
        data[name] = np.concatenate(parts) if parts else np.empty(0)
    return pd.DataFrame(data, copy=False)


def _joined(outcomes: Iterable[Mapping[str, Any]], key: str, dtype: Any = None) -> Array:
    return np.array(list(chain.from_iterable(outcome[key] for outcome in outcomes)), dtype)


def _spread(outcomes: list[Outcome], key: str, counts: Sequence[int]) -> Array:
    return np.repeat([outcome[key] for outcome in outcomes], counts)


def _predictions(contrast: Contrast, subjects: Array, outcomes: list[Outcome]) -> Columns:
    counts = [len(outcome["rows"]) for outcome in outcomes]
    names = np.array(contrast.classes[::-1], dtype=object)
    columns = {
        "repeat": _spread(outcomes, "repeat", counts),
        "fold": _spread(outcomes, "fold", counts),
        "subject": subjects[contrast.rows[_joined(outcomes, "rows")]],
        "truth": names[_joined(outcomes, "truth")],
        "predicted": names[_joined(outcomes, "predicted")],
        "score": _joined(outcomes, "score"),
        "n_features": _spread(outcomes, "n_features", counts),
    }
    for key in [key for key in ("standard_score", "probability") if key in outcomes[0]]:
        positive, *others = _joined(outcomes, key).T[::-1]
        columns[key] = positive
        if len(others) > 1:
            columns |= {f"{key}_{place}": values for place, values in enumerate(others, 2)}
    return columns


def _folds(outcomes: list[Outcome]) -> Columns:
    columns = {
        key: [outcome[key] for outcome in outcomes] for key in ("repeat", "fold", *_PER_FOLD)
    }
    chosen = np.array([outcome["pipeline"] for outcome in outcomes], dtype=object).T
    return {
        **columns,
        "n_test": [len(outcome["rows"]) for outcome in outcomes],
        **{f"chosen_{name}": values for name, values in zip(PIPELINE, chosen, strict=True)},
    }


def _selections(outcomes: list[Outcome]) -> Columns:
    parts = [outcome["selection"] for outcome in outcomes]
    counts = [len(part["rank"]) for part in parts]
    return {key: _spread(outcomes, key, counts) for key in ("repeat", "fold")} | {
        key: _joined(parts, key, object if key == "feature" else None) for key in parts[0]
    }


def _curves(outcomes: list[Outcome], n_classes: int) -> Columns:
    reached = _joined((outcome["curve"] for outcome in outcomes), "sizes", np.int64)
    sizes, folds = np.unique(reached, return_counts=True)
    confusion = np.zeros((len(sizes), n_classes, n_classes))
    for outcome in outcomes:
        if (curve := outcome["curve"])["sizes"]:
            rows = np.searchsorted(sizes, curve["sizes"])[:, None]
            np.add.at(confusion, (rows, outcome["truth"], np.array(curve["predicted"])), 1)
    hits, members = np.einsum("sii->si", confusion), confusion.sum(axis=2)
    others = members.sum(axis=1, keepdims=True) - members
    with np.errstate(invalid="ignore"):  # a count that few folds reached may lack a class
        recall, rejection = hits / members, 1 - (confusion.sum(axis=1) - hits) / others
    positives = slice(1 if n_classes == 2 else 0, None)
    return {
        "n_features": sizes,
        "accuracy": hits.sum(axis=1) / members.sum(axis=1),
        "balanced_accuracy": recall.mean(axis=1),
        "sensitivity": recall[:, positives].mean(axis=1),
        "specificity": rejection[:, positives].mean(axis=1),
        "coverage": folds / len(outcomes),
    }


def _scores(outcomes: list[Outcome]) -> Columns:
    counts = [len(outcome["rows"]) for outcome in outcomes]
    standard = _joined(outcomes, "standard_score")
    held_out = (
        _joined(outcomes, "truth"),
        _joined(outcomes, "predicted"),
        standard[:, 1] if standard.shape[1] == 2 else standard,
        _spread(outcomes, "repeat", counts),
        _spread(outcomes, "fold", counts),
    )
    return {name: [float(metrics.study_score(name, *held_out))] for name in metrics.METRICS}
