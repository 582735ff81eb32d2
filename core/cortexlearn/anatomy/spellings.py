"""Gives a column its standard name and its anatomy, from its name in any tool's spelling."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from cortexlearn._utils.names import fold, is_covariate
from cortexlearn.anatomy.atlases import ASEG, REGIONS
from cortexlearn.anatomy.feature import UNITS, Feature
from cortexlearn.anatomy.grammar import Parts, decode, parse_name
from cortexlearn.anatomy.vocabulary import (
    HEMISPHERE_TOTALS,
    MEASURE_WORDS,
    NO_PARCELS,
    PARCELS,
    RATIOS,
    REGION_WORDS,
    SIDES,
    STRUCTURES,
    TOTALS,
    WHITE_MATTER_WORDS,
    Side,
)

VERSION = "freesurfer_version"
HOLES = ("SurfaceHoles", "lhSurfaceHoles", "rhSurfaceHoles")
OTHER_MODALITIES = ("fa", "md", "rd", "ad", "suvr")
"""The measures that a structure can have besides its volume."""

_PREFIXES = {"lh": "Left-", "rh": "Right-", None: ""}
_SUFFIXES = {measure: measure.upper() for measure in OTHER_MODALITIES} | {"gyrification": "lgi"}
# FreeSurfer's own pattern, in which a region of any atlas may stand.
_ANY_PARCEL = re.compile(
    rf"(?:fs_|ctx[-_])?([lr]h)[-_. ](?!aparc)(.+?)[-_. ]({'|'.join(MEASURE_WORDS)})", re.IGNORECASE
)
_QUALITY = re.compile(r"surfaceholes|euler|^[lr]h(num)?holes$|^(num|total)?holes|^(overall)?qc")
_QUALITY_NAMES = {
    fold(name): Feature(name, "quality", SIDES.get(name[:2])) for name in (*HOLES, VERSION)
} | {"fsversion": Feature(VERSION, "quality")}


def _structure(side: Side | None, region: str, measure: str | None) -> Feature:
    name, group = _PREFIXES[side] + region, STRUCTURES.get(region, "subcortical")
    atlas = ASEG if group == "subcortical" else None
    if measure in OTHER_MODALITIES:
        return Feature(f"{name}_{_SUFFIXES[measure]}", "region", side, region, atlas, measure)
    if region.startswith("Whole_"):
        return Feature(name, "summary", side, unit="mm^3")
    return Feature(name, "region", side, region, atlas, group, "mm^3")


def _parcel(side: Side | None, region: str, measure: str | None) -> Feature:
    measure = measure or HEMISPHERE_TOTALS.get(region)
    name = "_".join(filter(None, [side, region, measure and _SUFFIXES.get(measure, measure)]))
    unit = UNITS.get(measure or "")
    if region in HEMISPHERE_TOTALS or region in NO_PARCELS:
        return Feature(name, "summary", side, measure=measure, unit=unit)
    return Feature(
        name, "region" if measure else "other", side, region, PARCELS.get(region), measure, unit
    )


def feature_of(parts: Parts) -> Feature | None:
    """The feature that the parts of a name describe, or None if the region has no such measure."""
    side, region, measure = parts.side, str(parts.region), next(iter(parts.measures), None)
    is_volume = measure in (None, "volume")
    if region in TOTALS:
        unit = None if region in RATIOS else "mm^3"
        return Feature(region, "summary", SIDES.get(region[:2]), unit=unit)
    if region in STRUCTURES:
        return (
            _structure(side, region, measure) if is_volume or measure in OTHER_MODALITIES else None
        )
    if measure and measure != HEMISPHERE_TOTALS.get(region, measure):
        return None
    if parts.words.isdisjoint(WHITE_MATTER_WORDS):
        return _parcel(side, region, measure)
    name = "-".join(filter(None, ["wm", side, region]))
    if measure and not is_volume:
        name = f"{name}_{_SUFFIXES.get(measure, measure)}"
        return Feature(name, "region", side, f"wm-{region}", None, measure)
    return Feature(name, "region", side, region, None, "wmparc", "mm^3")


def _aseg_parts(name: str) -> Parts:
    prefix, _, rest = name.partition("-")
    side = SIDES.get(prefix.lower())
    return Parts(REGION_WORDS.get(fold(rest if side else name), rest if side else name), side)


_STANDARD = {name: _aseg_parts(name) for name in REGIONS[ASEG]} | {n: Parts(n) for n in TOTALS}


@lru_cache(maxsize=2**16)
def name_parts(name: str) -> Parts | None:
    """The parts of a name. FreeSurfer's own names are looked up, which spares the grammar."""
    match = _ANY_PARCEL.fullmatch(name)
    if match and (match[2] in PARCELS or match[2] in HEMISPHERE_TOTALS):
        return Parts.of([match[1].lower(), match[3].lower()], match[2])
    return _STANDARD.get(name) or parse_name(name)


@lru_cache(maxsize=2**16)
def describe_column(name: str, atlas: str | None = None) -> Feature:
    """Work out a column's anatomy from its name, in any tool's spelling.

    Parameters
    ----------
    name : str
        The name as it was written.
    atlas : str, optional
        The atlas that the column is known to be of.

    Returns
    -------
    Feature
        The column under the name that FreeSurfer's newest table tools give it. A name that says
        nothing about the brain is unchanged, and its role is `covariate` if it is evidently about
        the person, and else `other`.

    See Also
    --------
    tabulate : Describe all the columns of a table, with the help of their values and titles.

    Examples
    --------
    >>> from cortexlearn import describe_column
    >>> describe_column("thickness.left.insula").name
    'lh_insula_thickness'
    >>> describe_column("ST29SV").name
    'Left-Hippocampus'
    """
    if fold(name) in _QUALITY_NAMES:
        return _QUALITY_NAMES[fold(name)]
    match = _ANY_PARCEL.fullmatch(name)
    parts = None if match and atlas and atlas != ASEG else name_parts(name)
    if parts and (feature := feature_of(parts)):
        return (
            replace(feature, atlas=atlas) if atlas and atlas != ASEG and feature.region else feature
        )
    if atlas == ASEG:
        parts = _aseg_parts(name)
        return _structure(parts.side, str(parts.region), None)
    if match:
        region = match[2].replace("&", "_and_")
        known = REGION_WORDS.get(fold(region), "")
        region = region if known in STRUCTURES or known in TOTALS else known or region
        feature = _parcel(SIDES[match[1].lower()], region, MEASURE_WORDS[match[3].lower()])
        return replace(feature, atlas=atlas) if atlas and feature.region else feature
    key = fold(decode(name) or name)
    if key in _QUALITY_NAMES or _QUALITY.search(key):
        return _QUALITY_NAMES.get(key) or Feature(name, "quality")
    return Feature(name, "covariate" if is_covariate(name) else "other")
