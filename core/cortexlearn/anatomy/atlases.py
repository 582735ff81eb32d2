"""FreeSurfer's atlases: their names, and their regions in the order of the stats files."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from cortexlearn._utils.names import fold

DK, DKT, DESTRIEUX, ASEG = "aparc", "aparc.DKTatlas", "aparc.a2009s", "aseg"


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_DK = _words("""
    bankssts caudalanteriorcingulate caudalmiddlefrontal cuneus entorhinal fusiform
    inferiorparietal inferiortemporal isthmuscingulate lateraloccipital lateralorbitofrontal
    lingual medialorbitofrontal middletemporal parahippocampal paracentral parsopercularis
    parsorbitalis parstriangularis pericalcarine postcentral posteriorcingulate precentral
    precuneus rostralanteriorcingulate rostralmiddlefrontal superiorfrontal superiorparietal
    superiortemporal supramarginal frontalpole temporalpole transversetemporal insula
""")
_DESTRIEUX = _words("""
    G_and_S_frontomargin G_and_S_occipital_inf G_and_S_paracentral G_and_S_subcentral
    G_and_S_transv_frontopol G_and_S_cingul-Ant G_and_S_cingul-Mid-Ant G_and_S_cingul-Mid-Post
    G_cingul-Post-dorsal G_cingul-Post-ventral G_cuneus G_front_inf-Opercular
    G_front_inf-Orbital G_front_inf-Triangul G_front_middle G_front_sup G_Ins_lg_and_S_cent_ins
    G_insular_short G_occipital_middle G_occipital_sup G_oc-temp_lat-fusifor
    G_oc-temp_med-Lingual G_oc-temp_med-Parahip G_orbital G_pariet_inf-Angular
    G_pariet_inf-Supramar G_parietal_sup G_postcentral G_precentral G_precuneus G_rectus
    G_subcallosal G_temp_sup-G_T_transv G_temp_sup-Lateral G_temp_sup-Plan_polar
    G_temp_sup-Plan_tempo G_temporal_inf G_temporal_middle Lat_Fis-ant-Horizont
    Lat_Fis-ant-Vertical Lat_Fis-post Pole_occipital Pole_temporal S_calcarine S_central
    S_cingul-Marginalis S_circular_insula_ant S_circular_insula_inf S_circular_insula_sup
    S_collat_transv_ant S_collat_transv_post S_front_inf S_front_middle S_front_sup
    S_interm_prim-Jensen S_intrapariet_and_P_trans S_oc_middle_and_Lunatus
    S_oc_sup_and_transversal S_occipital_ant S_oc-temp_lat S_oc-temp_med_and_Lingual
    S_orbital_lateral S_orbital_med-olfact S_orbital-H_Shaped S_parieto_occipital S_pericallosal
    S_postcentral S_precentral-inf-part S_precentral-sup-part S_suborbital S_subparietal
    S_temporal_inf S_temporal_sup S_temporal_transverse
""")
_ASEG = _words("""
    Left-Lateral-Ventricle Left-Inf-Lat-Vent Left-Cerebellum-White-Matter Left-Cerebellum-Cortex
    Left-Thalamus Left-Caudate Left-Putamen Left-Pallidum 3rd-Ventricle 4th-Ventricle Brain-Stem
    Left-Hippocampus Left-Amygdala CSF Left-Accumbens-area Left-VentralDC Left-vessel
    Left-choroid-plexus Right-Lateral-Ventricle Right-Inf-Lat-Vent Right-Cerebellum-White-Matter
    Right-Cerebellum-Cortex Right-Thalamus Right-Caudate Right-Putamen Right-Pallidum
    Right-Hippocampus Right-Amygdala Right-Accumbens-area Right-VentralDC Right-vessel
    Right-choroid-plexus 5th-Ventricle WM-hypointensities Left-WM-hypointensities
    Right-WM-hypointensities non-WM-hypointensities Left-non-WM-hypointensities
    Right-non-WM-hypointensities Optic-Chiasm CC_Posterior CC_Mid_Posterior CC_Central
    CC_Mid_Anterior CC_Anterior
