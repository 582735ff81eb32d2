"""The recommended regression pipelines against a tuned SVR, on the same five outer folds.

The SVR is scikit-learn's with an rbf kernel, on z-scores of the features and the target, tuned over
nine settings in five inner folds. Each side runs on one core, in process, and its time is CPU time.
It takes about a minute. `--quick` leaves out ABIDE's ages. `--sizes` times cortex alone, through
the command and through Python on every core, at 100 and 10,000 simulated subjects.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits
from timing import CORTEX, SHARED, simulated_table, timed, timed_command

from cortexlearn import describe_column, load_features, run_study

STUDY = {"targets": {"y": {"column": "y"}}, "validation": {"outer": {"folds": 5, "repeats": 1}}}
STUDY_FILE = """
data = { sources = ["table.parquet"] }
targets.y = { column = "y" }
validation.outer = { folds = 5, repeats = 1 }
"""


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


def tuned_svr(X, y, folds):
    grid = {"svr__C": [0.3, 1, 10], "svr__gamma": np.array([0.1, 0.3, 1]) / X.shape[1]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVR()), grid, scoring="neg_mean_absolute_error"
    )
    model = TransformedTargetRegressor(search, transformer=StandardScaler())
    return cross_val_predict(model, X, y, cv=PredefinedSplit(folds))


def sizes(rows):
    table, y = simulated(rows, "dense")
    with tempfile.TemporaryDirectory() as scratch:
        table.assign(y=y).reset_index().to_parquet(Path(scratch, "table.parquet"))
        (study := Path(scratch, "study.toml")).write_text(STUDY_FILE)
        words = [CORTEX, "run", study, "--no-report", "--out", Path(scratch, "out")]
        command, memory = timed_command(*words)
        python = timed(lambda: run_study(study), 3 if rows < 1000 else 1)
    print(f"{rows:6} subjects: command {command:.1f} s in {memory:.0f} MB, Python {python:.1f} s")


def main():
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
        X, y = table.loc[folds.index].to_numpy(float), y[folds.index].to_numpy(float)
        start = time.process_time()
        rival = np.abs(tuned_svr(X, y, folds.to_numpy()) - y).mean()
        errors = results.headline["mae"].item(), rival, np.abs(y - np.median(y)).mean()
        shown, ratio = "".join(f"{e:10.3g}" for e in errors), (time.process_time() - start) / ours
        print(f"{name:20}{len(y):6}{shown}{ratio:11.1f}x", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "--sizes" in sys.argv:
        sizes(100)
        sizes(10_000)
    else:
        with threadpool_limits(1):
            main()
