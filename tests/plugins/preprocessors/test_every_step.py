"""What holds for every built-in preprocessor."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import Feature
from cortexlearn.plugin.options import check_options, load_target, named
from cortexlearn_plugins.preprocessors import cortex_preprocessors
from made_records import FEATURES

pytestmark = pytest.mark.filterwarnings("error")
COMPONENTS = {component.name: component for component in cortex_preprocessors()}
STEPS = [
    *((name, {}) for name in COMPONENTS if name not in ("confounds", "combat")),
    ("confounds", {"columns": ["age", "sex", "site", "eTIV"]}),
    ("confounds", {"columns": "age", "reference": "control"}),
    ("combat", {"site": "site"}),
    ("combat", {"site": "site", "keep": ["age", "sex"]}),
    ("headsize", {"method": "ratio"}),
    ("globalmean", {"method": "difference"}),
    ("asymmetry", {"replace": True}),
    ("deviation", {"reference": ["absent"], "absolute": True}),
]


def awkward_cohort(seed, n):
    """Constant and mostly zero features, missing covariates, tiny sites and unseen ones."""
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(n, len(FEATURES)))
    X[:, 0], X[:, 4], X[:, 1], X[:, 2] = 0, 0, 0.1, rng.random(n) < 0.1
    covariates = {
        "age": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(20, 60, n)),
        "sex": rng.choice(["F", "M", ""], n).astype(object),
        "site": rng.choice([np.nan, *range(n // 3)], n),
        "eTIV": rng.choice([np.nan, 0, 1.3e6, 1.5e6, 1.6e6], n),
    }
    for values in (X, *covariates.values()):
        values.flags.writeable = False
    return X, covariates


def fitted(name, options, X, covariates, features=FEATURES):
    step = load_target(COMPONENTS[name])(**check_options(COMPONENTS[name], options))
    y = np.arange(len(X)) % 2
    groups = np.array(["control", "patient"], dtype=object)[y]
    return step.fit(
        X, y, **named(step.fit, features=features, groups=groups, covariates=covariates)
    )


def applied(step, X, covariates, rows=slice(None)):
    given = {name: values[rows] for name, values in covariates.items()}
    return step.transform(X[rows], **named(step.transform, covariates=given))


def is_plain(value):
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_plain(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    if isinstance(value, np.ndarray):
        return value.dtype != object
    return value is None or isinstance(value, int | float | str | Feature)


@pytest.mark.parametrize(("name", "options"), STEPS)
@given(seed=st.integers(0, 999), n=st.integers(2, 40))
def test_new_rows_are_finite_and_independent_of_each_other(name, options, seed, n):
    step = fitted(name, options, *awkward_cohort(seed, n))
    X, covariates = awkward_cohort(seed + 1, 45)
    together = applied(step, X, covariates)
    assert np.isfinite(together).all()
    assert together.shape[1] == len(getattr(step, "features_out_", FEATURES))
    assert applied(step, X, covariates, [7]) == pytest.approx(together[[7]])


@pytest.mark.parametrize(("name", "options"), STEPS)
def test_a_step_can_be_rebuilt_from_plain_attributes(name, options):
    X, covariates = awkward_cohort(0, 40)
    step = fitted(name, options, X, covariates)
    assert is_plain(vars(step))
    rebuilt = object.__new__(type(step))
    vars(rebuilt).update(vars(step))
    assert (applied(rebuilt, X, covariates) == applied(step, X, covariates)).all()


@pytest.mark.parametrize("name", ["headsize", "globalmean", "asymmetry"])
def test_without_anatomy_or_covariates_nothing_changes(name):
    X, _ = awkward_cohort(0, 20)
    step = fitted(name, {}, X, {}, [Feature(f"x{place}") for place in range(X.shape[1])])
    assert (applied(step, X, {}) == X).all()


@pytest.mark.parametrize(("name", "options"), [s for s in STEPS if s[0] in ("confounds", "combat")])
def test_scaling_afterwards_does_not_turn_a_constant_into_its_covariates(name, options):
    X, covariates = awkward_cohort(0, 40)
    adjusted = applied(fitted(name, options, X, covariates), X, covariates)
    scaled = applied(fitted("zscore", {}, adjusted, {}), adjusted, {})
    assert np.abs(scaled[:, :2]).max() < 1e-12
