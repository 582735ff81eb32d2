"""Spy plugins watch every fit. The column f00 holds each row's number, and rides along unscaled."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from cortexlearn import Classifier, Preprocessor, Selector
from cortexlearn.analyses.prediction.tasks import Kind, Task, run_task
from cortexlearn.api.preparation import prepare
from cortexlearn.model_selection.folds import Fold
from studies import make_study, make_table, run

SEARCHES = ["prefix", "forward", "floating", "exhaustive"]


def spies(seen):
    def note(kind, X):
        seen.append((kind, frozenset(X[:, 0].astype(int) // 1000)))

    class Step:
        def fit(self, X, y):
            note("step", X)

        def transform(self, X):
            return X

    def selector(X, y):
        note("selector", X)
        return X.var(axis=0)

    class Model(GaussianNB):
        def fit(self, X, y):
            note("fit", X)
            return super().fit(X, y)

    def sweep(request):
        note("sweep", request.X)

    return [
        Preprocessor("spy", Step),
        Selector("spy", selector),
        Classifier("spy", Model, sweep=sweep),
    ]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("person", [None, "family"])
def test_no_fit_sees_a_held_out_row_or_a_relative(search, person):
    table = make_table(columns=3)
    table[["f00", "f01", "f02"]] += (
        1000 * np.arange(48)[:, None] + 500
    )  # every column tells the row
    table["family"] = (table.groupby("group").cumcount() // 2).astype(str) + table["group"]
    family = table[person or "subject"].to_numpy()
    seen = []
    study = make_study(
        data={"sources": table, "person": person},
        preprocess={"spy": {}},
        selectors={"spy": {"search": search}},
        classifiers={"spy": {}, "again": {"use": "spy"}},
    )
    name, plan = only_plan(study, spies(seen))
    for place, split in enumerate(plan.design.splits):
        seen.clear()
        run_task(plan, Task(Kind.FOLD, name, "all", place), [0, 1])
        assert {kind for kind, _ in seen} == {"step", "selector", "fit", "sweep"}
        for _, rows in seen:
            assert rows <= set(split.train)
            assert not set(family[list(rows)]) & set(np.delete(family, list(rows)))
        # Ranked in the outer and each inner split, once for both classifiers.
        ranked = [rows for kind, rows in seen if kind == "selector"]
        assert len(ranked) == len(set(ranked)) == 4


def only_plan(study, plugins=()):
    (item,) = prepare(study, plugins).analyses[0].plans.items()
    return item


def as_text(cells, **options):
    return [outcome.model_dump_json(**options) for cell in cells for outcome in cell]


@pytest.mark.parametrize("search", ["prefix", "forward"])
def test_held_out_labels_change_no_prediction(search):
    table = make_table(effect=0.5).assign(age=np.arange(48.0), site=list("abc") * 16)
    table.loc[::5, "f03"] = np.nan
    study = make_study(
        data={"sources": table},
        preprocess={"combat": {"site": "site"}, "deviation": {}, "robust": {}},
        selectors={"svm-rfe": {"search": search}, "ttest": {}},
        classifiers={"lda": {}, "rf": {"n_estimators": 5}, "weighted-kernel": {}},
    )
    name, plan = only_plan(study)
    task, test = Task(Kind.FOLD, name, "all", 0), plan.design.splits[0].test
    first, y = run_task(plan, task, range(6)), plan.target.y
    y[test] = 1 - y[test]
    plan.design.groups[:] = np.array(["control", "patient"])[y]
    second = run_task(plan, task, range(6))
    assert as_text(first) != as_text(second)
    assert as_text(first, exclude={"truth"}) == as_text(second, exclude={"truth"})


def test_imputation_and_scaling_use_training_rows_alone():
    table = make_table(columns=3)
    table.loc[[0, 40], "f02"] = np.nan
    table.loc[41:, "f02"] = 1e3 + np.arange(7)
    _, plan = only_plan(make_study(data={"sources": table}))
    view = Fold(plan.problems["all"], np.arange(40), np.arange(40, 48), np.arange(0), 0, "").data
    filled = table["f02"].fillna(table["f02"][:40].median())
    expected = (filled - filled[:40].mean()) / filled[:40].std(ddof=0)
    np.testing.assert_allclose(np.append(view.X[:, 2], view.X_test[:, 2]), expected)


SELECTORS = {name: {} for name in ("ttest", "scdrm", "svm-rfe", "none")} | {
    "ert": {"n_estimators": 50},
    **{
        search: {"use": "ttest", "pool": 4, "search": search, "patience": 1}
        for search in SEARCHES[1:]
    },
}
CLASSIFIERS = {
    "lr": {"C": 1.0},
    "lda": {"solver": "lsqr"},
    "knn": {"n_neighbors": 5},
    "cart": {"criterion": "gini", "splitter": "best", "max_features": "all"},
    "nb": {},
    "svm": {"kernel": ["linear", "rbf"], "C": 1.0, "gamma": "scale"},
    "rf": {"n_estimators": 10, "criterion": "gini"},
    "weighted-kernel": {},
}
EVERYTHING = [
    make_study({"sizes": [2, 4]}, selectors=SELECTORS, classifiers={"nb": {}}),
    make_study({"sizes": [2, 4]}, classifiers=CLASSIFIERS),
    {"validation": make_study()["validation"]},
]


@pytest.mark.parametrize("study", EVERYTHING, ids=["selectors", "classifiers", "recommended"])
def test_every_method_and_auto_score_chance_on_noise(study):
    tables = (make_table(seed, rows=36, columns=60, effect=0) for seed in range(24))
    areas = np.array([run(table, study).summary["auc"] for table in tables])
    # Twenty pipelines are tested, hence 3.5 standard errors.
    error = areas.std(axis=0, ddof=1) / np.sqrt(len(areas))
    assert (np.abs(areas.mean(axis=0) - 0.5) < 3.5 * error).all() and error.max() < 0.035


@pytest.mark.parametrize("groups", [("control", "patient"), ("a", "b", "c")])
@pytest.mark.parametrize("study", EVERYTHING, ids=["selectors", "classifiers", "recommended"])
def test_every_method_and_auto_find_planted_features(study, groups):
    contrasts = {"contrasts": {"all": list(groups)}}
    results = run(make_table(rows=90, columns=20, effect=2.2, groups=groups), study | contrasts)
    assert results.summary["auc"].min() > 0.72 and results.folds["failed_fits"].sum() == 0
    assert set(results.importance.query("rank <= 2")["feature"]) == {"f00", "f01"}


def test_on_noise_the_audit_scores_high_and_a_search_does_not_fool_auto():
    selectors = {"svm-rfe": {}, "forward": {"use": "ttest", "pool": 15, "search": "forward"}}
    study = make_study({"audit": True, "sizes": "all"}, selectors=selectors)
    results = run(make_table(rows=48, columns=150, effect=0), study)
    scores = results.summary.query("selector == 'svm-rfe'").set_index("protocol")["accuracy"]
    assert scores["nested"] < 0.7 and min(scores["leaky"], scores["leaky_shuffled"]) > 0.95
    inner = results.folds.query("selector == 'forward'").groupby("protocol")["inner_score"].mean()
    assert inner["nested"] < 0.65 and inner["leaky"] > 0.8
