"""The sweep contract: held-out scores for many fits that differ by a few columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints


def count_classes(y: Array) -> int:
    """The number of classes in `y`, or 0 if it holds the floats of a continuous target."""
    return 0 if y.dtype.kind == "f" else int(y.max()) + 1


@dataclass(frozen=True)
class Subsets:
    """Sets of columns, each of which is some leading columns and then a few more.

    Iterating yields each set's column numbers. Prefixes of a ranking have no extra columns, and
    the steps of a forward search have one.

    Parameters
    ----------
    shared : ndarray of int, of shape (sets,)
        How many leading columns each set has. It never falls, so a sweep can keep running sums.
    extra : ndarray of int, of shape (sets, width)
        Each set's further columns.

    Examples
    --------
    >>> import numpy as np
    >>> [columns.tolist() for columns in Subsets(np.array([2, 2]), np.array([[4], [9]]))]
    [[0, 1, 4], [0, 1, 9]]
    """

    shared: Ints
    extra: Ints

    @classmethod
    def prefixes(cls, sizes: Sequence[int] | Ints) -> Subsets:
        """Make sets of leading columns.

        Parameters
        ----------
        sizes : sequence of int
            The number of columns in each set, in rising order.

        Returns
        -------
        Subsets
            A set for each size.
        """
        return cls(np.array(sizes, dtype=np.int64), np.empty((len(sizes), 0), dtype=np.int64))

    @property
    def sizes(self) -> Ints:
        """The number of columns in each set."""
        return self.shared + int(self.extra.shape[1])

    def __len__(self) -> int:
        return len(self.shared)

    def __getitem__(self, index: int) -> Ints:
        return np.concatenate([np.arange(self.shared[index]), self.extra[index]])

    def __iter__(self) -> Iterator[Ints]:
        return (self[index] for index in range(len(self)))


@dataclass(frozen=True)
class Sweep:
    """A request for one fit for every subset and setting. Held-out targets are not in it.

    Parameters
    ----------
    X : ndarray of shape (training rows, columns)
        The preprocessed training rows, with no missing value.
    y : ndarray of shape (training rows,)
        Integers that hold every class 0..c-1, or floats for a continuous target.
    X_test : ndarray of shape (held-out rows, columns)
        The rows to score.
    subsets : Subsets
        The columns of each fit.
    settings : sequence of mapping
        The parameters of each fit, with defaults filled in.
    seed : int, default=0
        For any random numbers.
    explain : bool, default=False
        Whether there is one subset and one setting, and a linear model's weights are wanted.
    features : sequence of Feature, optional
        One for each column, where they are known.
    sample_weight : ndarray of shape (training rows,), optional
        Positive weights with mean 1. Only an estimator with ``takes_sample_weight`` gets any.

    See Also
    --------
    Swept : The answer.

    Examples
    --------
    >>> import numpy as np
    >>> from cortexlearn import Subsets
    >>> X, y = np.eye(4), np.array([0, 0, 1, 1])
    >>> Sweep(X, y, X[:3], Subsets.prefixes([1, 4]), [{"C": 1.0}]).blank().shape
    (2, 1, 3)
    """

    X: Floats
    y: Array
    X_test: Floats
    subsets: Subsets
    settings: Sequence[Mapping[str, Any]]
    seed: int = 0
    explain: bool = False
    features: Sequence[Any] = ()
    sample_weight: Floats | None = None

    @property
    def n_classes(self) -> int:
        """The number of classes, c, or 0 for a continuous target."""
        return count_classes(self.y)

    def blank(self) -> Floats:
        """Make an array of scores in which no fit is answered yet.

        Returns
        -------
        ndarray
            NaN, in the shape that the scores of a `Swept` must have.
        """
        per_class = () if self.n_classes <= 2 else (self.n_classes,)
        shape = (len(self.subsets), len(self.settings), len(self.X_test), *per_class)
        return np.full(shape, np.nan)


class Swept(NamedTuple):
    """A sweep's answer.

    Parameters
    ----------
    scores : ndarray of shape (subsets, settings, held-out rows[, classes])
        What a classifier's ``decision_function`` gives, or else ``predict_proba``, or a regressor's
        predictions. For two classes there is one score, such as p1 - p0, and above 0 means class 1.
        Beyond two there is a last axis of classes, and the highest wins. cortex makes a plain fit
        wherever a sweep leaves NaN, and counts infinity as a fit that did not converge.
    weights : ndarray of shape (scores of a row, columns + 1), optional
        For a linear model under ``explain``: each column's weight, and then the intercept.

    See Also
    --------
    Sweep : The request.
    """

    scores: Floats
    weights: Floats | None = None
