"""Moving a map from one mesh to another through their registered spheres.

The method is FreeSurfer's `nnfr`: nearest neighbours, forward and reverse.
"""

from __future__ import annotations

import numpy as np

from cortexlearn._utils.arrays import Array


def link_spheres(source: Array, target: Array) -> Array:
    """Pairs of a source and a target vertex, of shape (2, pairs), that leave no vertex out.

    Each target takes its nearest source. Each source that none took joins its nearest target.
    """
    from scipy.spatial import KDTree

    source, target = (p / np.linalg.norm(p, axis=1).mean() for p in (source, target))
    taken = KDTree(source, balanced_tree=False).query(target)[1]
    rest = np.flatnonzero(np.bincount(taken, minlength=len(source)) == 0)
    joined = KDTree(target, balanced_tree=False).query(source[rest])[1]
    return np.array([np.r_[taken, rest], np.r_[np.arange(len(target)), joined]], dtype=np.int32)


def resample(values: Array, links: Array, *, keep_total: bool) -> Array:
    """Each target's mean of the sources that it is linked to.

    With `keep_total`, for areas and volumes, each source is shared out among its targets instead.
    """
    sources, targets = links
    if keep_total:
        return np.bincount(targets, (values / np.bincount(sources))[sources])
    return np.asarray(np.bincount(targets, values[sources]) / np.bincount(targets))
