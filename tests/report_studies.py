"""Small simulated studies that between them fill every part of the report."""

import base64
import gzip
import html
import re

import nibabel
import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from cortexlearn import Citation, Classifier, run_study
from cortexlearn.simulate import simulated_frames

PATIENT, CONTROL = "$\\frac{a$ <b>", "=1+1 & co"
CONTRAST = "../<script>alert(1)</script>"
COLUMN = '<img src=x onerror="alert(2)">'
BALL_REGIONS = ["Unknown", "G&S_front", "top", "towards_right"]
QUICK = {"outer": {"folds": 3, "repeats": 1}, "inner": 2, "sizes": [2, 8]}


def page_text(path):
    """A report's HTML, with the views of every pipeline unpacked into it."""

    def unpacked(found):
        return gzip.decompress(base64.b64decode(found[1])).decode()

    return re.sub('<template data-packed="([^"]*)">', unpacked, path.read_text("utf-8"))


def words(markup):
    """What a reader sees of some HTML."""
    inline = re.sub("</?a\\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", inline)).split())


class Flaky:
    """The nearest class mean, which fails whenever `fail` is set."""

    def __init__(self, fail: bool = False, notes: str = ""):
        self.fail = fail

    def fit(self, X, y):
        if self.fail:
            raise RuntimeError("cannot read /home/someone/weights.bin")
        self.classes_, self.means_ = np.unique(y), [X[y == k].mean(axis=0) for k in (0, 1)]
        return self

    def decision_function(self, X):
        return ((X - self.means_[0]) ** 2 - (X - self.means_[1]) ** 2).sum(axis=1)

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def full(out):
    """A strong effect, every optional part, hostile names, failed fits and private things."""
    features, people, _ = simulated_frames(groups={PATIENT: 20, CONTROL: 22}, effect=2.5)
    features = features.filter(regex="subject|(?<!Thickness)_thickness$|Hippocampus|Thalamus")
    people[COLUMN] = np.resize(["@seen", "-unseen"], len(people))
    people["scan"] = "/data/scans/" + people["subject"]
    features.to_csv(out / "sub-001-and-others.csv", index=False)
    people[:-1].to_csv(out / "people.csv", index=False)
    study = {
        "data": {
            "sources": [str(out / "sub-001-and-others.csv")],
            "participants": str(out / "people.csv"),
            "label": "group",
            "exclude": ["sub-002"],
        },
        "contrasts": {CONTRAST: [PATIENT, CONTROL]},
        "preprocess": {"confounds": {"columns": ["age", "sex"]}, "asymmetry": {}, "zscore": {}},
        "selectors": {"ttest": {}},
        "classifiers": {"nb": {}, "flaky": {"fail": [False, True], "notes": "/home/someone/n.txt"}},
        "validation": QUICK | {"permutations": 19, "audit": True, "learning_curve": [0.5, 1.0]},
        "report": {"breakdowns": [COLUMN]},
    }
    flaky = Classifier(
        "flaky",
        Flaky,
        description="We took the nearest mean, noted in $notes. It was $unset.",
        citations=[Citation("Example Lab", 2020, "Means & 100% <more>", "Notes", "10.0/x")],
    )
    return run_study(study, out / "results", plugins=[flaky], jobs=1)


def clinical(out):
    """A continuous target and a contrast, with a stack, and sides relative to the disease."""
    features, people, _ = simulated_frames(groups={"patient": 30, "control": 40}, effect=2.5)
    features = features.filter(regex="subject|(insula|entorhinal|cuneus)_thickness$|Hippocampus")
    rng = np.random.default_rng(0)
    brain = features["lh_insula_thickness"] + features["rh_insula_thickness"]
    people = people.assign(
        memory=20 * brain + rng.normal(0, 0.5, len(people)),
        shoe=rng.normal(40, 3, len(people)),
        focus=np.where(people["group"] == "patient", "L", None),
    )
    study = {
        "data": {"label": "group", "side": "focus"},
        "contrasts": {"ill": ["patient", "control"]},
        "targets": {"memory": {"column": "memory", "groups": ["control"]}},
        "feature_sets": {
            "imaging": ["all"],
            "clinic": ["shoe"],
            "both": {"stack": ["imaging", "clinic"]},
        },
        "classifiers": {"lda": {"solver": "svd"}},
        "regressors": {"ridge": {"alpha": 1.0}},
        "validation": {"outer": {"folds": 4, "repeats": 1}, "inner": 2},
    }
    return run_study(study, out, features=features, participants=people, jobs=1)


def noise(out, columns, groups=("a", "b"), report=None, **settings):
    """One pipeline on columns that hold nothing."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform(2, 3, (15 * len(groups), len(columns))), columns=columns)
    frame = frame.assign(subject=[f"sub-{n:03}" for n in frame.index], group=list(groups) * 15)
    study = {
        "data": {"label": "group"},
        "selectors": {"ttest": {}},
        "classifiers": {"lda": {"solver": "svd"}},
        "validation": QUICK,
        "report": report or {},
    }
    return run_study(study | settings, out, features=frame, jobs=1)


def ball():
    """The vertices, triangles and labels of a sphere with three caps."""
    points = np.random.default_rng(0).normal(size=(3000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    caps = [points[:, axis] > 0.8 for axis in (1, 2, 0)]
    return points * 50, ConvexHull(points).simplices, np.select(caps, [1, 2, 3])


def write_ball(folder):
    points, faces, labels = ball()
    colours = np.arange(1, 17).reshape(4, 4) * [1, 1, 1, 0]
    nibabel.freesurfer.write_annot(folder / "ball.annot", labels, colours, BALL_REGIONS)
    nibabel.freesurfer.write_geometry(folder / "ball.inflated", points, faces)
    return folder / "ball.annot", folder / "ball.inflated"
