"""Trees as plain arrays, for saved models.

They hold no counts, so a leaf of one person looks like a leaf of fifty. A cut lies midway between
two people's values, and the cuts of a forest could be solved for those values. So each is moved to
a grid that depends only on its column's mean and SD.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from cortexlearn import Array, Floats, Ints

_STEPS_PER_SD = 32
_BLOCK = 1_000_000  # pairs of a row and a tree that are followed at once


def saved_trees(
    X: Floats, roots: Ints, columns: Ints, cuts: Floats, children: Array, scores: Floats
) -> dict[str, Any]:
    """Parameters for `apply`, from arrays with an entry for each node.

    `children` is (nodes, 2): where rows at or below the cut go, then the others. A leaf has -1.
    """
    leaf = children[:, 0] < 0
    columns = np.where(leaf, 0, columns)
    centre, step = X.mean(axis=0)[columns], (X.std(axis=0)[columns] + 1e-100) / _STEPS_PER_SD
    cuts = centre + step * (np.floor(np.where(leaf, 0, cuts - centre) / step) + 0.5)
    scores = scores.copy()
    cuts[leaf] = scores[~leaf] = 0  # the shares of an inner node would tell its counts
    return {
        "roots": roots,
        "columns": columns,
        "cuts": cuts,
        "children": children,
        "scores": scores,
    }


def apply(parameters: dict[str, Any], X: Floats) -> Floats:
    """The mean score of the leaves that each row reaches."""
    roots, children = parameters["roots"], parameters["children"]
    if ((children >= 0) & (children <= np.arange(len(children))[:, None])).any():
        raise ValueError("a node of a tree leads back to an earlier one")
    answers = []
    for part in np.array_split(X, 1 + len(X) * len(roots) // _BLOCK):
        nodes = np.tile(roots, len(part))
        moving = np.arange(len(nodes))
        while len(moving := moving[children[nodes[moving], 0] >= 0]):
            at = nodes[moving]
            above = part[moving // len(roots), parameters["columns"][at]] > parameters["cuts"][at]
            nodes[moving] = children[at, above * 1]
        answers.append(parameters["scores"][nodes.reshape(-1, len(roots))].mean(axis=1))
    return np.concatenate(answers)
