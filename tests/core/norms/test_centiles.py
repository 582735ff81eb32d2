"""The numerics of norms, against libraries and against distributions that are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import Ridge

from cortexlearn.analyses.norms import centiles as module
from cortexlearn.analyses.norms.centiles import Centiles
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.analyses.norms.ridge import fit_ridge

AGES = (5.0, 85.0)


def people(count, random):
    return Covariates(
        random.uniform(6, 84, count),
        random.choice(["F", "M"], count),
        random.normal(1.5e6, 1.3e5, count),
        random.choice(["a", "b", "c"], count),
    )


def scored(X, known, fitted):
    """The z-scores of the rows after the first `fitted`."""
    centiles = Centiles.fit(X[:fitted], known.take(slice(fitted)), AGES)
    return centiles.z_scores(X[fitted:], centiles.expected(known.take(slice(fitted, None))))


def test_ridge_equals_scikit_learn_on_each_features_known_rows():
    random = np.random.default_rng(0)
    design, Y = random.normal(size=(40, 5)), random.normal(size=(40, 3))
    Y[:7, 1] = np.nan
    fit = fit_ridge(design, Y, np.full((1, 5), 2.0))
    for column, rows in enumerate(~np.isnan(Y).T):
        ridge = Ridge(2.0, fit_intercept=False)
        expected = ridge.fit(design[rows], Y[rows, column]).coef_
        hat = ridge.fit(design[rows], np.eye(rows.sum())).predict(design[rows])
        np.testing.assert_allclose(fit.coefficients[:, column], expected)
        np.testing.assert_allclose(fit.leverage[rows, column], hat.diagonal())


@pytest.mark.parametrize("kind", ["curved", "ventricle", "widening", "skewed", "heavy", "site"])
def test_z_scores_recover_the_true_ones(kind):
    random = np.random.default_rng(1)
    known, true = people(3000, random), random.normal(size=(3000, 6))
    age, size = known.age[:, None], known.head_size[:, None] / 1.5e6
    at_a = known.site[:, None] == "a"
    X = {
        "curved": 2.4 + np.exp(-age / 8) - (age / 120) ** 2 + 0.1 * at_a + 0.1 * true,
        "ventricle": 5000 * size**1.5 * np.exp((age / 70) ** 2 + 0.45 * true),
        "widening": true * (1 + age / 50),
        "skewed": -stats.gamma.ppf(stats.norm.cdf(-true), 6),
        "heavy": stats.t.ppf(stats.norm.cdf(true), 4),
        "site": true * np.where(at_a, 1.6, 1) + 3 * at_a + (known.sex[:, None] == "F"),
    }[kind]
    z = scored(X, known, 1500)
    assert np.sqrt(np.mean((z - true[1500:]) ** 2)) < 0.17
    assert 0.04 < np.mean(np.abs(z) > 1.96) < 0.06


@pytest.mark.parametrize("fitted", [20, 50])
def test_a_small_reference_is_not_overconfident(fitted):
    random, shares = np.random.default_rng(2), []
    for _ in range(5):
        known = people(300, random)
        X = 10 + random.normal(size=(300, 40)) - known.age[:, None] / 40
        shares.append(np.mean(np.abs(scored(X, known, fitted)) > 1.96))
    assert 0.04 < np.mean(shares) < 0.065


def test_a_missing_age_widens_the_norm():
    random = np.random.default_rng(3)
    known = people(1200, random)
    X = random.normal(size=(1200, 5)) + known.age[:, None] / 10
    known.age[600:] = np.nan
    assert 0.9 < scored(X, known, 600).std() < 1.1


def test_failed_scans_in_the_reference_do_not_blunt_the_norm():
    random = np.random.default_rng(4)
    known, X = people(400, random), random.normal(50, 5, (400, 20))
    X[300:] = 30
    clean = scored(X, known, 300)
    X[0], X[1] = 99903, 0
    assert clean.mean() < -3.5
    assert scored(X, known, 300).mean() < 0.85 * clean.mean()


def test_only_features_without_enough_variation_have_no_norm():
    random = np.random.default_rng(5)
    X = np.exp(random.normal(size=(120, 6)))
    X[:, 0], X[:70, 1], X[10:, 2] = 7, 0, np.nan
    X[::5, 3], X[::3, 4], X[100:, 5] = 0, np.nan, 0
    z = scored(X, people(120, random), 100)
    assert np.isnan(z[:, :3]).all()
    assert (np.isfinite(z[:, 3:]) == np.isfinite(X[100:, 3:])).all()
    assert (z[:, 5] < -1.96).all()


def test_features_do_not_affect_each_other(monkeypatch):
    random = np.random.default_rng(6)
    known, X = people(80, random), np.exp(random.normal(size=(80, 7)))
    together = scored(X, known, 60)
    monkeypatch.setattr(module, "_CELLS", 100)
    np.testing.assert_allclose(scored(X, known, 60), together, atol=1e-8)


@given(st.integers(0, 999), st.floats(-5, 5), st.floats(-6, 6))
def test_curves_invert_z_scores_in_any_unit(seed, z, exponent):
    random = np.random.default_rng(seed)
    known, noise = people(60, random), random.normal(size=(60, 3))
    X = np.column_stack([noise[:, 0], 5 + noise[:, 1] / 2, np.exp(noise[:, 2] / 3)])
    centiles = Centiles.fit(X, known, AGES)
    expected = centiles.expected(known)
    values = centiles.values(z, expected)
    np.testing.assert_allclose(centiles.z_scores(values, expected)[values != 0], z, atol=1e-6)
    np.testing.assert_allclose(scored(X * 10**exponent, known, 40), scored(X, known, 40), atol=1e-5)
