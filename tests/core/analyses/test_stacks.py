"""Clinical variables as features, and stacks of feature sets."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from cortexlearn import InputError
from cortexlearn.api.preparation import prepare
from cortexlearn.model_selection.stacks import fit_blend
from studies import make_table, run

SETS = {
    "imaging": ["all"],
    "clinical": ["marker", "kind"],
    "both": {"stack": ["imaging", "clinical"]},
}
STUDY = {"feature_sets": SETS, "validation": {"outer": {"folds": 4, "repeats": 2}, "inner": 3}}


def cohort(imaging=0.0, clinical=1.5, rows=160):
    table, random = make_table(rows=rows, columns=40, effect=imaging), np.random.default_rng(1)
    ill = table["group"] == "patient"
    people = table[["subject", "group"]].assign(
        marker=np.where(
            random.random(rows) < 0.1, np.nan, random.normal(size=rows) + clinical * ill
        ),
        kind=["ONLY-ONE", *random.choice(["a", "b", None], rows - 1)],
        score=10 * ill + random.normal(size=rows),
    )
    return table.drop(columns="group"), people


def areas(results):
    return results.summary.groupby("feature_set")["auc"].max()


def test_weights_are_non_negative_least_squares():
    features, people = cohort()
    study = {"targets": {"score": "score"}, "data": {"sources": features, "participants": people}}
    target, random = prepare(study).analyses[0].plans["score"].target, np.random.default_rng(0)
    scores = np.array([target.y, -target.y, target.y]) + random.normal(0, 6, (3, 160))
    expected = LinearRegression(positive=True).fit(scores.T, target.y).predict(scores.T)
    np.testing.assert_allclose(
        fit_blend(target, scores, target.y).scores(scores), expected, atol=1e-4
    )


def test_a_stack_keeps_its_good_member_and_credits_no_useless_one():
    features, people = cohort()
    results = run(features, STUDY, participants=people)
    assert areas(results)["both"] > areas(results)["clinical"] - 0.02 > 0.75
    added = results.tables["added_value"].set_index("member")
    assert added["p_value"]["clinical"] < 0.01 and added["p_value"]["imaging"] > 0.05
    adjusted = results.summary.set_index("feature_set")["adjusted_auc"]
    assert added["score_with"]["imaging"] == pytest.approx(adjusted["both"])
    assert results.run["feature_sets"]["clinical"] == ["kind=a", "kind=b", "marker"]


@pytest.mark.parametrize("target", [{}, {"targets": {"score": "score"}}])
def test_two_good_members_both_add(target):
    features, people = cohort(imaging=1.3, rows=600)
    added = run(features, STUDY | target, participants=people).tables["added_value"]
    assert len(added) == 2 and (added["difference_low"] > 0).all()


def test_people_who_lack_a_member_are_predicted_by_the_other():
    features, people = cohort(imaging=2.0)
    people.loc[:39, ["marker", "kind"]] = None
    frame = run(features, STUDY, participants=people).predictions.query("feature_set == 'both'")
    lacking = frame[frame["subject"].isin(people["subject"][:40])]
    assert len(lacking) == 80 and (lacking["truth"] == lacking["predicted"]).mean() > 0.75


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ({"own": ["group"]}, "'group' cannot predict .*: it is the target"),
        ({"own": ["ward"]}, "'ward' cannot predict .*: it is the target under other names"),
        ({"own": ["onset"]}, "'onset' gives the label away"),
        (SETS | {"both": {"stack": ["imaging", "clinicl"]}}, "Did you mean 'clinical'"),
        (SETS | {"both": {"stack": ["imaging", "imaging"]}}, "named twice"),
    ],
)
def test_refusals(sets, message):
    features, people = cohort()
    ill = people["group"] == "patient"
    people["ward"] = np.where(ill, np.where(people.index % 2, "a", "b"), "c")
    people["onset"] = np.where(ill, people.index * 0.1, np.nan)
    with pytest.raises(InputError, match=message):
        run(features, STUDY | {"feature_sets": sets}, participants=people)
