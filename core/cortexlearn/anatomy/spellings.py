"""From a column's name, in any tool's spelling, to its one name and its anatomy."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from cortexlearn._utils.names import fold, is_covariate, words
from cortexlearn.anatomy.atlases import ASEG, DESTRIEUX, DK, REGIONS
from cortexlearn.anatomy.feature import Feature

VERSION = "freesurfer_version"
HOLES = ("SurfaceHoles", "lhSurfaceHoles", "rhSurfaceHoles")

_UNITS = {
    "thickness": "mm",
    "thicknessstd": "mm",
    "area": "mm^2",
    "volume": "mm^3",
    "meancurv": "mm^-1",
    "gauscurv": "mm^-2",
    "foldind": None,
    "curvind": None,
}
_MEASURES = {measure: measure for measure in _UNITS} | {
    **dict.fromkeys(["thickavg", "thck", "thick"], "thickness"),
    **dict.fromkeys(["surfavg", "surfarea"], "area"),
    **dict.fromkeys(["grayvol", "vol"], "volume"),
    "thickstd": "thicknessstd",
}
_SIDES: dict[str, Literal["lh", "rh"]] = {
    "lh": "lh", "l": "lh", "left": "lh", "rh": "rh", "r": "rh", "right": "rh"
}  # fmt: skip
_CORTICAL = re.compile(
    rf"(?:fs_|ctx[-_])?({'|'.join(_SIDES)})[-_. ](.+)[-_. ]({'|'.join(_MEASURES)})", re.IGNORECASE
)
_PARCELS = {fold(region): (region, atlas) for atlas in (DK, DESTRIEUX) for region in REGIONS[atlas]}
_PARCELS["entorhil"] = _PARCELS["entorhinal"]  # ENIGMA sheets, after "na" was replaced in them
_PARCELS["supramargil"] = _PARCELS["supramarginal"]
_HEMISPHERE_TOTALS = {
    fold(name): name for name in ("MeanThickness", "WhiteSurfArea", "PialSurfArea", "NumVert")
}
_NO_PARCEL = {"unknown", "medialwall", "corpuscallosum", "backgroundfreesurferdefinedmedialwall"}
_TOTALS = """
    eTIV sTIV BrainSegVol BrainSegVolNotVent BrainSegVolNotVentSurf VentricleChoroidVol CortexVol
    lhCortexVol rhCortexVol CerebralWhiteMatterVol lhCerebralWhiteMatterVol
    rhCerebralWhiteMatterVol SubCortGrayVol TotalGrayVol SupraTentorialVol SupraTentorialVolNotVent
    SupraTentorialVolNotVentVox MaskVol BrainSegVol-to-eTIV MaskVol-to-eTIV
