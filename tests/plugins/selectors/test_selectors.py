from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import Lasso, MultiTaskLasso, Ridge
from sklearn.svm import SVC
from statsmodels.stats.oneway import anova_oneway

from cortexlearn_plugins.selectors.ert import ert
from cortexlearn_plugins.selectors.scdrm import scdrm
from cortexlearn_plugins.selectors.svm_rfe import svm_rfe
from cortexlearn_plugins.selectors.univariate import ttest
from problems import make_problem, make_regression, problems, regressions


@given(problems(["plain", "unscaled"], classes=[2]), st.booleans())
def test_t_and_its_threshold_equal_scipys(problem, equal_var):
    X, y, _ = problem
    expected = stats.ttest_ind(X[y == 0], X[y == 1], equal_var=equal_var)
    np.testing.assert_allclose(ttest(X, y, equal_var=equal_var), abs(expected.statistic), atol=1e-9)
    kept = expected.pvalue <= 0.05
    kept[abs(expected.statistic).argmax()] = True
    assert (np.isfinite(ttest(X, y, equal_var=equal_var, p_threshold=0.05)) == kept).all()


@pytest.mark.parametrize("variances", ["equal", "unequal"])
def test_f_equals_statsmodels(variances):
    X, y, _ = make_problem(0, classes=3)
    expected = [anova_oneway(column, y, use_var=variances).statistic for column in X.T]
    np.testing.assert_allclose(ttest(X, y, equal_var=variances == "equal"), expected)


@pytest.mark.parametrize("equal_var", [True, False])
def test_t_is_zero_for_a_constant_and_greatest_for_a_perfect_column(equal_var):
    X, y, _ = make_problem(0)
    X[:, 3], X[:, 4] = 0.1, 0.1 + y
    scores = ttest(X, y, equal_var=equal_var)
    assert scores[3] == 0 and scores.argmax() == 4 and np.isfinite(scores).all()


@given(problems(["plain", "constant column"], columns=(2, 7, 30)), st.sampled_from([1, 3]))
def test_svm_rfe_equals_scikit_learns(problem, step):
    X, y, _ = problem
    model = SVC(kernel="linear", tol=1e-9, class_weight="balanced")
    ranking = RFE(model, n_features_to_select=1, step=step).fit(X, y).ranking_
    assert (np.diff(ranking[np.argsort(-svm_rfe(X, y, step=step))]) >= 0).all()


def test_svm_rfe_on_many_rows_equals_scikit_learns():
    X, y, _ = make_problem(0, rows=1050, columns=6)
    ranking = RFE(SVC(kernel="linear", tol=1e-9), n_features_to_select=1).fit(X, y).ranking_
    np.testing.assert_array_equal(7 - svm_rfe(X, y, class_weight="none"), ranking)


@given(problems(["unscaled"]))
def test_svm_rfe_ranks_unscaled_columns(problem):
    X, y, _ = problem
    assert sorted(svm_rfe(X, y)) == list(range(1, X.shape[1] + 1))


@given(problems(columns=(2, 7, 70)), st.sampled_from([0.05, 0.3, 0.9]))
def test_scdrm_equals_multi_task_lasso(problem, penalty):
    X, y, _ = problem
    Y, centred = np.eye(y.max() + 1)[y], X - X.mean(axis=0)
    alpha = penalty * np.linalg.norm(centred.T @ Y, axis=1).max() / len(y)
    model = MultiTaskLasso(alpha=alpha, tol=1e-12, max_iter=100_000).fit(X, Y)
    scores = scdrm(X, y, penalty=penalty)
    np.testing.assert_allclose(scores, np.linalg.norm(model.coef_, axis=0), atol=1e-5)
    gradients = np.linalg.norm(centred.T @ (Y - model.predict(X)), axis=1)
    zero_rows = np.argsort(-scores)[(scores > 0).sum() :]
    assert (np.diff(gradients[zero_rows]) < 1e-5).all()


@pytest.mark.parametrize(("criterion", "classes"), [("gini", 2), ("entropy", 3)])
def test_ert_converges_to_scikit_learns_importances(criterion, classes):
    X, y, _ = make_problem(0, rows=60, classes=classes, quirk="constant column")
    forest = ExtraTreesClassifier(
        1000, criterion=criterion, class_weight="balanced", random_state=0
    )
    scores = ert(X, y, n_estimators=10_000, criterion=criterion)
    assert scores.sum() == pytest.approx(100)
    np.testing.assert_allclose(scores, 100 * forest.fit(X, y).feature_importances_, atol=0.9)


@given(regressions(["plain", "unscaled"]))
def test_t_of_a_continuous_target_is_that_of_the_correlation(problem):
    X, y, _ = problem
    r, p = stats.pearsonr(X, y[:, None], axis=0)
    np.testing.assert_allclose(ttest(X, y), abs(r) * np.sqrt((len(y) - 2) / (1 - r**2)), atol=1e-8)
    kept = (p <= 0.05) | (p == p.min())
    assert (np.isfinite(ttest(X, y, p_threshold=0.05)) == kept).all()


@given(regressions(["plain"], columns=(2, 7, 30)), st.sampled_from([1, 3]))
def test_svm_rfe_of_a_continuous_target_eliminates_by_ridge(problem, step):
    X, y, _ = problem
    ranking = RFE(Ridge(alpha=2.0), n_features_to_select=1, step=step).fit(X, y).ranking_
    assert (np.diff(ranking[np.argsort(-svm_rfe(X, y, C=0.5, step=step))]) >= 0).all()


@given(regressions())
def test_scdrm_of_a_continuous_target_is_the_lasso(problem):
    X, z = problem[0], stats.zscore(problem[1])
    model = Lasso(0.1 * np.abs(z @ X).max() / len(z), tol=1e-12, max_iter=100_000).fit(X, z)
    np.testing.assert_allclose(scdrm(X, problem[1]), np.abs(model.coef_), atol=1e-5)


@pytest.mark.parametrize("selector", [ttest, scdrm, svm_rfe, partial(ert, n_estimators=30)])
def test_the_best_features_do_not_depend_on_the_targets_unit(selector):
    X, y, _ = make_regression(0, rows=80)
    for target in (y, 3e-9 - 1e-9 * y):
        assert set(np.argsort(-selector(X, target))[:2]) == {0, 1}
