"""How often intervals cover the truth, and how often tests reject a true null, in simulation.

    python tests/benchmarks/bench_coverage.py [--cohorts 400] [--studies 200]

Intervals and comparisons are judged on a t-test filter and nearest-mean classifier, whose true
scores on Gaussian data are known exactly. Permutation tests are judged on whole studies.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

import cortexlearn
from cortexlearn.record.cells import Key
from cortexlearn.targets.classes.comparisons import compare_cells
from cortexlearn.targets.classes.held_out import HeldOut
from cortexlearn.targets.classes.intervals import estimates

METRICS = ["accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc"]
FEATURES, PLANTED = 50, 5
SCHEMES = {"leave-one-out": None, "5 folds": 1, "5 folds x 10": 10}


class Design(NamedTuple):
    patients: int
    controls: int
    effect: float
    kept: int = 5
    scans: int = 1


DESIGNS = [
    *(Design(50, 50, effect, kept) for effect in (0, 0.3, 0.6, 1.2) for kept in (5, FEATURES)),
    Design(50, 50, 0, kept=1),
    Design(20, 20, 0),
    Design(20, 20, 0.8),
    Design(20, 80, 0),
    Design(20, 80, 0.8),
    Design(25, 25, 0, scans=3),
    Design(25, 25, 0.8, scans=3),
]


def draw(design, rng):
    """Scans, labels, people and the true shift. A person holds 80% of a scan's variance."""
    people = np.repeat([1, 0], [design.patients, design.controls])
    person = np.repeat(np.arange(len(people)), design.scans)
    shift = design.effect * (np.arange(FEATURES) < PLANTED)
    X = 0.8**0.5 * rng.normal(size=(len(people), FEATURES))[person]
    X += 0.2**0.5 * rng.normal(size=X.shape) + people[person, None] * shift
    return X, people[person], person, shift


def deal(y, person, repeats, rng):
    """Each scan's fold in each repeat, stratified and by person."""
    if repeats is None:
        return person[None]
    labels = y[np.unique(person, return_index=True)[1]]
    orders = [np.lexsort((rng.random(len(labels)), labels)) for _ in range(repeats)]
    return np.array([(np.argsort(order) % 5)[person] for order in orders])


def fit(X, y, training, kept):
    """A model for each row of the mask `training`: unit weights, and the threshold."""
    a, b = (training * (y == k) @ X / (training @ (y == k))[:, None] for k in (1, 0))
    weights = a - b
    weights *= np.abs(weights) >= np.sort(np.abs(weights), axis=1)[:, [-kept]]
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    return weights, np.sum(weights * (a + b) / 2, axis=1)


def true_scores(weights, threshold, shift, prevalence):
    """The models' mean scores on endless new subjects, in the order of METRICS."""
    hit, rejection = ndtr(weights @ shift - threshold).mean(), ndtr(threshold).mean()
    accuracy = prevalence * hit + (1 - prevalence) * rejection
    return [accuracy, (hit + rejection) / 2, hit, rejection, ndtr(weights @ shift / 2**0.5).mean()]


def cross_validate(X, y, person, folds, kept):
    """The held-out predictions, and the models of the folds."""
    repeat, subject = np.indices(folds.shape).reshape(2, -1)
    count = folds.max() + 1
    training = (folds[:, None] != np.arange(count)[:, None]).reshape(-1, len(y)).astype(float)
    weights, threshold = fit(X, y, training, kept)
    model = repeat * count + folds.ravel()
    score = np.sum(X[subject] * weights[model], axis=1) - threshold[model]
    scores, called = np.column_stack([-score, score]), (score > 0).astype(int)
    where = repeat, folds.ravel(), subject, person[subject]
    return HeldOut(["a", "b"], y[subject], called, scores, scores, *where), (weights, threshold)


