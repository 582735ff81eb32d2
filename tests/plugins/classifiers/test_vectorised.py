import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn_plugins.kernels.vectorised import argmax, decay, log1p, tanh


@given(st.floats(-699, 699))
def test_the_series_equal_libm(x):
    assert decay(x) == pytest.approx(np.exp(-abs(x)), rel=1e-13, abs=0)
    assert log1p(decay(x)) == pytest.approx(np.log1p(decay(x)), rel=1e-15, abs=0)
    assert tanh(x) == pytest.approx(np.tanh(x), abs=1e-15)


def test_extremes_stay_in_range():
    assert 0 < decay(np.inf) < 1e-300 and tanh(-1e300) == -1


@given(st.lists(st.sampled_from([-np.inf, -3.0, -1e-9, 0.0, 1e-300, 2.0, 2.00001]), min_size=1))
def test_argmax_takes_the_last_of_the_largest(values):
    expected = len(values) - 1 - np.argmax(values[::-1])
    assert argmax(np.array([*values, 9.0]), len(values)) == expected
