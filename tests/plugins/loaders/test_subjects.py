import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import InputError
from cortexlearn.dataset.blocks import RegionBlock
from cortexlearn.dataset.ids import person_of
from cortexlearn.simulate import simulated_frames, write_cohort
from cortexlearn_plugins.loaders.stats_file import Damaged, parse_stats
from datafiles import assemble, finding, load, write

GROUPS = {"patient": 2, "control": 2}
IDS = ["sub-001", "sub-002", "sub-003", "sub-004"]


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    write_cohort(folder, groups=GROUPS)
    return folder / "subjects"


@pytest.fixture
def subjects(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "subjects")


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.MULTILINE)
    assert count
    path.write_text(text)


def add_atlas(subjects, stem, *, keep=True):
    for file in subjects.glob("*/stats/?h.aparc.stats"):
        text = file.read_text().replace("aparc.annot", f"{stem}.annot")
        text = re.sub(r"^(bankssts|frontalpole|temporalpole) .*\n", "", text, flags=re.MULTILINE)
        file.with_name(file.name.replace("aparc", stem)).write_text(text)
        if not keep:
            file.unlink()


def test_files_hold_the_simulated_values(pristine):
    table, expected = load(pristine), simulated_frames(groups=GROUPS).features.set_index("subject")
    np.testing.assert_allclose(table.frame[list(expected)], expected, rtol=1e-12)
    assert len(table.named("region")) == 68 * 8 + 45
    assert set(table.named("quality")) == {
        "SurfaceHoles", "lhSurfaceHoles", "rhSurfaceHoles", "freesurfer_version"
    }  # fmt: skip
    assert {"eTIV", "lh_MeanThickness_thickness"} <= set(table.named("summary"))
    feature = table.features["rh_cuneus_area"]
    assert (feature.hemisphere, feature.region, feature.atlas) == ("rh", "cuneus", "aparc")
    assert [entry.name for entry in table.loaders] == ["freesurfer"]


def test_templates_and_other_folders_are_no_subjects(subjects):
    for name in ("fsaverage", "fsaverage5", "cvs_avg35_inMNI152", "bert"):
        shutil.copytree(subjects / "sub-001", subjects / name)
    (subjects / "lh.EC_average").symlink_to("/no/such/folder")
    write(subjects / "logs" / "job.txt", "done")
    (subjects / "scripts").mkdir()
    table = load(subjects)
    assert list(table.frame.index) == IDS
    assert "logs" in finding(table.findings, "sources")


def test_fmriprep_one_subject_and_globs(subjects, tmp_path):
    shutil.copytree(subjects, tmp_path / "out/sourcedata/freesurfer")
    write(tmp_path / "out/sub-001/anat/T1w.json", "{}")
    shutil.copytree(subjects / "sub-001", subjects / "fsaverage")
    whole = load(subjects).frame
    pd.testing.assert_frame_equal(load(tmp_path / "out").frame, whole)
    pd.testing.assert_frame_equal(load(f"{subjects}/*").frame, whole)
    pd.testing.assert_frame_equal(load(subjects / "sub-002/stats").frame, whole.iloc[[1]])


def test_old_names_join_the_new_ones(subjects):
    expected = load(subjects).frame.drop(columns="freesurfer_version")
    old = subjects / "sub-002/stats"
    edit(old / "aseg.stats", "Thalamus", "Thalamus-Proper")
    edit(old / "aseg.stats", "EstimatedTotalIntraCranialVol, eTIV", "IntraCranialVol, ICV")
    edit(old / "lh.aparc.stats", "7.4.1", "$Id: mris_anatomical_stats.c,v 1.72 2011/03/02 00:04 $")
    write(old / "../scripts/build-stamp.txt", "freesurfer-Linux-centos6_x86_64-stable-pub-v5.3.0")
    frame = load(subjects).frame
    assert frame.pop("freesurfer_version").tolist() == ["7.4.1", "5.3.0", "7.4.1", "7.4.1"]
    pd.testing.assert_frame_equal(frame, expected)


def test_a_parcel_with_no_row_is_null(subjects):
    edit(subjects / "sub-003/stats/lh.aparc.stats", r"^entorhinal .*\n", "")
    edit(subjects / "sub-001/stats/rh.aparc.stats", r"^(cuneus .*) \S+$", r"\1 -nan")
    missing = load(subjects).frame.isna()
    assert missing.to_numpy().sum() == 9
    assert missing.loc["sub-003", "lh_entorhinal_foldind"]


