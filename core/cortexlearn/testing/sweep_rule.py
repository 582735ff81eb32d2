"""The rule that an estimator's sweep gives what its plain fits give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from cortexlearn._utils.arrays import Floats
from cortexlearn.model_selection.estimators import FoldData, linear_scores, plain_fit
from cortexlearn.plugin.sweep import Subsets, count_classes
from cortexlearn.study.methods import capacity
from cortexlearn.testing.rules import NotChecked, Rule, alike, require
from cortexlearn.testing.trials import EstimatorTrial

_TOLERANCE = 5e-3  # of the largest score: above what solvers leave at their default tolerances
_MOST_SETTINGS = 24
_MOST_RANDOM_SETTINGS = 3
_SEEDS = 8


@dataclass
class _Request:
    """One request to a sweep, and the plain fits that it stands for."""

    trial: EstimatorTrial
    fold: FoldData
    subsets: Subsets
    settings: Sequence[Mapping[str, Any]]
    _answers: dict[int, Floats] = field(default_factory=dict)

    def _shuffled(self, seed: int) -> FoldData:
        """Row order is part of the draw, since it can decide ties and local optima."""
        rows = np.random.default_rng(seed).permutation(len(self.fold.y))
        return replace(self.fold, X=self.fold.X[rows], y=self.fold.y[rows], seed=seed)

    def swept(self, seed: int) -> Floats:
        if seed not in self._answers:
            fold = self._shuffled(seed)
            self._answers[seed] = self.trial.swept(fold, self.subsets, self.settings)[0]
        return self._answers[seed]

    def plain(self, cell: tuple[int, int], seed: int) -> Floats:
        fold = self._shuffled(seed).take(self.subsets[cell[0]])
        return plain_fit(self.trial.entry.component, self.settings[cell[1]], fold)[0]

    def answered(self) -> Iterator[tuple[int, int]]:
        """The (subset, setting) pairs that exist, and that the sweep did not decline."""
        rows, classes = len(self.fold.y), count_classes(self.fold.y)
        for cell in product(range(len(self.subsets)), range(len(self.settings))):
            most = capacity(self.trial.entry.component, self.settings[cell[1]], rows, classes)
            if self.subsets.sizes[cell[0]] <= most and np.isfinite(self.swept(0)[cell]).all():
                yield cell

    def describe(self, cell: tuple[int, int]) -> str:
        tuned = self.trial.method.tuned(self.settings[cell[1]]) or "default options"
        columns = self.subsets[cell[0]].tolist()
        classes = f", {count_classes(self.fold.y)} classes" * bool(self.trial.classes)
        return f"with {tuned}{classes} and columns {columns}"


def _requests(trial: EstimatorTrial) -> list[_Request]:
    grid = trial.method.grid
    chosen = np.random.default_rng(0).permutation(len(grid))[:_MOST_SETTINGS]
    settings = [grid[place] for place in sorted(chosen)]
    prefixes = Subsets.prefixes([1, 5, 12])
    search_step = Subsets(np.array([2, 2]), np.array([[4], [9]]))
    cases = [(trial.classes, prefixes), (trial.classes, search_step), (3, prefixes)]
    return [
        _Request(trial, trial.fold(classes=classes, planted=0), subsets, settings)
        for classes, subsets in cases[: 3 if trial.classes else 2]
    ]


def _equals_plain_fits(trial: EstimatorTrial) -> None:
    from sklearn.exceptions import ConvergenceWarning

    cells = [(request, cell) for request in _requests(trial) for cell in request.answered()]
    compared = False
    random_settings: set[int] = set()
    for place in np.random.default_rng(0).permutation(len(cells)):
        request, cell = cells[place]
        if cell[1] in random_settings:
            continue
        try:
            if _compare(request, cell, len(random_settings) < _MOST_RANDOM_SETTINGS):
                random_settings.add(cell[1])
        except ConvergenceWarning:  # a plain fit that stopped early is no standard
            continue
        compared = True
    if not compared:
        raise NotChecked("the sweep answered no fit that converges as a plain one")
    _check_weights(trial)


def _compare(request: _Request, cell: tuple[int, int], thorough: bool) -> bool:
    """Check one fit, and say whether it is random. Only `thorough` compares a random one."""
    plain, swept = [request.plain(cell, 0)], request.swept(0)[cell]
    if _agree(plain[0], swept, request.trial.classes):
        return False
    plain.append(request.plain(cell, 1))
    if not thorough and not alike(plain[0], plain[1], _TOLERANCE):
        return True
    plain += [request.plain(cell, seed) for seed in range(2, _SEEDS)]
    samples = np.array([plain, [request.swept(seed)[cell] for seed in range(_SEEDS)]])
    gap = np.abs(samples[0].mean(axis=0) - samples[1].mean(axis=0)).max()
    require(
        not _told_apart(samples.reshape(2 * _SEEDS, -1)),
        f"{request.describe(cell)}, its scores differ from a plain fit's by up to {gap:.3g}",
    )
    return True


def _agree(plain: Floats, swept: Floats, classes: int) -> bool:
    """A classifier that is only an intercept may differ in that, which solvers leave loose."""
    flat = (np.ptp(plain, axis=0) < 1e-6) & bool(classes)
    return alike(plain, swept + flat * (plain - swept).mean(axis=0), _TOLERANCE)


def _told_apart(samples: Floats) -> bool:
    """Whether the first and second half of the rows are further apart than any other halves.

    This is the exact permutation test of the energy distance. Halves of eight from one
    distribution fail it once in 6,435 times, and two fixed answers that differ always do.
    """
    count = len(samples)
    halves = [(0, *rest) for rest in combinations(range(1, count), count // 2 - 1)]
    signs = np.full((len(halves), count), -1.0)
    np.put_along_axis(signs, np.array(halves), 1.0, axis=1)
    energy = -((signs @ cdist(samples, samples)) * signs).sum(axis=1)
    return bool(energy[0] > energy[1:].max() * (1 + 1e-9))


def _check_weights(trial: EstimatorTrial) -> None:
    """Saved models predict from the weights, so they must give the scores."""
    for classes, setting in product(trial.class_counts, trial.method.grid[:_MOST_SETTINGS]):
        fold = trial.fold(classes=classes, width=5)
        scores, weights = trial.swept(fold, Subsets.prefixes([5]), [setting], explain=True)
        if weights is not None and np.isfinite(scores).all():
            same = alike(scores[0, 0], linear_scores(weights, fold.X_test), _TOLERANCE)
            require(same, "the weights that it gives under `explain` do not give its scores")


SWEEP_RULE = Rule(
    "sweep-equals-fits",
    _equals_plain_fits,
    "Make the sweep give the scores of plain fits, or leave NaN where it cannot.",
)
