"""The engine against the same study written out in plain scikit-learn."""

import json

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cortexlearn import Classifier, run_study
from studies import assert_same_results, make_study, make_table, run


def arrays(table):
    return table.filter(like="f0").to_numpy(), (table["group"] == "patient").to_numpy()


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auc"])
@pytest.mark.parametrize("name", ["svm", "ridge"])
def test_a_nested_study_equals_grid_search_in_a_pipeline(name, metric):
    table = make_table(effect=0.8, rows=49)
    table.loc[::7, "f01"] = np.nan
    option, values, estimator = {
        "svm": ("C", [0.1, 1.0], SVC(kernel="linear", class_weight="balanced", tol=1e-9)),
        "ridge": ("alpha", [100.0, 1.0], RidgeClassifier()),
    }[name]
    given = {option: values} | ({"kernel": "linear"} if name == "svm" else {})
    validation = {"outer": {"folds": 3, "repeats": 2}, "sizes": [1, 3, 10], "metric": metric}
    study = make_study(validation, seed=4, classifiers={name: given})
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    results = run(shuffled, study, plugins=[Classifier("ridge", RidgeClassifier)])

    X, y = arrays(table)
    steps = SimpleImputer(strategy="median"), StandardScaler(), SelectKBest(f_classif), estimator
    key = f"{type(estimator).__name__.lower()}__{option}"
    search = GridSearchCV(
        make_pipeline(*steps),
        [{"selectkbest__k": [k], key: values} for k in (1, 3, 10)],
        cv=StratifiedKFold(3, shuffle=True, random_state=4),
        scoring="roc_auc" if metric == "auc" else metric,
        refit=lambda scores: int(scores["mean_test_score"].round(12).argmax()),
    )
    outer = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=4).split(X, y)
    found = zip(
        results.folds.itertuples(), results.predictions.groupby(["repeat", "fold"]), strict=True
    )
    for (train, test), (fold, (_, rows)) in zip(outer, found, strict=True):
        best = search.fit(X[train], y[train]).best_params_
        assert (fold.n_features, json.loads(fold.params)) == (
            best["selectkbest__k"],
            {option: best[key]},
        )
        assert rows["subject"].tolist() == table["subject"][test].tolist()
        np.testing.assert_allclose(rows["score"], search.decision_function(X[test]), atol=1e-3)


def test_a_forward_search_equals_sequential_feature_selector():
    table = make_table(effect=0.5)
    study = make_study(
        {"sizes": [3], "metric": "auc"},
        preprocess={},
        selectors={"none": {"search": "forward"}},
        classifiers={"nb": {"class_weight": "none"}},
    )
    chosen = run(table, study).record.frames["selections"].query("selected")
    X, y = arrays(table)
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    outer = RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0)
    search = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=3, cv=inner, scoring="roc_auc"
    )
    for fold, (train, _) in enumerate(outer.split(X, y)):
        expected = {f"f{j:02}" for j in search.fit(X[train], y[train]).get_support(indices=True)}
        assert set(chosen["feature"][chosen["fold"] == fold]) == expected


def test_the_leaky_protocol_ranks_on_everyone_and_reads_off_the_best_count():
    table = make_table(effect=0.3, rows=30)
    validation = {"outer": "loo", "sizes": "all", "metric": "accuracy", "audit": True}
    results = run(table, make_study(validation, classifiers={"nb": {"class_weight": "none"}}))
    X, y = arrays(table)
    order = np.argsort(-f_classif(X, y)[0])
    curve = [
        np.mean(cross_val_predict(GaussianNB(), X[:, order[:k]], y, cv=LeaveOneOut()) == y)
        for k in range(1, 11)
    ]
    np.testing.assert_allclose(results.curves.query("protocol == 'leaky'")["accuracy"], curve)
    summary = results.summary.set_index("protocol")
    assert summary.loc["leaky", "accuracy"] == pytest.approx(max(curve))
    assert summary["headline"].to_dict() == {
        "nested": True,
        "leaky": False,
        "leaky_shuffled": False,
    }


def test_the_benchmark_study_equals_the_converged_reference(shared):
    results = run_study(shared / "studies" / "bench-tle.toml")
    rows = results.predictions.merge(results.folds[["fold", "params"]]).set_index("subject")
    oracle = json.loads((shared / "reference" / "bench-tle-oracle.json").read_text())
    assert len(oracle) == 20
    for subject, expected in oracle.items():
        row = rows.loc[subject]
        assert (row["n_features"], json.loads(row["params"])["C"]) == (
            expected["size"],
            expected["C"],
        )
        assert row["score"] == pytest.approx(expected["score"], abs=1e-3)


def test_threads_and_processes_give_the_results_of_one_job():
    table = make_table()
    study = make_study({"permutations": 3, "audit": True}, selectors={"ert": {"n_estimators": 20}})
    study["classifiers"] = {"rf": {"n_estimators": 5}, "cart": {}}
    assert_same_results(run(table, study), run(table, study, jobs=3))
    study["classifiers"]["ridge"] = {}
    plugins = [Classifier("ridge", RidgeClassifier)]  # not marked thread-safe
    alone = run(table, study, plugins=plugins)
    assert_same_results(alone, run(table, study, plugins=plugins, jobs=2))
    assert not run(table, study | {"seed": 1}, plugins=plugins).predictions.equals(
        alone.predictions
    )


def test_keeping_one_inner_split_at_a_time_changes_nothing(monkeypatch):
    selectors = {"ttest": {}, "ert": {"pool": 4, "search": "forward", "n_estimators": 20}}
    study = make_study(selectors=selectors, classifiers={"nb": {}, "lda": {}})
    kept = run(make_table(), study)
    monkeypatch.setattr("cortexlearn.dataset.feature_sets.LARGE_CELLS", 0)
    assert_same_results(kept, run(make_table(), study))
