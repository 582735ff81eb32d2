"""The ledger's key for each pipeline of a task: a hash of all that its outcome depends on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Task
from cortexlearn.execution.fingerprints import component_code, digest, own_code
from cortexlearn.model_selection.problem import Design, Problem
from cortexlearn.study.methods import EstimatorMethod, Method


class TaskKeys:
    """Hashes each design, feature set and method once, and combines those for a task."""

    def __init__(self, plans: Mapping[str, TargetPlan]) -> None:
        self._plans = plans
        self._packages: dict[str, object] = {}
        self._code = own_code()
        self._hashes: dict[object, str] = {}
        self._pipelines: dict[Problem, list[str]] = {}

    def __call__(self, task: Task) -> list[str]:
        plan = self._plans[task.target]
        if (problem := task.problem(plan)) not in self._pipelines:
            self._pipelines[problem] = self._of_problem(problem)
        work = task.kind.value, task.number, task.detail(plan).value
        return [digest(work, key) for key in self._pipelines[problem]]

    def _of_problem(self, problem: Problem) -> list[str]:
        design, chosen, methods = problem.design, problem.feature_set, problem.methods
        if design not in self._hashes:
            self._hashes[design] = _of_design(design)
        if chosen not in self._hashes:
            self._hashes[chosen] = digest(chosen.X, chosen.features, chosen.blocks)
        steps = [[self._of_method(step) for step in methods.steps_of(b)] for b in chosen.blocks]
        shared = digest(
            self._code, self._hashes[design], self._hashes[chosen], steps, methods.recommended
        )
        return [
            digest(shared, self._of_method(a), self._of_method(b)) for a, b in methods.pipelines
        ]

    def _of_method(self, method: Method[Any]) -> str:
        if id(method) not in self._hashes:
            grid = method.grid if isinstance(method, EstimatorMethod) else ()
            code = component_code(method.entry, self._packages)
            self._hashes[id(method)] = digest(code, method.in_effect(), method.options, grid)
        return self._hashes[id(method)]


def _of_design(design: Design) -> str:
    target = design.target
    return digest(
        design.seed,
        design.validation.model_dump(exclude={"permutations", "audit", "learning_curve"}),
        *(target.y, target.rows, target.mirrored_y, target.others),
        *(design.groups, design.right_sided, *vars(design.structure).values()),
        *(part for item in design.covariates.items() for part in item),
        *(*design.nuisances.columns.values(), design.nuisances.gaps, design.references),
    )
