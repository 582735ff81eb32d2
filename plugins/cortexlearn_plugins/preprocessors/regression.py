"""Steps that take the linear effect of covariates out of each feature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self, TypeAlias

import numpy as np

from cortexlearn import Array, Bools, CovariateTable, Floats, InputError, Ints, match_name
from cortexlearn_plugins.preprocessors.covariates import (
    Covariates,
    Names,
    Terms,
    as_list,
    least_squares,
)
from cortexlearn_plugins.preprocessors.scaling import ZScore, is_rounding

Groups: TypeAlias = str | int | Sequence[str | int]
_SPARE_ROWS = 3  # beyond one for each coefficient, the fewest that a reference group needs


class _Regression:
    required_covariates: list[str]
    required_groups: list[str]
    categorical: list[str]

    def _regress(
        self, X: Floats, covariates: Covariates, names: Sequence[str], reference: Bools | None
    ) -> tuple[Floats, Floats, int]:
        """Fit on the reference rows, or on all if they are too few. Gives their X, design, rank."""
        chosen = covariates
        if reference is not None:
            chosen = {name: np.asarray(values)[reference] for name, values in covariates.items()}
        rows = X if reference is None else X[reference]
        table = CovariateTable(chosen, len(rows))
        self.terms_: Terms = table.learn_terms(names, self.categorical)
        design = table.design_matrix(self.terms_)
        # Measured from the first row, a constant feature has slopes of exactly 0.
        self.slopes_, rank = least_squares(design, rows - rows[:1])
        if reference is not None and len(rows) < rank + 1 + _SPARE_ROWS:
            return self._regress(X, covariates, names, None)
        return rows, design, rank

    def _adjust(self, X: Floats, covariates: Covariates) -> Floats:
        effect = CovariateTable(covariates, len(X)).design_matrix(self.terms_) @ self.slopes_
        return np.subtract(X, effect, out=effect)

    def _reference(self, groups: Array | None) -> Bools | None:
        if groups is None or not self.required_groups:
            return None
        labels = np.asarray(groups, dtype=str)
        present = np.unique(labels).tolist()
        return np.isin(labels, [match_name(typed, present) or "" for typed in self.required_groups])


class Confounds(_Regression):
    """Removes the effect of `columns`, as fitted on all training rows or on a `reference` group.

    Text columns are categories, and so are the numeric ones named in `categorical`.
    """

    def __init__(self, columns: Names, reference: Groups = (), categorical: Names = ()) -> None:
        self.categorical = as_list(categorical)
        self.required_covariates = as_list(as_list(columns) + self.categorical)
        self.required_groups = as_list(reference)
        if not self.required_covariates:
            raise InputError("'confounds' has no columns", 'Name some, as in `columns = ["age"]`.')

    def fit(
        self, X: Floats, y: object = None, *, covariates: Covariates, groups: Array | None = None
    ) -> Self:
        self._regress(X, covariates, self.required_covariates, self._reference(groups))
        return self

    def transform(self, X: Floats, covariates: Covariates) -> Floats:
        return self._adjust(X, covariates)


class Deviation(_Regression):
    """How many SDs a value lies from what the `reference` group has at the same age and sex.

    The reference is the contrast's last class unless named. `columns` replaces age and sex.
    `absolute` drops the sign, for a disease that may push a value either way.
    """

    def __init__(
        self,
        reference: Groups = (),
        columns: Names | None = None,
        categorical: Names = (),
        absolute: bool = False,
    ) -> None:
        self.categorical = as_list(categorical)
        self.required_covariates = as_list(as_list(columns or ()) + self.categorical)
        self.optional_covariates = ["age", "sex"] if columns is None else []
        self.required_groups = as_list(reference)
        self.absolute = absolute

    def fit(
        self, X: Floats, y: Ints, *, covariates: Covariates, groups: Array | None = None
    ) -> Self:
        present = [name for name in self.optional_covariates if name in covariates]
        # A continuous target has no last class, so all of its rows are the reference.
        last_class = np.asarray(y) == 0 if np.asarray(y).dtype.kind != "f" else None
        reference = self._reference(groups) if self.required_groups else last_class
        names = present + self.required_covariates
        rows, design, rank = self._regress(X, covariates, names, reference)
        self.centre_: Floats = rows.mean(axis=0)
        residual = rows - self.centre_ - design @ self.slopes_
        self.scale_: Floats = np.sqrt((residual**2).sum(axis=0) / max(len(rows) - rank - 1, 1))
        constant = is_rounding(self.scale_, self.centre_)
        self.scale_[constant] = ZScore().fit(X[:, constant]).scale_
        return self

    def transform(self, X: Floats, covariates: Covariates) -> Floats:
        deviation = (self._adjust(X, covariates) - self.centre_) / self.scale_
        return np.abs(deviation) if self.absolute else deviation
