import tomllib
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexlearn import REGIONS, describe_column
from cortexlearn.anatomy import labels
from cortexlearn.anatomy.atlases import SUBREGIONS
from cortexlearn.anatomy.feature import MEASURES

SPELLINGS = {
    "lh_bankssts_thickness": "L_bankssts_thickavg; FS_L_Bankssts_Thck; ST13TA; 26756-2.0; "
    "smri_thick_cdk_banksstslh; mr_y_smri__thk__dsk__bstmps__lh_mean; lh.aparc.thickness.bankssts; "
    "Mean thickness of bankssts (left hemisphere) | Instance 2; CT_bankssts_L; f.26756.2.0",
    "rh_insula_volume": "ST130CV_UCSFFSX_11_02_15_UCSFFSX51_08_01_16; p26922_i2; "
    "insula.rh.GrayVol; t1-freesurfer_atlas-desikan_ROI-rh_insula_volume; "
    "Right insular cortex volume (mm³); sMRI_rh_insula_volume; fs7_rh_insula_volume",
    "rh_superiortemporal_area": "ST117SA; X26851.2.0; RightSuperiorTemporalSurfaceArea",
    "lh_G_and_S_cingul-Ant_area": "lh_G&S_cingul.Ant_area; lh_G.S_cingul.Ant_area",
    "Left-Hippocampus": "Lhippo; FS_L_Hippo_Vol; hippocampus_left; lh_hippocampus_volume; ST29SV; "
    "left hippocampus; Hippocampus (L); vol.L.Hippocampus; smri_vol_scs_hpuslh; 26562-2.0; "
    "t1-freesurfer_segmentation-volumes_ROI-Left-Hippocampus_volume; LEFTHIPPOCAMPUS",
    "Right-Thalamus": "Rthal; FS_R_ThalamusProper_Vol; Right.Thalamus.Proper.x; ST120SV",
    "Right-Pallidum": "Rpal; R_pal; mr_y_smri__vol__aseg__pl__rh_sum",
    "Left-Accumbens-area": "Laccumb; left accumbens area; smri_vol_scs_aal; FS_L_AccumbensArea_Vol",
    "Left-Inf-Lat-Vent": "left inferior lateral ventricle; FS_L_InfLatVent_Vol; ST30SV",
    "3rd-Ventricle": "X3rd.Ventricle; FS_3rdVent_Vol; third_ventricle",
    "Left-CA1-body": "L_CA1-body; lh_CA1_body_volume",
    "Right-MV(Re)": "Right.MV.Re.",
    "wm-lh-insula": "wm.lh.insula; lh_insula_wm_volume",
    "lh_insula_FA": "lh_insula_fa; FA.left.insula",
    "Left-Amygdala_SUVR": "LEFT_AMYGDALA_SUVR",
    "lh_7Networks_LH_Vis_1_thickness": "7Networks_LH_Vis_1_thickness; thickness.7Networks.LH.Vis.1",
    "lh_MeanThickness_thickness": "LThickness; smri_thick_cdk_meanlh; 26755-2.0",
    "rhCerebralWhiteMatterVol": "rhCorticalWhiteMatterVol; FS_R_WM_Vol",
    "eTIV": "ICV; eTIV.x; eTIV_y; eTIV.1; Total Intracranial Volume; "
    "FS_InterCranial_Vol; ST10CV; Intracranial volume (ml)",
    "sTIV": "SegmentedTotalIntracranialVol; total intracranial",
    "lhSurfaceHoles": "FS_LH_Defect_Holes",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_is_the_same_feature(name):
    expected = describe_column(name)
    assert expected.name == name and expected.role in ("region", "summary", "quality")
    for written in SPELLINGS[name].split("; "):
        assert describe_column(written) == expected, written


@settings(max_examples=300)
@given(
    region=st.sampled_from([*REGIONS["aparc"], *REGIONS["aparc.a2009s"]]),
    side=st.sampled_from([("lh", "lh"), ("lh", "L"), ("lh", "Left"), ("rh", "r"), ("rh", "right")]),
    measure=st.sampled_from([("thickness", "ThickAvg"), ("area", "area"), ("volume", "vol")]),
    order=st.permutations(range(3)),
    separator=st.sampled_from(["_", ".", "-", " ", "__"]),
    case=st.sampled_from([str, str.upper, str.lower, str.title]),
)
def test_parts_in_any_order_separator_and_case(region, side, measure, order, separator, case):
    parts = [side[1], region, measure[1]]
    written = case(separator.join(parts[j] for j in order))
    assert describe_column(written).name == f"{side[0]}_{region}_{measure[0]}"


@pytest.mark.parametrize(
    "name",
    "pain_area_left serum_LH blood_volume brain_age_gap LDL PAL CLL LP_volume left_handed "  # noqa: SIM905
    "left_hippocampal_sclerosis resection_volume average_fa Left-Hippocampus_mean 21001-2.0 "
    "left_right_hippocampus hippocampus_to_ICV ST999TA RAVLT_immediate".split(),
)
def test_look_alikes_have_no_anatomy(name):
    feature = describe_column(name)
    assert (feature.name, feature.region) == (name, None)
    assert feature.role in ("other", "covariate")


def test_insular_is_not_the_right_insula():
    assert describe_column("insular_thickness").hemisphere is None


def test_freesurfers_own_names_keep_their_anatomy():
    for name in REGIONS["aseg"]:
        feature = describe_column(name)
        assert (feature.name, feature.measure) == (name, "subcortical")
        assert describe_column(name.upper().replace("-", ".")) == feature
    for measure, regions in SUBREGIONS.items():
        for region in regions:
            name = region if measure == "brainstem" else f"Right-{region}"
            feature = describe_column(name)
            assert feature.name == name
            assert feature.measure == (None if region.startswith("Whole") else measure)


@pytest.mark.parametrize("cohort", ["adni", "abcd5", "abcd6", "ukb", "hcp"])
def test_a_dictionary_gives_each_region_one_code(cohort):
    text = files("cortexlearn.anatomy").joinpath(f"dictionaries/{cohort}.toml").read_text()
    meanings = [name for code, name in tomllib.loads(text)["region"].items() if "intra" not in code]
    assert len(set(meanings)) == len(meanings)
    for name in meanings:
        found = (describe_column(spelling) for spelling in (name, f"lh {name}"))
        assert any(f.region or f.role in ("summary", "quality") for f in found), name


def test_every_measure_has_a_readable_name():
    assert set(labels.MEASURES) == set(MEASURES)
