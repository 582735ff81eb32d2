"""A fold: training and held-out rows, with all that is fitted once and shared among pipelines."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.dataset.sides import HemisphereScale
from cortexlearn.model_selection.estimators import FoldData
from cortexlearn.model_selection.preprocessing import Preprocessing, fit_steps, impute, side_by_side
from cortexlearn.model_selection.problem import Problem
from cortexlearn.model_selection.rankings import Ranking, rank
from cortexlearn.model_selection.splits import derive_seed, inner_splits
from cortexlearn.study.methods import SelectorMethod


@dataclass
class Fold:
    """`train`, `test` and `borrowed` are rows of the dataset. The last are outside the target.

    The preprocessing, each ranking and the inner folds are computed once. Of large data, only one
    inner fold's preprocessed rows are kept at a time.
    """

    problem: Problem
    train: Ints
    test: Ints
    borrowed: Ints
    seed: int
    where: str
    _kept: dict[str, tuple[FoldData, Preprocessing]] = field(default_factory=dict)  # among siblings
    _rankings: dict[str, Ranking] = field(default_factory=dict)
    _inner: list[Fold] = field(default_factory=list)
    saved: bool = False  # its fitted steps go into a saved model

    @property
    def data(self) -> FoldData:
        """The preprocessed rows: those of `train`, then any mirrored ones; and those of `test`."""
        return self._prepared()[0]

    @property
    def preprocessing(self) -> Preprocessing:
        return self._prepared()[1]

    @property
    def inner(self) -> list[Fold]:
        """The inner folds of the training rows, each preprocessed anew."""
        if not self._inner:
            design, train = self.problem.design, self.train
            strata = design.target.strata(design.target.y[train])
            ties = replace(design.structure, left_out=None)
            kept: dict[str, tuple[FoldData, Preprocessing]] = {}
            self._inner = [
                Fold(
                    self.problem,
                    train[split.train],
                    train[split.test],
                    ties.apart_from(self.borrowed, train[split.test]),
                    derive_seed(self.seed, split.fold),
                    f"{self.where}, inner fold {split.fold}",
                    kept,
                )
                for split in inner_splits(
                    strata, ties.take(train), design.validation.inner, design.seed
                )
            ]
        return self._inner

    @cached_property
    def inner_weights(self) -> Floats | None:
        """Weights that balance the nuisances of the inner folds' held-out rows, fold after fold."""
        rows = np.concatenate([inner.test for inner in self.inner])
        return self._balancing_weights(rows, self.problem.target.y[rows])

    def _balancing_weights(self, rows: Ints, y: Array) -> Floats | None:
        return self.problem.target.balancing_weights(self.problem.design.nuisances.take(rows), y)

    def ranking(self, selector: SelectorMethod) -> Ranking:
        """The selector's ranking of the training rows' columns."""
        if selector.name not in self._rankings:
            self._rankings[selector.name] = rank(selector, self.data)
        return self._rankings[selector.name]

    def _prepared(self) -> tuple[FoldData, Preprocessing]:
        if self.where not in self._kept:
            if self.problem.feature_set.is_large:
                self._kept.clear()
            self._kept[self.where] = self._prepare()
        return self._kept[self.where]

    def _prepare(self) -> tuple[FoldData, Preprocessing]:
        """Impute and preprocess, fitting on the training rows alone."""
        design, feature_set = self.problem.design, self.problem.feature_set
        rows = np.concatenate([self.train, self.borrowed])
        X, X_test = feature_set.X[rows], feature_set.X[self.test]
        impute(X, X_test)
        outside = np.isin(design.groups[rows], design.references)
        outside[: len(self.train)] = False
        reference, X_reference = rows[outside], X[outside]
        rows, X, y, groups = self._with_mirror_images(rows, X)
        weight = self._balancing_weights(rows, y) if self.problem.methods.recommended else None
        labels = np.concatenate([y, design.target.y[reference]])
        if len(reference):  # these rows come last, and are dropped once the steps are fitted
            rows, X = np.concatenate([rows, reference]), np.vstack([X, X_reference])
            groups = np.concatenate([groups, design.groups[reference]])
        features, sides, test_sides = feature_set.features, None, None
        if design.right_sided is not None and len(feature_set.pairs.left):
            sides, features = HemisphereScale.fit(X, feature_set.pairs), feature_set.pairs.sided
            X = sides.ipsilateral_first(X, design.right_sided[rows])
            test_sides = design.right_sided[self.test]
        covariates, blocks, parts = self._covariates(rows), [], []
        for block, columns in feature_set.blocks.items():
            steps, given = self.problem.methods.steps_of(block), np.ascontiguousarray(X[:, columns])
            fitted, made = fit_steps(
                steps,
                given,
                labels,
                features[columns],
                covariates,
                groups,
                self.seed,
                self.where,
                self.saved,
                len(y),
            )
            blocks.append((columns, fitted))
            parts.append(made)
        preprocessing = Preprocessing(sides, blocks)
        X_test = preprocessing.apply(X_test, self._covariates(self.test), test_sides, self.where)
        described = np.fromiter(preprocessing.features, dtype=object)
        data = FoldData(side_by_side(parts), y, X_test, described, self.seed, self.where, weight)
        return data, preprocessing

    def _covariates(self, rows: Ints) -> dict[str, Array]:
        return {name: values[rows] for name, values in self.problem.design.covariates.items()}

    def _with_mirror_images(self, rows: Ints, X: Floats) -> tuple[Ints, Floats, Array, Array]:
        """The rows to train on, with their values, targets and groups."""
        design, pairs, own = self.problem.design, self.problem.feature_set.pairs, len(self.train)
        y, mirrored_y = design.target.y[rows], design.target.mirrored_y
        if mirrored_y is None or not len(pairs.left):
            return rows[:own], X[:own], y[:own], design.groups[self.train]
        # With every group weighted alike, left and right disease cancel in the normal asymmetry.
        _, group, sizes = np.unique(design.groups[rows], return_inverse=True, return_counts=True)
        scale = HemisphereScale.fit(X, pairs, 1 / sizes[group])
        used = mirrored_y[rows] >= 0
        images = mirrored_y[rows[used]]
        label_of = dict(zip(y[:own].tolist(), design.groups[self.train].tolist(), strict=True))
        same = images == y[used]
        groups = np.where(
            same, design.groups[rows[used]], [label_of[code] for code in images.tolist()]
        )
        return (
            np.concatenate([self.train, rows[used]]),
            np.vstack([X[:own], scale.mirrored(X[used])]),
            np.concatenate([y[:own], images]),
            np.concatenate([design.groups[self.train], groups]),
        )
