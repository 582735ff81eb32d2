"""Each classifier's whole nested study against a plain scikit-learn loop over the same fits.

A t-test ranking and every feature count, 5 x 5 folds, one core each. The loop keeps scikit-learn's
default tolerances, skips its input checks, and is timed on a random sample of its fits.
"""

import sys
import time
import warnings

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from timing import arrays, simulated_table, timed

from cortexlearn import run_study
from cortexlearn.api.preparation import prepare
from cortexlearn_plugins.selectors.ert import ert
from cortexlearn_plugins.selectors.univariate import ttest

BALANCED = {"class_weight": "balanced"}


def none_if(word, value):
    return None if value == word else value


PLAIN = {
    "lr": lambda s: LogisticRegression(
        C=s["C"],
        l1_ratio=float(s["penalty"] == "l1"),
        solver="liblinear" if s["penalty"] == "l1" else "lbfgs",
        max_iter=5000,
        **BALANCED,
    ),
    "lda": lambda s: LinearDiscriminantAnalysis(s["solver"], none_if("none", s["shrinkage"])),
    "knn": lambda s: KNeighborsClassifier(s["n_neighbors"]),
    "nb": lambda s: GaussianNB(),
    "svm": lambda s: SVC(C=s["C"], gamma=s["gamma"], **BALANCED),
    "cart": lambda s: DecisionTreeClassifier(
        criterion=s["criterion"],
        splitter=s["splitter"],
        max_features=none_if("all", s["max_features"]),
        **BALANCED,
    ),
    "rf": lambda s: RandomForestClassifier(s["n_estimators"], criterion=s["criterion"], **BALANCED),
}


def seconds_a_fit(name, grid, X, y, budget=5.0):
    random, train = np.random.default_rng(0), int(0.64 * len(y))
    test = slice(train, int(0.8 * len(y)))
    X = ((X - X.mean(axis=0)) / X.std(axis=0))[:, np.argsort(-ttest(X, y))]
    start, fits = time.perf_counter(), 0
    while time.perf_counter() - start < budget or fits < 30:
        size, setting = random.integers(1, X.shape[1] + 1), grid[random.integers(len(grid))]
        if setting.get("shrinkage") == "none" and setting["solver"] != "svd" and size > train - 2:
            continue
        PLAIN[name](setting).fit(X[:train, :size], y[:train]).predict(X[test, :size])
        fits += 1
    return (time.perf_counter() - start) / fits


def compare(name, table):
    study = {
        "data": {"sources": table},
        "selectors": {"ttest": {}},
        "classifiers": {name: {"kernel": "rbf"} if name == "svm" else {}},
        "validation": {"outer": {"folds": 5, "repeats": 1}, "sizes": "all"},
    }
    run_study(study | {"validation": study["validation"] | {"sizes": [2]}}, jobs=1)
    start = time.perf_counter()
    fits = run_study(study, jobs=1).folds["fits"].sum()
    ours = time.perf_counter() - start
    grid = next(iter(prepare(study).analyses[0].plans.values())).methods.estimators[0].grid
    plain = fits * seconds_a_fit(name, grid, *arrays(table))
    print(f"{name:5}{fits:8} fits {plain:8.1f} s {ours:7.2f} s {plain / ours:5.0f}x", flush=True)


def main():
    warnings.simplefilter("ignore")
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    names = sys.argv[1:] or [*PLAIN, "ert"]
    for shape in [(99, 204), (400, 68)]:
        table = simulated_table(*shape)
        X, y = arrays(table)
        print(f"{shape[0]} x {shape[1]}: scikit-learn, then cortex")
        for name in [name for name in names if name in PLAIN]:
            compare(name, table)
        if "ert" in names:
            forest = ExtraTreesClassifier(500, **BALANCED)
            plain = timed(lambda: forest.fit(X, y).feature_importances_, 3)  # noqa: B023
            ours = timed(lambda: ert(X, y), 5)  # noqa: B023
            print(f"ert ranking       {plain:8.2f} s {ours:7.3f} s {plain / ours:5.0f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
