"""No answer is better than a wrong one: spoilt scans, other people and other scanners."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import bench_scanners as real
from cortexlearn import InputError, predict
from cortexlearn.simulate import simulated_frames
from studies import make_study, make_table, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def on_another_scanner(features, seed=0):
    """Each measure is off by its own few percent, and the mesial temporal ones read low."""
    measures = features.drop(columns="subject")
    gain = pd.Series(np.random.default_rng(seed).normal(1, 0.05, measures.shape[1]), list(measures))
    gain[list(simulated_frames().planted)] = 0.88
    return (measures * gain).assign(subject=features["subject"])


@pytest.fixture(scope="module")
def elsewhere():
    features, people, _ = simulated_frames(seed=2, groups={"patient": 30, "control": 90})
    return on_another_scanner(features), people.drop(columns="site")


def test_spoilt_scans_get_no_answer_even_as_is_and_the_rest_keep_theirs(trained):
    out, features, *_ = trained
    spoilt = features.copy()
    spoilt.loc[0, features.filter(regex="^rh_").columns] = np.nan
    spoilt.loc[1, features.filter(regex="^rh_").columns] = 0
    spoilt.loc[2:40, features.filter(regex="_volume$").columns] /= 1000
    found, clean = (predict(out, own, as_is=True).subjects for own in (spoilt, features))
    assert found["status"][:2].str.contains("missing").all()
    assert found["status"][2:41].str.contains("units").all()
    assert found[["predicted", "probability"]][:41].isna().all().all()
    np.testing.assert_allclose(found["probability"][41:], clean["probability"][41:], atol=1e-12)


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("factor", [12, 0.25])
def test_ages_in_months_and_children_get_no_answer(trained, count, factor):
    out, features, people, _ = trained
    people = people.assign(age=people["age"] * factor)[:count]
    with pytest.warns(UserWarning, match="No answer .age outside.*--as-is"):
        found = predict(out, features[:count], participants=people).subjects
    assert found["probability"].isna().all() and found["status"].str.startswith("age").all()


def test_exact_ages_join_the_studys_bins_unless_they_are_far_beyond_them(tmp_path):
    table = make_table(rows=240).assign(age=["under 20", "20 to 29", "30 to 39", "over 40"] * 60)
    run(table, make_study(preprocess={"confounds": {"columns": ["age"]}}), tmp_path)
    new = make_table(1, rows=4)
    exact, binned = (
        predict(tmp_path, new.assign(age=ages)).subjects
        for ages in ([6, 19, 21, 80], ["under 20", "under 20", "20 to 29", "over 40"])
    )
    assert (exact["status"] == "ok").tolist() == [False, True, True, False]
    assert exact["probability"][1:3].equals(binned["probability"][1:3])


@settings(max_examples=6)
@given(st.sampled_from(["patient", "control"]), st.integers(1, 60), st.booleans())
def test_the_training_scanner_is_answered_in_any_batch_and_alike(trained, group, count, described):
    out, features, people, _ = trained
    rows = people.index[people["group"] == group][:count]
    found = predict(out, features.loc[rows], participants=people if described else None).subjects
    assert (found["status"] == "ok").all()
    alone = predict(out, features.loc[rows[:1]]).subjects
    assert found["probability"][0] == pytest.approx(alone["probability"][0], abs=1e-12)


def test_an_unseen_site_and_an_unknown_label_are_told(trained):
    out, features, people, _ = trained
    people = people.copy()
    people.loc[0, "site"], people.loc[1, "site"], people.loc[2, "group"] = "east", "NORTH", "mci"
    with pytest.warns(UserWarning, match="do not know the labels mci"):
        found = predict(out, features, participants=people)
    assert found.subjects["status"][:2].tolist() == ["another scanner: unseen site", "ok"]
    assert found.validation["n"][0] == 118


def test_another_scanner_is_noticed_and_controls_mend_it(trained, elsewhere):
    out, (features, people) = trained[0], elsewhere
    with pytest.warns(UserWarning, match="another scanner.*--controls"):
        assert predict(out, features).subjects["predicted"].isna().all()
    as_is = predict(out, features, participants=people, as_is=True)
    assert (as_is.subjects["status"] == "ok").all() and as_is.validation["specificity"][0] < 0.5
    assert as_is.subjects["caution"].str.startswith("another scanner").all()
    local = people.index[people["group"] == "control"][:10]
    people = people.assign(group=people["group"].mask(people.index.isin(local), "HV"))
    found = predict(out, features, participants=people, controls="hv")
    (row,) = found.validation.to_dict("records")
    assert row["n"] == 110 and row["specificity"] > 0.85 and row["auc"] > 0.95
    assert found.subjects.index[found.subjects["used_as_control"]].equals(local)
    with pytest.raises(InputError, match=r"takes 10 controls.* there are 9"):
        predict(out, features.drop(local[0]), participants=people, controls="HV")


def test_a_saved_adaptation_serves_one_later_patient_and_no_other_scanner(
    trained, elsewhere, tmp_path
):
    out, (features, people) = trained[0], elsewhere
    first = predict(out, features, participants=people, controls="control")
    assert first.validation.empty  # the controls are spent, so one class is left
    saved = first.write(tmp_path / "p.csv")[-1]
    later = predict(out, features[5:6], adaptation=saved)
    assert later.subjects["probability"][0] == pytest.approx(first.subjects["probability"][5])
    later.write(tmp_path / "p.csv")
    assert (predict(out, features, adaptation=saved).subjects["status"] == "ok").all()
    third = predict(out, on_another_scanner(trained[1], seed=1), adaptation=saved).subjects
    assert third["status"].str.startswith("another scanner").all()
    run(features, make_study(), tmp_path / "other", participants=people)
    with pytest.raises(InputError, match="made for other models"):
        predict(tmp_path / "other", features, adaptation=saved)


def test_training_subjects_are_recognised_after_reprocessing(trained):
    out, strangers, *_ = trained
    features, people, _ = simulated_frames()
    measures = features.drop(columns="subject")
    noise = np.random.default_rng(0).normal(0.3, 0.5, measures.shape) * measures.std().to_numpy()
    again = (measures + noise).abs().assign(subject=features["subject"])
    mixed = pd.concat([again[:90], strangers[90:]])
    found = predict(out, mixed, participants=people.drop(columns="site"), as_is=True)
    recognised = found.subjects["in_training"]
    assert recognised[:90].all() and recognised[90:].sum() <= 3
    assert found.validation["n"][0] == (~recognised).sum()
    assert predict(out, again[:1]).subjects["in_training"][0]


def test_prevalence_follows_bayes_and_the_threshold_tells_the_class(tmp_path):
    features, people, _ = simulated_frames(groups={"patient": 20, "control": 60}, effect=1.0)
    run(features, make_study(), tmp_path, participants=people)
    new = simulated_frames(seed=1, effect=1.0).features
    plain, rare = (predict(tmp_path, new, prevalence=p).subjects for p in (None, 0.05))
    odds = [frame["probability"] / (1 - frame["probability"]) for frame in (plain, rare)]
    np.testing.assert_allclose(odds[1] / odds[0], (5 / 95) / (20 / 60))
    for frame in (plain, rare):
        assert frame["predicted"].equals(plain["predicted"]) and frame["threshold"][0] < 0.5
        above = frame["probability"] > frame["threshold"]
        assert above.equals(frame["predicted"] == "patient")
    with pytest.raises(InputError, match=r"such as 0\.05"):
        predict(tmp_path, new, prevalence=5)


@pytest.fixture(scope="module")
def ideas(shared, tmp_path_factory):
    """A model of two thirds of IDEAS, the other third, and ABIDE."""
    table = real.ideas(shared / "data").sample(frac=1, random_state=1)
    results = real.train(
        table[180:], tmp_path_factory.mktemp("ideas"), contrasts={"left": real.LEFT}
    )
    return results, table[:180], real.abide(shared / "data")


def test_real_scans_are_answered_unless_they_are_spoilt(ideas):
    results, held_out, _ = ideas
    assert all(real.answered(results, own) >= 0.95 for _, own in held_out.groupby("group"))
    assert all(real.answered(results, own) <= 0.01 for own in real.spoil(held_out).values())


def test_real_controls_from_another_scanner_are_not_called_ill(ideas):
    results, _, abide = ideas
    healthy = abide.query("site == 'NYU' and group == 'control'")
    assert real.answered(results, healthy) == 0
    adults = healthy.query("age >= 17")
    assert real.called_ill(predict(results, adults, as_is=True).subjects) > 0.4
    adapted = pd.concat(real.with_controls(results, adults, 10, draws=3))
    assert (adapted["status"] == "ok").mean() > 0.95
    assert real.called_ill(adapted) <= 1 - results.headline["specificity"][0] + 0.05


def test_real_training_subjects_are_recognised_under_another_freesurfer(ideas, shared, tmp_path):
    new = real.abide_reprocessed(shared / "data")
    old = ideas[2][[column for column in ideas[2] if column in new]]
    results = real.train(old, tmp_path, classifiers={"lda": {}})
    found = predict(results, new).subjects.set_index("subject")["in_training"][new["subject"]]
    known = new["number"].isin(old["number"]).to_numpy()
    assert found[known].mean() > 0.93 and found[~known].sum() <= 2
