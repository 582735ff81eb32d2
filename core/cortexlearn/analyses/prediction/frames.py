"""From the outcomes of finished tasks to the frames of the record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.analyses.prediction.cells import (
    AUTO_PIPELINE,
    Candidate,
    LoadOutcomes,
    Pipeline,
    gather,
    headline,
    stacked,
    with_choices,
)
from cortexlearn.analyses.prediction.plan import TargetPlan
from cortexlearn.analyses.prediction.tasks import Kind
from cortexlearn.anatomy.feature import Feature
from cortexlearn.model_selection.outcomes import Outcome, Selection
from cortexlearn.record.cells import KEYS, LEAKY, LEAKY_SHUFFLED, NESTED, PIPELINE, WITHOUT
from cortexlearn.targets.base import Predictions, Target

_PER_FOLD = (
    "repeat",
    "fold",
    "n_train",
    "n_features",
    "params",
    "inner_score",
    "fits",
    "failed_fits",
)
_SHARED = ("folds", "selections")  # the frames that every kind of target has in common
_OPTIONAL = {"permutations": ["permutation"], "learning": ["fraction", "n_train"]}


class Collector:
    """Builds the record's frames, one target at a time.

    It also notes the features that reach each feature set's selectors, and for each estimator
    that had failed fits, the first cause.
    """

    def __init__(
        self, plans: Mapping[str, TargetPlan], subjects: Array, load: LoadOutcomes
    ) -> None:
        self._subjects, self._load = subjects, load
        self._parts: dict[str, list[Columns]] = defaultdict(list)
        self._empty: dict[str, list[str]] = {}
        self.features: dict[str, dict[str, Feature]] = defaultdict(dict)
        self.failures: dict[str, str] = {}
        for plan in plans.values():
            self._add_nested(plan)
            self._add_audit(plan)
            self._add_reruns(plan)
            self._add_baselines(plan)
            self._add_others(plan)

    def frames(self) -> dict[str, pd.DataFrame]:
        """By name. A part that the study did not ask for has its columns and no rows."""
        made = {name: build_frame(parts) for name, parts in self._parts.items()}
        return made | {
            name: pd.DataFrame(columns=c) for name, c in self._empty.items() if name not in made
        }

    def _add(
        self, frame: str, target: Target, pipeline: Pipeline, protocol: str, columns: Columns
    ) -> None:
        name, keys = (frame, KEYS) if frame in _SHARED else (target.prefix + frame, target.keys)
        cell = dict(zip(keys, (target.name, *pipeline, protocol), strict=True))
        self._parts[name].append({**cell, **columns})

    def _add_predictions(
        self,
        frame: str,
        target: Target,
        pipeline: Pipeline,
        protocol: str,
        cell: Sequence[Candidate],
    ) -> None:
        outcomes = [candidate.outcome for candidate in cell]
        self._add(frame, target, pipeline, protocol, _predictions(target, self._subjects, outcomes))

    def _add_cell(
        self, target: Target, pipeline: Pipeline, protocol: str, cell: Sequence[Candidate]
    ) -> None:
        outcomes = [candidate.outcome for candidate in cell]
        self._add_predictions("predictions", target, pipeline, protocol, cell)
        self._add("folds", target, pipeline, protocol, _folds(cell))
        if pipeline != AUTO_PIPELINE:
            if curves := _curves(target, outcomes):
                self._add("curves", target, pipeline, protocol, curves)
            for cause in filter(None, (outcome.failure for outcome in outcomes)):
                self.failures.setdefault(pipeline.estimator, cause)

    def _add_nested(self, plan: TargetPlan) -> None:
        target, fitted = (
            plan.target,
            gather(plan, self._load, Kind.FOLD, range(len(plan.design.splits))),
        )
        for pipeline, cell in with_choices(plan, fitted).items():
            self._add_cell(target, pipeline, NESTED, cell)
            selections = _selections([candidate.outcome for candidate in cell])
            self._add("selections", target, pipeline, NESTED, selections)
            if pipeline in fitted:
                known = self.features[pipeline.feature_set]
                known |= {feature.name: feature for feature in cell[0].outcome.features_out or ()}
                known |= {
                    name: Feature(name)
                    for name in sorted(set(selections["feature"]) - known.keys())
                }
        for stack, members in plan.stacks.items():
            for member in members:
                self.features[stack] |= self.features[member]
                pipeline, rest = (
                    Pipeline(stack, WITHOUT, member),
                    [m for m in members if m != member],
                )
                self._add_predictions(
                    "ablations", target, pipeline, NESTED, stacked(plan, fitted, pipeline, rest)
                )
        self._empty[target.prefix + "curves"] = [*target.keys, "n_features", "coverage"]
        self._empty[target.prefix + "baseline"] = list(
            self._parts[target.prefix + "predictions"][0]
        )
        for name, columns in _OPTIONAL.items():
            self._empty[target.prefix + name] = [*target.keys, *columns, *target.null_metrics]

    def _add_audit(self, plan: TargetPlan) -> None:
        audits = {LEAKY: Kind.LEAKY, LEAKY_SHUFFLED: Kind.LEAKY_SHUFFLED}
        for protocol, kind in audits.items() if plan.design.validation.audit else ():
            for pipeline, cell in gather(plan, self._load, kind).items():
                self._add_cell(plan.target, pipeline, protocol, cell)

    def _add_reruns(self, plan: TargetPlan) -> None:
        """The permutations and the learning curve, of which only the scores are kept."""
        target, validation = plan.target, plan.design.validation
        for number in range(1, validation.permutations + 1):
            for pipeline, cell in with_choices(
                plan, gather(plan, self._load, Kind.PERMUTATION, [number])
            ).items():
                self._add(
                    "permutations",
                    target,
                    pipeline,
                    NESTED,
                    {"permutation": number, **_scores(target, cell), **_adjusted(plan, cell)},
                )
        for share in sorted(set(validation.learning_curve)):
            for pipeline, cell in with_choices(
                plan, gather(plan, self._load, Kind.LEARNING, [share])
            ).items():
                size = np.mean([candidate.outcome.n_train for candidate in cell])
                self._add(
                    "learning",
                    target,
                    pipeline,
                    NESTED,
                    {"fraction": share, "n_train": size, **_scores(target, cell)},
                )

    def _add_baselines(self, plan: TargetPlan) -> None:
        for pipeline, cell in gather(
            plan, self._load, Kind.BASELINE, range(len(plan.design.splits))
        ).items():
            self._add_predictions("baseline", plan.target, pipeline, NESTED, cell)

    def _add_others(self, plan: TargetPlan) -> None:
        if len(plan.target.others):
            final = headline(with_choices(plan, gather(plan, self._load, Kind.FINAL)))
            self._add_predictions("others", plan.target, final[0].pipeline, NESTED, final)


def _joined(parts: Iterable[object], field: str) -> Array:
    return np.concatenate([getattr(part, field) for part in parts])


def _spread(outcomes: Sequence[Outcome], field: str, counts: Sequence[int]) -> Array:
    return np.repeat([getattr(outcome, field) for outcome in outcomes], counts)


def _held_out(outcomes: Sequence[Outcome], scores: str) -> Predictions:
    counts = [len(outcome.rows) for outcome in outcomes]
    return Predictions(
        *(_joined(outcomes, field) for field in ("truth", "predicted", scores)),
        *(_spread(outcomes, field, counts) for field in ("repeat", "fold")),
    )


def _predictions(target: Target, subjects: Array, outcomes: Sequence[Outcome]) -> Columns:
    held_out = _held_out(outcomes, "scores")
    calibrated = [
        target.calibrated(o.calibration, o.scores, o.truth) for o in outcomes if o.calibration
    ]
    thresholds = [target.threshold(o.calibration) if o.calibration else {} for o in outcomes]
    counts = [len(outcome.rows) for outcome in outcomes]
    return {
        "repeat": held_out.repeat,
        "fold": held_out.fold,
        "subject": subjects[_joined(outcomes, "rows")],
        **target.prediction_columns(
            held_out,
            _joined(outcomes, "standard_scores"),
            np.concatenate(calibrated) if calibrated else None,
        ),
        "n_features": _spread(outcomes, "n_features", counts),
        **{name: np.repeat([fold[name] for fold in thresholds], counts) for name in thresholds[0]},
    }


def _folds(cell: Sequence[Candidate]) -> Columns:
    chosen = np.array([candidate.pipeline for candidate in cell], dtype=object).T
    return {
        **{field: [getattr(outcome, field) for _, outcome in cell] for field in _PER_FOLD},
        "n_test": [len(outcome.rows) for _, outcome in cell],
        **{f"chosen_{name}": values for name, values in zip(PIPELINE, chosen, strict=True)},
    }


def _selections(outcomes: Sequence[Outcome]) -> Columns:
    parts = [outcome.selection for outcome in outcomes if outcome.selection]
    counts = [len(part.feature) for part in parts]
    return {
        **{field: _spread(outcomes, field, counts) for field in ("repeat", "fold")},
        "feature": np.array([name for part in parts for name in part.feature], dtype=object),
        **{field: _joined(parts, field) for field in Selection.model_fields if field != "feature"},
    }


def _curves(target: Target, outcomes: Sequence[Outcome]) -> Columns:
    curves = [(o.curve, o.truth) for o in outcomes if o.curve and len(o.curve.sizes)]
    if not curves:
        return {}
    sizes, folds = np.unique(_joined((curve for curve, _ in curves), "sizes"), return_counts=True)
    size = np.concatenate([np.repeat(curve.sizes, len(truth)) for curve, truth in curves])
    truth = np.concatenate([np.tile(truth, len(curve.sizes)) for curve, truth in curves])
    predicted = np.concatenate([curve.predicted.ravel() for curve, _ in curves])
    return {
        "n_features": sizes,
        **target.curve_columns(np.searchsorted(sizes, size), truth, predicted),
        "coverage": folds / len(outcomes),
    }


def _adjusted(plan: TargetPlan, cell: Sequence[Candidate]) -> Columns:
    outcomes, target = [outcome for _, outcome in cell], plan.target
    held_out, rows = _held_out(outcomes, "standard_scores"), _joined(outcomes, "rows")
    score = target.adjusted_score(held_out, rows, plan.design.nuisances)
    return {f"adjusted_{target.yardstick.metric}": score}


def _scores(target: Target, cell: Sequence[Candidate]) -> Columns:
    return target.study_scores(_held_out([outcome for _, outcome in cell], "standard_scores"))
