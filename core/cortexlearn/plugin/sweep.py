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
    """Sets of columns. Set `i` is the first `shared[i]` columns, then the columns `extra[i]`.

    `shared` never falls, so a sweep can keep running sums over the leading columns and never
    has to subtract one. Prefixes of a ranking have no extra columns, and a forward search has one.
    """

    shared: Ints  # (sets,)
    extra: Ints  # (sets, width)

    @classmethod
    def prefixes(cls, sizes: Sequence[int] | Ints) -> Subsets:
        """The first `size` columns, for each of the rising `sizes`."""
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
    """A request for one fit for every subset and setting. Held-out labels are not in it."""

    X: Floats  # (training rows, columns)
    y: Array  # (training rows,): integers that hold every class 0..c-1, or else floats
    X_test: Floats  # (held-out rows, columns)
    subsets: Subsets
    settings: Sequence[Mapping[str, Any]]  # parameters of the target, with defaults filled in
    seed: int = 0
    explain: bool = False  # there is one subset and one setting, and its weights are wanted
    features: Sequence[Any] = ()  # a `Feature` for each column, where they are known
    sample_weight: Floats | None = None  # (training rows,): positive, with mean 1

    @property
    def n_classes(self) -> int:
        """The number of classes, c, or 0 for a continuous target."""
        return count_classes(self.y)

    def blank(self) -> Floats:
        """An array of the shape that `Swept.scores` must have, with no fit answered yet."""
        per_class = () if self.n_classes <= 2 else (self.n_classes,)
        shape = (len(self.subsets), len(self.settings), len(self.X_test), *per_class)
        return np.full(shape, np.nan)


class Swept(NamedTuple):
    """A sweep's answer.

    `scores` is (subsets, settings, held-out rows) for two classes, where above 0 means class 1.
    For more it has a last axis of classes, and the highest wins. A score is what the classifier's
    `decision_function` gives, or else `predict_proba`: for two classes, p1 - p0. A regressor's
    scores are its predictions, in the same shape as for two classes. Core makes a plain fit
    wherever a sweep leaves NaN, and counts infinity as a fit that did not converge.

    `weights` answers `explain` for a linear model: a row for each score, holding a weight for each
    column of the subset and then the intercept.
    """

    scores: Floats
    weights: Floats | None = None
