"""Readable names for regions, measures and features: "Left temporal pole, thickness"."""

from __future__ import annotations

import re

from cortexlearn.anatomy.feature import Feature

SIDES = {"lh": "Left", "rh": "Right", "ipsi": "Ipsilateral", "contra": "Contralateral"}
MEASURES = {
    "thickness": "thickness",
    "area": "area",
    "volume": "volume",
    "meancurv": "mean curvature",
    "gauscurv": "Gaussian curvature",
    "foldind": "folding index",
    "curvind": "curvature index",
    "thicknessstd": "thickness SD",
    "subcortical": "subcortical volume",
    "hippocampal_subfields": "hippocampal subfield volume",
    "amygdala_nuclei": "amygdala nucleus volume",
    "thalamic_nuclei": "thalamic nucleus volume",
    "brainstem": "brain stem volume",
    "wmparc": "white matter volume",
    "contrast": "grey-white contrast",
    "gyrification": "gyrification",
    "fa": "fractional anisotropy",
    "md": "mean diffusivity",
    "rd": "radial diffusivity",
    "ad": "axial diffusivity",
    "suvr": "SUVR",
}
# Desikan-Killiany runs its words together; these are the ones that another follows.
_JOINED = re.compile(
    r"(anterior|caudal|frontal(?=pole)|inferior|isthmus|lateral|medial|middle|pars|posterior"
    r"|rostral|superior|temporal(?=pole)|transverse)(?=[a-z])"
)
_WORDS = {
    "bankssts": "banks of the superior temporal sulcus",
    "cc": "corpus callosum",
    "csf": "CSF",
    "inf": "inferior",
    "lat": "lateral",
    "sup": "superior",
    "ant": "anterior",
    "post": "posterior",
    "med": "medial",
    "front": "frontal",
    "pariet": "parietal",
    "temp": "temporal",
    "oc": "occipital",
    "occipit": "occipital",
    "cingul": "cingulate",
    "vent": "ventricle",
    "ventraldc": "ventral diencephalon",
    "wm": "white matter",
    "transitio": "transition",
    "unsegmentedwhitematter": "unsegmented",
    "collat": "collateral",
    "fis": "fissure",
    "frontomargin": "frontomarginal",
    "frontopol": "frontopolar",
    "fusifor": "fusiform",
    "horizont": "horizontal",
    "olfact": "olfactory",
    "parahip": "parahippocampal",
    "supramar": "supramarginal",
    "transv": "transverse",
    "triangul": "triangular",
}
_SPELT_OUT = {  # Destrieux's names that cannot be read word by word
    "G_Ins_lg_and_S_cent_ins": "long insular gyrus and central sulcus of the insula",
    "G_temp_sup-G_T_transv": "anterior transverse temporal gyrus",
    "G_temp_sup-Plan_polar": "planum polare",
    "G_temp_sup-Plan_tempo": "planum temporale",
    "S_interm_prim-Jensen": "sulcus intermedius primus",
    "S_intrapariet_and_P_trans": "intraparietal and transverse parietal sulci",
}
_FOLDS = {"G_and_S_": "gyrus and sulcus", "G_": "gyrus", "S_": "sulcus"}  # Destrieux's prefixes


def capitalised(text: str) -> str:
    """The text with a capital first letter, and the other letters unchanged."""
    return text[:1].upper() + text[1:]


def _region_words(region: str) -> str:
    region = region.replace("&", "_and_")
    if region in _SPELT_OUT:
        return _SPELT_OUT[region]
    for prefix, fold in _FOLDS.items():
        if region.startswith(prefix):
            return f"{_region_words(region.removeprefix(prefix))} {fold}"
    words = re.split(r"[-_]", _JOINED.sub(r"\1-", region))
    return " ".join(
        _WORDS.get(w.lower(), w.lower() if w.istitle() and len(w) > 2 else w) for w in words
    )


def region_name(hemisphere: str | None, region: str) -> str:
    """Such as "Left temporal pole"."""
    return capitalised(f"{SIDES.get(hemisphere or '', '')} {_region_words(region)}".strip())


def measure_name(feature: Feature) -> str:
    """Such as "mean curvature" or "absolute thickness asymmetry"."""
    measure = MEASURES.get(feature.measure or "", feature.measure or "other")
    *adjectives, noun = (feature.derived or "").split(" ")
    return " ".join([*adjectives, measure, noun]).strip()


def measure_order(feature: Feature) -> int:
    """Sorts measures as `MEASURES` lists them, and derived ones after all that were measured."""
    order = [*MEASURES, feature.measure]
    return order.index(feature.measure) + len(order) * bool(feature.derived)


def unit_name(unit: str) -> str:
    """Such as "mm²" for "mm^2". Arial has no raised minus, so "mm^-1" is "1/mm"."""
    if "^-" in unit:
        unit = "1/" + unit.replace("^-", "^").removesuffix("^1")
    return unit.replace("^2", "²").replace("^3", "³")


def feature_name(feature: Feature) -> str:
    """Such as "Left temporal pole, thickness". A column with no anatomy keeps its own name."""
    if not feature.region or not feature.measure:
        return feature.name
    measure = measure_name(feature).replace("subcortical ", "")
    return f"{region_name(feature.hemisphere, feature.region)}, {measure}"
