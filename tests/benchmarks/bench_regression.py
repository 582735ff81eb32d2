"""The recommended regression pipelines against a tuned SVR, on the same five outer folds.

The SVR is scikit-learn's with an rbf kernel, on z-scores of the features and the target, tuned over
nine settings in five inner folds. Each side runs on one core, in process, and its time is CPU time.
It takes about a minute. `--quick` leaves out ABIDE's ages, and `--large` adds 10,000 subjects
without the SVR.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits
from timing import SHARED, simulated_table

from cortexlearn import describe_column, load_features, run_study

STUDY = {"targets": {"y": {"column": "y"}}, "validation": {"outer": {"folds": 5, "repeats": 1}}}


def cohort(folder, patterns, sheet, id_column, target):
    folder = SHARED / "data" / folder
    table = load_features([path for each in patterns for path in folder.glob(each)])
    table = table.set_index("subject")
    table = table[[name for name in table if describe_column(name).role in ("region", "other")]]
    people = pd.read_csv(folder / sheet, dtype={id_column: str}).drop_duplicates(id_column)
    return table, people.set_index(id_column)[target][table.index]


def simulated(rows, kind):
    table = simulated_table(rows, 200).set_index("subject").drop(columns="group")
    random = np.random.default_rng(1)
    signal = (
        table.iloc[:, :4] @ [1, -1, 1, -1] if kind == "sparse" else table @ random.normal(size=200)
    )
    signal, noise = signal / signal.std(), random.normal(size=rows)
    targets = {"skewed": -1e-3 * np.exp((signal + noise / 2) / 2), "weak": 0.3 * signal + noise}
    return table, targets.get(kind, signal + noise)


def cases():
    if "--quick" not in sys.argv:
        tables = ["?h.aparc_table_*.tsv", "aseg_table.tsv"]
        sheet = "Phenotypic_V1_0b_preprocessed1.csv"
        yield "ABIDE, age", *cohort("abide_tables", tables, sheet, "FILE_ID", "AGE_AT_SCAN")
    table, age = cohort("ideas", ["tables/*.txt"], "participants.csv", "participant_id", "age")
    yield "IDEAS, age", table, age
    yield "IDEAS, a fifth", table[::5], age[::5]
    for rows, kind in [(100, "sparse"), (300, "dense"), (300, "skewed"), (300, "weak")]:
        yield f"simulated, {kind}", *simulated(rows, kind)
    if "--large" in sys.argv:
        yield "simulated, dense", *simulated(10_000, "dense")


def tuned_svr(X, y, folds):
    grid = {"svr__C": [0.3, 1, 10], "svr__gamma": np.array([0.1, 0.3, 1]) / X.shape[1]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVR()), grid, scoring="neg_mean_absolute_error"
    )
    model = TransformedTargetRegressor(search, transformer=StandardScaler())
    return cross_val_predict(model, X, y, cv=PredefinedSplit(folds))


def main():
    warnings.simplefilter("ignore")
    print(
        f"{'mean absolute error':20}{'rows':>6}{'cortex':>10}{'SVR':>10}{'median':>10}  time ratio"
    )
    for name, table, y in cases():
        table, people = (
            table.fillna(table.median()),
            y.rename("y").rename_axis("subject").reset_index(),
        )
        start = time.process_time()
        results = run_study(STUDY, features=table.reset_index(), participants=people, jobs=1)
        ours, held_out = time.process_time() - start, results.regression_predictions
        folds = held_out.groupby("subject", observed=True)["fold"].first()
        X, y, rival = table.loc[folds.index].to_numpy(float), y[folds.index].to_numpy(float), np.nan
        start = time.process_time()
        if len(y) < 5000:
            rival = np.abs(tuned_svr(X, y, folds.to_numpy()) - y).mean()
        errors = results.headline["mae"].item(), rival, np.abs(y - np.median(y)).mean()
        shown, ratio = "".join(f"{e:10.3g}" for e in errors), (time.process_time() - start) / ours
        print(f"{name:20}{len(y):6}{shown}{ratio:11.1f}x", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
