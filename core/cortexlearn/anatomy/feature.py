"""The description of a column of the feature table, and the measures that cortex knows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

UNITS = {
    "thickness": "mm",
    "thicknessstd": "mm",
    "area": "mm^2",
    "volume": "mm^3",
    "meancurv": "mm^-1",
    "gauscurv": "mm^-2",
    "foldind": None,
    "curvind": None,
    "subcortical": "mm^3",
    "hippocampal_subfields": "mm^3",
    "amygdala_nuclei": "mm^3",
    "thalamic_nuclei": "mm^3",
    "brainstem": "mm^3",
    "wmparc": "mm^3",
    "contrast": "%",
    "gyrification": None,
    **dict.fromkeys(["fa", "md", "rd", "ad", "suvr"]),
}
"""Each measure's unit, where it has a fixed one."""

MEASURES = tuple(UNITS)

Role: TypeAlias = Literal["region", "other", "optional", "summary", "covariate", "quality"]


@dataclass(frozen=True)
class Feature:
    """A column of the feature table, and its anatomy as far as that is known.

    Parameters
    ----------
    name : str
        The column's name.
    role : {"region", "other", "optional", "summary", "covariate", "quality"}, default="other"
        How a study may use the column.

        - `region`: a measure of one parcel or structure. It is a feature by default.
        - `other`: a measure whose region or kind is not known. It is a feature by default.
        - `optional`: a further regional measure. A feature set must name it or its measure.
        - `summary`: a total or a hemisphere's mean, such as eTIV. A feature set must name it.
        - `covariate`: not known to be of the brain, such as age. A feature set must name it.
        - `quality`: about the scan, such as surface holes. It is never a feature.
    hemisphere : {"lh", "rh", "ipsi", "contra"}, optional
        The side. The last two are relative to the side of the disease, which only a run knows.
    region : str, optional
        The parcel or structure without its side, such as `bankssts` or `Hippocampus`.
    atlas : str, optional
        One of `aparc`, `aparc.DKTatlas`, `aparc.a2009s` and `aseg`, or a lab's own.
    measure : str, optional
        What was measured, such as `thickness`, in lower case.
    unit : str, optional
        Such as `mm^2`.
    derived : str, optional
        What a preprocessor made of the measure. An `asymmetry` has no `hemisphere`.

    See Also
    --------
    describe_column : Work one out from a column's name.

    Examples
    --------
    >>> from cortexlearn import Feature
    >>> Feature("fornix_streamlines", measure="streamlines").role
    'other'
    """

    name: str
    role: Role = "other"
    hemisphere: Literal["lh", "rh", "ipsi", "contra"] | None = None
    region: str | None = None
    atlas: str | None = None
    measure: str | None = None
    unit: str | None = None
    derived: str | None = None
