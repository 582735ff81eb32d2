"""Reads models of format versions 1 and 2, which differ only in how long arrays are written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from cortexlearn.dataset.blocks import REGIONS
from cortexlearn.dataset.cohort.settings import Role
from cortexlearn.persistence.models.encoding import decode, encode


def from_version_2(old: Mapping[str, Any]) -> dict[str, Any]:
    """The model in version 3, which gives the same probabilities.

    It has no baseline, ranges or handedness, so the checks that need those are not made.
    """
    roles = {role: name for role in get_args(Role) if (name := old["columns"].get(role))}
    levels = {old["covariates"][typed]: own for typed, own in old["levels"].items()}
    rows = decode(old.get("refit_classifier"))
    inputs = _inputs(old) | {"sites": levels.get(roles.get("site"))}
    if "refit_steps" in old:
        given = decode(old["refit_steps"]) | {"features": inputs["features"]}
        steps = {"rows": {"content": encode(given)}}
    else:
        steps = {"states": {"content": old["states"]}, "features": decode(old["features_out"])}
    member = {
        **{key: old[key] for key in ("feature_set", "selector", "seed", "features")},
        "inputs": inputs,
        "steps": [{"steps": [_component("preprocessor", step) for step in old["steps"]], **steps}],
        "means": np.array(old["feature_means"], dtype=float),
        "estimator": _component("classifier", old["classifier"]),
        "weights": None if old["weights"] is None else np.array(old["weights"], dtype=float),
        "rows": rows,
    }
    return {
        "kind": "prediction",
        "name": old["contrast"],
        "cohort": {"settings": {"data": roles}, "roles": roles, "levels": levels},
        "target": {
            "kind": "classes",
            "column": roles.get("label"),
            "counts": np.bincount(rows["y"])[::-1].tolist() if rows else None,
            **{key: old[key] for key in ("classes", "groups", "calibration")},
        },
        "members": [member],
    }


def _component(kind: str, old: Mapping[str, Any]) -> dict[str, Any]:
    return {**old, "kind": kind, "options": {"content": old["options"]}}


def _inputs(old: Mapping[str, Any]) -> dict[str, Any]:
    features, seen = decode(old["inputs"]), decode(old["familiarity"])
    centre, spread, low, high = (seen[key] for key in ("centre", "spread", "low", "high"))
    ranged = (low < centre) & (centre < high)
    margin, width = np.where(ranged, 3 * (high - low), np.inf), len(features)
    own = np.array([feature.role != "covariate" for feature in features])
    # The stream of RandomState is frozen, so these are the directions of the stored sketches.
    directions = np.random.RandomState(0).standard_normal((width, 8))[:, : max(1, width // 2)]
    plausibility = {
        "centre": centre[own],
        "spread": np.where(ranged | ~ranged.any(), spread, np.inf)[own],
        "low": (low - margin)[own],
        "high": (high + margin)[own],
        "expected": ranged[own],
        "usual_distance": seen["usual_distance"],
    }
    signatures = {
        "names": [feature.name for feature in features],
        "centre": centre,
        "spread": spread,
        "projection": directions / np.sqrt(width),
        "sketches": seen["sketches"],
        "clip": np.inf,
    }
    return {
        "features": features,
        "blocks": {REGIONS: width},
        "covariates": old["covariates"],
        "fill": np.array(old["medians"], dtype=float),
        "plausibility": plausibility,
        "signatures": [signatures],
    }
