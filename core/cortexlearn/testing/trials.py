"""Each kind of fitted component behind one face, run by the engine's own code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn.model_selection.estimators import FoldData, build_estimator, call_sweep, plain_fit
from cortexlearn.model_selection.folds import rank
from cortexlearn.model_selection.preprocessing import fit_steps
from cortexlearn.plugin.catalogue import Entry
from cortexlearn.plugin.options import check_options
from cortexlearn.plugin.sweep import Subsets, Sweep
from cortexlearn.study.components import classifying
from cortexlearn.study.methods import Method, SelectorMethod, build_step, covariates_of
from cortexlearn.study.settings import SearchSettings
from cortexlearn.testing.cases import GROUPS, make_covariates, make_view
from cortexlearn.testing.rules import require


class Trial(ABC):
    """A component with its options checked."""

    def __init__(self, entry: Entry[Any], options: Mapping[str, Any]) -> None:
        # The engine spares built-ins a copy of their input, and the checks must see what is done
        # to the original.
        self.entry = replace(entry, built_in=True)
        self.options = self._checked(options)

    def _checked(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return check_options(self.entry.component, options)

    def view(self, seed: int = 0, **shape: int) -> FoldData:
        """A problem as this kind of component meets it."""
        return make_view(seed, **shape)

    @abstractmethod
    def answer(self, view: FoldData) -> Floats:
        """The component's output. Unless it is a selector's, it has a row for each held-out row."""

    def build(self, view: FoldData) -> object | None:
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
    def answer(self, view: FoldData) -> Floats:
        return rank(
            SelectorMethod(self.entry.name, self.entry, self.options, SearchSettings()), view
        ).scores


class PreprocessorTrial(Trial):
    def view(self, seed: int = 0, **shape: int) -> FoldData:
        view = make_view(seed, **shape)  # raw measures are positive
        return replace(view, X=view.X + 10, X_test=view.X_test + 10)

    def build(self, view: FoldData) -> object:
        return build_step(Method(self.entry.name, self.entry, self.options), view.seed)

    def answer(self, view: FoldData) -> Floats:
        steps = [Method(self.entry.name, self.entry, self.options)]
        asked = covariates_of(self.build(view))
        training, held_out = (make_covariates(asked, len(X)) for X in (view.X, view.X_test))
        features, groups = list(view.features), GROUPS[view.y]
        fitted, _ = fit_steps(
            steps, view.X, view.y, features, training, groups, view.seed, view.where
        )
        return fitted.apply(view.X_test, held_out, view.where)


class ClassifierTrial(Trial):
    """Tried with its default options, through a plain fit and through its sweep."""

    def _checked(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        self.method = classifying(self.entry.name, self.entry, dict(options))
        return self.method.options

    def build(self, view: FoldData) -> Any:
        classes = int(view.y.max()) + 1
        component = self.entry.component
        return build_estimator(component, self.options, list(view.features), classes, view.seed)

    def plain(self, view: FoldData) -> tuple[Floats, Array]:
        """The scores and predictions of one plain fit."""
        scores, predicted, _ = plain_fit(self.entry.component, self.options, view)
        return scores, predicted

    def swept(
        self,
        view: FoldData,
        subsets: Subsets,
        settings: Sequence[Mapping[str, Any]],
        explain: bool = False,
    ) -> tuple[Floats, Floats | None]:
        """The sweep's scores and weights, with no plain fit filling in."""
        data, features = (view.X, view.y, view.X_test), list(view.features)
        request = Sweep(*data, subsets, settings, view.seed, explain, features)
        return call_sweep(self.method, request, view.where)

    def answer(self, view: FoldData) -> Floats:
        swept = self.swept(view, Subsets.prefixes([view.X.shape[1]]), [self.options])[0][0, 0]
        scores, predicted = self.plain(view)
        require(scores.shape == swept.shape, f"scores have shape {scores.shape}, not {swept.shape}")
        codes = predicted.shape == (len(scores),) and np.isin(predicted, view.y).all()
        require(codes, "`predict` does not give one of the classes of y for each row")
        return np.column_stack([scores, np.nan_to_num(swept)])