def coverage(design, repeats, cohorts, rng):
    """Coverage of each metric's expected value, and of the value of the model fitted to all.

    LeDell's interval of the AUC, from its influence curve, is set beside ours.
    """
    bounds, expected, final, ledell = [], [], [], []
    for _ in range(cohorts):
        X, y, person, shift = draw(design, rng)
        held, models = cross_validate(X, y, person, deal(y, person, repeats, rng), design.kept)
        found = estimates(held)
        bounds.append([[found[f"{name}_{end}"] for name in METRICS] for end in ("low", "high")])
        influence = np.bincount(held.person, held.auc()[1])
        ledell.append(found["auc"] + np.array([-1.96, 1.96]) * np.linalg.norm(influence))
        expected.append(true_scores(*models, shift, y.mean()))
        final.append(true_scores(*fit(X, y, np.ones((1, len(y))), design.kept), shift, y.mean()))
    low, high = np.swapaxes(bounds, 0, 1)
    truth = np.mean(expected, axis=0)
    below, above = np.transpose(ledell)
    return {
        "true": truth[1],
        "width": (high - low)[:, 1].mean(),
        **dict(zip(METRICS, ((low <= truth) & (truth <= high)).mean(axis=0), strict=True)),
        "final model": ((low <= final) & (final <= high)).mean(axis=0).min(),
        "above chance": (low[:, -1] > 0.5).mean(),
        "auc, LeDell": ((below <= truth[-1]) & (truth[-1] <= above)).mean(),
        "above chance, LeDell": (below > 0.5).mean(),
    }


def false_differences(effect, repeats, cohorts, rng):
    """How often two equally good feature sets are found to differ, for each metric."""
    rejected = []
    for _ in range(cohorts):
        (X, y, person, _), (other, *_) = (draw(Design(50, 50, effect), rng) for _ in range(2))
        folds = deal(y, person, repeats, rng)
        rivals = {
            Key("c", name, "s", "m", "nested"): cross_validate(values, y, person, folds, 5)[0]
            for name, values in {"one": X, "other": other}.items()
        }
        tests = {name: compare_cells(rivals, name) for name in ("balanced_accuracy", "auc")}
        rejected.append({name: test["p_value"][0] <= 0.05 for name, test in tests.items()})
    return pd.DataFrame(rejected).mean().to_dict()


def false_findings(studies, rng):
    """How often whole studies of noise, with two cells and `auto`, reach p <= 0.05."""
    rejected = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "noise.csv"
        for seed in range(studies):
            table = pd.DataFrame(rng.normal(size=(40, 10))).add_prefix("x")
            table.assign(subject=range(40), group=["a", "b"] * 20).to_csv(path, index=False)
            study = {
                "seed": seed,
                "data": {"sources": [str(path)], "id": "subject", "label": "group"},
                "feature_sets": {"one": ["x[0-4]"], "other": ["x[5-9]"]},
                "selectors": {"none": {}},
                "classifiers": {"nb": {}},
                "validation": {"outer": {"folds": 3, "repeats": 1}, "inner": 2, "permutations": 19},
            }
            summary = cortexlearn.run_study(study, jobs=1).summary
            cell, family = summary["p_value"] <= 0.05, summary["p_corrected"] <= 0.05
            rejected.append({"a cell": cell.mean(), "any cell, corrected": family.any()})
    return pd.DataFrame(rejected).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=400, help="for each design and scheme")
    parser.add_argument("--studies", type=int, default=200, help="for the permutation test")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    for scheme, repeats in SCHEMES.items() if arguments.cohorts else ():
        rows = [{**d._asdict(), **coverage(d, repeats, arguments.cohorts, rng)} for d in DESIGNS]
        print(f"\nCoverage of 95% intervals, {scheme}\n{pd.DataFrame(rows).round(3).to_string()}")
        for effect in (0, 0.6):
            rates = false_differences(effect, repeats, arguments.cohorts, rng)
            print(f"False differences at 5%, effect {effect}: {rates}")
    if arguments.studies:
        print(f"\nFalse findings at 5%\n{false_findings(arguments.studies, rng).to_string()}")


if __name__ == "__main__":
    main()
