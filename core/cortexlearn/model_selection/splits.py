"""Splits, permuted labels and seeds. All are functions of the study's seed and the task."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn.statistics.nuisances import Link
from cortexlearn.study.settings import Folds, LeaveOut, Validation

_SWAP_ROUNDS = 50


class Split(NamedTuple):
    """One outer fold. `assignment` is shared by a repeat, so leave-one-out takes linear memory."""

    repeat: int
    fold: int
    assignment: Ints

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.assignment != self.fold)

    @property
    def test(self) -> Ints:
        return np.flatnonzero(self.assignment == self.fold)


@dataclass(frozen=True)
class Structure:
    """What ties scans together, as codes from 0; None where there is no such column."""

    person: Ints | None = None
    site: Ints | None = None
    left_out: Ints | None = None
    few_ties: bool = False  # nearly all people have one scan, so are dealt as scans are

    def take(self, rows: Ints) -> Structure:
        """The structure of some rows, coded from 0 again."""
        ties = {key: codes for key, codes in vars(self).items() if isinstance(codes, np.ndarray)}
        coded: dict[str, Any] = {
            k: np.unique(c[rows], return_inverse=True)[1] for k, c in ties.items()
        }
        return replace(self, **coded)

    def people(self, rows: Ints) -> Ints | None:
        """The person of each of these rows."""
        return None if self.person is None else self.person[rows]

    def apart_from(self, rows: Ints, held_out: Ints) -> Ints:
        """Those of `rows` that share no person, and no left-out value, with the `held_out`."""
        for codes in (self.person, self.left_out):
            rows = rows if codes is None else rows[~np.isin(codes[rows], codes[held_out])]
        return rows


def derive_seed(*task: object) -> int:
    """A seed that depends on nothing but what names the task."""
    return zlib.crc32(repr(task).encode()) >> 1


def stratified(y: Ints, folds: int, random: np.random.RandomState, ties: Structure) -> Ints:
    """Each row's fold, as scikit-learn's shuffled `StratifiedKFold` or its group form deals it.

    The plain form is dealt here, since importing scikit-learn would add more than a fifth to a
    short study (tests/benchmarks/bench_libraries.py).
    """
    assignment = np.empty(len(y), dtype=np.int64)
    if (person := ties.person) is not None:
        if ties.few_ties:  # the group form loops over every person in Python
            _, first, person = np.unique(person, return_index=True, return_inverse=True)
            return np.asarray(stratified(y[first], folds, random, Structure())[person])
        from sklearn.model_selection import StratifiedGroupKFold

        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=random)
        for fold, (_, test) in enumerate(splitter.split(y, y, person)):
            assignment[test] = fold
        return assignment
    dealt = 0
    for label in dict.fromkeys(y.tolist()):
        rows = np.flatnonzero(y == label)
        hand = np.sort(np.arange(dealt, dealt + len(rows)) % folds)
        random.shuffle(hand)
        assignment[rows] = hand
        dealt += len(rows)
    return assignment


def outer_splits(y: Ints, structure: Structure, validation: Validation, seed: int) -> list[Split]:
    """The outer folds, repeat by repeat."""
    outer = validation.outer
    if isinstance(outer, Folds):
        random = np.random.RandomState(seed)
        deals = [stratified(y, outer.folds, random, structure) for _ in range(outer.repeats)]
    else:
        unit = structure.left_out if isinstance(outer, LeaveOut) else structure.person
        deals = [np.arange(len(y)) if unit is None else unit]
    return [
        Split(repeat, fold, assignment)
        for repeat, assignment in enumerate(deals)
        for fold in np.unique(assignment).tolist()
    ]


def inner_splits(y: Ints, ties: Structure, folds: int, seed: int) -> list[Split]:
    """The inner folds of some training rows, less any that would train without a class."""
    counts = np.bincount(y)
    folds = max(2, min(folds, int(counts.min())))
    assignment = stratified(y, folds, np.random.RandomState(seed), ties)
    splits = [Split(0, fold, assignment) for fold in np.unique(assignment).tolist()]
    return [s for s in splits if np.bincount(y[s.train], minlength=len(counts)).all()]


def permutation(
    y: Array, person: Ints | None, site: Ints | None, seed: int, link: Link | None = None
) -> Ints:
    """For each row, the row whose label it takes.

    People with one label swap it whole, within their site. The rows of a person with several
    labels swap among themselves. With a `link`, the labels keep their link to the nuisances.
    """
    random = np.random.default_rng(seed)
    person = np.arange(len(y)) if person is None else person
    site = np.zeros_like(y) if site is None else site
    _, first, person = np.unique(person, return_index=True, return_inverse=True)
    mixed = np.bincount(person, y != y[first][person]) > 0
    # A person with several labels is a block of their own, so keeps them.
    block = np.where(mixed, site.max() + 1 + np.arange(len(first)), site[first])
    if link is None:
        whole = first[_shuffle_within(block, random)][person]
    else:
        whole = first[_swap_within(block, link.predictor[first], link.response[first], random)][
            person
        ]
    return np.where(mixed[person], _shuffle_within(person, random), whole)


def _shuffle_within(block: Ints, random: np.random.Generator) -> Ints:
    source = np.empty(len(block), dtype=np.int64)
    source[np.argsort(block, kind="stable")] = np.lexsort((random.random(len(block)), block))
    return source


def _swap_within(
    block: Ints, predictor: Floats, response: Floats, random: np.random.Generator
) -> Ints:
    """The pairwise sampler of the conditional permutation test (Berrett and colleagues, 2020).

    Random pairs swap labels at the odds that the model gives the swap, so each permutation is as
    likely as the model makes it.
    """
    source = np.arange(len(block))
    for step in range(_SWAP_ROUNDS):
        order = np.lexsort((random.random(len(block)), block))
        a, b = order[step % 2 : -1 : 2], order[step % 2 + 1 :: 2]
        gain = (predictor[a] - predictor[b]) * (response[source[b]] - response[source[a]])
        swaps = (block[a] == block[b]) & (random.logistic(size=len(a)) < gain.sum(axis=1))
        a, b = a[swaps], b[swaps]
        source[a], source[b] = source[b], source[a]
    return source


def subsample(y: Ints, person: Ints | None, fraction: float, least: int, seed: int) -> Ints:
    """A share of each class's people, and at least `least` of them. Larger shares hold smaller."""
    person = np.arange(len(y)) if person is None else person
    random = np.random.default_rng(seed)
    kept = []
    for label in np.unique(y):
        people = random.permutation(np.unique(person[y == label]))
        kept.append(people[: max(least, round(fraction * len(people)))])
    return np.flatnonzero(np.isin(person, np.concatenate(kept)))


def feature_counts(sizes: str | list[int], available: int) -> Ints:
    """The feature counts to try. The ladder doubles from 1 and ends on all."""
    if isinstance(sizes, list):
        return np.unique(np.minimum(sizes, available))
    if sizes == "all":
        return np.arange(1, available + 1)
    return np.unique(np.minimum(2 ** np.arange(available.bit_length() + 1), available))
