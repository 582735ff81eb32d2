"""The rules for components that are fitted: preprocessors, selectors and estimators."""

from __future__ import annotations

import pickle
from copy import deepcopy

import cloudpickle
import numpy as np

from cortexlearn.testing.cases import HELD_OUT, held_out_truth
from cortexlearn.testing.rules import Rule, alike, require
from cortexlearn.testing.trials import EstimatorTrial, SelectorTrial, Trial

_PLANTED = (1, 6, 10)
_LEAST_AUC, _LEAST_R2 = 0.8, 0.3


def _output(trial: Trial) -> None:
    require((trial.answer(trial.fold()) < np.inf).all(), "it gave infinite scores")


def _inputs_unchanged(trial: Trial) -> None:
    fold = trial.fold()
    before = deepcopy(fold)
    trial.answer(fold)
    if isinstance(trial, EstimatorTrial):  # a plain fit gets copies
        trial.build(fold).fit(fold.X, fold.y)
    for name in ("X", "y", "X_test"):
        require(np.array_equal(getattr(fold, name), getattr(before, name)), f"it changed {name}")


def _repeatable(trial: Trial) -> None:
    first = trial.answer(trial.fold())
    same = all(alike(first, trial.answer(trial.fold())) for _ in range(2))
    require(same, "the same data and seed gave different answers")


def _stateless(trial: Trial) -> None:
    first = trial.answer(trial.fold())
    trial.answer(trial.fold(1, width=7))
    other = trial.answer(trial.fold(2, planted=9))
    require(alike(first, trial.answer(trial.fold())), "its answer changed after other fits")
    if isinstance(trial, SelectorTrial) and trial.entry.component.ranks:
        require(not alike(first, other), "it gave the same scores for different data")
    if (built := trial.build(trial.fold())) is not None:
        require(built is not trial.build(trial.fold()), "the target gives the same object twice")
        reusing = trial.reusing(built)
        reusing.answer(trial.fold(2, planted=9))
        again = reusing.answer(trial.fold())
        require(alike(first, again), "a second `fit` of one object depends on the first")


def _constant_columns(trial: Trial) -> None:
    fold = trial.fold()
    for X in (fold.X, fold.X_test):
        X[:, [0, 7]] = 0, 2.5
    answer = trial.answer(fold)
    if isinstance(trial, SelectorTrial) and trial.entry.component.ranks:
        require(answer[[0, 7]].max() < answer.max(), "a constant column has the best score")


def _three_classes(trial: Trial) -> None:
    trial.answer(trial.fold(classes=3))


def _picklable(trial: Trial) -> None:
    trial.of(pickle.loads(cloudpickle.dumps(trial.entry))).answer(trial.fold())
    if (built := trial.build(trial.fold())) is not None:
        trial.reusing(built).answer(trial.fold())
        pickle.loads(cloudpickle.dumps(built))


def _rows_apart(trial: Trial) -> None:
    fold, half = trial.fold(), HELD_OUT // 2
    fold.X_test[half:] = fold.X_test[half:] * 2 + 1
    same = alike(trial.answer(trial.fold())[:half], trial.answer(fold)[:half], 1e-6)
    require(same, "a held-out row's answer depends on the other held-out rows")


def _ranks_planted(trial: SelectorTrial) -> None:
    for column in _PLANTED:
        scores = trial.answer(trial.fold(column, planted=column))
        require(scores[column] > -np.inf, "it ruled out the one feature that tells the target")
        place = int((scores >= scores[column]).sum())
        require(
            place <= 2 or not trial.entry.component.ranks,
            f"the one feature that tells the target came {place}th of {len(scores)}",
        )


def _learns_planted(trial: EstimatorTrial) -> None:
    fold, truth = trial.fold(width=3, planted=1), held_out_truth(trial.classes)
    scores, predicted = trial.plain(fold)
    if not trial.classes:
        explained = 1 - np.mean((scores - truth) ** 2) / truth.var()
        require(explained >= _LEAST_R2, f"its R² on a well-predicted target is {explained:.2f}")
        return
    auc = (1 + np.sign(scores[truth == 1, None] - scores[truth == 0]).mean()) / 2
    require(auc >= _LEAST_AUC, f"its AUC on well-parted classes is {auc:.2f}")
    require((predicted == truth).mean() > 0.5, "most of its predictions are wrong")


def _output_rule(mend: str) -> Rule:
    return Rule("output", _output, mend, basic=True)


_COMMON = [
    Rule("inputs-unchanged", _inputs_unchanged, "Work on a copy: `X = X - m`, not `X -= m`."),
    Rule(
        "repeatable",
        _repeatable,
        "Take a `seed` parameter and draw from `np.random.default_rng(seed)`. Keep nothing from "
        "one call to the next.",
    ),
    Rule(
        "stateless",
        _stateless,
        "Keep no state in globals, class attributes or default arguments, and start each `fit` "
        "afresh. What one fit has seen is held out from the next.",
    ),
    Rule(
        "constant-columns",
        _constant_columns,
        "Guard each division by a variance or a range, as in `var + 1e-12`.",
    ),
    Rule(
        "three-classes",
        _three_classes,
        "Allow y to hold 0..c-1 for any number c of classes.",
        only_classes=True,
    ),
    Rule(
        "picklable",
        _picklable,
        "Open files, locks and connections inside the call, since workers get a pickled copy.",
    ),
]
_ROWS_APART = Rule(
    "rows-apart",
    _rows_apart,
    "Learn means, scales and thresholds in `fit` alone, and only apply them afterwards.",
)

PREPROCESSOR_RULES = [
    _output_rule("`transform` must give finite numbers, in the shape (rows of X, features out)."),
    *_COMMON,
    _ROWS_APART,
]
SELECTOR_RULES = [
    _output_rule("Give one finite score for each column of X, or -inf to rule it out."),
    *_COMMON,
    Rule(
        "planted-feature",
        _ranks_planted,
        "Higher must be better: negate ranks and p-values, and keep the order of X's columns.",
    ),
]
ESTIMATOR_RULES = [
    _output_rule(
        "Give a scikit-learn estimator that converges, and whose scores are finite and have "
        "the shape (rows,) or (rows, classes)."
    ),
    *_COMMON,
    _ROWS_APART,
    Rule(
        "planted-feature",
        _learns_planted,
        "Scores must rise with class 1, or be in the target's unit, and the default "
        "options must be able to learn.",
    ),
]