""")
_NOT_IN_DKT = frozenset({"bankssts", "frontalpole", "temporalpole"})

REGIONS = {
    DK: _DK,
    DKT: tuple(region for region in _DK if region not in _NOT_IN_DKT),
    DESTRIEUX: _DESTRIEUX,
    ASEG: _ASEG,
}
"""Each standard atlas's regions, in the order of its stats files."""

SUBREGIONS = {
    "hippocampal_subfields": _words("""
        Hippocampal_tail hippocampal-fissure parasubiculum fimbria HATA subiculum subiculum-head
        subiculum-body presubiculum presubiculum-head presubiculum-body CA1 CA1-head CA1-body CA3
        CA3-head CA3-body CA4 CA4-head CA4-body GC-ML-DG GC-ML-DG-head GC-ML-DG-body
        molecular_layer_HP molecular_layer_HP-head molecular_layer_HP-body Whole_hippocampal_head
        Whole_hippocampal_body Whole_hippocampus
    """),
    "amygdala_nuclei": _words("""
        Lateral-nucleus Basal-nucleus Accessory-Basal-nucleus Anterior-amygdaloid-area-AAA
        Central-nucleus Medial-nucleus Cortical-nucleus Corticoamygdaloid-transitio
        Paralaminar-nucleus Whole_amygdala
    """),
    "thalamic_nuclei": _words("""
        AV CeM CL CM LD LGN LP L-Sg MDl MDm MGN MV(Re) Pc Pf Pt PuA PuI PuL PuM VA VAmc VLa VLp VM
        VPL Whole_thalamus
    """),
    "brainstem": _words("Medulla Pons SCP Midbrain Whole_brainstem"),
    "wmparc": _words("UnsegmentedWhiteMatter"),
}
"""The parts that FreeSurfer's other segmentations give, by measure. `Whole_` names are sums."""

_ALIASES = {
    alias: atlas
    for atlas, aliases in {
        DK: "aparc dk desikan desikankilliany",
        DKT: "dkt dktatlas dktatlas40 dktatlasmapped aparcmapped",
        DESTRIEUX: "destrieux a2009s",
    }.items()
    for alias in aliases.split()
}


def atlas_name(typed: str) -> str:
    """Give the standard name of an atlas.

    Parameters
    ----------
    typed : str
        The atlas under a nickname, or under its name in any version of FreeSurfer.

    Returns
    -------
    str
        Its standard name, or `typed` for an atlas that cortex does not know.

    Examples
    --------
    >>> from cortexlearn import atlas_name
    >>> atlas_name("DKT")
    'aparc.DKTatlas'
    """
    key = fold(typed)
    return _ALIASES.get(key) or _ALIASES.get(key.removeprefix("aparc"), typed.strip())


def find_atlas(asked: str, atlases: Iterable[str]) -> str | None:
    """Find an atlas among others, in any letter case and with or without `aparc.`.

    Parameters
    ----------
    asked : str
        The name that the user gave.
    atlases : iterable of str
        The atlases that there are.

    Returns
    -------
    str or None
        The one of `atlases` that is meant, if any is.
    """
    wanted = fold(atlas_name(asked))
    spellings = {a: (fold(a), fold(a).removeprefix("aparc")) for a in atlases}
    return next((atlas for atlas in spellings if wanted in spellings[atlas]), None)


def infer_atlas(regions: Collection[str], asked: str | None) -> str:
    """Tell Desikan-Killiany from DKT, which has the same names for all but three parcels."""
    complete = len(regions) == len(REGIONS[DKT])
    if asked == DKT or (asked is None and complete):
        return DKT if _NOT_IN_DKT.isdisjoint(regions) else DK
    return DK
