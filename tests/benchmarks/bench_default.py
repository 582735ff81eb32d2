"""The recommended pipelines' nested AUC against a tuned linear SVM's, on the same folds.

Arguments are seeds. Each draws the folds (five, twice), and the simulated and shuffled cohorts.
"""

import sys

import numpy as np
import pandas as pd
from timing import SHARED

from cortexlearn import load_features, run_study
from cortexlearn.simulate import simulated_frames

DATA = SHARED / "data"
SVM = {"classifiers": {"svm": {"kernel": "linear", "C": [0.0001, 0.001, 0.01, 0.1, 1.0]}}}
SIDES = {
    "left": ["left_tle", "control"],
    "right": ["right_tle", "control"],
    "side": ["left_tle", "right_tle"],
}
IDEAS = {"sources": DATA / "ideas/tables/*.txt", "participants": DATA / "ideas/participants.csv"}
STATS = {
    "sources": DATA / "abide_stats/subjects",
    "participants": DATA / "abide_stats/participants.csv",
    "id": "subject",
}
TABLES = {
    "sources": [DATA / "abide_tables/?h.aparc_table_*.tsv", DATA / "abide_tables/aseg_table.tsv"],
    "participants": DATA / "abide_tables/Phenotypic_V1_0b_preprocessed1.csv",
    "id": "FILE_ID",
}


def tasks(seed):
    random = np.random.default_rng(seed)
    yield "IDEAS", IDEAS, SIDES | {"other focal": ["other_focal", "control"]}
    yield "IDEAS", IDEAS | {"label": "sex"}, {"sex": ["M", "F"]}
    yield "tle133", {"sources": DATA / "ideas/tle133.csv"}, SIDES
    yield "ABIDE 230", STATS | {"label": "diagnosis"}, {"autism": ["autism", "control"]}
    yield "ABIDE 230", STATS | {"label": "sex"}, {"sex": ["M", "F"]}
    sites = sorted(set(pd.read_csv(STATS["participants"])["site"]))
    yield "ABIDE 230", STATS | {"label": "site"}, {"five sites": sites}
    yield "ABIDE 1,035", TABLES | {"label": "DX_GROUP"}, {"autism": ["1", "2"]}
    yield "ABIDE 1,035", TABLES | {"label": "SEX"}, {"sex": ["1", "2"]}
    sites = {"two sites": ["PITT", "USM"], "two samples of a site": ["UCLA_1", "UCLA_2"]}
    yield "ABIDE 1,035", TABLES | {"label": "SITE_ID"}, sites
    groups = ["patient", "control"]
    features, people, _ = simulated_frames(seed=seed, effect=0.8)
    yield "simulated", {"sources": features, "participants": people}, {"five regions": groups}
    features, people, _ = simulated_frames(seed=seed, effect=0)
    values, ill = features.iloc[:, 1:], (people["group"] == "patient").to_numpy()[:, None]
    shift = ill * values.std().to_numpy() * random.normal(0, 0.1, values.shape[1])
    features = pd.concat([features[["subject"]], values + shift * (values > 0)], axis=1)
    yield "simulated", {"sources": features, "participants": people}, {"every region": groups}
    people = pd.read_csv(IDEAS["participants"], dtype=str)[["participant_id", "group"]]
    people["group"] = random.permutation(people["group"].to_numpy())
    shuffled = {"sources": load_features(IDEAS["sources"]), "participants": people}
    yield "IDEAS, shuffled", shuffled, SIDES


def main():
    rows = []
    for seed in map(int, sys.argv[1:] or (1001, 1002, 1003)):
        for cohort, data, contrasts in tasks(seed):
            study = {"seed": seed, "data": data, "contrasts": contrasts}
            study["validation"] = {"outer": {"folds": 5, "repeats": 2}}
            default, svm = (run_study(study | more).headline for more in ({}, SVM))
            for task, a, b in zip(default["contrast"], default["auc"], svm["auc"], strict=True):
                rows.append({"cohort": cohort, "task": task, "default": a, "svm": b})
    table = pd.DataFrame(rows).groupby(["cohort", "task"], sort=False).mean()
    print(table.assign(gain=table["default"] - table["svm"]).round(3).to_string())


if __name__ == "__main__":
    main()
