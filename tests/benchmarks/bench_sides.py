"""The recommended pipelines with and without `mirror`, and on healthy people with made-up sides.

python tests/benchmarks/bench_sides.py
"""

import warnings

import numpy as np
import pandas as pd
from bench_default import DATA, IDEAS, SIDES

from cortexlearn import load_features, run_study

MIRROR = {"mirror": [["left_tle", "right_tle"]]}


def scores(data, repeats, **study):
    """The headlines' mean plain and adjusted AUC."""
    validation = {"outer": {"folds": 5, "repeats": repeats}}
    results = run_study({"data": data, "validation": validation, **study}, jobs=1)
    return results.headline[["auc", "adjusted_auc"]].mean()


def main():
    warnings.simplefilter("ignore", UserWarning)
    rng, rows = np.random.default_rng(0), {}
    small = pd.read_csv(DATA / "ideas/tle133.csv")
    for name, data, repeats in (("IDEAS", IDEAS, 2), ("tle133", {"sources": small}, 10)):
        rows[name] = scores(data, repeats, contrasts=SIDES)
        rows[f"{name}, mirror"] = scores(data | MIRROR, repeats, contrasts=SIDES)
    shuffles = (small.assign(group=rng.permutation(small["group"].to_numpy())) for _ in range(10))
    found = [scores({"sources": table} | MIRROR, 1, contrasts=SIDES) for table in shuffles]
    rows["tle133, mirror, shuffled"] = pd.DataFrame(found).mean()
    features, found = load_features(IDEAS["sources"]), []
    healthy = pd.read_csv(IDEAS["participants"], dtype=str).query("group == 'control'")
    for _ in range(20):
        ill = rng.permutation(len(healthy)) % 2 == 1
        side = np.where(ill, rng.choice(["L", "R"], len(ill), p=[0.7, 0.3]), None)
        people = healthy.assign(group=np.where(ill, "patient", "control"), focus=side)
        found.append(scores({"sources": features, "participants": people, "side": "focus"}, 1))
    rows["IDEAS controls, made-up sides"] = pd.DataFrame(found).mean()
    print(pd.DataFrame(rows).T.round(3))


if __name__ == "__main__":
    main()
