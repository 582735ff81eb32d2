import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import PowerTransformer

from cortexlearn import Subsets
from cortexlearn.plugin.components import resolve
from cortexlearn_plugins.common import kernel_ridge
from cortexlearn_plugins.regressors import cortex_regressors
from cortexlearn_plugins.regressors.target_scales import PowerScale
from problems import forms, make_regression, regressions, some_subsets, swept

WHOLE = Subsets.prefixes([12])


def some_weights(rows):
    weight = np.random.default_rng(0).uniform(0.1, 2, rows)
    return weight / weight.mean()


@given(regressions(), forms, st.booleans())
def test_ridge_equals_scikit_learns(problem, form, weighted):
    X, y, X_test = problem
    subsets, weight = some_subsets(X.shape[1], form), some_weights(len(y)) if weighted else None
    settings = [{"alpha": 100.0}, {"alpha": 0.1}]
    scores = swept("ridge", problem, subsets, settings, sample_weight=weight).scores
    for found, columns in zip(scores, subsets, strict=True):
        models = [Ridge(**setting).fit(X[:, columns], y, weight) for setting in settings]
        np.testing.assert_allclose(
            found, [m.predict(X_test[:, columns]) for m in models], atol=1e-8
        )


@given(regressions(), forms)
def test_elastic_net_equals_scikit_learns(problem, form):
    X, y, X_test = problem
    subsets = some_subsets(X.shape[1], form)
    settings = [{"alpha": 0.05}, {"alpha": 0.1, "l1_ratio": 1.0}, {"alpha": 0.5}]
    scores = swept("elastic-net", problem, subsets, settings).scores
    for found, setting in zip(scores[-1], settings, strict=True):
        model = ElasticNet(**setting, tol=1e-10, max_iter=10**6)
        z = model.fit(X[:, subsets[-1]], stats.zscore(y)).predict(X_test[:, subsets[-1]])
        np.testing.assert_allclose((found - y.mean()) / y.std(), z, atol=2e-3)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [10, 40])
def test_kernel_ridge_equals_scikit_learns(rows, weighted):
    X, y, X_test = problem = make_regression(0, rows)
    weight = some_weights(rows) if weighted else np.ones(rows)
    share, spread = weight / rows, np.sqrt(np.diag(np.cov(X.T, aweights=weight, ddof=0)))
    kernel = np.exp(
        -0.7 * euclidean_distances(np.vstack([X, X_test]) / spread, X / spread) ** 2 / 24
    )
    variance = 1 - share @ kernel[:rows] @ share
    kernel += 1e6  # a constant in the kernel is an intercept with next to no penalty
    settings = [{"alpha": a, "gamma": 0.7, "focus": 0, "transform": "none"} for a in (3.0, 0.1)]
    scores = swept("kernel-ridge", problem, WHOLE, settings, sample_weight=weight).scores
    for found, setting in zip(scores[0], settings, strict=True):
        model = KernelRidge(setting["alpha"] * variance, kernel="precomputed")
        expected = model.fit(kernel[:rows], y, weight).predict(kernel[rows:])
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_landmarks_come_close_to_the_exact_model_at_every_penalty(monkeypatch):
    problem, settings = make_regression(2, rows=400), [{"alpha": 3.0}, {"alpha": 0.5}]
    exact = swept("kernel-ridge", problem, WHOLE, settings).scores
    monkeypatch.setattr(kernel_ridge, "LANDMARKS", 250)
    approximate = swept("kernel-ridge", problem, WHOLE, settings).scores
    assert 0 < np.abs(approximate - exact).max() < 0.1 * problem[1].std()


@given(st.integers(0, 1000), st.sampled_from([-1, 1]))
def test_the_power_transform_is_scikit_learns(seed, sign):
    y = sign * make_regression(seed)[1]
    scale, z = PowerScale.fit(y, np.ones(len(y))), stats.zscore(y)
    assert abs(scale.power - PowerTransformer().fit(z[:, None]).lambdas_[0]) < 0.06
    np.testing.assert_allclose(scale.forward(y), stats.yeojohnson(z, scale.power), atol=1e-9)
    np.testing.assert_allclose(scale.inverse(scale.forward(y)), y)
    np.testing.assert_allclose(
        scale.inverse(np.array([-1e9, 1e9])), [y.min(), y.max()], atol=0.1 * y.std()
    )


@pytest.mark.parametrize("regressor", cortex_regressors(), ids=lambda regressor: regressor.name)
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0.0), (-1e4, 3e5)])
def test_predictions_follow_the_targets_unit(regressor, factor, shift):
    X, y, X_test = make_regression(1, rows=60)
    plain = resolve(regressor.target)().fit(X, y).predict(X_test)
    other = resolve(regressor.target)().fit(X, factor * y + shift).predict(X_test)
    np.testing.assert_allclose((other - shift) / factor, plain, atol=0.01 * y.std())
