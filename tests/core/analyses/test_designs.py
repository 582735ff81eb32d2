"""The parts of a study beyond one pipeline on one contrast."""

import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB

from cortexlearn import Classifier, ComponentError, Selector
from studies import make_study, make_table, run


def test_auto_takes_each_folds_best_inner_score_across_feature_sets():
    sets = {"noise": ["f0[2-9]"], "signal": ["f0[0-4]"]}
    results = run(make_table(), make_study(feature_sets=sets, classifiers={"nb": {}, "lda": {}}))
    folds, keys = results.folds, ["feature_set", "classifier"]
    auto, rivals = folds[folds["selector"] == "auto"], folds[folds["selector"] != "auto"]
    assert auto["inner_score"].tolist() == rivals.groupby("fold")["inner_score"].max().tolist()
    assert set(auto["chosen_feature_set"]) == {"signal"}
    scores = results.predictions.groupby(["fold", *keys])["score"].apply(list)
    for row in auto.itertuples():
        assert scores[row.fold, "auto", "auto"] == scores[row.fold, "signal", row.chosen_classifier]


def test_pooled_groups_and_three_classes_put_the_positive_first():
    table = make_table(rows=72, groups=("control", "mild", "severe"), effect=3)
    contrasts = {"ill": [["mild", "severe"], "control"], "all": ["severe", "mild", "control"]}
    predictions = run(table, make_study({"audit": True}, contrasts=contrasts)).predictions
    nested = predictions[predictions["protocol"] == "nested"]
    means = nested.groupby(["contrast", "truth"])[["score", "probability", "probability_3"]].mean()
    assert means.loc["ill"]["score"].idxmax() == "mild+severe"
    assert means.loc["all"].idxmax().tolist() == ["severe", "severe", "control"]


def test_leaving_a_site_out_holds_out_one_whole_site_a_fold():
    table = make_table().assign(site=list("abc") * 16)
    predictions = run(table, make_study({"outer": {"leave_out": "site"}})).predictions
    sites = predictions.merge(table[["subject", "site"]]).groupby("fold")["site"].unique()
    assert sites.map(list).tolist() == [["a"], ["b"], ["c"]]


def test_permutations_within_sites_give_no_credit_for_reading_the_site():
    table = make_table(rows=60, effect=3)
    site = np.where((table["group"] == "patient") ^ (table.index < 2), "a", "b")
    table[["f00", "f01"]] = make_table(1, 60, effect=0)[["f00", "f01"]] + 5 * (site == "a")[:, None]
    study = make_study({"permutations": 19})
    assert run(table, study).summary["p_value"][0] == 0.05
    assert run(table.assign(site=site), study).summary["p_value"][0] > 0.5


def test_a_confound_is_no_feature_and_is_scored_alone():
    study = make_study(preprocess={"confounds": {"columns": ["f00"]}, "zscore": {}})
    results = run(make_table(effect=3), study)
    assert "f00" not in results.run["feature_sets"]["all"]
    baseline = results.record.frames["baseline"]
    assert (baseline["truth"] == baseline["predicted"]).mean() > 0.85 and len(baseline) == 48


def test_a_learning_curve_trains_on_shares_and_ends_at_the_studys_score():
    results = run(make_table(rows=90, effect=1), make_study({"learning_curve": [0.5, 1]}))
    learning = results.record.frames["learning"]
    assert learning["n_train"].tolist() == [30, 60]
    assert learning["auc"][1] == pytest.approx(results.summary["auc"][0])


def test_a_p_threshold_limits_the_feature_count():
    study = make_study({"sizes": [10]}, selectors={"ttest": {"p_threshold": 1e-3}})
    assert run(make_table(effect=3), study).folds["n_features"].tolist() == [2, 2, 2]


def fickle(*, fault="none"):
    class Fickle(GaussianNB):
        def fit(self, X, y):
            if fault == "raises":
                raise ValueError("out of luck")
            if fault == "stalls":
                warnings.warn("not there yet", ConvergenceWarning, stacklevel=1)
            return super().fit(X, y)

    return Fickle()


def test_failed_fits_are_counted_shown_and_never_chosen():
    study = make_study(
        {"sizes": [2]}, classifiers={"fickle": {"fault": ["raises", "stalls", "none"]}}
    )
    results = run(make_table(), study, plugins=[Classifier("fickle", fickle)])
    assert set(results.folds["params"]) == {'{"fault": "none"}'}
    assert results.folds["failed_fits"].tolist() == [6, 6, 6]
    (finding,) = (f for f in results.run["findings"] if f["check"] == "failed fits")
    assert finding["message"].startswith("18 of 30 fits") and "out of luck" in finding["detail"]


def test_settings_that_do_not_exist_on_a_split_are_not_failures():
    study = make_study(classifiers={"knn": {"n_neighbors": [500, 3]}, "lda": {}})
    folds = run(make_table(columns=60), study).folds
    assert not folds["failed_fits"].any()
    assert set(folds.query("classifier == 'knn'")["params"]) == {'{"n_neighbors": 3}'}


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"classifiers": {"fickle": {"fault": "raises"}}}, "classifier 'fickle'.*out of luck"),
        ({"selectors": {"short": {}}}, r"selector 'short'.*shape \(3,\) for 10 features"),
        ({"selectors": {"divides": {}}}, "selector 'divides'.*ZeroDivisionError"),
    ],
)
def test_a_broken_component_is_named_with_its_contrast_and_fold(sections, cause):
    plugins = [
        Classifier("fickle", fickle),
        Selector("short", lambda X, y: X[0, :3]),
        Selector("divides", lambda X, y: 1 // 0),
    ]
    with pytest.raises(ComponentError, match=cause) as caught:
        run(make_table(), make_study(**sections), plugins=plugins)
    assert "contrast 'patient_vs_control'" in str(caught.value) and "fold 0" in str(caught.value)


def test_every_classifier_works_unscaled_and_hopeless_fits_are_counted():
    table = make_table(effect=1, columns=4)
    table.iloc[:, 2:] = (table.iloc[:, 2:] + 6) * [0.01, 3000, 1, 200]
    names = ("lr", "lda", "knn", "cart", "nb", "svm", "rf")
    results = run(table, make_study(preprocess={}, classifiers={name: {} for name in names}))
    assert results.summary["auc"].min() > 0.55
    failed = results.folds.query("selector != 'auto'").groupby("classifier")["failed_fits"].sum()
    assert failed["svm"] > 0 and not failed.drop("svm").any()  # the cubic kernel, on values of 1e4