"""
_ENIGMA = {
    "LatVent": "Lateral-Ventricle",
    "thal": "Thalamus",
    "caud": "Caudate",
    "put": "Putamen",
    "pal": "Pallidum",
    "hippo": "Hippocampus",
    "amyg": "Amygdala",
    "accumb": "Accumbens-area",
}
_QUALITY = re.compile(r"surfaceholes|euler|^[lr]h(num)?holes$|^(num|total)?holes|^(overall)?qc")
_MEASURE_WORDS = re.compile(r"thick|thck|area|vol|curv|foldind|gyrif|lgi|surfavg|sulc")
_ANATOMY_WORDS = re.compile(
    r"hippocamp|amyg|thalam|nucle|gyrus|cort(ex|ical)|ctx|cereb|subiculum|fimbria|molecularlayer|"
    r"frontal|temporal|parietal|occipital|cingul|insula|ventric|caudate|putamen|pallid|callos|"
    rf"network|parcel|roi|lobe|whitematter|{'|'.join(REGIONS[DK])}"
)
_BRAIN_NAME = re.compile(
    r"""(?i: (^|[-_. ]) ([lr]h|ca[1-4]|hata|\w*subiculum|fimbria|nucleus|gc-ml-dg) ([-_. ]|$)
        | ^whole.(hippo|amyg|thal|brain) | hippocampal.(tail|fissure) | molecular.layer )
    | ^(Left|Right)-(?![Hh]and) | ^(Medulla|Pons|Midbrain|SCP)$
    | ^(smri_|mr_y_smri|FS_) | ^ST\d+(TA|TS|CV|SV|SA)$  # ABCD, HCP and ADNI
    """,
    re.VERBOSE,
)


def _structure(name: str) -> Feature:
    side, _, rest = name.partition("-")
    hemisphere = _SIDES.get(side.lower())
    region = rest if hemisphere else name
    return Feature(name, "region", hemisphere, region, ASEG, "subcortical", "mm^3")


def _parcel(hemisphere: Literal["lh", "rh"], region: str, measure: str) -> Feature:
    region = region.replace("&", "_and_")
    key = fold(region)
    region, atlas = _PARCELS.get(key) or (_HEMISPHERE_TOTALS.get(key, region), None)
    name = f"{hemisphere}_{region}_{measure}"
    if key in _HEMISPHERE_TOTALS or key in _NO_PARCEL:
        return Feature(name, "summary", hemisphere, measure=measure, unit=_UNITS[measure])
    return Feature(name, "region", hemisphere, region, atlas, measure, _UNITS[measure])


def _fixed_names() -> dict[str, Feature]:
    known = {name: _structure(name) for name in REGIONS[ASEG]}
    for name in _TOTALS.split():
        unit = None if "-to-" in name else "mm^3"
        known[name] = Feature(name, "summary", _SIDES.get(name[:2]), unit=unit)
    known |= {name: Feature(name, "quality", _SIDES.get(name[:2])) for name in (*HOLES, VERSION)}
    for alias in ("EstimatedTotalIntraCranialVol", "IntraCranialVol", "ICV", "TIV"):
        known[alias] = known["eTIV"]
    known["SegmentedTotalIntraCranialVol"] = known["sTIV"]
    known["FS_IntraCranial_Vol"] = known["eTIV"]
    known["fs_version"] = known[VERSION]
    for prefix in ("", "lh", "rh"):
        known[f"{prefix}CorticalWhiteMatterVol"] = known[f"{prefix}CerebralWhiteMatterVol"]
    for side in ("Left", "Right"):
        letter, hemisphere = side[0], _SIDES[side.lower()]
        known[f"{side}-Thalamus-Proper"] = known[f"{side}-Thalamus"]
        known |= {letter + short: known[f"{side}-{full}"] for short, full in _ENIGMA.items()}
        known[f"{letter}Thickness"] = _parcel(hemisphere, "MeanThickness", "thickness")
        known[f"{letter}SurfArea"] = _parcel(hemisphere, "WhiteSurfArea", "area")
    return {fold(name): feature for name, feature in known.items()}


_FIXED = _fixed_names()


@lru_cache(maxsize=2**16)
def describe_column(name: str, atlas: str | None = None) -> Feature:
    """A column's anatomy, under the name that FreeSurfer's newest table tools give it.

    `atlas` is the one that the column is known to be of. A name that says nothing about
    the brain comes back unchanged, as `other` or, if it is evidently one, as a `covariate`.
    """
    key = fold(name).removeprefix("x") if re.match(r"X\d", name) else fold(name)  # R's `X3rd`
    if key in _FIXED:
        return _FIXED[key]
    if atlas == ASEG:
        return _structure(name)
    if (match := _CORTICAL.fullmatch(name)) and not match[2].startswith("aparc"):
        side, region, measure = _SIDES[match[1].lower()], match[2], _MEASURES[match[3].lower()]
        structure = _FIXED.get(("left" if side == "lh" else "right") + fold(region)) or _FIXED.get(
            side[0] + fold(region)
        )
        if structure and structure.region and measure == "volume" and not atlas:
            return structure
        feature = _parcel(side, region, measure)
        if feature.atlas or atlas or match[1].lower() == side or feature.role == "summary":
            return replace(feature, atlas=atlas) if atlas and feature.region else feature
    if _QUALITY.search(key):
        return Feature(name, "quality")
    return Feature(name, "covariate" if is_covariate(name) else "other")


def looks_like_brain(name: str) -> bool:
    """Whether a name of no known atlas is still evidently that of a brain measure."""
    key = fold(name)
    sided = not _SIDES.keys().isdisjoint(words(name))
    signs = sided + bool(_MEASURE_WORDS.search(key)) + bool(_ANATOMY_WORDS.search(key))
    return signs >= 2 or bool(_BRAIN_NAME.search(name))


def cannot_be_zero(feature: Feature) -> bool:
    """Whether a zero in this column can only be a table tool's mark for an absent value."""
    if feature.measure == "subcortical":
        return feature.region in _ENIGMA.values()
    if feature.role == "summary":
        return feature.unit is not None
    return feature.role == "region" and feature.measure not in ("foldind", "curvind")
