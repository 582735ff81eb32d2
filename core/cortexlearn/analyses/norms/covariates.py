"""The covariates that norms depend on, and their coding as the columns of a regression."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.columns import look_up, values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.persistence.models.scanners import role_values
from cortexlearn.statistics.design import CovariateTable

_HEAD_SIZES = ("eTIV", "sTIV")
_WAVES = np.arange(1, 9)


class Covariates(NamedTuple):
    """What norms depend on, with an entry for each scan. A missing one is NaN or ""."""

    age: Floats
    sex: Array
    head_size: Floats
    site: Array

    @classmethod
    def of(cls, count: int, **known: Any) -> Covariates:
        """From arrays or single values. Those that are left out are missing."""
        blank = {"age": np.nan, "sex": "", "head_size": np.nan, "site": ""}
        return cls(*(np.broadcast_to(known.get(name, blank[name]), count) for name in cls._fields))

    @classmethod
    def read(cls, dataset: Dataset, head_size: str | None) -> Covariates:
        """Those of a dataset's scans. `head_size` names a column, which it may lack."""
        known = role_values(dataset)
        if head_size and (size := _numbers(dataset, head_size)) is not None:
            known["head_size"] = size
        return cls.of(len(dataset.participants), **known)

    def take(self, rows: Array) -> Covariates:
        return Covariates(*(column[rows] for column in self))

    def table(self) -> CovariateTable:
        """Age by its root, as the young change fastest, and head size by its logarithm."""
        size = np.log(np.where(self.head_size > 0, self.head_size, np.nan))
        scaled = self._replace(age=np.sqrt(self.age.clip(min=0)), head_size=size)
        return CovariateTable(scaled._asdict(), len(size))


class Design(Stored):
    """How the covariates that vary in the reference group are coded."""

    terms: dict[str, dict[str, Any]]
    ages: tuple[float, float] | None  # the range of the curves

    @classmethod
    def fit(cls, covariates: Covariates, ages: tuple[float, float] | None) -> Self:
        names = [name for name in Covariates._fields if ages or name != "age"]
        terms = covariates.table().learn_terms(names)
        plain = {n: {k: np.asarray(v).tolist() for k, v in t.items()} for n, t in terms.items()}
        return cls(terms=plain, ages=ages if "age" in terms else None)

    @property
    def words(self) -> list[str]:
        """The covariates, as a sentence names them."""
        return [name.replace("_", " ") for name in self.terms]

    def blocks(self, covariates: Covariates) -> dict[str, Floats]:
        """The columns of each covariate. A missing or unknown value is a row of zeros."""
        table = covariates.table()
        blocks = {name: table.design_matrix({name: term}) for name, term in self.terms.items()}
        if "head_size" in blocks:  # a failed estimate must not carry a scan off the scale
            blocks["head_size"] = blocks["head_size"].clip(-4, 4)
        if self.ages:
            # A smoothing spline in its sine basis, where the ridge penalty is that on curvature.
            low, high = np.sqrt(np.clip(self.ages, 0, None))
            place = ((table.numbers("age") - low) / (high - low)).clip(0, 1)
            waves = np.sin(np.pi * np.outer(place, _WAVES)) / _WAVES**2
            middle = np.sin(np.pi * (self.terms["age"]["mean"] - low) / (high - low) * _WAVES)
            blocks["age"] = np.hstack([blocks["age"], np.nan_to_num(waves - middle / _WAVES**2)])
        return blocks

    def unknown(self, covariates: Covariates) -> Bools:
        """(scans, terms): which values are missing, or of a level that the reference lacks."""
        table = covariates.table()
        columns = [
            table.level_codes(name, term["levels"]) < 0
            if "levels" in term
            else np.isnan(table.numbers(name))
            for name, term in self.terms.items()
        ]
        return np.array(columns, dtype=bool).reshape(len(columns), len(covariates.age)).T

    def at_site(self, scans: Bools) -> Bools:
        """(scans, terms): true for the site of these scans."""
        return np.outer(scans, np.array([name == "site" for name in self.terms], dtype=bool))

    def site_rows(self, covariates: Covariates) -> Array:
        """Each scan's place among the sites. One that is unknown gets -1."""
        levels = self.terms.get("site", {}).get("levels", [])
        return covariates.table().level_codes("site", levels)


def head_size_column(dataset: Dataset) -> str | None:
    """The estimate of head size that most scans have, if there is one."""
    sizes = {name: _numbers(dataset, name) for name in _HEAD_SIZES}
    counts = {name: (size > 0).sum() for name, size in sizes.items() if size is not None}
    return max(counts, key=counts.__getitem__, default=None)


def _numbers(dataset: Dataset, name: str) -> Floats | None:
    column = look_up(dataset, name)
    return values if column and (values := values_of(dataset, column)).dtype.kind == "f" else None
