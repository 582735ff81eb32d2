"""The units of work. A task runs the same way on a thread, in a process or on a cluster."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Ints
from cortexlearn.analyses.prediction.plan import FeatureSet, Plan
from cortexlearn.model_selection.folds import Fold, Problem
from cortexlearn.model_selection.protocols import Outcome, leaky, nested, nested_brief
from cortexlearn.model_selection.splits import (
    Split,
    derive_seed,
    outer_splits,
    permutation,
    subsample,
)
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod


class Kind(StrEnum):
    """What a task does, and so what its `number` means."""

    FOLD = "outer fold"  # the place in the contrast's splits
    BASELINE = "covariates only"  # the same
    FINAL = "final model"
    LEAKY = "leaky"
    LEAKY_SHUFFLED = "leaky_shuffled"
    LEARNING = "learning curve"  # the share of the training rows
    PERMUTATION = "permutation"  # from 1


class Task(NamedTuple):
    """Work that shares its preprocessing and rankings among all pipelines."""

    kind: Kind
    contrast: str
    feature_set: str
    number: float = 0

    def features(self, plan: Plan) -> FeatureSet:
        if self.kind is Kind.BASELINE and plan.baseline:
            return plan.baseline
        return plan.feature_sets[self.feature_set]

    def folds(self, plan: Plan) -> int:
        """About how many outer folds' work it is."""
        whole = self.kind in (Kind.PERMUTATION, Kind.LEARNING)
        return len(plan.contrasts[self.contrast].splits) if whole else 1


def list_tasks(plan: Plan, final_models: bool) -> Iterator[Task]:
    """All of a study's tasks. The long ones come first, so that workers finish together."""
    validation = plan.validation
    pairs = [(contrast, name) for contrast in plan.contrasts for name in plan.feature_sets]
    once = [Kind.LEAKY, Kind.LEAKY_SHUFFLED] * validation.audit + [Kind.FINAL] * final_models
    yield from (Task(kind, *pair) for kind in once for pair in pairs)
    for share in sorted(set(validation.learning_curve), reverse=True):
        yield from (Task(Kind.LEARNING, *pair, share) for pair in pairs)
    for contrast in plan.contrasts.values():
        for place in range(len(contrast.splits)):
            yield from (Task(Kind.FOLD, contrast.name, name, place) for name in plan.feature_sets)
            if plan.baseline:
                yield Task(Kind.BASELINE, contrast.name, plan.baseline.name, place)
    for number in range(1, validation.permutations + 1):
        yield from (Task(Kind.PERMUTATION, *pair, number) for pair in pairs)


def problem_of(plan: Plan, task: Task) -> tuple[Problem, Sequence[Split]]:
    """The labels and outer splits of a task."""
    contrast = plan.contrasts[task.contrast]
    labels_from, splits, structure = np.arange(len(contrast.y)), contrast.splits, contrast.structure
    if task.kind in (Kind.PERMUTATION, Kind.LEAKY_SHUFFLED):
        # The audit shows what no signal at all scores, so it shuffles across sites too.
        blocks = structure.site if structure.left_out is None else structure.left_out
        across = task.kind is Kind.LEAKY_SHUFFLED and structure.left_out is None
        seed = derive_seed(plan.seed, task.kind.value, task.number)
        labels_from = permutation(contrast.y, structure.person, None if across else blocks, seed)
        splits = outer_splits(contrast.y[labels_from], structure, plan.validation, plan.seed)
    elif task.kind in (Kind.FOLD, Kind.BASELINE):
        splits = [splits[int(task.number)]]
    return Problem(plan, contrast, task.features(plan), labels_from), splits


def train_on_everyone(problem: Problem, task: Task) -> Fold:
    """All of a contrast's rows as training rows, for the final model and the leaky protocol."""
    rows, seed = np.arange(len(problem.contrast.y)), derive_seed(problem.plan.seed, "everyone")
    return Fold(problem, rows, rows[:0], seed, _where(task))


def run_task(plan: Plan, task: Task, places: Sequence[int]) -> list[str]:
    """For each of the pipelines at these places, its outcome in each fold, as JSON."""
    problem, splits = problem_of(plan, task)
    pipelines = [problem.feature_set.methods.pipelines[place] for place in places]
    if task.kind is Kind.FINAL:
        everyone = train_on_everyone(problem, task)
        return [json.dumps([nested(everyone, *pipeline)]) for pipeline in pipelines]
    if task.kind in (Kind.LEAKY, Kind.LEAKY_SHUFFLED):
        everyone = train_on_everyone(problem, task)
        by_pipeline = [leaky(everyone, list(splits), *pipeline) for pipeline in pipelines]
    else:
        by_fold = [_outer_fold(problem, task, split, pipelines) for split in splits]
        by_pipeline = [list(outcomes) for outcomes in zip(*by_fold, strict=True)]
    held_out = [_held_out(problem, split, split.test) for split in splits]
    return [
        json.dumps([rows | outcome for rows, outcome in zip(held_out, outcomes, strict=True)])
        for outcomes in by_pipeline
    ]


def _outer_fold(
    problem: Problem,
    task: Task,
    split: Split,
    pipelines: list[tuple[SelectorMethod, EstimatorMethod]],
) -> list[Outcome]:
    plan, train = problem.plan, split.train
    seed = derive_seed(plan.seed, split.repeat, split.fold)
    if task.kind is Kind.LEARNING:
        y, person = problem.y(train), problem.person(train)
        train = train[subsample(y, person, task.number, plan.validation.inner, seed)]
    where = f"{_where(task)}, repeat {split.repeat}, fold {split.fold}"
    training = Fold(problem, train, split.test, seed, where)
    if task.kind in (Kind.LEARNING, Kind.PERMUTATION):
        return [nested_brief(training, *pipeline, plan.compares) for pipeline in pipelines]
    outcomes = [nested(training, *pipeline) for pipeline in pipelines]
    if task.number == 0:  # one fold tells what the steps make of the features
        given = {feature.name for feature in problem.feature_set.features}
        made = training.preprocessing.features
        features = {f.name: None if f.name in given else vars(f) for f in made}
        outcomes = [outcome | {"features_out": features} for outcome in outcomes]
    return outcomes


def _held_out(problem: Problem, split: Split, rows: Ints) -> Outcome:
    truth = problem.y(rows).tolist()
    return {"repeat": split.repeat, "fold": split.fold, "rows": rows.tolist(), "truth": truth}


def _where(task: Task) -> str:
    part = f"{task.kind} {task.number}" if task.number else str(task.kind)
    part = "" if task.kind is Kind.FOLD else f", {part}"
    return f"contrast '{task.contrast}', feature set '{task.feature_set}'{part}"
