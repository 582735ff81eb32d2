"""Whether nuisances can earn a verdict, and what adjusting for them costs, on simulated cohorts.

    PYTHONPATH=tests python -m benchmarks.bench_nulls [PART ...] [--cohorts 200]

A part is the name of one of the functions below. All together take about ten CPU minutes.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import cortexlearn
from benchmarks.bench_coverage import cross_validate, deal
from cortexlearn.record.summary import verdict_of
from cortexlearn.statistics.nuisances import Nuisances
from cortexlearn.study.defaults import default_sections
from cortexlearn.targets.classes.intervals import adjusted_estimates, estimates
from cortexlearn.targets.classes.metrics import YARDSTICK

KINDS = ("site", "age", "sex", "missing", "mixed", "curved age")
PEOPLE, FEATURES = 120, 20
QUICK = {"outer": {"folds": 5, "repeats": 2}, "inner": 2}
_UNWEIGHTED = {"classifiers": default_sections("recommended", "classifiers").estimators}
REMEDIES = {
    "weighting": {},
    "removal": _UNWEIGHTED
    | {"preprocess": {"confounds": {"columns": ["site", "age", "sex"]}, "robust": {}}},
    "neither": _UNWEIGHTED | {"preprocess": {"robust": {}}},
}
_PATTERNS = np.random.default_rng(0).normal(size=(6, FEATURES))


class Cohort(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    people: dict
    nuisance: np.ndarray  # the part of X that the nuisances made
    chance: np.ndarray  # of being a patient, given the nuisances


def draw(kind, rng, effect=0.0, strength=1.0, n=PEOPLE):
    """Features follow site, age and sex. The label follows those of its `kind`, by `strength`."""
    site, sex, age = rng.integers(4, size=n), rng.integers(2, size=n), rng.normal(size=n)
    gappy, trend = rng.random(n) < 0.4, (age**2 - 1) / 2**0.5 if kind == "curved age" else age
    links = {"site": 1.4 * (-1) ** site, "age": 1.5 * trend, "sex": 2.8 * sex - 1.4}
    links |= {"missing": 3.0 * gappy - 1.2, "curved age": 1.8 * trend}
    links["mixed"] = 0.6 * sum(links[name] for name in KINDS[:4])
    chance = expit(strength * links[kind])
    y = (rng.random(n) < chance).astype(int)
    nuisance = 0.5 * np.column_stack([np.eye(4)[site], trend, 1.5 * sex]) @ _PATTERNS
    X = rng.normal(size=(n, FEATURES)) + nuisance + effect * np.outer(y, np.arange(FEATURES) >= 15)
    if kind in ("missing", "mixed"):
        X[gappy, :8] = np.nan
    people = {"site": np.array([*"ABCD"])[site], "sex": np.array([*"FM"])[sex], "age": 45 + 8 * age}
    return Cohort(X, y, people, nuisance, chance)


def run(X, y, people, **study):
    """A whole study, in memory."""
    subjects = [f"s{row:04}" for row in range(len(X))]
    return cortexlearn.run_study(
        {"validation": QUICK, **study},
        features=pd.DataFrame(X).add_prefix("x").assign(subject=subjects),
        participants=pd.DataFrame(people).assign(
            subject=subjects, group=np.where(y, "patient", "control")
        ),
        jobs=1,
    )


def headline(cohort, **study):
    return run(*cohort[:3], **study).headline.iloc[0]


def rates(rows):
    table = pd.DataFrame(list(rows))
    scores = table.filter(["auc", "adjusted_auc", "r", "adjusted_r", "covered"]).mean()
    return pd.concat([scores, table["verdict"].value_counts(normalize=True)])


def nearest_mean(cohort, rng):
    """The default folds, with a model that does nothing to avoid nuisances and can see the gaps."""
    X, y, person = np.nan_to_num(cohort.X, nan=1.0), cohort.y, np.arange(len(cohort.y))
    held, (weights, _) = cross_validate(X, y, person, deal(y, person, 10, rng), FEATURES)
    balance = Nuisances(cohort.people, np.isnan(cohort.X)).balance(y)
    held = held.balanced(balance, held.subject)
    row = estimates(held) | adjusted_estimates(held)
    return row | {"verdict": verdict_of(row, YARDSTICK).value}, weights[rng.integers(len(weights))]


def covered(kind, effect, count, rng):
    """`covered` is of the mean score on many new people, under the true overlap weights."""
    found = [nearest_mean(draw(kind, rng, effect), rng) for _ in range(count)]
    new, truth = draw(kind, rng, effect, n=20_000), 0.5
    if effect:
        X, weight = np.nan_to_num(new.X, nan=1.0), np.abs(new.y - new.chance)
        truth = np.mean([roc_auc_score(new.y, X @ w, sample_weight=weight) for _, w in found[:100]])
    return rates(
        row | {"covered": row["adjusted_auc_low"] <= truth <= row["adjusted_auc_high"]}
        for row, _ in found
    )


def plain(count, rng):
    """A nearest-mean classifier in 5 folds x 10, with no effect and with one."""
    return {
        f"{kind}, effect {effect}": covered(kind, effect, 2 * count, rng)
        for effect in (0, 0.8)
        for kind in KINDS
    }


def nulls(count, rng):
    """The recommended pipelines, with no effect."""
    return {kind: rates(headline(draw(kind, rng)) for _ in range(count)) for kind in KINDS}


def power(count, rng):
    """A real effect and mild confounding. One oracle subtracts the nuisances' true effects from
    the features. The other has cohorts with no confounding, and so needs no adjustment."""
    cohorts = [draw(KINDS[number % 6], rng, 0.5, 0.4) for number in range(count)]
    unconfounded = [draw(KINDS[number % 6], rng, 0.5, 0) for number in range(count)]
    return {
        **{name: rates(headline(c, **study) for c in cohorts) for name, study in REMEDIES.items()},
        "oracle, subtracted": rates(headline((c.X - c.nuisance, c.y, {})) for c in cohorts),
        "oracle, unconfounded": rates(headline((c.X, c.y, {})) for c in unconfounded),
    }


def remedies(count, rng):
    """The plain AUC with no effect, which shows how much of the nuisances was learnt."""
    cohorts = {kind: [draw(kind, rng) for _ in range(count // 10)] for kind in KINDS}
    return {
        name: {k: np.mean([headline(c, **study)["auc"] for c in cohorts[k]]) for k in KINDS}
        for name, study in REMEDIES.items()
    }


def permuted(count, rng):
    """Verdicts by 19 permutations, with no effect, for a classifier that learns the nuisances."""
    validation = {"outer": {"folds": 3, "repeats": 1}, "inner": 2, "permutations": 19}
    study = {"validation": validation, "classifiers": {"nb": {}}}
    return {"all kinds": rates(headline(draw(KINDS[i % 6], rng), **study) for i in range(count))}


def stacks(count, rng):
    """A good clinical marker, stacked with imaging that knows only the nuisances."""
    sets = {"imaging": ["all"], "clinical": ["marker"], "both": {"stack": ["imaging", "clinical"]}}
    rows = []
    for number in range(count):
        X, y, people, *_ = draw(KINDS[number % 6], rng)
        results = run(X, y, people | {"marker": rng.normal(size=len(y)) + y}, feature_sets=sets)
        areas = results.summary.groupby("feature_set")["adjusted_auc"].max()
        added = results.tables["added_value"].set_index("member")["difference_low"] > 0
        rows.append(
            {"stack less best": areas["both"] - areas[["imaging", "clinical"]].max(), **added}
        )
    return {"mean, or share credited": pd.DataFrame(rows).mean()}


def values(count, rng):
    """A score that follows age and site. Coverage is of the mean over cohorts, or of a true 0."""
    found = {}
    for effect in (0, 1):
        rows = []
        for _ in range(count):
            X, y, people, *_ = draw("age", rng)
            score = people["age"] / 8 + (people["site"] == "A") + rng.normal(size=len(y))
            people |= {"score": score + effect * X[:, :3].sum(axis=1) / 2}
            rows.append(
                headline((X, y, people), targets={"score": "score"}, regressors={"ridge": {}})
            )
        table = pd.DataFrame(rows)
        truth = table[["mae", "rmse", "r2", "r", "adjusted_r"]].mean() * [1, 1, 1, 1, effect]
        coverage = {
            f"{name} covered": ((table[f"{name}_low"] <= t) & (t <= table[f"{name}_high"])).mean()
            for name, t in truth.items()
        }
        found[f"effect {effect}"] = pd.concat([rates(rows), pd.Series(coverage)])
    return found


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (plain, nulls, power, remedies, permuted, stacks, values)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--cohorts", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # these groups are meant to differ
    for name in arguments.parts:
        table = pd.DataFrame(parts[name](arguments.cohorts, np.random.default_rng(1))).T
        print(f"\n{parts[name].__doc__}\n{table.fillna(0).round(3).to_string()}", flush=True)
