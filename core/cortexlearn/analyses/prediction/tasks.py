"""The tasks of prediction. Each shares its preprocessing and rankings among all pipelines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.model_selection.folds import Fold
from cortexlearn.model_selection.outcomes import Outcome
from cortexlearn.model_selection.problem import Problem
from cortexlearn.model_selection.protocols import Detail, leaky, nested
from cortexlearn.model_selection.splits import Split, derive_seed, subsample


class Kind(StrEnum):
    """What a task does, and so what its `number` means."""

    FOLD = "outer fold"  # the place among the target's splits
    BASELINE = "covariates only"  # the same
    FINAL = "final model"
    LEAKY = "leaky"
    LEAKY_SHUFFLED = "leaky_shuffled"
    LEARNING = "learning curve"  # the share of the training rows
    PERMUTATION = "permutation"  # from 1


class Task(NamedTuple):
    """Every pipeline of one target and feature set, in one outer fold or in all of them."""

    kind: Kind
    target: str
    feature_set: str
    number: float = 0

    def problem(self, plan: TargetPlan) -> Problem:
        """What it fits, with the true labels."""
        return (plan.baselines if self.kind is Kind.BASELINE else plan.problems)[self.feature_set]

    def detail(self, plan: TargetPlan) -> Detail:
        """What its outcomes must hold."""
        stacked = self.kind is not Kind.BASELINE and any(
            self.feature_set in members for members in plan.stacks.values()
        )
        own = {
            Kind.FOLD: Detail.CALIBRATION | Detail.FEATURES,
            Kind.BASELINE: Detail.CALIBRATION,
            Kind.FINAL: Detail.CALIBRATION | Detail.FINAL_FIT | Detail.INNER_SCORES,
        }.get(self.kind, Detail.NONE)
        compared = Detail.HONEST_SCORE if plan.compares else Detail.NONE
        return own | compared | (Detail.INNER_SCORES if stacked else Detail.NONE)

    @property
    def where(self) -> str:
        """The task in words, for a message."""
        part = f"{self.kind} {self.number}" if self.number else str(self.kind)
        part = "" if self.kind is Kind.FOLD else f", {part}"
        return f"contrast '{self.target}', feature set '{self.feature_set}'{part}"


def list_tasks(plans: Mapping[str, TargetPlan], final_models: bool) -> Iterator[Task]:
    """All of a study's tasks. The long ones come first, so that workers finish together."""
    validation = next(iter(plans.values())).design.validation
    pairs = [(target, name) for target, plan in plans.items() for name in plan.problems]
    for kind in [Kind.LEAKY, Kind.LEAKY_SHUFFLED] * validation.audit:
        yield from (Task(kind, *pair) for pair in pairs)
    for target, name in pairs:
        if final_models or len(plans[target].target.others):
            yield Task(Kind.FINAL, target, name)
    for share in sorted(set(validation.learning_curve), reverse=True):
        yield from (Task(Kind.LEARNING, *pair, share) for pair in pairs)
    for target, plan in plans.items():
        for place in range(len(plan.design.splits)):
            yield from (Task(Kind.FOLD, target, name, place) for name in plan.problems)
            yield from (Task(Kind.BASELINE, target, name, place) for name in plan.baselines)
    for number in range(1, validation.permutations + 1):
        yield from (Task(Kind.PERMUTATION, *pair, number) for pair in pairs)


def final_fold(problem: Problem, where: str) -> Fold:
    """All of a target's rows as training rows, for the final model and the leaky protocol."""
    design, target = problem.design, problem.target
    seed = derive_seed(design.seed, "everyone")
    return Fold(problem, target.rows, target.others, design.borrowed, seed, where, saved=True)


def run_task(plan: TargetPlan, task: Task, places: Sequence[int]) -> list[list[Outcome]]:
    """For each of the pipelines at these places, its outcome in each fold."""
    problem, detail = task.problem(plan), task.detail(plan)
    pipelines = [problem.methods.pipelines[place] for place in places]
    if task.kind in (Kind.PERMUTATION, Kind.LEAKY_SHUFFLED):
        seed = derive_seed(plan.design.seed, task.kind.value, task.number)
        # The audit shows what no signal at all scores, so it shuffles freely.
        problem = replace(
            problem, design=plan.design.permuted(seed, task.kind is Kind.LEAKY_SHUFFLED)
        )
    splits = problem.design.splits
    if task.kind in (Kind.FINAL, Kind.LEAKY, Kind.LEAKY_SHUFFLED):
        everyone = final_fold(problem, task.where)
        return [
            [nested(everyone, *pipeline, detail)]
            if task.kind is Kind.FINAL
            else leaky(everyone, splits, *pipeline)
            for pipeline in pipelines
        ]
    outcomes: list[list[Outcome]] = [[] for _ in pipelines]
    for split in [splits[int(task.number)]] if task.kind in (Kind.FOLD, Kind.BASELINE) else splits:
        fold = _outer_fold(problem, task, split)
        more: dict[str, object] = {"repeat": split.repeat, "fold": split.fold}
        if task.kind is Kind.FOLD and task.number == 0:  # one fold tells what the steps make
            more["features_out"] = fold.preprocessing.features
        for found, pipeline in zip(outcomes, pipelines, strict=True):
            found.append(nested(fold, *pipeline, detail).model_copy(update=more))
    return outcomes


def _outer_fold(problem: Problem, task: Task, split: Split) -> Fold:
    design, target = problem.design, problem.target
    train, test = target.rows[split.train], target.rows[split.test]
    borrowed = design.structure.apart_from(design.borrowed, test)
    seed = derive_seed(design.seed, split.repeat, split.fold)
    if task.kind is Kind.LEARNING:
        strata, people = target.strata(target.y[train]), design.structure.people(train)
        train = train[subsample(strata, people, task.number, design.validation.inner, seed)]
        borrowed = np.sort(
            np.random.default_rng(seed).permutation(borrowed)[: round(task.number * len(borrowed))]
        )
    where = f"{task.where}, repeat {split.repeat}, fold {split.fold}"
    return Fold(problem, train, test, borrowed, seed, where)
