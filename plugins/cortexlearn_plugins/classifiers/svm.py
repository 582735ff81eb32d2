"""Support vector machines."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt

from cortexlearn import Bools, Floats, Subsets, Sweep, Swept
from cortexlearn_plugins.common.sweeping import grouped, selections, subset_sums
from cortexlearn_plugins.common.weighting import ClassWeight, sklearn_weight
from cortexlearn_plugins.kernels import svm_paths
from cortexlearn_plugins.kernels.svm_kernels import KINDS, Kernel
from cortexlearn_plugins.kernels.svm_problems import (
    MAX_GRAM_ROWS,
    class_pairs,
    gram_pays,
    pair_problems,
)
from cortexlearn_plugins.kernels.svm_tall import TallProblem

_IGNORED = {
    "linear": ("gamma", "degree", "coef0"),
    "rbf": ("degree", "coef0"),
    "sigmoid": ("degree",),
    "poly": (),
}


def svm(
    *,
    kernel: Literal["linear", "rbf", "poly", "sigmoid"] = "rbf",
    C: Annotated[float, Gt(0)] = 1.0,
    gamma: Literal["scale", "auto"] | Annotated[float, Gt(0)] = "scale",
    degree: Annotated[int, Ge(1)] = 3,
    coef0: float = 0.0,
    class_weight: ClassWeight = "balanced",
) -> Any:
    """scikit-learn's `SVC`, run to convergence. More than two classes are fitted in pairs."""
    from sklearn.svm import SVC

    return SVC(
        kernel=kernel,
        C=C,
        gamma=gamma,
        degree=degree,
        coef0=coef0,
        class_weight=sklearn_weight(class_weight),
        tol=1e-6,
        max_iter=1_000_000,
        break_ties=True,
    )


def ignores(setting: Mapping[str, Any]) -> tuple[str, ...]:
    return _IGNORED[setting["kernel"]]


def sweep(request: Sweep) -> Swept:
    """One Gram matrix for each kernel serves every C and every pair of classes."""
    scores, weights = request.blank(), None
    named = {setting["gamma"] for setting in request.settings if setting["kernel"] != "linear"}
    gammas = {gamma: _gammas(request.X, request.subsets, gamma) for gamma in named}
    # On z-scores, `scale` and `auto` are the same kernel.
    alike = {
        gamma: tuple(np.log(each * request.subsets.sizes).round(12))
        for gamma, each in gammas.items()
    }

    def kernel_of(setting: Mapping[str, Any]) -> tuple[Any, ...]:
        resolved, idle = {**setting, "gamma": alike.get(setting["gamma"])}, ("C", *ignores(setting))
        return tuple(value for key, value in resolved.items() if key not in idle)

    for group in grouped(request, kernel_of):
        setting = request.settings[group[0]]
        asked = np.array([request.settings[place]["C"] for place in group], dtype=np.float64)
        costs, back = np.unique(asked, return_inverse=True)
        paired, weights = _fit_pairs(
            request, setting, costs, gammas.get(setting["gamma"], np.empty(0))
        )
        paired = paired.reshape(len(request.subsets), -1, len(costs), len(request.X_test))
        answers = _vote(paired, request.n_classes)
        if setting["kernel"] == "poly" and len(request.y) <= MAX_GRAM_ROWS:
            # Rounding hid the optimum, and libsvm, in single precision, would only take longer.
            answers = np.where(np.isnan(answers), np.inf, answers)
        scores[:, group] = answers[:, back]
    return Swept(scores, weights if request.n_classes == 2 else None)


def export(request: Sweep) -> dict[str, Any] | None:
    """The weights of each pair of classes. Other kernels need their support vectors."""
    y, setting, classes, weights = request.y, request.settings[0], request.n_classes, []
    if setting["kernel"] != "linear":
        return None
    for first, second in class_pairs(classes):
        rows = (y == first) | (y == second)
        # A pair alone would be balanced about its own mean size, not that of all the classes.
        factor = 2 / (classes * rows.mean()) if setting["class_weight"] == "balanced" else 1.0
        pair = replace(request, X=request.X[rows], y=1 * (y[rows] == second), X_test=request.X[:1])
        found = sweep(
            replace(pair, settings=[{**setting, "C": setting["C"] * factor}], explain=True)
        )
        if found.weights is None or not np.isfinite(found.scores).all():
            return None
        weights.append(found.weights[0])
    return {"classes": classes, "weights": np.array(weights)}


