"""Continuous targets through a whole study."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cortexlearn import InputError, Regressor, Selector, load_results
from studies import make_table, run

FOLDS = {"outer": {"folds": 4, "repeats": 2}, "inner": 3}
STUDY = {"targets": {"score": {"column": "score"}}, "validation": FOLDS}


def scored_table(seed=0, rows=90, slope=4.0):
    table = make_table(seed, rows=rows, effect=0)
    noise = np.random.default_rng(seed + 1000).normal(size=rows)
    return table.assign(score=50 + slope * (table["f00"] + table["f01"]) + 3 * noise)


def test_predictions_and_metrics_equal_scikit_learns():
    table = scored_table()
    study = STUDY | {"regressors": {"plain": {"alpha": 5.0}}}
    results = run(table, study, plugins=[Regressor("plain", Ridge)])
    X, y = table.set_index("subject").filter(like="f0"), table.set_index("subject")["score"]
    frame = results.regression_predictions
    for _, fold in frame.groupby(["repeat", "fold"]):
        train = X.index.difference(fold["subject"])
        model = make_pipeline(StandardScaler(), Ridge(5.0)).fit(X.loc[train], y[train])
        np.testing.assert_allclose(fold["predicted"], model.predict(X.loc[fold["subject"]]))
        np.testing.assert_allclose(fold["truth"], y[fold["subject"]])
    (row,) = results.headline.to_dict("records")
    pairs = frame["truth"], frame["predicted"]
    expected = {
        "mae": metrics.mean_absolute_error(*pairs),
        "rmse": metrics.root_mean_squared_error(*pairs),
        "r2": metrics.r2_score(*pairs),
        "r": stats.pearsonr(*pairs).statistic,
    }
    for name, value in expected.items():
        assert (
            row[f"{name}_low"] < row[name] == pytest.approx(value) and value < row[f"{name}_high"]
        )
    assert row["n"] == 90 and results.summary.empty


def test_a_study_with_every_part_is_stored_beside_a_contrast(tmp_path):
    more = {"permutations": 19, "audit": True, "learning_curve": [0.5], "sizes": [2, 10]}
    study = STUDY | {
        "contrasts": {"ill": ["patient", "control"]},
        "selectors": {"ttest": {}},
        "validation": FOLDS | {"outer": {"folds": 3, "repeats": 1}} | more,
    }
    run(scored_table(), study, tmp_path)
    results, stored = load_results(tmp_path), pd.read_csv(tmp_path / "regression.csv")
    assert list(stored)[:5] == ["target", "feature_set", "selector", "regressor", "protocol"]
    assert stored["protocol"].tolist() == ["nested", "leaky", "leaky_shuffled"]
    assert stored["p_value"][0] == 0.05 and results.summary["p_value"][0] > 0.05
    top = results.importance.query("contrast == 'score' and rank <= 2")["feature"]
    assert set(top) == {"f00", "f01"} and "score" not in set(results.importance["feature"])
    assert {"regression_feature_counts", "regression_learning_curve"} <= set(results.tables)


def test_noise_is_not_predicted():
    rows = pd.concat(run(scored_table(seed, 50, 0), STUDY).headline for seed in range(20))
    assert rows["r"].mean() < 0.05 and rows["r2"].mean() < 0 and (rows["r_low"] > 0).sum() <= 1


def test_the_gap_of_other_groups_is_corrected_for_the_pull_towards_the_mean():
    table = scored_table(rows=400, slope=2.0)
    # High scorers with ordinary brains, whom any model underestimates; and a truly shifted group.
    high = (table["score"] > 52) & (table.index % 2 == 0)
    shifted = ~high & (table.index % 4 == 1)
    table["group"] = np.select([high, shifted], ["high", "shifted"], "control")
    table.loc[shifted, ["f00", "f01"]] += 1
    results = run(table, STUDY | {"targets": {"score": {"column": "score", "groups": "control"}}})
    others = results.record.frames["regression_others"].merge(table[["subject", "group"]])
    assert (others["predicted"] - others["truth"])[others["group"] == "high"].mean() < -2
    gaps = results.tables["regression_gaps"].set_index("group")
    assert gaps["p_value"]["high"] > 0.05 and gaps["difference_low"]["shifted"] > 2
    assert not set(others["subject"]) & set(results.regression_predictions["subject"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"targets": {"t": {"column": "group"}}}, "'group' holds text"),
        ({"targets": {"t": {"column": "scor"}}}, "Did you mean 'score'"),
        ({"targets": {"t": {"colum": "score"}}}, "Did you mean 'column'"),
        ({"preprocess": {"confounds": {"columns": "doubled"}}}, "'doubled' is the label"),
        ({"feature_sets": {"own": ["score"]}}, "'score' cannot"),
        ({"feature_sets": {"own": ["doubled"]}}, "'doubled' cannot predict 'score'"),
        ({"selectors": {"old": {}}}, "'old' does not serve 'continuous' targets"),
        ({"targets": {}, "regressors": {"ridge": {}}}, r"\[regressors\] and no \[targets\]"),
    ],
)
def test_refusals(change, message):
    table = scored_table()
    people = table[["subject", "group", "score"]].assign(doubled=2 * table["score"])
    with pytest.raises(InputError, match=message):
        features = table.drop(columns=["group", "score"])
        run(features, STUDY | change, participants=people, plugins=[Selector("old", np.var)])