def test_faulty_subjects_are_listed_together_and_can_be_excluded(subjects):
    (subjects / "sub-001/stats/rh.aparc.stats").unlink()
    edit(subjects / "sub-002/stats/lh.aparc.stats", r"^insula .*\n", "")
    write(subjects / "sub-003/stats/aseg.stats", "")
    (subjects / "sub-005").mkdir()
    with pytest.raises(InputError) as error:
        load(subjects)
    for part in (
        "sub-001: rh.aparc.stats is missing",
        "sub-002: lh.aparc.stats is truncated",
        "sub-003: aseg.stats is empty",
        "sub-005: no stats files",
        'exclude = ["sub-001", "sub-002", "sub-003", "sub-005"]',
    ):
        assert part in str(error.value)
    table = load(subjects, exclude=["sub-00[12]", "3", "sub-005"])
    assert list(table.frame.index) == ["sub-004"]
    assert len(table.exclusions) == 4


@pytest.mark.parametrize("name", ["lh.aparc.stats", "aseg.stats"])
@given(share=st.floats(0, 1))
def test_a_file_cut_anywhere_is_refused(pristine, name, share):
    path = pristine / "sub-001/stats" / name
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * (len(whole) - 2))])
    try:
        with pytest.raises(InputError, match=f"sub-001: {name}"):
            load(pristine)
    finally:
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r"^(cuneus +\d+ +)\d+", r"\1oops", "'oops' in place of a number for cuneus"),
        (r"^(cuneus +\d+ +)\d+", r"\1-inf", "in place of a number"),
        (r"^(cuneus) +\d+", r"\1", "9 values, not 10"),
        (r"^(cuneus) +\d+(.*\n.*)", r"\1\2 7", "no parcel"),
        (r"^cuneus", "fusiform", "a region twice"),
        (r"^cuneus", "cun#us", "no parcel"),
        (r"lh\.aparc\.annot", "rh.aparc.annot", "computed from rh.aparc"),
        (r"aparc\.annot", "aparc.DKTatlas.annot", "computed from lh.aparc.DKTatlas"),
    ],
)
def test_damage_is_named(subjects, pattern, replacement, cause):
    edit(subjects / "sub-002/stats/lh.aparc.stats", pattern, replacement)
    with pytest.raises(InputError, match=f"sub-002: lh.aparc.stats .*{cause}"):
        load(subjects)


def test_a_long_name_fused_with_its_vertex_count():
    header = b"# ColHeaders StructName NumVert SurfArea GrayVol ThickAvg ThickStd MeanCurv "
    name = b"7Networks_LH_DorsAttn_a_rather_long_name_1"
    shape, values = parse_stats(
        header + b"GausCurv FoldInd CurvInd\n" + name + b"12345 1 2 3 4 5 6 7 8\n"
    )
    assert (shape.regions, values.split()) == ((name,), b"1 2 3 4 5 6 7 8".split())
    with pytest.raises(Damaged):
        parse_stats(b"\x89PNG")


@pytest.mark.parametrize("stem", ["aparc.DKTatlas", "aparc.DKTatlas40", "aparc.DKTatlas.mapped"])
def test_dkt_is_read_when_asked_or_announced(subjects, stem):
    add_atlas(subjects, stem)
    assert "lh_bankssts_area" in load(subjects).features
    asked = load(subjects, atlas="DKT")
    assert "lh_bankssts_area" not in asked.features
    assert asked.features["lh_cuneus_area"].atlas == "aparc.DKTatlas"
    for file in subjects.glob("sub-001/stats/?h.aparc.stats"):
        file.unlink()
    with pytest.raises(InputError, match=r"sub-001: lh\.aparc\.stats is missing"):
        load(subjects)
    for file in subjects.glob("*/stats/?h.aparc.stats"):
        file.unlink()
    assert "aparc.DKTatlas was read" in finding(load(subjects).findings, "atlas")
    with pytest.raises(InputError, match="no subject has the stats files of the atlas 'aparc'"):
        load(subjects, atlas="desikan")


def test_an_atlas_of_ones_own(subjects):
    add_atlas(subjects, "Lab7", keep=False)
    with pytest.raises(InputError, match="Lab7"):
        load(subjects)
    assert load(subjects, atlas="lab7").features["lh_insula_area"].atlas == "Lab7"
    edit(subjects / "sub-002/stats/lh.Lab7.stats", r"^insula .*\n", "")
    with pytest.raises(InputError, match=r"sub-002: lh\.Lab7\.stats is truncated"):
        load(subjects, atlas="Lab7")


