"""Linear discriminant analysis."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from cortexlearn import Floats, Subsets, Sweep, Swept
from cortexlearn_plugins.common.sweeping import grouped, selections
from cortexlearn_plugins.common.weighting import ClassWeight, class_priors, sklearn_priors
from cortexlearn_plugins.kernels.covariance import Classes, Shrunk, Unshrunk

_BATCH = 500_000  # weights held at once, for each class


def lda(
    *,
    solver: Literal["svd", "lsqr", "eigen"] = "svd",
    shrinkage: Literal["none", "auto"] | Annotated[float, Interval(gt=0, le=1)] = "none",
    class_weight: ClassWeight = "balanced",
    n_classes: int = 2,
) -> Any:
    """scikit-learn's `LinearDiscriminantAnalysis`. `shrinkage = "auto"` is Ledoit and Wolf's.

    Balanced class weights are equal priors.
    """
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(
        solver=solver,
        shrinkage=None if shrinkage == "none" else shrinkage,
        priors=sklearn_priors(class_weight, n_classes),
    )


def capacity(setting: Mapping[str, Any], rows: int, classes: int) -> int | None:
    """svd cannot shrink; unshrunk, the others need a covariance that can be inverted."""
    if setting["solver"] == "svd":
        return None if setting["shrinkage"] == "none" else 0
    return rows - classes if setting["shrinkage"] == "none" else None


def sweep(request: Sweep) -> Swept:
    """Subsets are answered in batches, as weights on all columns that are zero outside each."""
    blank, weights = request.blank(), None
    scores = blank.reshape(*blank.shape[:3], -1)
    classes, every = Classes.of(request.X, request.y), request.subsets
    step = max(1, _BATCH // request.X.shape[1])
    for group in grouped(
        request, lambda s: (s["solver"] == "svd", s["shrinkage"], s["class_weight"])
    ):
        setting = request.settings[group[0]]
        priors, svd = class_priors(request.y, setting["class_weight"]), setting["solver"] == "svd"
        centre = priors @ classes.means * svd
        means = classes.means - centre
        inverse: Unshrunk | Shrunk
        if setting["shrinkage"] == "none":
            inverse = Unshrunk(classes, class_priors(request.y, "none") if svd else priors)
        else:
            inverse = Shrunk(classes, priors, setting["shrinkage"])
        most = capacity(setting, len(request.y), request.n_classes)
        for batch in (slice(start, start + step) for start in range(0, len(every), step)):
            slopes = _slopes(inverse, Subsets(every.shared[batch], every.extra[batch]), means, most)
            offsets = np.log(priors) - (slopes * (means / 2 + centre)).sum(axis=-1)
            if request.n_classes == 2:
                slopes, offsets = np.diff(slopes, axis=1), np.diff(offsets, axis=1)
            answers = np.tensordot(slopes, request.X_test.T, 1) + offsets[..., None]
            scores[batch, group] = answers.swapaxes(1, 2)[:, None]
        if request.explain and np.isfinite(offsets).all():
            weights = np.column_stack([slopes[0][:, every[0]], offsets[0]])
    return Swept(blank, weights)


def _slopes(
    inverse: Unshrunk | Shrunk, subsets: Subsets, means: Floats, most: int | None
) -> Floats:
    """(subsets, classes, columns), and NaN where a subset is left to scikit-learn."""
    slopes = np.full((len(subsets), *means.shape), np.nan)
    if isinstance(inverse, Unshrunk) and len(subsets) > 1:
        inverse.fill_nested(subsets, means, slopes)
    due = np.isnan(slopes[:, 0, 0]) & (subsets.sizes <= (np.inf if most is None else most))
    for index, columns in compress(enumerate(selections(subsets)), due):
        if (found := inverse(columns, means[:, columns])) is not None:
            slopes[index] = 0
            slopes[index][:, columns] = found
    return slopes
