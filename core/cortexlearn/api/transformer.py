"""Any of cortex's selectors as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cortexlearn._utils.arrays import Bools
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.model_selection.estimators import FoldData
from cortexlearn.model_selection.rankings import rank
from cortexlearn.plugin.catalogue import entry_of
from cortexlearn.plugin.components import Selector
from cortexlearn.plugin.options import check_options
from cortexlearn.study.methods import SelectorMethod
from cortexlearn.study.settings import SearchSettings


class SelectFeatures(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the `k` features that one of cortex's selectors ranks best.

    Features that the selector rules out are never kept. A selector that does not rank keeps all
    the others, whatever `k` is.

    Parameters
    ----------
    selector : str or Selector
        The name of an installed selector, or a descriptor.
    k : int, default 10
        The number of features to keep.
    options : mapping, optional
        The selector's options, as under ``[selectors.NAME]`` in a study.
    random_state : int, RandomState or None, default 0
        The source of the selector's seed.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each feature's score. Higher is better.
    ranking_ : ndarray of shape (n_features,)
        Each feature's place, 1 being the best.
    support_ : ndarray of bool, of shape (n_features,)
        Whether each feature is kept.

    Examples
    --------
    >>> from cortexlearn import SelectFeatures
    >>> X = [[1.0, 0.1], [2.0, 0.2], [1.1, 5.1], [2.1, 5.2]]
    >>> SelectFeatures("ttest", k=1).fit(X, ["a", "a", "b", "b"]).get_support().tolist()
    [False, True]
    """

    def __init__(
        self,
        selector: str | Selector,
        k: int = 10,
        *,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.selector = selector
        self.k = k
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The measures, with no missing values.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        SelectFeatures
            This transformer, fitted.
        """
        if not isinstance(self.k, Integral) or self.k < 1:
            raise ValueError(f"k must be a whole number, 1 or more; got {self.k!r}")
        entry = entry_of(self.selector, "selector")
        options = check_options(entry.component, self.options or {})
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", force_writeable=True)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("a selector needs two classes or more, and y has one class")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        features = np.array([replace(describe_column(n), name=n) for n in names], dtype=object)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        view = FoldData(X, codes, X[:0], features, seed, "SelectFeatures.fit")
        ranking = rank(SelectorMethod(entry.name, entry, options, SearchSettings()), view)
        self.scores_, self.ranking_ = ranking.scores, np.argsort(ranking.order) + 1
        kept = ranking.pool[: self.k] if entry.component.ranks else ranking.pool
        self.support_: Bools = np.isin(np.arange(X.shape[1]), kept)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
