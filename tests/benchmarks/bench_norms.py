"""How well norms are calibrated on ABIDE and IDEAS, and against PCNtoolkit's warped regression.

python -m benchmarks.bench_norms PEER_PYTHON   (from tests/; about a minute)
python -m benchmarks.bench_norms               (the cohorts and new scanners; nothing is timed)

PEER_PYTHON is the Python of an environment of its own that has `pcntoolkit`.
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

COVARIATES = ["age", "eTIV", "sex", "site"]
FOLDS = 3


def described(z):
    """Held-out z-scores, a column for each feature, in a few numbers."""
    z = z.dropna(axis=1, how="all")
    beyond = (z.abs() > 1.96).sum() / z.count()
    return {
        "features": z.shape[1],
        "beyond 1.96, %": 100 * beyond.mean(),
        "its error a feature": 100 * (beyond - 0.05).abs().mean(),
        "SD": z.std().mean(),
        "size of skew": z.skew().abs().mean(),
    }


def by_kind(z):
    ventricles = z.filter(regex="(Ventricle|Lat-Vent)$")
    asymmetries = z.filter(like="asymmetry")
    kinds = {"measures": z.drop(columns=asymmetries.columns), "ventricles": ventricles}
    return kinds | ({"asymmetries": asymmetries} if asymmetries.size else {})


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}")


def norms_of(table, out=None):
    from cortexlearn import run_study

    features = table.drop(columns="number", errors="ignore")
    return run_study({"norms": {}}, out, features=features, jobs=1, report=False)


def held_out(name, table):
    results = norms_of(table)
    z, people = results.deviations.set_index("subject"), table.set_index("subject")
    healthy = z[people["group"].reindex(z.index) == "control"]
    show(f"{name}: {len(healthy)} controls", {k: described(v) for k, v in by_kind(healthy).items()})
    trends = results.tables["norms_calibration"].filter(["age_r", "site_r2"])
    print(f"Largest trend of a feature: {trends.abs().max().round(3).to_dict()}")
    if "site" in people:
        shares = (healthy.dropna(axis=1, how="all").abs() > 1.96).mean(axis=1)
        shares = shares.groupby(people["site"]).mean()
        print(f"Beyond 1.96 within a site: {shares.min():.1%} to {shares.max():.1%}")
    return z


def sclerosis(z, data):
    people = pd.read_csv(data / "ideas/participants.csv", dtype=str).set_index("participant_id")
    left = (people["group"] == "left_tle") & (people["pathology"] == "HS")
    for name, rows in (("left sclerosis", left), ("controls", people["group"] == "control")):
        own = z.loc[people.index[rows], ["Left-Hippocampus", "Hippocampus_subcortical_asymmetry"]]
        print(f"Below -1.96 in {name} ({len(own)}): {(own < -1.96).mean().round(3).to_dict()}")


def other_sites(table, folder):
    """Leave out each site that has 27 controls or more, and adapt to it by some of them."""
    from cortexlearn import predict

    healthy, found = table[table["group"] == "control"], {}
    for site, own in healthy.groupby("site"):
        if len(own) >= 27:
            results = norms_of(healthy[healthy["site"] != site], folder / site)
            found.setdefault("as is", []).append(predict(results, own, as_is=True).deviations)
            for count in (10, 20):
                chosen = np.random.default_rng(0).permutation(len(own)) < count
                local = own.assign(group=np.where(chosen, "control", None))
                z = predict(results, local, controls="control").deviations
                others = z["subject"].isin(own["subject"][~chosen])
                found.setdefault(f"{count} controls", []).append(z[others])
    rows = {how: described(pd.concat(z).set_index("subject")) for how, z in found.items()}
    show(f"Controls of {len(found['as is'])} ABIDE sites, each left out in turn", rows)


def as_peer(folder):
    """Runs in the peer's environment. Only its fit and its z-scores are timed."""
    from pcntoolkit import BLR, BsplineBasisFunction, NormativeModel, NormData
    from pcntoolkit.util.output import Output

    Output.set_show_messages(False)
    table = pd.read_csv(folder / "table.csv")
    names, seconds = table.columns.drop([*COVARIATES, "fold"]).tolist(), 0.0
    z = pd.DataFrame(np.nan, table.index, names)
    for fold in range(FOLDS):
        held = table["fold"] == fold
        train, test = (
            NormData.from_dataframe("abide", table[rows], COVARIATES[:2], COVARIATES[2:], names)
            for rows in (~held, held)
        )
        regression = BLR(
            basis_function_mean=BsplineBasisFunction(degree=3, nknots=5),
            fixed_effect=True,
            heteroskedastic=True,
            warp_name="WarpSinhArcsinh",
        )
        off = dict.fromkeys(["savemodel", "evaluate_model", "saveresults", "saveplots"], False)
        model = NormativeModel(regression, save_dir=str(folder / "peer"), **off)
        model.predict = lambda data: data  # or its fit would also describe the training rows
        start = time.perf_counter()
        model.fit(train)
        model.compute_zscores(test)
        seconds += time.perf_counter() - start
        z.loc[held, test["response_vars"].values] = test["Z"].values
    (folder / "seconds").write_text(str(seconds))
    z.to_csv(folder / "z.csv", index=False)


