from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances

from cortexlearn import Feature, Subsets
from cortexlearn_plugins.common import kernel_ridge
from cortexlearn_plugins.common.weighting import row_weights
from problems import make_problem, swept

FEATURES = [Feature(f"f{j}", measure="area" if j < 4 else "volume") for j in range(12)]
WHOLE = Subsets.prefixes([12])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("n", [10, 40])
def test_it_is_ridge_regression_in_the_space_of_the_weighted_kernel(kernel, n):
    X, y, X_test = problem = make_problem(0, rows=n)
    t = np.abs(stats.ttest_ind(X[y == 0], X[y == 1]).statistic)
    measure = np.repeat([np.mean(t[:4] ** 2), np.mean(t[4:] ** 2)], [4, 8])
    Z = np.vstack([X, X_test]) / X.std(axis=0) * t * np.sqrt(np.maximum(measure - 0.7, 0.1))
    if kernel == "rbf":
        distances = euclidean_distances(Z, squared=True)
        values, vectors = np.linalg.eigh(np.exp(-distances / distances[:n, :n].mean()))
        Z = vectors * np.sqrt(np.maximum(values, 0))
    weights = row_weights(y, "balanced")
    variance = np.trace(np.cov(Z[:n].T, aweights=weights, ddof=0))
    expected = Ridge(alpha=variance).fit(Z[:n], 2 * y - 1, weights).predict(Z[n:])
    answer = swept("weighted-kernel", problem, WHOLE, [{"kernel": kernel}], features=FEATURES)
    np.testing.assert_allclose(answer.scores[0, 0], expected, atol=1e-8)


def test_linear_weights_give_the_scores_and_skip_derived_features():
    problem = make_problem(1, classes=3)
    features = [Feature("made", derived="asymmetry"), *FEATURES[1:]]
    setting = {"kernel": "linear", "derived": False}
    answer = swept("weighted-kernel", problem, WHOLE, [setting], features=features, explain=True)
    by_weights = problem[2] @ answer.weights[:, :-1].T + answer.weights[:, -1]
    np.testing.assert_allclose(by_weights, answer.scores[0, 0], atol=1e-10)
    assert not answer.weights[:, 0].any() and answer.weights[:, 1].all()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_rows_of_no_weight_change_neither_the_fit_nor_the_feature_weights(kernel):
    X, y, X_test = make_problem(3, rows=60)
    X[40:, 5] += 10 * y[40:]  # a confound, in the rows that are weighted away
    weight = np.where(np.arange(60) < 40, 1.5, 1e-12)
    ask = partial(swept, "weighted-kernel", subsets=WHOLE, features=FEATURES)
    weighted = ask(
        (X, y, X_test), settings=[{"kernel": kernel, "alpha": 1.5}], sample_weight=weight
    )
    without = ask((X[:40], y[:40], X_test), settings=[{"kernel": kernel}])
    np.testing.assert_allclose(weighted.scores, without.scores, atol=1e-7)


def test_landmarks_come_close_to_the_exact_model(monkeypatch):
    problem = make_problem(2, rows=400)
    exact = swept("weighted-kernel", problem, WHOLE, [{}]).scores
    monkeypatch.setattr(kernel_ridge, "LANDMARKS", 250)
    approximate = swept("weighted-kernel", problem, WHOLE, [{}]).scores
    assert 0 < np.abs(approximate - exact).max() < 0.1
