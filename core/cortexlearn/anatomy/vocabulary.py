"""The words of which columns' names are made: regions, sides, measures and units."""

from __future__ import annotations

from typing import Literal, TypeAlias

from cortexlearn._utils.names import fold
from cortexlearn.anatomy.atlases import ASEG, DESTRIEUX, DK, REGIONS, SUBREGIONS

Side: TypeAlias = Literal["lh", "rh"]


def _by_spelling(meanings: dict[str, str]) -> dict[str, str]:
    """Each meaning under its own name and its other spellings, all without case or punctuation."""
    return {
        fold(word): meaning
        for meaning, rest in meanings.items()
        for word in (meaning, *rest.split())
    }


SIDES: dict[str, Side] = {
    "lh": "lh", "l": "lh", "lt": "lh", "left": "lh", "lefthemisphere": "lh",
    "rh": "rh", "r": "rh", "rt": "rh", "right": "rh", "righthemisphere": "rh",
}  # fmt: skip
MEASURE_WORDS = _by_spelling(
    {
        "thickness": "thickavg thick thck thk cth ct",
        "thicknessstd": "thicknesssd thickstd thckstd",
        "area": "surfavg surfarea surfacearea sa",
        "volume": "vol grayvol gmv",
        "meancurv": "meancurvature curvature curv",
        "gauscurv": "gausscurv gaussiancurvature",
        "foldind": "foldingindex",
        "curvind": "curvatureindex",
        "contrast": "wgpct gwc greywhitecontrast graywhitecontrast",
        "gyrification": "lgi piallgi gyrificationindex localgyrificationindex",
        "fa": "fractionalanisotropy",
        "md": "meandiffusivity",
        "rd": "radialdiffusivity",
        "ad": "axialdiffusivity",
        "suvr": "",
    }
)
UNIT_WORDS = {
    "mm": ("mm", 1.0),
    "cm": ("mm", 10.0),
    **dict.fromkeys(["um", "μm"], ("mm", 0.001)),
    "mm2": ("mm^2", 1.0),
    "cm2": ("mm^2", 100.0),
    "mm3": ("mm^3", 1.0),
    **dict.fromkeys(["cm3", "ml", "cc"], ("mm^3", 1000.0)),
}
"""Each unit as a multiple of one of FreeSurfer's."""

DKT_WORDS = frozenset({"dkt", "dktatlas", "dktatlas40"})
WHITE_MATTER_WORDS = frozenset({"wm", "wmparc", "whitematter"})
OTHER_VISIT_WORDS = frozenset({"bl", "instance3"})
MEAN_WORDS = frozenset({"mean", "avg", "average"})
FILLER_WORDS = frozenset(
    """fs fs5 fs6 fs7 fs8 freesurfer t1freesurfer longitudinal mri smri t1 t1w meas side cort
    catroi roi atlas segmentation aseg aparc dk dk40 desikan
    killiany a2009s destrieux ctx cortex cortical subcortical gm gray grey matter gyrus hemi
    hemisphere of in total value dti pet instance2 data table stats csv tsv txt""".split()  # noqa: SIM905
)
"""Words that may stand beside a region, and add nothing to its meaning."""

TOTALS = {
    "eTIV": "EstimatedTotalIntraCranialVol EstimatedTotalIntraCranial IntraCranialVol IntraCranial "
    "TotalIntraCranialVolume TotalIntraCranialVol ICV eICV TIV",
    "sTIV": "SegmentedTotalIntraCranialVol SegmentedTotalIntraCranial TotalIntraCranial",
    **{
        f"{side}CerebralWhiteMatterVol": f"{side}CorticalWhiteMatterVol"
        for side in ("", "lh", "rh")
    },
    **dict.fromkeys(
        """BrainSegVol BrainSegVolNotVent BrainSegVolNotVentSurf VentricleChoroidVol CortexVol
        lhCortexVol rhCortexVol SubCortGrayVol TotalGrayVol SupraTentorialVol MaskVol WholeBrain
        SupraTentorialVolNotVent SupraTentorialVolNotVentVox BrainSegVol-to-eTIV MaskVol-to-eTIV
        nWBV""".split(),  # noqa: SIM905
        "",
    ),
}
RATIOS = frozenset({"BrainSegVol-to-eTIV", "MaskVol-to-eTIV", "nWBV"})
HEMISPHERE_TOTALS = {"MeanThickness": "thickness", "WhiteSurfArea": "area", "PialSurfArea": "area"}
NO_PARCELS = (
    "unknown",
    "Medial_wall",
    "corpuscallosum",
    "Background+FreeSurfer_Defined_Medial_Wall",
)

PARCELS = {region: atlas for atlas in (DK, DESTRIEUX) for region in REGIONS[atlas]}
"""The atlas of each cortical parcel."""

_SIDED = [name.removeprefix("Left-") for name in REGIONS[ASEG] if name.startswith("Left-")]
MIDLINE = frozenset(
    {n for n in REGIONS[ASEG] if not n.startswith(("Left-", "Right-")) and n not in _SIDED}
    | {*SUBREGIONS["brainstem"], "Ventricles"}
)
STRUCTURES = dict.fromkeys(
    [*_SIDED, *sorted(MIDLINE), "Cerebral-White-Matter", "Cerebral-Cortex"], "subcortical"
) | {region: measure for measure, regions in SUBREGIONS.items() for region in regions}
"""The measure that the volume of each structure belongs to."""

REGION_WORDS = _by_spelling(
    dict.fromkeys([*STRUCTURES, *HEMISPHERE_TOTALS, *NO_PARCELS], "")
    | {region: region.replace("_and_", "_") for region in PARCELS}  # R writes `G&S` as `G.S`
    | TOTALS
    | {
        "bankssts": "banksofsuperiortemporalsulcus banksofthesuperiortemporalsulcus",
        "entorhinal": "entorhil",  # ENIGMA's sheets, after "na" was replaced in them
        "supramarginal": "supramargil",
        "middletemporal": "midtemp",
        "Lateral-Ventricle": "latvent lateralventricles",
        "Inf-Lat-Vent": "inferiorlateralventricle",
        "Cerebellum-White-Matter": "cerebellumwm cerebellarwhitematter",
        "Cerebellum-Cortex": "cerebellumcort cerebellarcortex",
        "Cerebral-White-Matter": "cerebralwm",
        "Thalamus": "thalamusproper thal",
        "Caudate": "caud caudatenucleus",
        "Putamen": "put",
        "Pallidum": "pal pall globuspallidus",
        "Hippocampus": "hippo hipp hippocampal",
        "Amygdala": "amyg amy",
        "Accumbens-area": "accumbens accumb nucleusaccumbens",
        "VentralDC": "ventdc ventraldiencephalon",
        "3rd-Ventricle": "3rdvent thirdventricle",
        "4th-Ventricle": "4thvent fourthventricle",
        "5th-Ventricle": "5thvent fifthventricle",
        "WM-hypointensities": "wmhypointens",
        "non-WM-hypointensities": "nonwmhypointens",
        "Corticoamygdaloid-transitio": "corticoamygdaloidtransition",
    }
)
