"""Which columns become features, under which names, and in which units."""

import numpy as np
import pandas as pd
import pytest

from cortexlearn import Feature, FeatureTable, InputError
from datafiles import finding, load

IDS = [f"s{n}" for n in range(8)]
SPREAD = np.array([0.91, 1.03, 0.97, 1.12, 1.06, 0.88, 1.01, 0.94])
FLAG = [0, 1] * 4


def table(ids=IDS, **typical):
    """Columns that vary around these values, or hold these lists."""
    columns = {n: v if isinstance(v, list) else (v * SPREAD).round(4) for n, v in typical.items()}
    return pd.DataFrame({"subject": ids, **columns})


def saved(path, frame):
    frame.to_csv(path, index=False)
    return path


def features(*sources, **options):
    return load(*sources, **options).named("region", "other")


def test_beside_anatomy_no_other_number_is_a_feature():
    others = {
        "MMSE": 27,
        "pain_area_left": 9,
        "left_VA": 0.8,
        "LH_pulse_area": 50,
        "pc1": 1,
        "pc2": 2,
        "pc3": 3,
    }
    ratings = {"hippocampus_left": [0, 1, 2, 3] * 2, "Insula_R": ["spared", "resected"] * 4}
    read = load(table(Hippocampus_R=4000), table(**others, **ratings))
    assert read.named("region", "other") == ["Right-Hippocampus"]
    assert "8 numeric columns" in finding(read.findings, "columns")


def test_without_anatomy_only_evident_families_are_features():
    family = {f"component_{n}": n for n in (1, 2, 10)}
    items = {f"PANSS_{n}": [1, 2, 3, 7] * 2 for n in range(1, 5)}
    fields = {f"2100{n}-2.0": 27.5 for n in range(3)}
    frame = table(MMSE=27, ADAS11=9.1, ADAS13=9.3, **family, **items, **fields)
    assert features(frame) == sorted(family)
    assert features(frame, covariates=["COMPONENT_1"]) == []


def test_a_loaders_undescribed_columns_are_no_features_beside_anatomy():
    frame = table(**{"thickness.left.insula": 3, "MMSE": 27}).set_index("subject")
    read = FeatureTable(frame, {name: Feature(name) for name in frame})
    assert features(read) == ["thickness.left.insula"]


def test_a_labs_second_table_has_measures():
    regions = ["lh_insula", "rh_insula", "lh_cuneus"]
    own = table(**{f"{region}_ODI": 0.3 for region in regions})
    flags = table(**{f"{region}_lesion": FLAG for region in regions})
    read = load(table(lh_insula_thickness=3, lh_insula_FA=0.4), own, flags)
    assert [read.features[name].measure for name in read.named("region")] == ["fa", "thickness"]
    assert [read.features[name].measure for name in read.named("optional")] == ["odi"] * 3
    assert features(own, flags) == sorted(f"{region}_ODI" for region in regions)


@pytest.mark.parametrize(
    ("file", "column", "value", "name"),
    [
        ("cortical_thickness_2021.csv", "lh_insula", 3, "lh_insula_thickness"),
        ("ROI_aparc_DK40_area.csv", "rinsula", 2000, "rh_insula_area"),
        ("thickness_and_volumes.csv", "L_insula", 7000, "lh_insula_volume"),
        ("thickness.csv", "Hippocampus_L", 4000, "Left-Hippocampus"),
        ("rh.thickness.txt", "insula", 3, "rh_insula_thickness"),
        ("left_tle_thickness.csv", "insula", 3, "insula_thickness"),
        ("lh_subfields.csv", "CA1", 600, "Left-CA1"),
        ("hippocampus.csv", "Left", 4000, "Left-Hippocampus"),
        ("FA.csv", "Left-Hippocampus", 0.2, "Left-Hippocampus_FA"),
        ("FA_patients.csv", "Left-Hippocampus", 4000, "Left-Hippocampus"),
        ("data.csv", "ctx-lh-insula", 7000, "lh_insula_volume"),
        ("data.csv", "insula_left (mm2)", 2000, "lh_insula_area"),
        ("data.csv", "insula_left", 3, "lh_insula"),
        (
            "vol.csv",
            "17Networks_RH_VisCent_ExStr_1",
            900,
            "rh_17Networks_RH_VisCent_ExStr_1_volume",
        ),
    ],
)
def test_the_files_name_gives_what_a_column_lacks(tmp_path, file, column, value, name):
    assert features(saved(tmp_path / file, table(**{column: value}))) == [name]


