"""Prediction: nested cross-validation of every target, feature set, selector and estimator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from cortexlearn._utils.arrays import Ints
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.base import Analysis, Load
from cortexlearn.analyses.prediction.cells import LoadOutcomes
from cortexlearn.analyses.prediction.checks import predictors_of
from cortexlearn.analyses.prediction.cost import Cost, cost_of
from cortexlearn.analyses.prediction.final_models import save_models
from cortexlearn.analyses.prediction.frames import Collector
from cortexlearn.analyses.prediction.keys import TaskKeys
from cortexlearn.analyses.prediction.plan import TargetPlan, plan_targets
from cortexlearn.analyses.prediction.tables import prediction_files, prediction_tables
from cortexlearn.analyses.prediction.tasks import Task, list_tasks, run_task
from cortexlearn.dataset.blocks import EVERYTHING
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.dataset.findings import Finding
from cortexlearn.model_selection.outcomes import Outcome
from cortexlearn.plugin.catalogue import Catalogue, Entry
from cortexlearn.record.cells import AUTO
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.study.methods import Method
from cortexlearn.study.settings import LeaveOut, Study


@cache
def _outcomes() -> TypeAdapter[list[Outcome]]:
    return TypeAdapter(list[Outcome], config={"ser_json_inf_nan": "constants"})


class Prediction(Analysis[Task]):
    """The plans of a study's contrasts and continuous targets."""

    name: ClassVar[str] = "prediction"

    def __init__(self, plans: Mapping[str, TargetPlan], final_models: bool) -> None:
        self.plans, self._final_models = plans, final_models
        self._costs: dict[tuple[object, ...], Cost] = {}

    @classmethod
    def plan(
        cls, study: Study, dataset: Dataset, catalogue: Catalogue, *, saves: bool
    ) -> Self | None:
        plans = plan_targets(study, dataset, catalogue)
        return cls(plans, saves) if plans else None

    @classmethod
    def needs_label(cls, study: Study) -> bool:
        return study.compares_groups and not study.targets

    @property
    def rows(self) -> Ints:
        used = [(p.target.rows, p.target.others, p.design.borrowed) for p in self.plans.values()]
        return np.unique(np.concatenate([rows for parts in used for rows in parts]))

    @property
    def features(self) -> set[str]:
        chosen = self._feature_sets.values()
        return {f.name for s in chosen for f in s.features}.union(*map(predictors_of, chosen))

    @property
    def _feature_sets(self) -> dict[str, FeatureSet]:
        return {
            name: p.feature_set for plan in self.plans.values() for name, p in plan.problems.items()
        }

    def outline(self) -> Iterator[str]:
        for name, plan in self.plans.items():
            folds = counted(len(plan.design.splits), "outer fold")
            yield f"{name}: {plan.target.outline()}, in {folds}"
        sets = [
            f"{name} ({counted(len(s.features), 'feature')})"
            for name, s in self._feature_sets.items()
        ]
        stacks = [
            f"{name} (a stack of {' and '.join(members)})" for name, members in plan.stacks.items()
        ]
        yield f"Feature sets: {', '.join(sets + stacks)}"
        for heading, methods in {
            p.target.estimators: p.methods for p in self.plans.values()
        }.items():
            grids = (f"{m.name} ({counted(len(m.grid), 'setting')})" for m in methods.estimators)
            yield f"Steps: {', '.join(step.name for step in methods.steps) or 'none'}"
            yield f"Selectors: {', '.join(selector.name for selector in methods.selectors)}"
            yield f"{heading.capitalize()}: {', '.join(grids)}"
        yield f"Fits: about {sum(self._cost(task).fits for task in self.tasks()):,}"

    def describe(self, run: Run) -> Run:
        plans, written = list(self.plans.values()), run.study
        for plan in plans:
            run = plan.target.describe(run)
        first, outer = plans[0], written.validation.outer
        in_effect = {
            "feature_sets": written.feature_sets or {EVERYTHING: [EVERYTHING]},
            "preprocess": {step.name: step.in_effect() for step in first.methods.steps},
            "selectors": {s.name: s.in_effect() for s in first.methods.selectors},
            **{
                p.target.estimators: {m.name: m.in_effect() for m in p.methods.estimators}
                for p in plans
            },
        }
        predictors = [
            column for chosen in self._feature_sets.values() for column in predictors_of(chosen)
        ]
        columns = {
            "blocks": outer.leave_out if isinstance(outer, LeaveOut) else first.covariates.site,
            "covariates": list(dict.fromkeys(c for plan in plans for c in plan.covariates.named)),
            "predictors": list(dict.fromkeys(predictors)),
        }
        return run.model_copy(
            update={
                "study": run.study.model_copy(update=in_effect),
                "columns": run.columns.model_copy(update=columns),
                "recommended": all(p.methods.recommended for p in plans),
            }
        )

    @property
    def components(self) -> list[Entry[Any]]:
        problems = [
            p
            for plan in self.plans.values()
            for p in (*plan.problems.values(), *plan.baselines.values())
        ]
        steps = [
            step
            for p in problems
            for block in p.feature_set.blocks
            for step in p.methods.steps_of(block)
        ]
        others: list[Method[Any]] = [method for p in problems for method in p.methods.selectors]
        others += [method for p in problems for method in p.methods.estimators]
        return list(
            {(m.entry.kind, m.entry.qualified_name): m.entry for m in (*steps, *others)}.values()
        )

    def tasks(self) -> list[Task]:
        return list(list_tasks(self.plans, self._final_models))

    @cached_property
    def _keys(self) -> TaskKeys:
        return TaskKeys(self.plans)

    def keys(self, task: Task) -> list[str]:
        return self._keys(task)

    def _cost(self, task: Task) -> Cost:
        if (like := task[:3]) not in self._costs:
            self._costs[like] = cost_of(self.plans[task.target], task)
        return self._costs[like]

    def seconds(self, task: Task) -> float:
        return self._cost(task).seconds

    def run(self, task: Task, parts: Sequence[int]) -> list[str]:
        found = run_task(self.plans[task.target], task, parts)
        return [_outcomes().dump_json(outcomes).decode() for outcomes in found]

    def _loader(self, load: Load) -> LoadOutcomes:
        return lambda task: [_outcomes().validate_json(load(key)) for key in self.keys(task)]

    def collect(self, record: Record, load: Load) -> Record:
        collector = Collector(
            self.plans, record.participants.index.to_numpy(object), self._loader(load)
        )
        frames, measured = collector.frames(), record.features.features
        made = {name: f for known in collector.features.values() for name, f in known.items()}
        return record.extended(
            frames,
            findings=[*record.run.findings, *_failed_fits(frames["folds"], collector.failures)],
            feature_sets={name: list(known) for name, known in collector.features.items()},
            derived_features=[feature for name, feature in made.items() if name not in measured],
        )

    def write(self, record: Record, load: Load, folder: Path) -> None:
        save_models(self.plans, self._loader(load), record, folder)

    tables = staticmethod(prediction_tables)
    files = staticmethod(prediction_files)


def _failed_fits(folds: pd.DataFrame, causes: Mapping[str, str]) -> Iterator[Finding]:
    for name, cause in causes.items():
        own = folds[(folds["classifier"] == name) & (folds["selector"] != AUTO)]
        message = (
            f"{own['failed_fits'].sum():,} of {own['fits'].sum():,} fits of '{name}' failed or "
            "did not converge. Those candidates were never chosen."
        )
        yield Finding("failed fits", message, detail=cause)
