"""What a column of the feature table is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

MEASURES = (
    "thickness",
    "thicknessstd",
    "area",
    "volume",
    "meancurv",
    "gauscurv",
    "foldind",
    "curvind",
    "subcortical",
)

Role: TypeAlias = Literal["region", "other", "optional", "summary", "covariate", "quality"]


@dataclass(frozen=True)
class Feature:
    """A column and its anatomy, as far as that is known.

    `role` says how a study may use it:

    - `region`: a measure of one parcel or structure. A feature by default.
    - `other`: a number with no known anatomy. A feature by default.
    - `summary`: a hemisphere mean or whole-brain total, such as eTIV. A feature only by name.
    - `covariate`: about the person, such as age or group. A feature only by name.
    - `quality`: about the scan, such as surface holes. Never a feature.

    `region` has no side in it (`bankssts`, `Hippocampus`), and `hemisphere` is `lh` or `rh`.
    `atlas` is `aparc`, `aparc.DKTatlas`, `aparc.a2009s`, `aseg`, or the name of a lab's own.
    `derived` names what a preprocessor made of the measure. An `asymmetry` is left against right,
    belongs to both hemispheres, and so has no `hemisphere`.
    """

    name: str
    role: Role = "other"
    hemisphere: Literal["lh", "rh", "ipsi", "contra"] | None = None
    region: str | None = None
    atlas: str | None = None
    measure: str | None = None
    unit: str | None = None
    derived: str | None = None