def test_an_atlas_that_the_file_names_is_not_taken_for_another(tmp_path):
    path = saved(tmp_path / "dkt_thickness.csv", table(lh_insula=3))
    assert load(path).features["lh_insula_thickness"].atlas == "aparc.DKTatlas"


def test_copies_from_another_visit_stand_back():
    merged = table(Hippocampus=7000, Hippocampus_bl=7100, MidTemp=20000, ICV_bl=1.5e6, MMSE=27)
    assert features(merged) == ["Hippocampus", "middletemporal"]
    assert load(merged).named("summary") == ["eTIV"]
    visits = table(**{"26562-2.0": 4000, "26562-3.0": 3000})
    np.testing.assert_array_equal(load(visits).frame["Left-Hippocampus"], visits["26562-2.0"])


def test_the_studys_table_of_names(tmp_path):
    frame = table(HC_li=4, a=2.5, b=3.5)
    names = {"hc_li": "Left-Hippocampus (cm3)", "a": "b", "b": "a", "typo": "lh_insula_area"}
    for source in (frame, saved(tmp_path / "t.csv", frame), load(frame)):
        read = load(source, names=names)
        np.testing.assert_allclose(read.frame["Left-Hippocampus"], 1000 * frame["HC_li"])
        np.testing.assert_array_equal(read.frame["a"], frame["b"])
        assert "lists as typo." in finding(read.findings, "columns")


@pytest.mark.parametrize(
    ("file", "column"),
    [("t.csv", "Left-Amygdala_ml"), ("t.csv", "L amygdala [cm³]"), ("aseg_cm3.csv", "Lamyg")],
)
def test_a_stated_unit_is_converted(tmp_path, file, column):
    read = load(saved(tmp_path / file, table(**{column: 1.6})))
    np.testing.assert_allclose(read.frame["Left-Amygdala"], 1600 * SPREAD)
    assert "Converted 1 column" in finding(read.findings, "units")


def test_oasis_gives_head_size_in_cubic_centimetres():
    np.testing.assert_allclose(load(table(eTIV=1500, nWBV=0.7)).frame["eTIV"], 1.5e6 * SPREAD)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Left-Hippocampus", 4.1),
        ("eTIV", 1500),
        ("lh_insula_thickness", 3000),
        ("lh_insula_area", 0.0013),
        ("Left-Hippocampus", [4100.0] * 5 + [4.1, 3.9, 4.2]),
    ],
)
def test_values_outside_the_human_range_are_refused_by_name(column, values):
    with pytest.raises(InputError, match=f"{column} are far outside the human range"):
        load(table(**{column: values}))


def test_a_stored_table_opens_whatever_its_units(tmp_path):
    load(table(Lhippo=4.1), checks_units=False).write(tmp_path / "old.parquet")
    np.testing.assert_allclose(load(tmp_path / "old.parquet").frame.iloc[:, 0], 4.1 * SPREAD)


def test_one_outlier_and_centred_values_are_kept():
    assert load(table(lh_insula_thickness=[3.1] * 7 + [31.0])).frame.iat[7, 0] == 31
    assert load(table(Lthal=list(SPREAD - 1))).frame.notna().all(axis=None)


def test_percentages_of_segmented_head_size_are_refused():
    with pytest.raises(InputError, match="--stiv"):
        load(table(Lhippo=0.27, SegmentedTotalIntracranialVol=[100] * 8))


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("lh_insula_MD", 0.0008, 0.8), ("lh_insula_thickness", 3, list((SPREAD - 1) * 12))],
)
def test_sources_in_different_units_are_not_merged(column, first, second):
    others = [f"c{n}" for n in range(8)]
    with pytest.raises(InputError, match=f"{column} are in different units"):
        load(table(**{column: first}), table(others, **{column: second}))
    assert len(load(table(**{column: first}), table(others, **{column: first * 1.5})).frame) == 16


def test_negative_codes_are_missing_however_many():
    read = load(table(ST29SV=[-4, -1, -4, 3900.5, 4000, 4100, 4200, 4300]))
    assert read.frame["Left-Hippocampus"].isna().sum() == 3
