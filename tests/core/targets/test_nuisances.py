"""Adjusted scores and verdicts, on simulated cohorts whose nuisances are known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks import bench_nulls as bench
from cortexlearn.analyses.prediction.importance import nogueira, stability_of_noise
from cortexlearn.model_selection.splits import permutation
from cortexlearn.results import Results
from cortexlearn.statistics.nuisances import Link, Nuisances
from cortexlearn.statistics.significance import Estimate
from cortexlearn.targets import validate_predictions
from cortexlearn.targets.classes.metrics import YARDSTICK, study_score, weighted_auc
from made_records import make_record, only_cell, with_participants, with_roles, with_run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # these groups are meant to differ
NB = {"classifiers": {"nb": {}}}


def draw(kind="site", seed=0, **options):
    return bench.draw(kind, np.random.default_rng(seed), **options)


@given(st.integers(0, 999))
def test_weighted_auc_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, scores, weights = np.arange(30) % 2, rng.normal(size=30).round(1), rng.random(30)
    found, influence = weighted_auc(y, scores, weights, [np.arange(30)])
    assert found == pytest.approx(roc_auc_score(y, scores, sample_weight=weights))
    assert influence.sum() == pytest.approx(0, abs=1e-9)


def test_adjusted_scores_are_those_under_overlap_weights():
    record = with_roles(make_record((90, 110), folds=None, repeats=1), age=None)
    frame = record.frames["predictions"].join(record.participants, on="subject")
    y = frame["truth"] == "a"
    weights = np.abs(y - y.groupby(frame["sex"]).transform("mean"))
    (row,) = Results(record).summary.to_dict("records")
    area = roc_auc_score(y, frame["standard_score"], sample_weight=weights)
    balanced = balanced_accuracy_score(y, frame["predicted"] == "a", sample_weight=weights)
    assert row["adjusted_auc"] == pytest.approx(area, abs=1e-4) and row["adjusted_for"] == "sex"
    assert row["adjusted_balanced_accuracy"] == pytest.approx(balanced, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_overlap_weights_make_the_classes_alike(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=3000)
    age = rng.normal(40 + 5 * y, 8)
    weights = Nuisances({"age": age}).balance(y).weights
    assert np.ptp(np.bincount(y, weights * age) / np.bincount(y, weights)) < 0.2


@pytest.mark.parametrize("sizes", [(24, 36), (20, 20, 20)])
def test_with_no_nuisance_adjusted_equals_plain(sizes):
    row = Results(with_roles(make_record(sizes), age=None, sex=None)).headline.iloc[0]
    for name in [
        f"{m}{end}" for m in ("auc", "balanced_accuracy") for end in ("", "_low", "_high")
    ]:
        assert row[f"adjusted_{name}"] == pytest.approx(row[name])
    assert row["adjusted_for"] == ""


@pytest.mark.parametrize(
    ("plain", "adjusted", "p", "verdict"),
    [
        ((0.8, 0.7, 0.9), (0.75, 0.6, 0.9), np.nan, "above_chance"),
        ((0.6, 0.48, 0.7), (0.6, 0.48, 0.7), 0.03, "above_chance"),
        ((0.8, 0.7, 0.9), (0.5, 0.38, 0.62), np.nan, "confounded"),
        ((0.62, 0.51, 0.72), (0.6, 0.48, 0.71), np.nan, "inconclusive"),
        ((0.65, 0.52, 0.76), (0.65, 0.52, 0.76), 0.2, "inconclusive"),
        ((0.5, 0.42, 0.58), (0.5, 0.4, 0.6), np.nan, "at_chance"),
    ],
)
def test_verdicts(plain, adjusted, p, verdict):
    assert YARDSTICK.judge(Estimate(*plain), Estimate(*adjusted), p) == verdict


@pytest.mark.parametrize("kind", bench.KINDS)
def test_no_nuisance_earns_a_verdict(kind):
    found = bench.covered(kind, 0, 12, np.random.default_rng(0))
    assert found["auc"] > 0.62 and found["adjusted_auc"] == pytest.approx(0.5, abs=0.05)
    assert "above_chance" not in found and found["confounded"] > 0.5


def test_groups_on_scanners_of_their_own_are_inconclusive():
    X, y, *_ = draw(effect=3)
    row = bench.run(X, y, {"scanner_model": np.where(y, "new", "old")}).headline.iloc[0]
    assert row["auc"] > 0.95 and row["effective_n"] < 2 and row["verdict"] == "inconclusive"


def test_an_older_folder_finds_its_scanner_columns():
    record = with_participants(make_record(), hospital=np.tile(["north", "south"], 30))
    summary = Results(with_run(record, format_version=1)).summary
    assert summary["adjusted_for"].item() == "hospital, age, sex"


def test_a_predictor_or_a_target_is_no_nuisance_and_nor_is_its_source():
    cohort = draw("missing")
    study = {"columns": {"band": {"from": "age", "bins": [45]}}, **NB}
    row = bench.headline(cohort, feature_sets={"set": ["band", "sex", "x10"]}, **study)
    assert row["adjusted_for"] == "site"
    row = bench.headline(cohort, targets={"age": "age"}, regressors={"ridge": {}})
    assert row["adjusted_for"] == "site, sex, missing values"


def test_the_recommended_pipelines_do_not_learn_the_site():
    cohort = draw(n=400, strength=1.3)
    assert bench.headline(cohort)["auc"] < 0.6
    unweighted = bench.headline(cohort, **bench.REMEDIES["neither"])
    assert unweighted["auc"] > 0.68 and unweighted["verdict"] == "confounded"


def test_held_out_nuisances_reach_neither_the_weights_nor_the_choice():
    X, y, people, *_ = draw("mixed", effect=0.5)
    before = bench.run(X, y, people)
    first = before.predictions.query("repeat == 0 and fold == 0")
    age = people["age"].copy()
    age[first["subject"].str[1:].astype(int)] += 20
    after = bench.run(X, y, people | {"age": age})
    for name, column in {"predictions": "score", "folds": "inner_score"}.items():
        a, b = (r.record.frame(name).set_index(["repeat", "fold"])[column] for r in (before, after))
        same = a.to_numpy() == b.to_numpy()
        assert same[a.index == (0, 0)].all() and not same.all()


def test_auto_prefers_the_disease_to_the_site():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=400)
    y = (rng.random(400) < 0.15 + 0.7 * site).astype(int)
    X = rng.normal(size=(400, 2)) + np.column_stack([6 * site, 1.2 * y])
    sets = {"scanner": ["x0"], "disease": ["x1"]}
    results = bench.run(X, y, {"site": site}, feature_sets=sets, **NB)
    plain = results.summary.set_index("feature_set")["balanced_accuracy"]
    assert plain["scanner"] > plain["disease"]
    assert results.tables["choices"].set_index("feature_set")["share"]["disease"] == 1


def test_permutations_are_as_likely_as_the_link_makes_them():
    y, link = np.array([0, 1]), Link(np.array([[0.0], [1.0]]), np.array([[0.0], [1.0]]))
    stayed = np.mean([permutation(y, None, None, seed, link)[0] == 0 for seed in range(400)])
    assert stayed == pytest.approx(np.e / (1 + np.e), abs=0.06)


def test_a_permutation_test_is_not_won_by_age():
    validation = {"outer": {"folds": 3, "repeats": 1}, "inner": 2, "permutations": 19}
    results = bench.run(*draw("age", n=200)[:3], validation=validation, **NB)
    row, null = results.headline.iloc[0], results.record.frames["permutations"]
    assert null["auc"].mean() > 0.7 and null["adjusted_auc"].mean() < 0.55
    assert row["adjusted_p_value"] > 0.05 and row["verdict"] == "confounded"


def test_partial_correlation_equals_that_of_residuals():
    rng = np.random.default_rng(0)
    site = rng.choice(["a", "b", "c"], 200)
    truth, predicted = rng.normal(size=(2, 200)) + 3 * (site == "a")
    frame = pd.DataFrame({"subject": range(200), "truth": truth, "predicted": predicted})
    row = validate_predictions(frame, (), Nuisances({"site": site})).metrics.iloc[0]
    left = frame - frame.groupby(site).transform("mean")
    assert row["adjusted_r"] == pytest.approx(left["truth"].corr(left["predicted"]))
    assert row["verdict"] == "confounded"


def test_one_scan_at_a_site_does_not_pool_the_auc():
    y, fold = np.array([0, 1, 0, 1, 0]), np.array([0, 0, 1, 1, 2])
    assert study_score("auc", y, y, np.array([0.0, 1, 10, 11, 20]), 0 * y, fold) == 1


def test_head_size_is_scored_alone():
    record = make_record()
    (row,) = Results(record).tables["scored_alone"].to_dict("records")
    area = roc_auc_score(
        record.participants["group"] == row["higher_in"], record.features.frame["eTIV"]
    )
    assert row["measure"] == "head size" and row["score"] == pytest.approx(area)


def test_calibration_slope_intercept_and_net_benefit():
    record = make_record(repeats=1)
    held, tables = only_cell(record), Results(record).tables
    chance, row = held.probabilities[:, 1], tables["predictive_values"].iloc[0]
    slope = sm.Logit(held.y, sm.add_constant(logit(chance))).fit(disp=0).params[1]
    intercept = sm.GLM(held.y, np.ones(60), sm.families.Binomial(), logit(chance)).fit().params[0]
    assert [row["calibration_slope"], row["calibration_intercept"]] == pytest.approx(
        [slope, intercept]
    )
    called = chance >= 0.2
    benefit = ((called & (held.y == 1)).sum() - (called & (held.y == 0)).sum() / 4) / 60
    assert tables["net_benefit"].set_index("threshold")["net_benefit"][0.2] == pytest.approx(
        benefit
    )


def test_the_threshold_tells_predicted_from_probability():
    rng = np.random.default_rng(0)
    y = np.arange(120) < 20
    frame = bench.run(rng.normal(size=(120, 4)) + y[:, None], y, {}).predictions
    called = frame["predicted"] == "patient"
    assert (called == (frame["probability"] > frame["threshold"])).all()
    assert (called != (frame["probability"] > 0.5)).any()


def test_stability_by_chance_is_that_of_a_filter_on_noise():
    noise = np.random.default_rng(0).normal(size=(5, 20000))
    t = np.abs(noise.sum(axis=0) - noise)
    chosen = t > np.quantile(t, 0.95, axis=1, keepdims=True)
    assert stability_of_noise(0.05, 3 / 4) == pytest.approx(
        nogueira(chosen.sum(axis=0), 5), abs=0.02
    )
