"""Biobank shapes against the same nested study in scikit-learn, on its best estimator for each.

Both sides are whole commands that read one Parquet file and use every core. The script ranks once
per split and keeps default tolerances. For tall data its SVM is `LinearSVC` in the primal.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import CORTEX, arrays, simulated_table, timed_command

COSTS = [0.001, 0.01, 0.1, 1.0]
OPTIONS = {"svm": 'kernel = "linear"', "lr": 'penalty = "l2"'}
STUDY = """
[data]
sources = ["table.parquet"]
[selectors.ttest]
[classifiers.{name}]
{option}
C = {costs}
[validation]
outer = {{ folds = 5, repeats = 1 }}
"""


def scikit_learn_study(path, name):
    from joblib import Parallel, delayed
    from sklearn.feature_selection import f_classif
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import StratifiedKFold
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, LinearSVC

    X, y = arrays(pd.read_parquet(path))
    sizes = np.unique(np.minimum(2 ** np.arange(16), X.shape[1]))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)

    def model(C, tall):
        common = {"C": C, "class_weight": "balanced"}
        if name == "lr":
            return LogisticRegression(max_iter=5000, **common)
        return LinearSVC(dual=False, **common) if tall else SVC(kernel="linear", **common)

    def scores(X, train, test, grid):
        scaler = StandardScaler().fit(X[train])
        fit, held_out = scaler.transform(X[train]), scaler.transform(X[test])
        order = np.argsort(-f_classif(fit, y[train])[0])
        for size, C in grid:
            fitted = model(C, len(X) > 1000).fit(fit[:, order[:size]], y[train])
            yield balanced_accuracy_score(y[test], fitted.predict(held_out[:, order[:size]]))

    def outer_fold(X, train, test):
        grid = [(size, C) for size in sizes for C in COSTS]
        inner = [[*scores(X, train[a], train[b], grid)] for a, b in folds.split(train, y[train])]
        return next(scores(X, train, test, [grid[np.argmax(np.mean(inner, axis=0))]]))

    print(np.mean(Parallel(-1)(delayed(outer_fold)(X, *split) for split in folds.split(X, y))))


def main(shapes):
    print("shape            classifier   scikit-learn            cortex")
    for rows, columns in shapes:
        with tempfile.TemporaryDirectory() as scratch:
            table, study = Path(scratch, "table.parquet"), Path(scratch, "study.toml")
            simulated_table(rows, columns, seed=1).to_parquet(table)
            for name, option in OPTIONS.items():
                study.write_text(STUDY.format(name=name, option=option, costs=COSTS))
                out = Path(scratch, name)
                ours, memory = timed_command(CORTEX, "run", study, "--no-report", "--out", out)
                plain, _ = timed_command(sys.executable, __file__, table, name)
                print(
                    f"{rows:6} x {columns:<7} {name:10} {plain:10.1f} s {ours:10.1f} s "
                    f"{memory:6.0f} MB {plain / ours:5.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        scikit_learn_study(*sys.argv[1:])
    else:  # `--quick` leaves out the tallest shape, which takes scikit-learn six minutes
        tallest = [] if "--quick" in sys.argv else [(40_000, 400)]
        main([(200, 2000), (200, 20_000), (4000, 400), *tallest])
