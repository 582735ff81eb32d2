"""A simulated cohort's measures and participants."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn.anatomy.atlases import ASEG, DK, REGIONS

GROUPS = {"patient": 60, "control": 60}
PLANTED = (
    "Left-Hippocampus",
    "lh_entorhinal_thickness",
    "lh_parahippocampal_thickness",
    "lh_superiortemporal_thickness",
    "lh_temporalpole_thickness",
)

# Rough adult values in the atlases' order, in mm², tenths of a mm and mm³.
_AREAS = """
    1000 650 2300 1500 450 3200 4800 3400 1000 5000 2700 3100 1900 3300 680 1400 1600 720 1400
    1450 4200 1200 4900 3900 820 5800 7200 5400 3900 3900 280 500 440 2400
"""
_THICKNESSES = """
    25 26 25 19 33 27 24 28 23 22 26 20 24 28 27 24 26 27 24 16 21 24 25 24 28 24 27 22 28 25 28
    36 24 30
"""
_VOLUMES = """
    8000 350 15000 55000 7900 3600 5000 2000 1000 1800 21000 4200 1700 1000 520 4100 30 480 7400
    350 14500 55500 7600 3700 5000 1950 4300 1800 560 4100 25 480 0 1100 0 0 0 0 0 160 980 560
    580 590 900
"""
COLUMNS = {  # of a cortical file, with the decimals that FreeSurfer writes
    "area": ("SurfArea", 0),
    "volume": ("GrayVol", 0),
    "thickness": ("ThickAvg", 3),
    "thicknessstd": ("ThickStd", 3),
    "meancurv": ("MeanCurv", 3),
    "gauscurv": ("GausCurv", 3),
    "foldind": ("FoldInd", 0),
    "curvind": ("CurvInd", 1),
}
SIDES = ("lh", "rh")


class Simulated(NamedTuple):
    """Both frames have a column `subject`; `participants` has `group`, `age`, `sex` and `site`."""

    features: pd.DataFrame
    participants: pd.DataFrame
    planted: tuple[str, ...]


def simulated_frames(
    *, seed: int = 0, groups: Mapping[str, int] = GROUPS, effect: float = 1.5
) -> Simulated:
    """Simulate every measure of the Desikan-Killiany atlas and the subcortical segmentation.

    The first group has a smaller left hippocampus and four thinner left temporal regions than the
    last. With three or more groups, the second has the same on the right. Age, sex and site shape
    the measures too.

    Parameters
    ----------
    seed : int, default 0
        Decides every value.
    groups : mapping of str to int, optional
        Each group's size. The default is 60 of ``patient`` and 60 of ``control``.
    effect : float, default 1.5
        The size of the planted differences, in standard deviations.

    Returns
    -------
    features : DataFrame
        A row for each subject, with the column ``subject`` and one for each measure.
    participants : DataFrame
        The same rows, with ``subject``, ``group``, ``age``, ``sex`` and ``site``.
    planted : tuple of str
        The features in which the groups differ.

    Examples
    --------
    >>> features, participants, planted = simulated_frames(groups={"ill": 8, "well": 12})
    >>> len(features), planted[0]
    (20, 'Left-Hippocampus')
    """
    rng = np.random.default_rng(seed)
    count = sum(groups.values())
    order = rng.permutation(count)
    labels = np.repeat(list(groups), list(groups.values()))[order]
    participants = pd.DataFrame(
        {
            "subject": [f"sub-{n:0{max(len(str(count)), 3)}}" for n in range(1, count + 1)],
            "group": labels,
            "age": rng.uniform(20, 60, count).round(1),
            "sex": np.where(order % 2, "F", "M"),
            "site": np.where(order // 2 % 2, "north", "south"),
        }
    )
    head = np.exp(rng.normal(0, 0.05, count) + np.where(participants["sex"] == "M", 0.04, -0.04))
    thinning = 1 - 0.001 * (participants["age"] - 40) + 0.015 * (participants["site"] == "north")
    columns = _cortex(rng, head, thinning.to_numpy()) | _segmentation(rng, head)
    mirrored = tuple(name.replace("lh_", "rh_").replace("Left", "Right") for name in PLANTED)
    affected = dict(zip(list(groups)[:-1], (PLANTED, mirrored), strict=False))
    for group, names in affected.items():
        for name in names:
            shifted = columns[name] - effect * columns[name].std() * (labels == group)
            columns[name] = np.abs(shifted).round(3 if name.endswith("thickness") else 1)
    features = pd.DataFrame({"subject": participants["subject"], **columns})
    planted = tuple(sorted(name for names in affected.values() for name in names if effect))
    return Simulated(features, participants, planted)


def _around(rng: np.random.Generator, typical: Floats, spread: float) -> Floats:
    return typical * np.exp(rng.normal(0, spread, typical.shape))


def _cortex(rng: np.random.Generator, head: Floats, thinning: Floats) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    thinning = _around(rng, thinning, 0.015)
    for side in SIDES:
        area = _around(rng, np.outer(np.array(_AREAS.split(), float), head ** (2 / 3)), 0.1)
        thickness = _around(
            rng, np.outer(np.array(_THICKNESSES.split(), float) / 10, thinning), 0.05
        )
        ones = np.ones_like(area)
        measures = {
            "area": area,
            "volume": _around(rng, area * thickness * 1.1, 0.04),
            "thickness": thickness,
            "thicknessstd": _around(rng, thickness * 0.23, 0.12),
            "meancurv": _around(rng, ones * 0.12, 0.08),
            "gauscurv": _around(rng, ones * 0.025, 0.15),
            "foldind": _around(rng, area * 0.014, 0.18),
            "curvind": _around(rng, area * 0.0015, 0.16),
        }
        for measure, values in measures.items():
            names = [f"{side}_{region}_{measure}" for region in REGIONS[DK]]
            columns |= dict(zip(names, values.round(COLUMNS[measure][1]), strict=True))
        columns[f"{side}_WhiteSurfArea_area"] = area.sum(axis=0).round(1)
        columns[f"{side}_MeanThickness_thickness"] = np.average(thickness, 0, area).round(5)
    return columns


def _segmentation(rng: np.random.Generator, head: Floats) -> dict[str, Floats]:
    volumes = _around(rng, np.outer(np.array(_VOLUMES.split(), float), head), 0.08).round(1)
    holes = rng.poisson(_around(rng, np.full((2, len(head)), 16.0), 0.25)).astype(float)
    return dict(zip(REGIONS[ASEG], volumes, strict=True)) | {
        "eTIV": (1.55e6 * head).round(3),
        "lhSurfaceHoles": holes[0],
        "rhSurfaceHoles": holes[1],
        "SurfaceHoles": holes.sum(axis=0),
    }
