import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from cortexlearn import Subsets
from cortexlearn_plugins.common.weighting import row_weights
from problems import make_problem, problems, sklearn_scores, swept

criteria = st.sampled_from(["gini", "entropy"])


@given(problems(classes=[2]), criteria, st.sampled_from([1, 4]))
def test_a_split_is_as_pure_as_scikit_learns(problem, criterion, leaf):
    X, y, _ = problem
    setting = {"criterion": criterion, "min_samples_leaf": leaf, "max_depth": 1}
    tree = DecisionTreeClassifier(**setting, class_weight="balanced")
    expected = sklearn_scores(tree, (X, y, X), np.arange(X.shape[1]))
    found = swept("cart", (X, y, X), Subsets.prefixes([X.shape[1]]), [setting]).scores[0, 0]

    def impurity(scores):  # the splits themselves may differ, where two are equally good
        right = (1 + (2 * y - 1) * scores) / 2
        return row_weights(y, "balanced") @ (1 - right if criterion == "gini" else -np.log(right))

    assert impurity(found) == pytest.approx(impurity(expected))


@given(problems(["plain"]), criteria, st.sampled_from(["best", "random"]))
def test_a_whole_tree_fits_its_training_rows(problem, criterion, splitter):
    X, y, _ = problem
    setting = {"criterion": criterion, "splitter": splitter, "max_features": "sqrt"}
    found = swept("cart", (X, y, X), Subsets.prefixes([X.shape[1]]), [setting]).scores[0, 0]
    np.testing.assert_array_equal(found, 2 * y - 1 if y.max() == 1 else np.eye(3)[y])


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(4))
def test_shallow_trees_on_many_rows_are_identical(criterion, seed):
    problem = make_problem(seed, rows=400, columns=6, classes=2 + seed % 2, quirk="rounded")
    setting = {"criterion": criterion, "max_depth": 2}
    tree = DecisionTreeClassifier(**setting, class_weight="balanced")
    found = swept("cart", problem, Subsets.prefixes([6]), [setting]).scores[0, 0]
    np.testing.assert_allclose(found, sklearn_scores(tree, problem, np.arange(6)), atol=1e-9)


@pytest.mark.parametrize("weighting", ["balanced", "none"])
def test_a_large_forest_converges_to_scikit_learns(weighting):
    X, y, X_test = make_problem(0, rows=70, columns=9)
    kept = (y == 0) | (np.arange(70) % 2 == 0)
    problem = X[kept], y[kept], X_test
    setting = {"n_estimators": 10_000, "class_weight": weighting}
    found = swept("rf", problem, Subsets.prefixes([9]), [setting]).scores[0, 0]
    weight = None if weighting == "none" else weighting
    forest = RandomForestClassifier(1000, class_weight=weight, random_state=0)
    np.testing.assert_allclose(found, sklearn_scores(forest, problem, np.arange(9)), atol=0.1)


def test_random_splits_have_scikit_learns_distribution():
    problem, subsets = make_problem(0, columns=5), Subsets.prefixes([5])
    setting = {"splitter": "random", "max_features": "sqrt"}
    found = [swept("cart", problem, subsets, [setting], seed=s).scores[0, 0] for s in range(800)]
    trees = [DecisionTreeClassifier(**setting, random_state=s) for s in range(800)]
    expected = [sklearn_scores(tree, problem, np.arange(5)) for tree in trees]
    np.testing.assert_allclose(np.mean(found, axis=0), np.mean(expected, axis=0), atol=0.15)


def test_a_rows_answer_depends_on_neither_other_rows_nor_other_fits():
    X, y, X_test = problem = make_problem(2)
    settings = [{"n_estimators": 20}, {"n_estimators": 10}]
    together = swept("rf", problem, Subsets.prefixes([4, 12]), settings).scores
    alone = swept("rf", (X, y, X_test[3:4]), Subsets.prefixes([12]), settings[1:]).scores
    assert alone[0, 0, 0] == together[1, 1, 3]
