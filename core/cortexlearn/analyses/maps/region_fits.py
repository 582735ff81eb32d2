"""The linear model of each regional feature, fitted to the people for whom it is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn.analyses.maps.corrections import significance
from cortexlearn.analyses.maps.design import Cohort, Design, Question, make_design, person_means
from cortexlearn.analyses.maps.linear_model import Fit, LinearModel, by_missing_rows, restrict
from cortexlearn.analyses.maps.stored import covariates_cell
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.surfaces.surface import is_extensive
from cortexlearn.statistics.significance import Z, t_margin


class _Part(NamedTuple):
    """Columns that share their covariates and their gaps, and so their model."""

    columns: Ints
    known: Bools
    model: LinearModel
    fit: Fit


@dataclass(frozen=True, eq=False)
class RegionFits:
    """`Y` has a row for each observation. It is NaN where a value or a covariate is missing."""

    features: Sequence[Feature]
    Y: Floats
    designs: Sequence[tuple[Design, Ints]]  # each with its columns; only their covariates differ

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        question: Question,
        features: Sequence[Feature],
        covariates: Sequence[str] | None,
    ) -> RegionFits:
        """With no `covariates` given, the defaults apply: for volumes and areas, head size too."""
        sized = np.array([covariates is None and _grows_with_head(f) for f in features])
        designs = []
        for head_size in np.unique(sized).tolist():
            names = (
                cohort.default_covariates(head_size=head_size) if covariates is None else covariates
            )
            designs.append(
                (make_design(cohort, question, names), np.flatnonzero(sized == head_size))
            )
        first = designs[0][0]
        X, features = cohort.regional(features, first.rows)
        Y = np.array(person_means(X[first.rows], first.observation))
        for design, columns in designs:
            Y[np.ix_(~design.complete, columns)] = np.nan
        return cls(features, Y, designs)

    @property
    def design(self) -> Design:
        """The design that has the most covariates."""
        return self.designs[-1][0]

    @cached_property
    def _parts(self) -> list[_Part]:
        return [
            _Part(own[places], known, model, model.fit(self.Y[np.ix_(known, own[places])]))
            for design, own in self.designs
            for known, places in by_missing_rows(self.Y[:, own])
            if (model := design.model(known))
        ]

    def adjusted_for(self) -> Array:
        """Each feature's covariates, as text."""
        names = np.empty(len(self.features), dtype=object)
        for design, columns in self.designs:
            names[columns] = covariates_cell(design.adjusted_for)
        return names

    def estimates(self) -> dict[str, Floats]:
        """Each feature's effect and effect size with their intervals, `t`, `df` and `p_value`.

        The effect size is Hedges' g for two groups, the partial correlation for a slope, and the
        partial eta squared for an F test, whose F is given as `t`.
        """
        found = np.full((6, len(self.features)), np.nan)
        effect, error, sd, t, df, p_value = found
        for columns, _, model, fit in self._parts:
            effect[columns], t[columns] = fit.effect, fit.t
            sd[columns], df[columns] = fit.sd, model.df
            error[columns] = fit.sd * abs(model.to_coefficients[0, 0])
            p_value[columns] = model.p_value(fit.statistic)
        terms, size_margin = self.design.tested.shape[1], np.nan
        if terms > 1:
            size, error = terms * t / (terms * t + df), error * np.nan
        elif self.design.slope is not None:
            size = t / np.sqrt(t**2 + df)
        else:
            size = (1 - 3 / (4 * df - 1)) * effect / sd
            size_margin = Z * np.sqrt((error / sd) ** 2 + size**2 / (2 * df))
        margin = t_margin(error, df)
        return {
            "effect": effect,
            "effect_low": effect - margin,
            "effect_high": effect + margin,
            "effect_size": size,
            "effect_size_low": size - size_margin,
            "effect_size_high": size + size_margin,
            "t": t,
            "df": df,
            "p_value": p_value,
        }

    def maxima(self, permutations: Ints) -> Floats:
        """For each permutation, -log of the smallest p value of any feature.

        Features with different gaps have different degrees of freedom, so t would not compare.
        """
        smallest = np.ones(len(permutations))
        for columns, known, model, fit in self._parts:
            weights = model.permuted_weights(
                restrict(permutations, known), self.design.blocks[known]
            )
            statistics = model.permuted_statistics(
                weights, self.Y[np.ix_(known, columns)], fit.scale
            )
            smallest = np.minimum(smallest, model.p_value(np.abs(statistics).max(axis=1)))
        return significance(smallest)


def _grows_with_head(feature: Feature) -> bool:
    return (
        feature.unit == "mm^3"
        or feature.measure == "subcortical"
        or is_extensive(feature.measure or "")
    )
