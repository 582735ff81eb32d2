from typing import Annotated

import numpy as np
from annotated_types import Ge


def mrmr(X, y, *, most: Annotated[int, Ge(1)] = 50):
    """Picks features one by one, each by its F over its mean correlation with those picked.

    Features beyond the first `most` are ruled out, and so are constant ones.
    """
    left = np.ptp(X, axis=0) > 0
    centred = X - X.mean(axis=0)
    unit = centred / np.where(left, np.linalg.norm(centred, axis=0), 1)
    between = sum(unit[y == label].sum(axis=0) ** 2 / np.sum(y == label) for label in np.unique(y))
    relevance = between / np.maximum(1 - between, 1e-12)  # F, but for a constant factor
    redundancy = np.zeros(X.shape[1])
    scores = np.full(X.shape[1], -np.inf)
    for score in range(min(most, left.sum()), 0, -1):
        best = np.argmax(np.where(left, relevance / np.maximum(redundancy, 1e-3), -1))
        scores[best], left[best] = score, False
        redundancy += np.abs(unit.T @ unit[:, best])
    return scores
