import numpy as np
import pandas as pd
import pytest

from cortexlearn import InputError
from cortexlearn_plugins.preprocessors.combat import ComBat

pytestmark = pytest.mark.filterwarnings("error")


def cohort(seed=0, sizes=(40, 25, 12, 3), width=20):
    rng = np.random.default_rng(seed)
    site = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    age, sex = rng.uniform(20, 50, len(site)) + 5 * site, rng.choice(["F", "M"], len(site))
    shift, gain = rng.normal(size=(len(sizes), width)), rng.uniform(0.5, 2, (len(sizes), width))
    X = 20 + rng.normal(size=(len(site), width)) * gain[site] + shift[site] - age[:, None] / 10
    return X * rng.lognormal(0, 3, width), {"site": site.astype(float), "age": age, "sex": sex}


def harmonised(X, covariates, keep=()):
    return ComBat("site", keep).fit(X, covariates=covariates).transform(X, covariates)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keep", [[], ["age", "sex"]])
def test_equals_neurocombat(seed, keep):
    theirs = pytest.importorskip("neuroCombat").neuroCombat
    X, covariates = cohort(seed)
    expected = theirs(X.T, pd.DataFrame(covariates), "site", keep[1:], keep[:1])["data"].T
    assert (np.abs(harmonised(X, covariates, keep) - expected) / X.std(axis=0)).max() < 1e-3


def test_sites_of_held_out_rows_are_brought_together():
    X, covariates = cohort(sizes=(400, 400, 400))
    halves = [{name: values[half::2] for name, values in covariates.items()} for half in (0, 1)]
    out = ComBat("site").fit(X[::2], covariates=halves[0]).transform(X[1::2], halves[1])
    sites = pd.DataFrame((out - out.mean(axis=0)) / out.std(axis=0)).groupby(halves[1]["site"])
    assert sites.mean().abs().max().max() < 0.3 and (sites.std() - 1).abs().max().max() < 0.25


@pytest.mark.parametrize("site", [99.0, np.nan, 2.0])
def test_an_unseen_missing_or_single_row_site_is_left_as_it_is(site):
    X, covariates = cohort(sizes=(20, 20, 1))
    step = ComBat("site", "age").fit(X, covariates=covariates)
    assert (step.transform(X, {**covariates, "site": np.full(len(X), site)}) == X).all()


def test_one_site_changes_nothing():
    X, covariates = cohort(sizes=(20,))
    assert (harmonised(X, covariates, "age") == X).all()


def test_one_feature_is_harmonised_without_shrinkage():
    X, covariates = cohort(width=1)
    means = pd.Series(harmonised(X, covariates)[:, 0]).groupby(covariates["site"]).mean()
    assert means.to_numpy() == pytest.approx(X.mean())


@pytest.mark.parametrize("keep", [[], ["age"]])
def test_a_mostly_zero_feature_is_untouched_and_disturbs_no_other(keep):
    X, covariates = cohort()
    rare = np.where(np.arange(len(X)) < 3, 40.0, 0)
    out = harmonised(np.column_stack([X, rare]), covariates, keep)
    assert (out[:, -1] == rare).all()
    assert out[:, :-1] == pytest.approx(harmonised(X, covariates, keep))


def test_a_feature_constant_within_a_site_is_shifted_but_not_stretched():
    X, covariates = cohort()
    first = covariates["site"] == 0
    X[first, 0], X[:, 1] = 0.1, 1 + covariates["site"]
    step = ComBat("site").fit(X, covariates=covariates)
    out = step.transform(X, covariates)
    assert (step.transform(X + 1, covariates) - out)[first, 0] == pytest.approx(1)
    assert out[:, 1] == pytest.approx(X[:, 1].mean())


def test_the_site_cannot_be_kept():
    with pytest.raises(InputError, match="both remove and keep 'site'"):
        ComBat("site", ["age", "site"])
