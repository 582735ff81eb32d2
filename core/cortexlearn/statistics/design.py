"""Covariates as the columns of a regression. Steps, group maps and norms all code them so."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.errors import InputError

Terms: TypeAlias = dict[str, dict[str, Any]]
"""By covariate: the `mean` and `sd` of a number, or the `levels` of a category and their `mean`."""

_CODED = re.compile(r"(.*[\W_])?(site|scanner|centre|center|batch)[\W_]?(id|code|no|number)?", re.I)


class CovariateTable:
    """Covariates by name, which can be coded as the columns of a regression.

    Parameters
    ----------
    columns : mapping of str to ndarray of shape (n_rows,)
        Floats with NaN, or text with ``""``, for missing values, as a preprocessor gets them.
    n_rows : int
        The number of rows, which is needed where there are no columns.

    Examples
    --------
    >>> import numpy as np
    >>> table = CovariateTable({"age": np.array([20.0, 40.0]), "sex": np.array(["F", "M"])}, 2)
    >>> table.design_matrix(table.learn_terms(["age", "sex"]))
    array([[-1. ,  0.5, -0.5],
           [ 1. , -0.5,  0.5]])
    """

    def __init__(self, columns: Mapping[str, Array], n_rows: int) -> None:
        self._columns, self._n_rows = columns, n_rows

    def numbers(self, name: str) -> Floats:
        """Give a numeric covariate.

        Parameters
        ----------
        name : str
            The covariate.

        Returns
        -------
        ndarray of shape (n_rows,)
            Its values, with NaN where they are missing.
        """
        values = self._column(name)
        if values.dtype.kind not in "biuf":
            raise InputError(
                f"the covariate '{name}' holds text where numbers are needed",
                "Give numbers, and leave a missing value empty.",
            )
        return np.where(np.isfinite(values), values, np.nan)

    def level_counts(self, name: str) -> dict[str, int]:
        """Count the categories of a covariate.

        Parameters
        ----------
        name : str
            The covariate.

        Returns
        -------
        dict of str to int
            The number of rows in each category that occurs, sorted by name.
        """
        levels = sorted({_level(value) for value in set(self._column(name).tolist())} - {""})
        counts = np.bincount(self.level_codes(name, levels) + 1)[1:]
        return dict(zip(levels, counts.tolist(), strict=True))

    def level_codes(self, name: str, levels: Sequence[str]) -> Ints:
        """Code a covariate as places in a list of categories.

        Parameters
        ----------
        name : str
            The covariate.
        levels : sequence of str
            The categories.

        Returns
        -------
        ndarray of shape (n_rows,)
            Each row's place in `levels`, or -1 if it is missing or not among them.
        """
        listed, places = self._column(name).tolist(), {level: i for i, level in enumerate(levels)}
        known = {value: places.get(_level(value), -1) for value in set(listed)}
        return np.array([known[value] for value in listed], dtype=np.int64)

    def learn_terms(self, names: Sequence[str], categorical: Collection[str] = ()) -> Terms:
        """Learn from these rows how to code some covariates.

        Parameters
        ----------
        names : sequence of str
            The covariates. One that does not vary in these rows is left out.
        categorical : collection of str, optional
            Those whose numbers are codes. A column named for a site or scanner always is.

        Returns
        -------
        dict
            Plain data, which a saved model can hold: by covariate, the ``mean`` and ``sd`` of a
            number, or the ``levels`` of a category and the ``mean`` of each.
        """
        terms: Terms = {}
        for name in names:
            values = self._column(name)
            if values.dtype.kind not in "biuf" or name in categorical or _CODED.fullmatch(name):
                if len(counts := self.level_counts(name)) > 1:
                    sizes = np.array([*counts.values()])
                    terms[name] = {"levels": list(counts), "mean": sizes / sizes.sum()}
            elif len(known := values[np.isfinite(values)]) and known.min() < known.max():
                terms[name] = {"mean": float(known.mean()), "sd": float(known.std())}
        return terms

    def design_matrix(self, terms: Terms) -> Floats:
        """Code the rows as centred columns: one for a number, and one for each category.

        Parameters
        ----------
        terms : dict
            What `learn_terms` gave, for these or for other rows.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            A missing value or an unknown category is 0, which is the average of the learnt rows.
        """
        parts = [np.empty((self._n_rows, 0))]
        for name, term in terms.items():
            if "levels" in term:
                code = self.level_codes(name, term["levels"])[:, None]
                parts.append(
                    ((code == np.arange(len(term["levels"]))) - term["mean"]) * (code >= 0)
                )
            else:
                standard = (self.numbers(name) - term["mean"]) / term["sd"]
                parts.append(np.where(np.isnan(standard), 0, standard)[:, None])
        return np.hstack(parts)

    def _column(self, name: str) -> Array:
        if name not in self._columns:
            raise InputError(
                f"the covariate '{name}' is absent", "Add it to the participants table."
            )
        return np.asarray(self._columns[name])


def _level(value: object) -> str:
    if isinstance(value, float):  # so that site 3 is the same site as a number and as text
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value)


def linear_spline(values: Floats) -> Floats:
    """A number as columns that can follow a curve: straight pieces between its quantiles.

    There are more pieces for more rows, and none if the number is constant. A missing value is 0.
    """
    known = values[np.isfinite(values)]
    count = min(max(round(len(known) ** (1 / 3)), 3), 10)
    if len(knots := np.unique(np.quantile(known, np.linspace(0, 1, count)))) < 2:
        return np.empty((len(values), 0))
    return np.nan_to_num(np.column_stack([np.interp(values, knots, y) for y in np.eye(len(knots))]))
