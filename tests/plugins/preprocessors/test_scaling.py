import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import RobustScaler, StandardScaler

from cortexlearn_plugins.preprocessors.scaling import Robust, ZScore


@given(seed=st.integers(0, 999), n=st.integers(2, 30))
def test_scalers_equal_scikit_learn(seed, n):
    rng = np.random.default_rng(seed)
    X, new = (rng.normal(3, 1, (rows, 4)) * [1e-6, 1, 1e6, 0] + [0, 0, 0, 0.1] for rows in (n, 5))
    expected = StandardScaler().fit(X).transform(new)
    assert ZScore().fit(X).transform(new) == pytest.approx(expected, abs=1e-9)
    expected = RobustScaler(unit_variance=True).fit(X).transform(new).clip(-4, 4)
    assert Robust().fit(X).transform(new) == pytest.approx(expected, abs=1e-9)


def test_an_outlier_is_clipped_and_does_not_squash_the_rest():
    X = np.random.default_rng(0).normal(20, 5, (200, 1))
    X[0] = 99903
    scaled = Robust(clip=3).fit(X).transform(X)
    assert scaled[0] == 3 and scaled[1:].std() == pytest.approx(1, abs=0.15)


def test_a_mostly_tied_feature_is_scaled_by_its_sd():
    X = np.array([[0.0]] * 9 + [[50.0]])
    assert Robust().fit(X).transform(X) == pytest.approx(X / X.std())
