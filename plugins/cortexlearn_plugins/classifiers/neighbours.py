"""k nearest neighbours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge

from cortexlearn import Floats, Ints, Subsets, Sweep, Swept
from cortexlearn_plugins.common.sweeping import as_scores, subset_sums

_BLOCK = 500_000  # distances held at once


def knn(
    *, n_neighbors: Annotated[int, Ge(1)] = 5, weights: Literal["uniform", "distance"] = "uniform"
) -> Any:
    """scikit-learn's `KNeighborsClassifier`, with Euclidean distance."""
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(n_neighbors=n_neighbors, weights=weights)


def capacity(setting: Mapping[str, Any], rows: int, classes: int) -> int | None:
    return 0 if setting["n_neighbors"] > rows else None


def sweep(request: Sweep) -> Swept:
    """Running sums of distances, with one ordering for every k.

    Where the k-th neighbour ties with one of another class, the answer depends on how the
    neighbours were searched, so that fit is left to scikit-learn.
    """
    scores, n, subsets = request.blank(), len(request.y), request.subsets
    most = min(n, max(setting["n_neighbors"] for setting in request.settings) + 4)
    centre = request.X.mean(axis=0)
    X, X_test = request.X - centre, request.X_test - centre
    # Distances closer than their own rounding, here or in scikit-learn, count as tied.
    noise = 1e-13 * subset_sums((request.X**2).max(axis=0), subsets)[:, None, None]
    rows = max(1, _BLOCK // n)
    for start in range(0, len(X_test), rows):
        nearest, distances = _nearest(X, X_test[start : start + rows], subsets, most)
        labels = request.y[nearest]
        tied = np.diff(distances, axis=-1) <= noise
        unclear = _in_mixed_tie(tied, labels, open_ended=most < n)
        members = labels[..., None] == np.arange(request.n_classes)
        closeness = 1 / np.sqrt(np.maximum(distances, 1e-300))[..., None]
        votes = {
            weights: np.cumsum(members * closeness if weights == "distance" else members, axis=2)
            for weights in {setting["weights"] for setting in request.settings}
        }
        for place, setting in enumerate(request.settings):
            if (last := setting["n_neighbors"] - 1) >= n:
                continue
            counted = votes[setting["weights"]][:, :, last]
            answer = as_scores(counted / counted.sum(axis=-1, keepdims=True))
            answer[unclear[..., last]] = np.nan
            if setting["weights"] == "distance":
                answer[distances[..., 0] <= 1e6 * noise[..., 0]] = np.nan
            scores[:, place, start : start + rows] = answer
    return Swept(scores)


def _nearest(X: Floats, X_test: Floats, subsets: Subsets, most: int) -> tuple[Ints, Floats]:
    """The nearest training rows and their squared distances, as (subsets, rows, most)."""
    shape = (len(subsets), len(X_test), most)
    nearest, distances = np.empty(shape, dtype=np.int64), np.empty(shape)
    running, done = np.zeros((len(X_test), len(X))), 0
    rows, squares, test_squares = np.arange(len(X_test))[:, None], X**2, X_test**2

    def between(columns: Any) -> Floats:
        part = -2 * X_test[:, columns] @ X[:, columns].T
        part += squares[:, columns].sum(axis=1)
        part += test_squares[:, columns].sum(axis=1)[:, None]
        return np.asarray(part)

    for index, (size, extra) in enumerate(zip(subsets.shared, subsets.extra, strict=True)):
        if size > done:
            running += between(slice(done, size))
            done = size
        total = running + between(extra) if len(extra) else running
        nearest[index] = np.argpartition(total, most - 1, axis=1)[:, :most]
        distances[index] = total[rows, nearest[index]]
    order = np.argsort(distances, axis=-1)
    return np.take_along_axis(nearest, order, -1), np.take_along_axis(distances, order, -1)


def _in_mixed_tie(tied: Any, labels: Ints, open_ended: bool) -> Any:
    """For each k, whether the cut after it falls in a run of tied rows of differing class."""
    mixed = tied & (labels[..., 1:] != labels[..., :-1])
    if open_ended:  # a run that reaches the end may go on to any class
        mixed[..., -1] = tied[..., -1]
    cuts = tied.shape[-1]
    for cut in range(1, cuts):
        mixed[..., cut] |= tied[..., cut] & mixed[..., cut - 1]
    for cut in range(cuts - 2, -1, -1):
        mixed[..., cut] |= tied[..., cut] & mixed[..., cut + 1]
    return np.concatenate([mixed, np.zeros_like(labels[..., :1], dtype=bool)], axis=-1)
