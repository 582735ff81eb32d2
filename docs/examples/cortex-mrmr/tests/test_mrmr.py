import numpy as np
from cortex_mrmr.ranking import mrmr

from cortexlearn.testing import assert_conforms


def test_conforms():
    assert_conforms("mrmr")


def test_a_weaker_feature_comes_before_a_copy_of_the_best():
    y = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(size=(2000, 3)) + np.outer(y, [1.0, 0, 0.7])
    X[:, 1] = X[:, 0]
    assert mrmr(X, y).argsort()[-2] == 2
