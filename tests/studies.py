"""Small simulated studies for the tests of the engine and the command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd

from cortexlearn import run_study

LINEAR_SVM = {"svm": {"kernel": "linear", "C": [0.01, 1.0]}}


def make_table(seed=0, rows=48, columns=10, effect=1.5, groups=("control", "patient")):
    """One row a subject, with the label. f00 and f01 rise from group to group."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % len(groups))
    X = random.normal(size=(rows, columns))
    X[:, :2] += effect * y[:, None]
    table = pd.DataFrame(X, columns=[f"f{j:02}" for j in range(columns)])
    table.insert(0, "subject", [f"s{i:04}" for i in range(rows)])
    table.insert(1, "group", np.array(groups)[y])
    return table


def make_study(validation=(), **sections):
    checks = {"outer": {"folds": 3, "repeats": 1}, "inner": 3, **dict(validation)}
    return {"selectors": {"ttest": {}}, "classifiers": LINEAR_SVM, "validation": checks} | sections


def run(table, study, out=None, **options):
    return run_study(study, out, features=table, **{"jobs": 1, "report": False} | options)


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value)


def write_study(folder, table, study):
    table.to_csv(folder / "table.csv", index=False)
    whole = {"data": {"sources": ["table.csv"]}} | study
    path = folder / "study.toml"
    path.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in whole.items()))
    return path


def command(*words):
    return [sys.executable, "-m", "cortexlearn", *map(str, words)]


def cortex(*words, **options):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=240, **options)


def assert_same_results(first, second):
    for name in ("predictions", "folds", "selections", "curves", "permutations"):
        frames = (results.record.frame(name) for results in (first, second))
        pd.testing.assert_frame_equal(*frames, check_exact=True)
