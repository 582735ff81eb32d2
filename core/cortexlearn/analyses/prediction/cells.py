"""Each pipeline's outcomes, and the stacks and the `auto` choice that are made from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Kind, Task
from cortexlearn.model_selection.outcomes import Outcome
from cortexlearn.model_selection.stacks import Member, skill, stack_outcomes
from cortexlearn.record.cells import AUTO, STACKED

LoadOutcomes: TypeAlias = Callable[[Task], list[list[Outcome]]]
"""Gives a task's outcomes for each pipeline and fold."""


class Pipeline(NamedTuple):
    """The names of a feature set, a selector and an estimator."""

    feature_set: str
    selector: str
    estimator: str


class Candidate(NamedTuple):
    """An outcome, and the pipeline that gave it."""

    pipeline: Pipeline
    outcome: Outcome


Cells: TypeAlias = dict[Pipeline, list[Candidate]]
"""For each pipeline, its candidate in each outer fold."""

AUTO_PIPELINE = Pipeline(AUTO, AUTO, AUTO)


def gather(
    plan: TargetPlan, load: LoadOutcomes, kind: Kind, numbers: Iterable[float] = (0,)
) -> Cells:
    """The outcomes of the pipelines that were fitted, over the tasks of this kind."""
    cells: Cells = defaultdict(list)
    for name, problem in (plan.baselines if kind is Kind.BASELINE else plan.problems).items():
        for number in numbers:
            loaded = load(Task(kind, plan.target.name, name, number))
            for (selector, method), outcomes in zip(problem.methods.pipelines, loaded, strict=True):
                pipeline = Pipeline(name, selector.name, method.name)
                cells[pipeline] += [Candidate(pipeline, outcome) for outcome in outcomes]
    return cells


def best_of(rivals: Iterable[Candidate]) -> Candidate:
    """By inner score. Ties go to fewer features, then to the earlier pipeline."""
    return max(rivals, key=lambda rival: (rival.outcome.inner_score, -rival.outcome.n_features))


def best_members(plan: TargetPlan, cells: Cells, name: str) -> list[Candidate]:
    """In each outer fold, the pipeline of one feature set that serves a stack best."""
    rivals = [found for key, found in cells.items() if key.feature_set == name]
    measured = plan.problems[name].feature_set.measured
    return [
        max(fold, key=lambda rival: skill(plan.target, Member(rival.outcome, measured)))
        for fold in zip(*rivals, strict=True)
    ]


def stacked(
    plan: TargetPlan, cells: Cells, pipeline: Pipeline, members: Sequence[str]
) -> list[Candidate]:
    """In each outer fold, the stack of each member's best pipeline."""
    measured = [plan.problems[name].feature_set.measured for name in members]
    folds = zip(*(best_members(plan, cells, name) for name in members), strict=True)
    parts = (
        {
            name: Member(best.outcome, rows)
            for name, best, rows in zip(members, fold, measured, strict=True)
        }
        for fold in folds
    )
    return [Candidate(pipeline, stack_outcomes(plan.target, part)) for part in parts]


def with_choices(plan: TargetPlan, cells: Cells) -> Cells:
    """The cells, then each stack, and then `auto` if there is more than one to choose from."""
    every = dict(cells)
    for name, members in plan.stacks.items():
        pipeline = Pipeline(name, STACKED, STACKED)
        every[pipeline] = stacked(plan, cells, pipeline, members)
    chosen = [best_of(fold) for fold in zip(*every.values(), strict=True)]
    return every if len(every) < 2 else {**every, AUTO_PIPELINE: chosen}


def headline(cells: Cells) -> list[Candidate]:
    """The candidates of `auto`, or of the only pipeline, among cells `with_choices`."""
    return [*cells.values()][-1]
