import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from cortexlearn.statistics.significance import false_discovery_rate, holm, permutation_p


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_corrections_equal_statsmodels_and_skip_absent_tests(p):
    for correct, method in ((holm, "holm"), (false_discovery_rate, "fdr_bh")):
        found = correct(np.array([np.nan, *p]))
        assert np.isnan(found[0])
        assert found[1:] == pytest.approx(multipletests(p, method=method, is_sorted=False)[1])


def test_ties_and_undefined_scores_count_as_at_least_as_good():
    permuted = np.array([[0.3], [0.1], [np.nan], [0.2]])
    p, corrected = permutation_p(np.array([0.1 + 0.2]), permuted)
    assert p == corrected == 3 / 5


def test_a_cell_without_a_score_has_no_p_and_costs_the_others_nothing():
    permuted = np.random.default_rng(0).random((19, 2))
    p, corrected = permutation_p(np.array([np.nan, 2.0]), permuted)
    assert np.isnan([p[0], corrected[0]]).all()
    assert p[1] == corrected[1] == 1 / 20


def test_copies_of_a_cell_need_no_correction():
    scores = np.repeat(np.random.default_rng(0).random((100, 1)), 5, axis=1)
    p, corrected = permutation_p(scores[0], scores[1:])
    assert corrected == pytest.approx(p)


def test_one_study_in_twenty_has_a_false_finding():
    rng = np.random.default_rng(0)
    studies = rng.normal(size=(1500, 40, 6)) * np.arange(1, 7)
    p, corrected = np.swapaxes([permutation_p(s[0], s[1:]) for s in studies], 0, 1)
    assert (p <= 0.05).mean() == pytest.approx(0.05, abs=0.01)
    assert (corrected <= 0.05).any(axis=1).mean() == pytest.approx(0.05, abs=0.015)
    assert (corrected >= p).all()