def against_peer(table, python, folder):
    from benchmarks.timing import timed
    from cortexlearn import describe_column
    from cortexlearn.analyses.norms.centiles import Centiles, has_norm
    from cortexlearn.analyses.norms.covariates import Covariates

    healthy = table[table["group"] == "control"].sample(frac=1, random_state=0)
    regions = healthy[[name for name in healthy if describe_column(name).role == "region"]]
    regions = regions.loc[:, has_norm(regions.to_numpy()) & regions.notna().all()]
    ventricles = by_kind(regions)["ventricles"].columns.tolist()
    names = ventricles + regions.columns.drop(ventricles)[::7].tolist()
    folds = healthy.groupby("site").cumcount().to_numpy() % FOLDS
    healthy[COVARIATES + names].assign(fold=folds).to_csv(folder / "table.csv", index=False)
    X, age, size = (healthy[columns].to_numpy() for columns in (names, "age", "eTIV"))
    known = Covariates(age, healthy["sex"].to_numpy(str), size, healthy["site"].to_numpy(str))

    def ours():
        z = np.empty_like(X)
        for held in (folds == fold for fold in range(FOLDS)):
            centiles = Centiles.fit(X[~held], known.take(~held), (age.min(), age.max()))
            z[held] = centiles.z_scores(X[held], centiles.expected(known.take(held)))
        return pd.DataFrame(z, columns=names)

    subprocess.run([python, __file__, "--as-peer", folder], check=True)
    scores = {"cortex": ours(), "PCNtoolkit": pd.read_csv(folder / "z.csv")}
    rows = {
        f"{tool}, {kind}": described(own)
        for tool, z in scores.items()
        for kind, own in by_kind(z).items()
    }
    show(f"{len(X)} ABIDE controls, held out in the same {FOLDS} folds", rows)
    fits = FOLDS * len(names)
    own, peer = 1e3 * timed(ours, 5) / fits, 1e3 * float((folder / "seconds").read_text()) / fits
    print(f"Milliseconds to fit and apply one feature: cortex {own:.2f}, PCNtoolkit {peer:.0f}")
    print(f"cortex is {peer / own:.0f} times as fast (the target is 100)")


def pages(table, folder):
    from benchmarks.timing import timed
    from cortexlearn import predict

    prediction = predict(norms_of(table[20:], folder / "norms"), table[:20])
    seconds = timed(lambda: prediction.write_pages(folder / "pages"))
    print(f"20 pages, imports included: {seconds / 20:.3f} s each (the target is under 1)")


def main(folder):
    from benchmarks.bench_scanners import DATA, abide, ideas

    if sys.argv[1:]:
        against_peer(abide(), sys.argv[1], folder)
        pages(ideas(), folder)
    else:
        held_out("ABIDE", table := abide())
        sclerosis(held_out("IDEAS", ideas()), DATA)
        other_sites(table, folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--as-peer"]:
        as_peer(Path(sys.argv[2]))
    else:
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
