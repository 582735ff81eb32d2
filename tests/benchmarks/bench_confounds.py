"""Whether confounds, sites and repeat scans are dealt with, and how group statistics replicate.

python tests/benchmarks/bench_confounds.py [--cohorts 20] [--shared ../shared]
"""

import argparse
import contextlib
import io
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cortexlearn
from cortexlearn_plugins.preprocessors.combat import ComBat

QUICK = {
    "selectors": {"none": {}},
    "classifiers": {"lr": {"penalty": "l2", "C": 1.0}},
    "validation": {"outer": {"folds": 5, "repeats": 1}, "inner": 2},
}
ENIGMA_STRUCTURES = {
    "accumb": "Accumbens-area",
    "amyg": "Amygdala",
    "caud": "Caudate",
    "hippo": "Hippocampus",
    "pal": "Pallidum",
    "put": "Putamen",
    "thal": "Thalamus",
    "LatVent": "Lateral-Ventricle",
}


def run_simulated(X, people, data=(), **sections):
    subjects = [f"s{row:03}" for row in range(len(X))]
    return cortexlearn.run_study(
        {**QUICK, "data": {"label": "group", **dict(data)}, **sections},
        features=pd.DataFrame(X).add_prefix("x").assign(subject=subjects),
        participants=pd.DataFrame(people).assign(subject=subjects),
        jobs=1,
    )


def age_alone(seed):
    """Balanced accuracy where the groups differ in age, and the features only follow age."""
    rng = np.random.default_rng(seed)
    group = np.tile(["a", "b"], 100)
    age = rng.normal(40, 8, 200) + 16 * (group == "a")
    X = rng.normal(size=(200, 30)) + np.outer(age, rng.normal(0, 0.05, 30))
    people = {"group": group, "age": age}
    removed = run_simulated(X, people, preprocess={"confounds": {"columns": ["age"]}, "zscore": {}})
    return {
        "as it stands": run_simulated(X, people).summary["balanced_accuracy"].item(),
        "age removed": removed.summary["balanced_accuracy"].item(),
        "age alone": removed.tables["covariates_only"]["balanced_accuracy"].item(),
    }


def repeat_scans(seed):
    """Balanced accuracy on noise, where each of 50 people has three scans much alike."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(50), 3)
    X = rng.normal(size=(50, 60))[who] + rng.normal(0, 0.3, (150, 60))
    people = {"group": np.where(who % 2, "a", "b")}
    tied = run_simulated(X, {**people, "who": who}, {"person": "who"})
    return {
        "found by likeness": run_simulated(X, people).summary["balanced_accuracy"].item(),
        "with person": tied.summary["balanced_accuracy"].item(),
    }


def run_shared(shared, name):
    """The cohort and contrasts of a shared study, under a quick pipeline."""
    folder = shared / "studies"
    study = tomllib.loads((folder / name).read_text(encoding="utf-8"))
    data = study["data"] | {
        "sources": [str(folder / source) for source in study["data"]["sources"]],
        "participants": str(folder / study["data"]["participants"]),
    }
    quick = {**QUICK, "classifiers": {"nb": {}}}
    return cortexlearn.run_study({**quick, "data": data, "contrasts": study["contrasts"]}, jobs=1)


def abide(shared):
    """The regional features that vary, with gaps filled, and the covariates."""
    results = run_shared(shared, "abide-sites.toml")
    table = results.features[results.record.features.named("region")]
    table = table.fillna(table.median()).loc[:, table.std() > 0]
    return table.to_numpy(), results.record.participants[["SITE_ID", "AGE_AT_SCAN", "SEX"]]


def combat_error(X, people, keep):
    """The largest difference from neuroCombat, in SDs of its feature."""
    from neuroCombat import neuroCombat

    with contextlib.redirect_stdout(io.StringIO()):
        theirs = neuroCombat(X.T, people, "SITE_ID", keep[1:], keep[:1])["data"].T
    covariates = {name: people[name].to_numpy() for name in people}
    ours = ComBat("SITE_ID", keep).fit(X, covariates=covariates).transform(X, covariates)
    return (np.abs(ours - theirs) / X.std(axis=0)).max()


def site_scores(X, site, classifier):
    """Balanced accuracy for the site of held-out rows, before and after ComBat."""
    model, scores = make_pipeline(StandardScaler(), classifier), []
    for training, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, site):
        step = ComBat("site").fit(X[training], covariates={"site": site[training]})
        for values in (X, step.transform(X, {"site": site})):
            called = model.fit(values[training], site[training]).predict(values[test])
            scores.append(balanced_accuracy_score(site[test], called))
    return np.reshape(scores, (-1, 2)).mean(axis=0)


def against_enigma(shared):
    """For each side of resection: the leading structure, and r with the published effect sizes."""
    tables, rows = run_shared(shared, "ideas-default.toml").tables, []
    folder = shared / "data" / "enigma" / "effect_sizes"
    for side in ("left", "right"):
        deep, cortex = (
            tables[name][tables[name]["contrast"] == side].set_index("feature")["effect_size"]
            for name in ("subcortical_differences", "group_differences")
        )
        row = {"side": side, "leader": deep.index[0], "its effect size": deep.iloc[0]}
        for kind, ours in {"SubVol": deep, "CortThick": cortex}.items():
            theirs = pd.read_csv(folder / f"tlemts{side[0]}_case-controls_{kind}.csv")
            matched = ours[theirs["Structure"].map(our_name)]
            row[f"r {kind} ({len(matched)})"] = np.corrcoef(matched, theirs["d_icv"])[0, 1]
        rows.append(row)
    return pd.DataFrame(rows).set_index("side")


def our_name(structure):
    if structure[1] == "_":
        return f"{structure[0].lower()}h{structure[1:]}_thickness"
    return f"{'Left' if structure[0] == 'L' else 'Right'}-{ENIGMA_STRUCTURES[structure[1:]]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=20)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[3] / "shared")
    arguments = parser.parse_args()
    for simulation in (age_alone, repeat_scans):
        scores = pd.DataFrame(map(simulation, range(arguments.cohorts)))
        print(f"{simulation.__doc__}\n{scores.agg(['mean', 'std']).round(3)}\n")
    shared = arguments.shared.resolve()
    X, people = abide(shared)
    for keep in ([], ["AGE_AT_SCAN", "SEX"]):
        print(f"From neuroCombat on {X.shape}, keeping {keep}: {combat_error(X, people, keep):.1e}")
    for classifier in (LogisticRegression(max_iter=1000), RandomForestClassifier(random_state=0)):
        scores = site_scores(X, people["SITE_ID"].to_numpy(str), classifier)
        print(f"Site by {type(classifier).__name__}, before and after: {scores.round(3)}")
    print(f"\n{against_enigma(shared).round(2).to_string()}")


if __name__ == "__main__":
    main()
