import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from cortexlearn import InputError
from cortexlearn_plugins.preprocessors.regression import Confounds, Deviation

rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": rng.uniform(20, 70, 80),
        "sex": rng.choice(["F", "M"], 80),
        "eTIV": rng.normal(1.5e6, 1e5, 80),
        "SITE_ID": rng.choice([1.0, 2.0, 7.0], 80),
        "coil": rng.choice([8.0, 12.0, 32.0], 80),
        "group": ["control", "patient"] * 40,
    }
)
PEOPLE["x"] = rng.normal(size=80) + PEOPLE.age / 10 + (PEOPLE.SITE_ID == 2) + PEOPLE.eTIV / 1e5
TRAINING, NEW = PEOPLE[:60], PEOPLE[60:]


def covariates(frame):
    return {name: frame[name].to_numpy() for name in frame if name not in ("x", "group")}


def through(step, training=TRAINING, new=NEW):
    groups = training["group"].to_numpy()
    y = (groups == "patient") * 1
    step.fit(training[["x"]].to_numpy(), y, covariates=covariates(training), groups=groups)
    return step.transform(new[["x"]].to_numpy(), covariates(new))[:, 0]


@pytest.mark.parametrize("reference", [(), "control"])
def test_confounds_leave_the_residuals_of_least_squares_around_the_mean(reference):
    rows = TRAINING[TRAINING.group == reference] if reference else TRAINING
    fit = smf.ols("x ~ age + sex + eTIV + C(SITE_ID) + C(coil)", rows).fit()
    step = Confounds(["age", "sex", "eTIV", "SITE_ID"], reference, categorical="coil")
    assert through(step) == pytest.approx(NEW.x - fit.predict(NEW) + rows.x.mean())


def test_a_reference_is_matched_across_letter_case():
    assert through(Confounds("age", "Control")) == pytest.approx(
        through(Confounds("age", "control"))
    )


def test_a_reference_that_is_absent_or_tiny_gives_way_to_all_rows():
    everyone = through(Confounds("age"))
    assert through(Confounds("age", "other")) == pytest.approx(everyone)
    tiny = TRAINING.assign(group=["other"] * 2 + ["patient"] * 58)
    assert through(Confounds("age", "other"), tiny) == pytest.approx(everyone)


def test_a_missing_or_unseen_value_counts_as_the_training_average():
    new = NEW.assign(age=np.nan, sex="", SITE_ID=99.0)
    assert through(Confounds(["age", "sex", "SITE_ID"]), new=new) == pytest.approx(NEW.x)


def test_a_code_is_the_same_as_number_and_as_text():
    new = NEW.assign(SITE_ID=NEW.SITE_ID.astype(int).astype(str))
    assert through(Confounds("SITE_ID"), new=new) == pytest.approx(through(Confounds("SITE_ID")))


def test_a_repeated_covariate_changes_nothing():
    training, new = (frame.assign(months=frame.age * 12) for frame in (TRAINING, NEW))
    found = through(Confounds(["age", "months"]), training, new)
    assert found == pytest.approx(through(Confounds("age")))


def test_faults_name_the_covariate():
    with pytest.raises(InputError, match="'age' is absent"):
        through(Confounds("age"), new=NEW.drop(columns="age"))
    with pytest.raises(InputError, match="'age' holds text"):
        through(Confounds("age"), new=NEW.assign(age="old"))
    with pytest.raises(InputError, match="no columns"):
        Confounds([])


@pytest.mark.parametrize(("reference", "group"), [((), "control"), ("patient", "patient")])
def test_deviation_is_the_reference_groups_standardised_residual(reference, group):
    rows = TRAINING[TRAINING.group == group]
    fit = smf.ols("x ~ age + sex", rows).fit()
    within = NEW.assign(age=NEW.age.clip(rows.age.min(), rows.age.max()))
    expected = (NEW.x - fit.predict(within)) / fit.scale**0.5
    assert through(Deviation(reference)) == pytest.approx(expected)
    assert through(Deviation(reference, absolute=True)) == pytest.approx(expected.abs())


@pytest.mark.parametrize("step", [Deviation("control"), Confounds("age", "control")])
def test_a_reference_is_not_extrapolated(step):
    oldest = TRAINING.age[TRAINING.group == "control"].max()
    at_the_edge = through(step, new=NEW.assign(age=oldest))
    assert through(step, new=NEW.assign(age=oldest + 30)) == pytest.approx(at_the_edge)
    assert (through(step, new=NEW.assign(age=oldest - 10)) > at_the_edge).all()


def test_deviation_without_age_or_sex_is_a_z_score():
    controls = TRAINING.x[TRAINING.group == "control"]
    found = through(Deviation(), TRAINING[["x", "group"]], NEW[["x"]])
    assert found == pytest.approx((NEW.x - controls.mean()) / controls.std())