def apply(parameters: dict[str, Any], X: Floats) -> Floats:
    paired = parameters["weights"][:, :-1] @ X.T + parameters["weights"][:, -1:]
    return np.asarray(_vote(paired[None], parameters["classes"])[0])


def _fit_pairs(
    request: Sweep, setting: Mapping[str, Any], costs: Floats, gammas: Floats
) -> tuple[Floats, Floats | None]:
    """Scores as (subsets, pairs × costs, rows), and the weights if they are wanted."""
    subsets, n, linear = request.subsets, len(request.y), setting["kernel"] == "linear"
    signs, caps = pair_problems(request.y, setting["class_weight"])
    follows = np.tile(np.arange(len(costs)) > 0, len(signs))
    signs, caps = np.repeat(signs, len(costs), 0), (caps[:, None] * costs[:, None]).reshape(-1, n)
    width = max(subsets.shared[-1], subsets.extra.max(initial=0) + 1)
    X = np.vstack([request.X[:, :width], request.X_test[:, :width]])
    # Centring changes no distance and no linear score, and keeps digits on unscaled columns.
    centre = X[:n].mean(axis=0) * (setting["kernel"] in ("linear", "rbf"))
    X -= centre
    scores, weights = np.full((len(subsets), len(caps), len(X) - n), np.nan), None
    if n <= MAX_GRAM_ROWS and (not linear or gram_pays(n, int(subsets.sizes[-1]), len(subsets))):
        form = Kernel(
            KINDS.index(setting["kernel"]), gammas, float(setting["coef0"]), setting["degree"]
        )
        scores, beta = svm_paths.sweep(X.T.copy(), subsets, signs, caps, follows, form)
        if linear and request.explain:
            slopes = beta[0] @ X[:n, subsets[0]]
            weights = np.append(slopes, scores[0, 0, 0] - X[n, subsets[0]] @ slopes)
    if linear and np.isnan(scores[..., 0]).any():
        weights = _fill_in_tall(X, subsets, signs, caps, follows, scores)
    if weights is None or not request.explain:
        return scores, None
    weights[-1] -= centre[subsets[0]] @ weights[:-1]
    return scores, weights[None]


def _fill_in_tall(
    X: Floats, subsets: Subsets, signs: Floats, caps: Floats, follows: Bools, scores: Floats
) -> Floats | None:
    """Answer what the dual has not. X has the held-out rows last. Gives the last fit's weights."""
    n, last = signs.shape[1], None
    alphas, known = np.zeros_like(caps), np.zeros((len(caps), X.shape[1] + 1))
    for index, columns in enumerate(selections(subsets)):
        if subsets.sizes[index] > MAX_GRAM_ROWS:
            continue
        places, solved = np.append(subsets[index], -1), -2
        for q in np.flatnonzero(np.isnan(scores[index, :, 0])).tolist():
            if follows[q] and solved == q - 1:  # the fit at the C before is closest
                known[q] = known[q - 1]
                alphas[q] = np.minimum(alphas[q - 1] * caps[q].max() / caps[q - 1].max(), caps[q])
            else:
                problem = TallProblem(X[:n, columns], signs[q], caps[q] > 0)
            weights = known[q, places]
            if problem.solve(caps[q], weights, alphas[q]):
                scores[index, q] = X[n:, columns] @ weights[:-1] + weights[-1]
                known[q, places], last, solved = weights, weights, q
    return last


def _gammas(X: Floats, subsets: Subsets, gamma: str | float) -> Floats:
    sizes = subsets.sizes
    if gamma != "scale":
        return 1 / sizes if gamma == "auto" else np.full(len(sizes), float(gamma))
    means = X.mean(axis=0)
    means -= means[0]
    mean, square, within = subset_sums(np.array([means, means**2, X.var(axis=0)]), subsets) / sizes
    variance = within + square - mean**2
    return np.asarray(1 / np.where(variance > 0, sizes * variance, 1.0))


def _vote(paired: Floats, n_classes: int) -> Floats:
    """(subsets, pairs, costs, rows) to class scores as `SVC` makes them: votes, then margins."""
    if n_classes == 2:
        return paired[:, 0]
    first, second = np.eye(n_classes)[np.array(class_pairs(n_classes)).T]
    paired = np.moveaxis(paired, 1, -1)
    margins = paired @ (second - first)
    votes = (paired > 0) @ second + (paired <= 0) @ first
    return np.asarray(votes + margins / (3 * (np.abs(margins) + 1)))
