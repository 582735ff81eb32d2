import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold, StratifiedKFold

from cortexlearn.model_selection import splits as folds
from cortexlearn.study.settings import Validation

seeds = st.integers(0, 2**32 - 1)


def labels(seed, classes):
    random = np.random.default_rng(seed)
    return random.permutation(
        np.append(np.arange(7 * classes), random.integers(0, 9, 23)) % classes
    )


def held_out(splits):
    return [split.test.tolist() for split in splits]


@given(seeds, st.integers(2, 4), st.integers(2, 7))
def test_splits_are_scikit_learns(seed, classes, count):
    y = labels(seed, classes)
    validation = Validation(outer={"folds": count, "repeats": 3})
    outer = RepeatedStratifiedKFold(n_splits=count, n_repeats=3, random_state=seed).split(y, y)
    found = folds.outer_splits(y, folds.Structure(), validation, seed)
    assert held_out(found) == [test.tolist() for _, test in outer]
    inner = StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y)
    assert held_out(folds.inner_splits(y, folds.Structure(), count, seed)) == [
        t.tolist() for _, t in inner
    ]


def test_people_take_scikit_learns_group_forms():
    y, person = np.repeat(labels(0, 2), 2), np.repeat(np.arange(37), 2)
    expected = StratifiedGroupKFold(4, shuffle=True, random_state=5).split(y, y, person)
    assert held_out(folds.inner_splits(y, folds.Structure(person), 4, 5)) == [
        t.tolist() for _, t in expected
    ]
    left_out = folds.outer_splits(y, folds.Structure(person), Validation(outer="loo"), 0)
    assert held_out(left_out) == np.arange(74).reshape(-1, 2).tolist()


@given(seeds)
def test_permuted_labels_stay_within_site_and_whole_within_person(seed):
    person = np.repeat(np.arange(37), 2)
    y, site = labels(seed, 2)[person], person % 3
    y[:2] = [0, 1]  # one person who converted
    source = folds.permutation(y, person, site, seed)
    assert (site[source] == site).all()
    assert sorted(source[:2]) == [0, 1]
    assert (y[source][2::2] == y[source][3::2]).all()
    assert y[source].sum() == y.sum() and (y[source] != y).any()


def test_feature_counts():
    assert folds.feature_counts("ladder", 20).tolist() == [1, 2, 4, 8, 16, 20]
    assert folds.feature_counts("ladder", 8).tolist() == [1, 2, 4, 8]
    assert folds.feature_counts([50, 3, 90], 20).tolist() == [3, 20]
    assert folds.feature_counts("all", 3).tolist() == [1, 2, 3]
