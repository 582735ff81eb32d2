"""The columns that a saved model reads, with what it knows of their training values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from cortexlearn._utils.arrays import Bools, Floats, Ints
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.blocks import RegionBlock
from cortexlearn.dataset.columns import group_labels, person_codes, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import FeatureSet
from cortexlearn.model_selection.preprocessing import broadened_medians
from cortexlearn.persistence.models.cohort_rules import common_levels
from cortexlearn.persistence.models.plausibility import Handedness, Plausibility
from cortexlearn.persistence.models.scanners import Baseline, role_values, sites_of
from cortexlearn.persistence.models.signatures import MOST_MEASURES, Signatures

_ROWS, _ROWS_A_CELL = 1500, 50


class Inputs(Stored):
    """A feature set and its covariates. No number in it is one person's value.

    The checks are of the `measures`, and each is None or empty where it could not be made.
    """

    features: list[Feature]
    blocks: dict[str, int]  # how many of the features each block gives, in order
    covariates: dict[str, str] = {}  # the columns, by the names that steps use
    fill: StoredArray  # what stands in for each missing feature
    ranges: dict[str, tuple[float, float]] = {}  # of the age and other numbers about the person
    sites: list[str] | None = None
    healthy: str | None = None  # the group that local controls stand for, if the study says so
    plausibility: Plausibility | None = None
    baseline: Baseline | None = None
    signatures: list[Signatures] = []

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        checks_fit = not self.plausibility or len(self.plausibility.centre) == len(self.measures)
        if self.fill.shape != (len(self.features),) or not checks_fit:
            raise ValueError("its features and their typical values differ in number")
        return self

    @classmethod
    def fit(
        cls,
        chosen: FeatureSet,
        dataset: Dataset,
        rows: Ints,
        covariates: Mapping[str, str],
        healthy: str | None = None,
    ) -> Self:
        """Describe a feature set on which `rows` of the dataset were fitted."""
        is_measure, person = _is_measure(chosen.features), person_codes(dataset)
        measures = [f for f, own in zip(chosen.features, is_measure, strict=True) if own]
        X = chosen.X if is_measure.all() else chosen.X[:, is_measure]
        measured = np.flatnonzero(~np.isnan(X).all(axis=1))
        trained = np.intersect1d(rows, measured)
        fill = broadened_medians(chosen.X[_sample(rows[chosen.measured[rows]], dataset)])
        clinical = [f.name for f in chosen.features if f.name == f.measure]
        numbers = {
            name: values[rows]
            for name in filter(None, [dataset.age, *covariates.values(), *clinical])
            if name not in (dataset.sex, dataset.site)
            and (values := values_of(dataset, name)).dtype.kind == "f"
        }
        plausibility = baseline = sites = None
        if len(trained):
            some = _sample(measured, dataset)
            handedness = Handedness.fit(X[some], measures, group_labels(dataset)[some])
            plausibility = Plausibility.fit(
                X[_sample(trained, dataset)], fill[is_measure], handedness
            )
            family = pd.factorize(np.array([str(f.measure) for f in measures]))[0]
            baseline = Baseline.fit(X[some], family, role_values(dataset, some), person[some])
            sites = common_levels(sites_of(dataset)[trained], person[trained])
        return cls(
            features=list(chosen.features),
            blocks={name: span.stop - span.start for name, span in chosen.blocks.items()},
            covariates=dict(covariates),
            fill=fill,
            ranges={name: span for name, own in numbers.items() if (span := training_range(own))},
            sites=sites or None,
            healthy=healthy,
            plausibility=plausibility,
            baseline=baseline,
            signatures=_signatures(X, measures, dataset, rows),
        )

    @cached_property
    def is_measure(self) -> Bools:
        """Which features come from the scan, and not from the clinic."""
        return _is_measure(self.features)

    @cached_property
    def measures(self) -> list[Feature]:
        return [feature for feature, own in zip(self.features, self.is_measure, strict=True) if own]

    @property
    def spans(self) -> dict[str, slice]:
        """The columns of each block."""
        ends = np.cumsum(list(self.blocks.values())).tolist()
        return {
            name: slice(end - n, end)
            for (name, n), end in zip(self.blocks.items(), ends, strict=True)
        }

    @property
    def names(self) -> set[str]:
        """The blocks and the participants' columns that are read, for `CohortRules.of`."""
        clinical = (f.measure or f.name for f in self.features if f.role == "covariate")
        return {*self.blocks, *self.covariates.values(), *clinical}


def _is_measure(features: Sequence[Feature]) -> Bools:
    return np.array([feature.role != "covariate" for feature in features], dtype=bool)


def _sample(rows: Ints, dataset: Dataset) -> Ints:
    """Of a large cohort, enough rows to describe it, with some of every group at every site."""
    cells = [group_labels(dataset)[rows], sites_of(dataset)[rows]]
    place = pd.Series(rows).groupby(cells).cumcount().to_numpy()
    return np.asarray(rows[(place < _ROWS_A_CELL) | (place % max(len(rows) // _ROWS, 1) == 0)])


def training_range(values: Floats) -> tuple[float, float] | None:
    """The range of the values, widened by what a sample misses, and rounded outwards."""
    known = values[~np.isnan(values)]
    if len(np.unique(known)) < 2:
        return None
    width = np.ptp(known)
    margin, step = width * max(0.025, 5 / len(known)), 10 ** np.floor(np.log10(width / 10))
    low, high = np.floor((known.min() - margin) / step), np.ceil((known.max() + margin) / step)
    return float(low * step), float(high * step)


def _signatures(
    X: Floats, measures: Sequence[Feature], dataset: Dataset, rows: Ints
) -> list[Signatures]:
    """People are told apart by all the regions of the table, if the model uses few of them."""
    regions = [dataset.table.features[name] for name in dataset.table.named("region")]
    sets = [(X, measures)]
    if len(regions) > 1.5 * len(measures):
        sets.append((RegionBlock(dataset.table).values(regions), regions))
    found, person = [], person_codes(dataset)
    for values, features in sets:
        some = slice(None, None, len(features) // MOST_MEASURES + 1)
        if len(own := rows[~np.isnan(values[rows]).all(axis=1)]):
            likeness = values is sets[-1][0]
            found.append(
                Signatures.fit(values[own, some], features[some], person[own], likeness=likeness)
            )
    return [signatures for signatures in found if signatures]