def test_fastsurfer_segmentation_alone(subjects):
    for file in subjects.glob("*/stats/*"):
        if file.name == "aseg.stats":
            edit(file, "CC_Anterior", "ctx-lh-cuneus")
            file.rename(file.with_name("aseg+DKT.stats"))
        else:
            file.unlink()
    table = load(subjects)
    assert table.features["lh_cuneus_volume"].atlas == "aparc.DKTatlas"
    assert "only volumes" in finding(table.findings, "atlas")


def test_longitudinal_folders_give_a_row_a_visit(subjects):
    for visit, base in zip(IDS, "AABB", strict=True):
        shutil.copytree(subjects / visit, subjects / f"{visit}.long.{base}")
        write(subjects / base / "base-tps", "")
    for ids, groups in ((IDS, list("ppcc")), (["A", "B"], ["p", "c"])):
        cohort = assemble(subjects, participants=pd.DataFrame({"id": ids, "group": groups}))
        assert cohort.participants.index[0] == "sub-001.long.A"
        assert cohort.participants[cohort.person].tolist() == list("AABB")
        assert cohort.participants["group"].tolist() == list("ppcc")


def test_fastsurfer_lists_a_persons_visits_in_the_base(subjects):
    write(subjects / "base/base-tps.fastsurfer", "sub-001\nsub-003\n")
    assert load(subjects).frame["person"].tolist() == ["base", "sub-002", "base", "sub-004"]


@pytest.mark.parametrize(("atlas", "parcels"), [(None, 34), ("dkt", 31), ("destrieux", 74)])
def test_real_subjects_of_versions_6_and_7_share_their_columns(shared, atlas, parcels):
    table = load(shared / "data/single_subjects", atlas=atlas)
    regions = table.frame[table.named("region")]
    assert regions.shape == (2, 2 * parcels * 8 + 45)
    assert regions.notna().all(axis=None)
    assert table.frame.loc["fs600", ["eTIV", "CortexVol", "freesurfer_version"]].tolist() == [
        1405915.237151, 536883.609483, "6"
    ]  # fmt: skip


def test_real_files_agree_with_pandas(shared):
    folder = shared / "data/abide_stats/subjects"
    frame = load(folder).frame
    assert len(frame) == 230
    for subject in frame.index[::60]:
        rows = pd.read_csv(
            folder / subject / "stats/rh.aparc.stats", sep=r"\s+", comment="#", header=None
        )
        for column, measure in {2: "area", 3: "volume", 4: "thickness", 8: "foldind"}.items():
            names = [f"rh_{region}_{measure}" for region in rows[0]]
            np.testing.assert_allclose(frame.loc[subject, names].to_numpy(float), rows[column])


MEANS = """# NRows 2
# ColHeaders  Index SegId NVertices Area_mm2 StructName Mean StdDev Min Max Range SNR
  1 1000 7769 4879.2 unknown 0.0000 0.0000 0.0000 0.0000 0.0000 -nan
  2 1035 3703 2524.9 insula {} 7.8253 -47.0510 44.4497 91.5007 2.8001
"""
WMPARC = """# ColHeaders Index SegId NVoxels Volume_mm3 StructName normMean
  1 3035 10540 {} wm-lh-insula 94.1002
"""
FURTHER = [
    ("stats/rh.w-g.pct.stats", MEANS, "rh_insula_contrast", "contrast"),
    ("stats/lh.aparc.pial_lgi.stats", MEANS, "lh_insula_lgi", "gyrification"),
    ("stats/wmparc.stats", WMPARC, "wm-lh-insula", "wmparc"),
    (
        "mri/rh.hippoSfVolumes-T1.v21.txt",
        "CA1-head {}\n",
        "Right-CA1-head",
        "hippocampal_subfields",
    ),
    ("mri/lh.amygNucVolumes.txt", "Basal-nucleus {}\n", "Left-Basal-nucleus", "amygdala_nuclei"),
    ("mri/ThalamicNuclei.v13.T1.volumes.txt", "Left-VA {}\n", "Left-VA", "thalamic_nuclei"),
    (
        "stats/thalamic-nuclei.rh.v12.T1.stats",
        "# x\n1 1 0 {} New\n",
        "Right-New",
        "thalamic_nuclei",
    ),
    ("mri/brainstemSsVolumes.v12.txt", "Pons {}\nWhole_brainstem 9\n", "Pons", "brainstem"),
]


