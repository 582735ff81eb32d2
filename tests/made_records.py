"""Records made up without the engine, so that statistics are tested on known inputs."""

import dataclasses

import numpy as np
import pandas as pd

from cortexlearn import Feature, FeatureTable
from cortexlearn.record.cells import KEYS, PIPELINE
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.targets.classes.held_out import held_out_cells

FEATURES = [
    *(
        Feature(f"{side}_{region}_{measure}", "region", side, region, "aparc", measure)
        for side in ("lh", "rh")
        for region in ("cuneus", "insula")
        for measure in ("area", "thickness")
    ),
    Feature("Left-Hippocampus", "region", "lh", "Hippocampus", "aseg", "subcortical"),
    Feature("eTIV", "summary"),
]
CORTICAL = [feature.name for feature in FEATURES[:8]]
SVM = ("all", "ttest", "svm", "nested")


def make_record(
    sizes=(24, 36), cells=(SVM,), folds=4, repeats=2, skill=1.5, scans=1, seed=0, contrast="main"
):
    """A contrast of classes a, b, ... with `sizes` people. `folds=None` leaves one person out."""
    rng = np.random.default_rng(seed)
    classes = list("abcdef"[: len(sizes)])
    place = np.repeat(np.arange(len(sizes)), sizes)
    people = _people(np.array(classes)[place], rng)
    shift = np.outer(place == 0, [1.5, 0, 0, 0, 0, 0, 0, 0, -1, 0])
    values = 10 + rng.normal(size=shift.shape) + shift + people[["age"]].to_numpy() / 20
    person = np.repeat(np.arange(len(place)), scans)
    index = pd.Index([f"sub-{row:05}" for row in range(len(person))], name="subject")
    frame = pd.DataFrame(values[person], index, [feature.name for feature in FEATURES])
    predictions = pd.concat(
        _predictions(classes, place, person, index, folds, repeat, skill, rng).assign(
            **dict(zip(KEYS, (contrast, *cell), strict=True))
        )
        for cell in cells
        for repeat in range(repeats)
    ).reset_index(drop=True)
    predictions = predictions[[*KEYS, *predictions.columns.drop(KEYS)]]
    splits = predictions[[*KEYS, "repeat", "fold"]].drop_duplicates()
    chosen = {f"chosen_{name}": value for name, value in zip(PIPELINE, cells[0], strict=False)}
    return Record(
        run=_run(contrast, classes, sizes, scans),
        features=FeatureTable(frame, {feature.name: feature for feature in FEATURES}),
        participants=people.iloc[person].set_index(index),
        frames={
            "predictions": predictions,
            "folds": splits.assign(n_features=2, failed_fits=1, **chosen),
            "selections": _selections(splits[splits["protocol"] == "nested"], rng),
            "curves": splits[KEYS].drop_duplicates().assign(n_features=2, accuracy=0.5),
            "permutations": pd.DataFrame(columns=KEYS),
            "learning": pd.DataFrame(columns=KEYS),
            "baseline": predictions[:0],
        },
    )


def only_cell(record):
    (held,) = held_out_cells(record, record.frame("predictions")).values()
    return held


def with_run(record, **keys):
    return dataclasses.replace(record, run=Run(**dict(record.run) | keys))


def with_roles(record, **roles):
    return with_run(record, columns=dict(record.run.columns) | roles)


def with_participants(record, **columns):
    return dataclasses.replace(record, participants=record.participants.assign(**columns))


def _people(group, rng):
    return pd.DataFrame(
        {
            "group": group,
            "person": [f"person-{number}" for number in range(len(group))],
            "age": rng.uniform(20, 60, len(group)) + 5 * (group == "a"),
            "sex": rng.choice(["F", "M"], len(group)),
        }
    )


def _run(contrast, classes, sizes, scans):
    roles = {"label": "group", "age": "age", "sex": "sex", "site": None, "covariates": []}
    return Run(
        study={"data": {"sources": "simulated"}, "report": {"breakdowns": []}},
        columns={**roles, "person": "person" if scans > 1 else None},
        contrasts={
            contrast: {"classes": classes, "groups": [[c] for c in classes], "counts": sizes}
        },
        feature_sets={"all": CORTICAL},
        versions={},
        hashes={"sources": {}, "data": ""},
        exclusions=[{"subject": "sub-gone", "reason": "no label"}],
    )


def _predictions(classes, place, person, index, folds, repeat, skill, rng):
    scores = rng.normal(size=(len(place), len(classes))) + skill * np.eye(len(classes))[place]
    scores = (scores - scores.mean(axis=1, keepdims=True))[person]
    chances = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    frame = {
        "repeat": repeat,
        "fold": (person + repeat * (person // folds)) % folds if folds else person,
        "subject": index,
        "truth": np.array(classes)[place[person]],
        "predicted": np.array(classes)[scores.argmax(axis=1)],
    }
    for k in range(len(classes) if len(classes) > 2 else 1):
        suffix = f"_{k + 1}" if k else ""
        frame |= {f"standard_score{suffix}": scores[:, k], f"probability{suffix}": chances[:, k]}
    return pd.DataFrame(frame)


def _selections(splits, rng):
    """Each fold uses two features: the first of CORTICAL, and a near neighbour."""
    frame = splits.merge(pd.DataFrame({"feature": CORTICAL}), how="cross")
    noisy = np.arange(8) + rng.normal(size=(len(splits), 8)) - 9 * (np.arange(8) == 0)
    rank = noisy.argsort(axis=1).argsort(axis=1).ravel() + 1
    return frame.assign(
        rank=rank,
        selected=rank <= 2,
        importance=np.select([rank == 1, rank == 2], [70, 30], np.nan),
        weight=np.where(rank <= 2, rng.normal(size=len(rank)), np.nan),
        pattern=rng.uniform(-1, 1, len(rank)),
    )
