"""Training rows, with all that is fitted on them and shared among pipelines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.analyses.prediction.plan import FeatureSet, Plan
from cortexlearn.model_selection.estimators import FoldData
from cortexlearn.model_selection.preprocessing import Preprocessing, fit_steps, impute
from cortexlearn.model_selection.splits import derive_seed, inner_splits
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import named
from cortexlearn.study.methods import SelectorMethod, component_error, component_errors
from cortexlearn.targets.classes.contrasts import Contrast


@dataclass(frozen=True)
class Problem:
    """One contrast on one feature set. Row `i` has the label of row `labels_from[i]`."""

    plan: Plan
    contrast: Contrast
    feature_set: FeatureSet
    labels_from: Ints

    def y(self, rows: Ints) -> Ints:
        return self.contrast.y[self.labels_from[rows]]

    def groups(self, rows: Ints) -> Array:
        return self.plan.groups[self.contrast.rows[self.labels_from[rows]]]

    def X(self, rows: Ints) -> Floats:
        return self.feature_set.X[self.contrast.rows[rows]]

    def covariates(self, rows: Ints) -> dict[str, Array]:
        chosen = self.contrast.rows[rows]
        return {name: values[chosen] for name, values in self.plan.covariates.items()}

    def person(self, rows: Ints) -> Ints | None:
        person = self.contrast.structure.person
        return None if person is None else person[rows]


class Ranking(NamedTuple):
    """A selector's verdict on one set of training rows."""

    scores: Floats
    order: Ints  # every column, best first
    pool: Ints  # the start of `order` that goes on


@dataclass
class Fold:
    """Rows to fit on and rows to predict. Each ranking and inner split is computed once.

    So is the preprocessing, but of large data only one inner split is kept at a time.
    """

    problem: Problem
    train: Ints
    test: Ints
    seed: int
    where: str
    _kept: dict[str, tuple[FoldData, Preprocessing]] = field(default_factory=dict)  # among siblings
    _rankings: dict[str, Ranking] = field(default_factory=dict)
    _inner: list[Fold] = field(default_factory=list)

    @property
    def view(self) -> FoldData:
        return self._prepared()[0]

    @property
    def preprocessing(self) -> Preprocessing:
        return self._prepared()[1]

    def _prepared(self) -> tuple[FoldData, Preprocessing]:
        if self.where not in self._kept:
            if self.problem.feature_set.is_large:
                self._kept.clear()
            self._kept[self.where] = self._prepare()
        return self._kept[self.where]

    def _prepare(self) -> tuple[FoldData, Preprocessing]:
        """Impute and preprocess, fitting on `train` alone."""
        problem, train, feature_set = self.problem, self.train, self.problem.feature_set
        X, y, X_test = problem.X(train), problem.y(train), problem.X(self.test)
        impute(X, X_test)
        fitted, X = fit_steps(
            feature_set.methods.steps,
            X,
            y,
            feature_set.features,
            problem.covariates(train),
            problem.groups(train),
            self.seed,
            self.where,
        )
        X_test = fitted.apply(X_test, problem.covariates(self.test), self.where)
        features = np.fromiter(fitted.features, dtype=object, count=len(fitted.features))
        return FoldData(X, y, X_test, features, self.seed, self.where), fitted

    @property
    def inner(self) -> list[Fold]:
        """The inner splits of the training rows, each preprocessed anew."""
        if not self._inner:
            problem, train, plan = self.problem, self.train, self.problem.plan
            y, person = problem.y(train), problem.person(train)
            kept: dict[str, tuple[FoldData, Preprocessing]] = {}
            self._inner = [
                Fold(
                    problem,
                    train[split.train],
                    train[split.test],
                    derive_seed(self.seed, split.fold),
                    f"{self.where}, inner fold {split.fold}",
                    kept,
                )
                for split in inner_splits(y, person, plan.validation.inner, plan.seed)
            ]
        return self._inner

    def ranking(self, selector: SelectorMethod) -> Ranking:
        """The selector's ranking of the training rows' columns."""
        if selector.name not in self._rankings:
            self._rankings[selector.name] = rank(selector, self.view)
        return self._rankings[selector.name]


def rank(selector: SelectorMethod, view: FoldData) -> Ranking:
    """Call a selector on a view's training rows, and check its answer."""
    target = resolve(selector.component.target)
    context = named(target, seed=view.seed, features=view.features, feature_names=None)
    if "feature_names" in context:
        context["feature_names"] = [feature.name for feature in view.features]
    # A plugin gets copies, because the arrays are shared with other pipelines.
    X, y = (view.X, view.y) if selector.entry.built_in else (view.X.copy(), view.y.copy())
    with component_errors(selector, view.where), np.errstate(divide="ignore", invalid="ignore"):
        answer = target(X, y, **(context | dict(selector.options)))
        # scikit-learn's scorers give p-values too.
        paired = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) == 1
        scores = np.array(answer[0] if paired else answer, dtype=np.float64)
    if scores.shape != (view.X.shape[1],):
        cause = f"it gave scores of shape {scores.shape} for {view.X.shape[1]} features."
        raise component_error(selector, view.where, cause)
    if (undefined := np.isnan(scores)).any():
        if np.ptp(view.X[:, undefined], axis=0).any():  # 0/0 on a constant column is harmless
            raise component_error(
                selector, view.where, "it gave NaN for a feature that is not constant."
            )
        scores[undefined] = -np.inf
    order = np.argsort(-scores, kind="stable")
    allowed = max(1, int((scores > -np.inf).sum()))
    return Ranking(scores, order, order[: min(allowed, selector.searching.pool or allowed)])