@pytest.mark.parametrize(("file", "text", "name", "measure"), FURTHER)
def test_further_files_are_features_if_they_are_named(subjects, file, text, name, measure):
    standard = load(subjects).named("region")
    for value, subject in enumerate(IDS[:3], 20):
        write(subjects / subject / file, text.format(value + 0.5))
    alone = load(f"{subjects}/*/{file}")
    assert alone.frame[name].to_dict() == dict(zip(IDS, [20.5, 21.5, 22.5], strict=False))
    assert (alone.named("region"), alone.features[name].measure) == ([name], measure)
    assert name in load(subjects, f"{subjects}/*/{file}").named("region")
    write(subjects / IDS[0] / file, text.format("oops"))
    whole = load(subjects)
    assert (whole.named("region"), whole.named("optional")) == (standard, [name])
    assert [feature.name for feature in RegionBlock(whole).select(measure)] == [name]
    np.testing.assert_array_equal(whole.frame[name], [np.nan, 21.5, 22.5, np.nan])
    assert "sub-001" in finding(whole.findings, "sources")
    with pytest.raises(InputError, match="'oops' in place of a number"):
        load(f"{subjects}/*/{file}")


def test_the_main_files_can_be_named_too(pristine):
    table, whole = load(f"{pristine}/*/stats/*.stats"), load(pristine)
    pd.testing.assert_frame_equal(table.frame, whole.frame.drop(columns="freesurfer_version"))
    assert set(table.paths) == set(whole.paths) == set(pristine.glob("*/stats/*.stats"))


def test_real_further_files(shared):
    table = load(shared / "data/single_subjects")
    assert len(table.named("optional")) == 70 + 68
    row = table.frame.loc["fs741", ["wm-lh-insula", "lh_insula_contrast"]]
    assert row.tolist() == [10378.0, 21.9116]
    again = load(table.frame.reset_index())
    assert again.features == table.features
    pd.testing.assert_frame_equal(again.frame, table.frame)


@pytest.mark.parametrize(
    ("pattern", "visit"),
    [
        ("sub-{0}/ses-{1}", "ses-"),
        ("sub-{0}/ses-{1}/anat/freesurfer", "ses-"),
        ("sub-{0}/sub-{0}_ses-{1}", "ses-"),
        ("subjects/sub-{0}/ses-{1}/t1/freesurfer_cross_sectional/sub-{0}_ses-{1}", "ses-"),
        ("sub-{0}/visit{1}", "visit"),
        ("sub-{0}/tp{1}", "tp"),
    ],
)
def test_nested_visits(subjects, tmp_path, pattern, visit):
    expected = load(subjects).frame["eTIV"].tolist()
    for subject, (person, number) in zip(IDS, ["11", "12", "21", "22"], strict=True):
        shutil.move(subjects / subject, tmp_path / "study" / pattern.format(person, number))
    scans = f"{tmp_path}/study/{pattern.format('*', '*')}"
    for source in (tmp_path / "study", scans, f"{scans}/stats/aseg.stats"):
        frame = load(source).frame
        assert list(frame.index) == [f"sub-{p}_{visit}{n}" for p in "12" for n in "12"]
        assert (
            list(frame.get("person", map(person_of, frame.index))) == ["sub-1"] * 2 + ["sub-2"] * 2
        )
        assert frame["eTIV"].tolist() == expected


def test_subjects_set_aside_or_named_like_visits(subjects):
    shutil.move(subjects / "sub-001", subjects / "excluded" / "sub-001")
    shutil.move(subjects / "sub-002", subjects / "m02")
    assert list(load(subjects).frame.index) == ["m02", "sub-003", "sub-004"]


def test_other_pipelines_are_recorded(subjects):
    (subjects / "sub-001/stats/aseg.stats").unlink()
    volumes = ",total intracranial,left hippocampus,ctx-lh-insula\r\nnative,1.4e6,3405.5,9\r\n"
    write(subjects / "sub-001/stats/synthseg.vol.csv", volumes)
    write(subjects / "sub-002/stats/aseg+DKT.stats", "")
    frame = load(subjects).frame
    assert frame.loc["sub-001", ["sTIV", "Left-Hippocampus"]].tolist() == [1.4e6, 3405.5]
    versions = ["recon-all-clinical (7.4.1)", "FastSurfer (7.4.1)", "7.4.1", "7.4.1"]
    assert frame["freesurfer_version"].tolist() == versions


def test_volumes_of_zero_that_no_brain_has_are_null(subjects):
    path = subjects / "sub-001/stats/aseg.stats"
    edit(path, r"\S+( +(Left-Lateral-Ventricle|5th-Ventricle))", r"0.0\1")
    edit(
        path, "^# NRows", "# Measure SegmentedTotalIntraCranialVol, sTIV, sTIV, 0.0, mm^3\n# NRows"
    )
    row = load(subjects).frame.loc["sub-001"]
    assert set(row.index[row.isna()]) == {"sTIV", "Left-Lateral-Ventricle"}
