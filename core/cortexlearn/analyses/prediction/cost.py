"""How many fits a task holds, and roughly how long they take. Nothing is fitted to tell."""

from __future__ import annotations

import math
from typing import NamedTuple

from cortexlearn.analyses.prediction.checks import count_subsets
from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Kind, Task
from cortexlearn.model_selection.splits import feature_counts
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod
from cortexlearn.study.settings import Validation

_STEP_SECONDS = 2e-4  # preprocessing of 100 rows by 100 columns
_CALL_SECONDS = 4e-4  # the engine's own work around one sweep
_USUAL_SUBSET = 4  # where searches tend to stop gaining


class Cost(NamedTuple):
    """`seconds` is on one core."""

    fits: int
    seconds: float


def cost_of(plan: TargetPlan, task: Task) -> Cost:
    """From each component's `cost`, scaled by rows and columns."""
    problem, design = task.problem(plan), plan.design
    validation, methods, outer = design.validation, problem.methods, len(design.splits)
    rows, width = len(design.target.rows) / 100, len(problem.feature_set.features)
    is_leaky = task.kind in (Kind.LEAKY, Kind.LEAKY_SHUFFLED)
    trainings = outer if task.kind in (Kind.PERMUTATION, Kind.LEARNING) else 1
    per_split = _STEP_SECONDS * (1 + len(methods.steps))
    per_split += sum(selector.component.cost for selector in methods.selectors)
    fits, seconds = (
        0,
        trainings * (1 if is_leaky else validation.inner + 1) * per_split * rows * width / 100,
    )
    for selector, method in methods.pipelines:
        count, cost = _one_split(validation, selector, method, width)
        # A search is repeated inside each inner split, for an honest inner score.
        depth = 1 if selector.searching.search == "prefix" else validation.inner + 1
        splits = outer if is_leaky else trainings * validation.inner * depth
        fits += splits * count
        seconds += splits * (cost * rows + _CALL_SECONDS)
    return Cost(fits, seconds)


def _one_split(
    validation: Validation, selector: SelectorMethod, method: EstimatorMethod, width: int
) -> tuple[int, float]:
    """The fits on one validation split, and their seconds at 100 rows."""
    searching, grid = selector.searching, len(method.grid)
    pool = min(searching.pool or width, width)
    if searching.search == "prefix":
        sizes = feature_counts(validation.sizes if selector.component.ranks else [pool], pool)
        columns = sum(math.sqrt(size / 100) for size in sizes.tolist())
        return len(sizes) * grid, method.component.cost * grid * columns
    steps = min(pool, _USUAL_SUBSET + searching.patience)
    tried = count_subsets(pool, validation) if searching.search == "exhaustive" else steps * pool
    return tried + grid, (tried + grid) * method.component.cost * math.sqrt(steps / 100)
