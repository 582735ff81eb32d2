"""How many fits a plan holds, and roughly how long they take. Nothing is fitted to tell."""

from __future__ import annotations

import math
from typing import NamedTuple

from cortexlearn.analyses.prediction.plan import Plan, count_subsets
from cortexlearn.model_selection.splits import feature_counts
from cortexlearn.study.methods import EstimatorMethod, SelectorMethod

_STEP_SECONDS = 2e-4  # preprocessing of 100 rows by 100 columns
_CALL_SECONDS = 4e-4  # the engine's own work around one sweep
_USUAL_SUBSET = 4  # where searches tend to stop gaining


class Estimate(NamedTuple):
    """`seconds` is on one core."""

    fits: int
    seconds: float


def estimate(plan: Plan) -> Estimate:
    """From each component's `cost`, scaled by rows and columns."""
    validation, methods = plan.validation, plan.methods
    inner, fits, seconds = validation.inner, 0.0, 0.0
    reruns = 1 + validation.permutations + len(validation.learning_curve)
    for contrast in plan.contrasts.values():
        rows, outer = len(contrast.y) / 100, len(contrast.splits)
        trainings = outer * reruns + 1
        for feature_set in plan.feature_sets.values():
            width = len(feature_set.features)
            per_split = _STEP_SECONDS * (1 + len(methods.steps))
            per_split += sum(selector.component.cost for selector in methods.selectors)
            seconds += trainings * (inner + 1) * per_split * rows * width / 100
            for selector, classifier in methods.pipelines:
                count, cost = _one_split(plan, selector, classifier, width)
                # A search is repeated inside each inner split, for an honest inner score.
                depth = 1 if selector.searching.search == "prefix" else inner + 1
                splits = trainings * inner * depth + 2 * outer * validation.audit
                fits += splits * count
                seconds += splits * (cost * rows + _CALL_SECONDS)
    return Estimate(round(fits), seconds)


def _one_split(
    plan: Plan, selector: SelectorMethod, classifier: EstimatorMethod, width: int
) -> tuple[int, float]:
    """The fits on one validation split, and their seconds at 100 rows."""
    searching, grid = selector.searching, len(classifier.grid)
    pool = min(searching.pool or width, width)
    if searching.search == "prefix":
        sizes = feature_counts(plan.validation.sizes if selector.component.ranks else [pool], pool)
        columns = sum(math.sqrt(size / 100) for size in sizes.tolist())
        return len(sizes) * grid, classifier.component.cost * grid * columns
    steps = min(pool, _USUAL_SUBSET + searching.patience)
    tried = (
        count_subsets(pool, plan.validation) if searching.search == "exhaustive" else steps * pool
    )
    return tried + grid, (tried + grid) * classifier.component.cost * math.sqrt(steps / 100)
