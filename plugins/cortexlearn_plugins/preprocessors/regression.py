"""Steps that take the linear effect of covariates out of each feature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np
from scipy import special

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
_DISPLACED = 0.5  # a difference between the reference and the rest, in the reference's SDs


def _shows_effect(X: Floats, design: Floats, tested: Bools) -> bool:
    """Whether the `tested` columns explain any feature: F tests, joined by Simes's rule at 1%."""
    X = X[:, np.ptp(X, axis=0) > 0]
    X = X - X.mean(axis=0)
    fits = [(part, *least_squares(part, X)) for part in (design, design[:, ~tested])]
    (left, rank), (without, lower) = ((((X - d @ b) ** 2).sum(axis=0), r) for d, b, r in fits)
    if rank == lower or (df := len(X) - rank - 1) < _SPARE_ROWS:
        return True  # there is no test, and the caller deals with too few rows
    p = np.sort(special.betainc(df / 2, (rank - lower) / 2, (left / (without + 1e-300)).clip(0, 1)))
    return bool((p * len(p) <= 0.01 * np.arange(1, len(p) + 1)).any())


class _Regression:
    required_covariates: list[str]
    required_groups: list[str]
    categorical: list[str]
    ranges_: Mapping[str, Sequence[float]] = {}  # of the numbers in the reference rows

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
        self.ranges_ = {}
        if reference is not None and not reference.all() and len(rows):
            self._keep_to_reference(rows, table, CovariateTable(covariates, len(X)), reference)
        design = table.design_matrix(self.terms_)
        # Measured from the first row, a constant feature has slopes of exactly 0.
        self.slopes_, rank = least_squares(design, rows - rows[:1])
        if reference is not None and len(rows) < rank + 1 + _SPARE_ROWS:
            return self._regress(X, covariates, names, None)
        return rows, design, rank

    def _keep_to_reference(
        self, X: Floats, own: CovariateTable, everyone: CovariateTable, reference: Bools
    ) -> None:
        """Note each number's range, and drop a covariate that could only be extrapolated.

        Where the other rows differ in a covariate, the error of its slope shifts them all alike,
        and a model would learn that shift. So the slope is used only if the reference shows it.
        """
        design = own.design_matrix(self.terms_)
        owner = np.repeat(list(self.terms_), [np.size(t["mean"]) for t in self.terms_.values()])
        shift = everyone.design_matrix(self.terms_)[~reference].mean(axis=0)
        for name in set(owner[np.abs(shift) > _DISPLACED * design.std(axis=0)].tolist()):
            if not _shows_effect(X, design, owner == name):
                del self.terms_[name]
        numbers = {name: own.numbers(name) for name, term in self.terms_.items() if "sd" in term}
        self.ranges_ = {n: [float(np.nanmin(v)), float(np.nanmax(v))] for n, v in numbers.items()}

    def _adjust(self, X: Floats, covariates: Covariates) -> Floats:
        table = CovariateTable(covariates, len(X))
        within = {name: table.numbers(name).clip(a, b) for name, (a, b) in self.ranges_.items()}
        covariates = {**covariates, **within}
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
