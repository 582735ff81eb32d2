"""Each kind of fitted component behind one interface, run by the engine's own code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn.model_selection.estimators import FoldData, build_estimator, call_sweep, plain_fit
from cortexlearn.model_selection.preprocessing import fit_steps
from cortexlearn.model_selection.rankings import rank
from cortexlearn.plugin.catalogue import Entry
from cortexlearn.plugin.options import check_options
from cortexlearn.plugin.sweep import Subsets, Sweep, count_classes
from cortexlearn.study.components import estimator_method
from cortexlearn.study.methods import Method, SelectorMethod, build_step, covariates_of
from cortexlearn.study.settings import SearchSettings
from cortexlearn.testing.cases import GROUPS, make_covariates, make_fold
from cortexlearn.testing.rules import require


class Trial(ABC):
    """A component with its options checked, tried on `classes` classes, or with 0 on a number."""

    def __init__(self, entry: Entry[Any], options: Mapping[str, Any], classes: int) -> None:
        # The engine spares built-ins a copy of their input, and the checks must see what is done
        # to the original.
        self.entry = replace(entry, built_in=True)
        self.options, self.classes = self._checked(options), classes

    def _checked(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return check_options(self.entry.component, options)

    def fold(self, seed: int = 0, **shape: int) -> FoldData:
        """A problem as this kind of component meets it."""
        return make_fold(seed, **({"classes": self.classes} | shape))

    @abstractmethod
    def answer(self, fold: FoldData) -> Floats:
        """The component's output. Unless it is a selector's, it has a row for each held-out row."""

    def build(self, fold: FoldData) -> object | None:
        """The unfitted object, for the kinds that have one."""
        return None

    def reusing(self, built: object) -> Trial:
        """The same trial, but fitting this one object every time."""
        component = replace(self.entry.component, target=lambda **options: built)
        return self.of(replace(self.entry, component=component))

    def of(self, entry: Entry[Any]) -> Trial:
        """The same trial of another entry."""
        other = copy(self)
        other.entry = entry
        return other


class SelectorTrial(Trial):
    def answer(self, fold: FoldData) -> Floats:
        return rank(
            SelectorMethod(self.entry.name, self.entry, self.options, SearchSettings()), fold
        ).scores


class PreprocessorTrial(Trial):
    def fold(self, seed: int = 0, **shape: int) -> FoldData:
        fold = super().fold(seed, **shape)  # raw measures are positive
        return replace(fold, X=fold.X + 10, X_test=fold.X_test + 10)

    def build(self, fold: FoldData) -> object:
        return build_step(Method(self.entry.name, self.entry, self.options), fold.seed)

    def answer(self, fold: FoldData) -> Floats:
        steps = [Method(self.entry.name, self.entry, self.options)]
        asked = covariates_of(self.build(fold))
        training, held_out = (make_covariates(asked, len(X)) for X in (fold.X, fold.X_test))
        features, groups = (
            list(fold.features),
            GROUPS[fold.y if self.classes else np.arange(len(fold.y)) % 2],
        )
        fitted, _ = fit_steps(
            steps, fold.X, fold.y, features, training, groups, fold.seed, fold.where
        )
        return fitted.apply(fold.X_test, held_out, fold.where)


class EstimatorTrial(Trial):
    """Tried with its default options, through a plain fit and through its sweep."""

    def _checked(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        self.method = estimator_method(self.entry.name, self.entry, dict(options))
        return self.method.options

    @property
    def class_counts(self) -> tuple[int, ...]:
        """The numbers of classes to try, where scores differ in shape among them."""
        return (2, 3) if self.classes else (0,)

    def build(self, fold: FoldData) -> Any:
        classes = count_classes(fold.y)
        component = self.entry.component
        return build_estimator(component, self.options, list(fold.features), classes, fold.seed)

    def plain(
        self, fold: FoldData, setting: Mapping[str, Any] | None = None
    ) -> tuple[Floats, Array]:
        """The scores and predictions of one plain fit."""
        scores, predicted, _ = plain_fit(self.entry.component, setting or self.options, fold)
        return scores, predicted

    def swept(
        self,
        fold: FoldData,
        subsets: Subsets,
        settings: Sequence[Mapping[str, Any]],
        explain: bool = False,
    ) -> tuple[Floats, Floats | None]:
        """The sweep's scores and weights, with no plain fit filling in."""
        request = replace(self.request(fold), subsets=subsets, settings=settings, explain=explain)
        return call_sweep(self.method, request, fold.where)

    def request(self, fold: FoldData) -> Sweep:
        """A request for one fit on all the columns."""
        whole, features = Subsets.prefixes([fold.X.shape[1]]), list(fold.features)
        return Sweep(fold.X, fold.y, fold.X_test, whole, [self.options], fold.seed, False, features)

    def answer(self, fold: FoldData) -> Floats:
        swept = call_sweep(self.method, self.request(fold), fold.where)[0][0, 0]
        scores, predicted = self.plain(fold)
        require(scores.shape == swept.shape, f"scores have shape {scores.shape}, not {swept.shape}")
        codes = predicted.shape == (len(scores),) and np.isin(predicted, fold.y).all()
        require(
            codes or not self.classes,
            "`predict` does not give one of the classes of y for each row",
        )
        return np.column_stack([scores, np.nan_to_num(swept)])
