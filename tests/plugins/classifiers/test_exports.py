"""What saved models hold: parameters that give the fit's scores, and nobody's row."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexlearn import Subsets
from cortexlearn_plugins.common.reduced_set import PEOPLE, _capped
from problems import exported, make_problem, make_regression, swept


def both_scores(name, problem, setting):
    parameters, apply = exported(name, problem, setting)
    whole = Subsets.prefixes([problem[0].shape[1]])
    return apply(parameters, problem[2]), swept(name, problem, whole, [setting]).scores[0, 0]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weighting", ["balanced", "none"])
@pytest.mark.parametrize(
    ("name", "setting"),
    [("nb", {}), ("svm", {"kernel": "linear"}), ("weighted-kernel", {"kernel": "linear"})],
)
def test_exact_parameters_give_the_same_scores(name, setting, classes, weighting):
    problem = make_problem(0, rows=60, classes=classes)
    found, expected = both_scores(name, problem, setting | {"class_weight": weighting})
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_saved_forest_is_the_fitted_one_with_cuts_that_tell_no_value(classes):
    X, _, _ = problem = make_problem(0, rows=60, classes=classes)
    found, expected = both_scores("rf", problem, {})
    assert 0 < np.abs(found - expected).max() < 0.06
    trees = exported("rf", problem, {})[0]
    inner = trees["children"][:, 0] >= 0
    steps = (trees["cuts"] - X.mean(axis=0)[trees["columns"]]) / X.std(axis=0)[trees["columns"]]
    np.testing.assert_allclose(32 * steps[inner] % 1, 0.5)
    assert not trees["scores"][inner].any()


def test_a_tree_that_loops_is_refused():
    problem = make_problem(0)
    trees, apply = exported("cart", problem, {})
    trees["children"][0] = 0
    with pytest.raises(ValueError, match="leads back"):
        apply(trees, problem[2])


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([40, 150]), st.sampled_from([30, 200]))
def test_a_few_centres_follow_the_rbf_model(seed, rows, columns):
    problem = make_problem(seed, rows, columns)
    found, expected = both_scores("weighted-kernel", problem, {})
    assert np.abs(found - expected).mean() < 0.04  # scores run from about -1 to 1
    assert len(exported("weighted-kernel", problem, {})[0]["centres"]) == rows // PEOPLE


@pytest.mark.parametrize("oddness", [1.0, 2.5, 6.0])
def test_no_centre_is_a_person_even_one_who_stands_out(oddness):
    X, y, X_test = make_problem(0, rows=60, columns=200)
    X[7] *= oddness
    saved = exported("weighted-kernel", (X, y, X_test), {"focus": 0})[0]
    rows = (X - saved["centre"]) * saved["scale"]
    likeness = np.corrcoef(rows, saved["centres"])[: len(rows), len(rows) :]
    assert np.abs(likeness).max() < 0.75


def test_many_rows_keep_the_quadratic_term_unless_it_would_show_a_person():
    X, y, _ = problem = make_problem(0, rows=300, columns=30)
    found, expected = both_scores("weighted-kernel", problem, {})
    assert np.abs(found - expected).max() < 0.03  # scores run from about -1 to 1
    assert "curvatures" in exported("weighted-kernel", problem, {})[0]
    X[:, 0] = np.arange(len(X)) == 7
    assert "curvatures" not in exported("weighted-kernel", (X, y, X), {})[0]


@given(st.lists(st.floats(0.01, 100), min_size=PEOPLE, max_size=30))
def test_nobody_gives_more_than_a_fifth_of_a_centre(sizes):
    squares = _capped(np.array([sizes])) ** 2
    assert squares.max() <= squares.sum() / PEOPLE * (1 + 1e-9)


@pytest.mark.parametrize(
    ("name", "setting"),
    [("rf", {"min_samples_leaf": 1}), ("kernel-ridge", {"gamma": 20.0}), ("svr", {"gamma": 2.0})],
)
def test_a_regressor_that_needs_rows_declines(name, setting):
    assert exported(name, make_regression(0, rows=80), setting)[0] is None


@pytest.mark.parametrize("name", ["weighted-kernel", "kernel-ridge"])
def test_constant_features_give_a_model_of_no_rows(name):
    X, y, X_test = make_regression(0) if name == "kernel-ridge" else make_problem(0)
    found, expected = both_scores(name, (0 * X, y, X_test), {})
    np.testing.assert_allclose(found, expected, atol=0.01)
