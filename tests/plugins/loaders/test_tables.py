import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cortexlearn import InputError
from cortexlearn.anatomy.atlases import DK, REGIONS
from datafiles import assemble, finding, load, write

IDS = st.sampled_from(
    [
        ["007", "07", "7", "70"],
        ["12345678901234567890", "12345678901234567891", "1.10", "1.1"],
        ["/data/a/01", "/data/b/01", "1e5", "Zoë"],
        ["sub-01", "sub-02", "sub-03", "sub-04"],
    ]
)
CLEAN = "subject,group,lh_cuneus_thickness,eTIV\na,Müller,2.564,1684160.5\nb,x,2.4,1198380\n"


def measures(seed, ids, hemisphere="lh", measure="thickness"):
    values = np.random.default_rng(seed).uniform(1, 4, (len(ids), 6)).round(3)
    names = [f"{hemisphere}_{region}_{measure}" for region in REGIONS[DK][:6]]
    return pd.DataFrame(values, pd.Index(ids, name="subject"), names)


def assert_same(frame, expected):
    expected = expected.sort_index().sort_index(axis=1)
    assert (list(frame.index), list(frame)) == (list(expected.index), list(expected))
    np.testing.assert_array_equal(frame.to_numpy(float), expected)


def stats2table(frame, corner, delimiter="\t", *, transposed=False, bare=False):
    names = [name.split("_")[1] if bare else name for name in frame]
    rows = [[corner, *names], *([subject, *map(str, row)] for subject, row in frame.iterrows())]
    return "".join(
        delimiter.join(r) + "\n" for r in (zip(*rows, strict=True) if transposed else rows)
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@settings(max_examples=80)
@given(
    seed=st.integers(0, 99),
    ids=IDS,
    delimiter=st.sampled_from("\t,; "),
    transposed=st.booleans(),
    bare=st.booleans(),
    layout=st.sampled_from(["files", "stacked", "appended", "pasted"]),
)
def test_stats2table_in_every_layout(folder, seed, ids, delimiter, transposed, bare, layout):
    left, right = measures(seed, ids), measures(seed + 1, ids[::-1], "rh")
    blocks = [("lh", left[:2]), ("lh", left[2:]), ("rh", right)]
    blocks = [("lh", left), ("rh", right)] if layout == "pasted" else blocks
    texts = [
        stats2table(frame, f"{side}.aparc.thickness", delimiter, transposed=transposed, bare=bare)
        for side, frame in blocks
    ]
    if layout == "pasted":
        lines = zip(*(text.splitlines() for text in texts), strict=True)
        texts = ["".join(delimiter.join(pair) + "\n" for pair in lines)]
    elif layout != "files":
        texts = [("\n" if layout == "appended" else "").join(texts)]
    table = load(*(write(folder / f"{n}.dat", text) for n, text in enumerate(texts)))
    assert_same(table.frame, left.join(right))
    assert {feature.atlas for feature in table.features.values()} == {"aparc"}


@settings(max_examples=120)
@given(
    seed=st.integers(0, 99),
    ids=IDS,
    delimiter=st.sampled_from("\t,;"),
    comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str, str.upper]),
    padding=st.sampled_from(["", "  "]),
    title=st.sampled_from([[], [["Thickness, in mm"], []], [["Exported", "2020"]]]),
    gaps=st.booleans(),
)
def test_wide_tables_as_people_save_them(
    folder, seed, ids, delimiter, comma, encoding, ending, case, padding, title, gaps
):
    frame = measures(seed, ids)
    rows = [[case(name) for name in ("subject", *frame)]]
    for subject, values in frame.iterrows():
        rows.append([subject, *(str(v).replace(".", "," if comma else ".") for v in values)])
    rows = [[padding + cell + padding for cell in row] for row in rows]
    if gaps:
        rows = [["", *row[:3], "", *row[3:], ""] for row in rows]
        rows.insert(2, [""] * 10)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(title + rows)
    assert_same(load(write(folder / "wide.txt", text.getvalue(), encoding)).frame, frame)


@given(seed=st.integers(0, 99), ids=IDS)
def test_parquet_and_workbooks(folder, seed, ids):
    frame = measures(seed, ids)
    frame.to_parquet(folder / "plain")
    load(frame).write(folder / "own")
    frame.to_excel(folder / "book.xlsx", startrow=2, startcol=1)
    frame.T.to_csv(folder / "on its side")
    for name in ("plain", "own", "book.xlsx", "on its side"):
        assert_same(load(folder / name).frame, frame)


@settings(max_examples=150)
@given(
    start=st.integers(0, 330),
    length=st.integers(0, 60),
    junk=st.sampled_from([b"", b'"', b"\xff\0", b"\n", b"\t"]),
)
@example(start=19, length=400, junk=b"\n")
def test_a_damaged_table_gives_no_traceback(folder, start, length, junk):
    whole = stats2table(measures(0, ["a", "b", "c", "d"]), "lh.aparc.thickness").encode()
    (folder / "damaged").write_bytes(whole[:start] + junk + whole[start + length :])
    try:
        frame = load(folder / "damaged").frame
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert frame.index.is_unique and len(frame)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "2.4",
            "abc",
            r"line 3 \(subject b\), column 'lh_cuneus_thickness': 'abc' is not a number",
        ),
        ("2.4", "2_4", "'2_4' is not a number"),
        ("2.4", "inf", "'inf' is not a number"),
        ("2.4", '"2,401"', "decimal mark or a thousands separator"),
        ("2.4", "2,4", "line 3: the row has 5 cells, and the header has 4"),
        ("1198380", "1198380.21198001.4", "column 'eTIV'"),
        (",1198380\n", "", "line 3: the row has 3 cells.*truncated"),
        ("b,", "a,", "line 2 and line 3: the id 'a' is repeated"),
        ("b,", ",", "line 3, column 'subject': the row has no id"),
        ("Müller", '"Müller', "line 2.*quotation"),
        (CLEAN.splitlines()[0], "c,x,2.5,1500000", "line 1: the table has no header"),
        ("group", "Left-Hippocampus", "'Müller' is not a number"),
    ],
)
def test_faults_name_file_place_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        load(write(tmp_path / "table.csv", CLEAN.replace(old, new)))


def test_text_among_unknown_features_is_an_error_too(tmp_path):
    path = write(tmp_path / "t.csv", "id,f1,f2,f3\na,1.5,1.1,1\nb,2.5,1.2,2\nc,oops,1.3,3\n")
    with pytest.raises(InputError, match=r"t\.csv, line 4 \(subject c\), column 'f1'"):
        load(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id;f;g\na;1.234,5;0,5\nb;2.000;1,250\n", [[1234.5, 0.5], [2000, 1.25]]),
        ('id,f,g\na,"1,234.5",0.5\nb,"2,000",1.250\n', [[1234.5, 0.5], [2000, 1.25]]),
        ("# id,f,g\na,1,2\nb,3,4\n", [[1, 2], [3, 4]]),
        ("id f g\na 1,5 2\nb −3,25 1e3\n", [[1.5, 2], [-3.25, 1000]]),
        ('"f" "g"\n"a" 1.5 2\n"b" NA -9999\n', [[1.5, 2], [np.nan, np.nan]]),
        ("id,f,g\na,1,x\nid,f,g\nb,n/a,2\nMean,1,2\nSee the notes\n", [[1, np.nan], [np.nan, 2]]),
    ],
)
def test_ways_to_write_numbers(tmp_path, text, expected):
    np.testing.assert_array_equal(load(write(tmp_path / "t", text)).frame, expected)


def test_a_mark_that_could_be_either_is_refused(tmp_path):
    with pytest.raises(InputError, match="'1,234' could hold a decimal mark"):
        load(write(tmp_path / "t", "id\tLeft-Amygdala\tg\na\t1,234\t7\nb\t2,345\t8\n"))


def test_absent_zeros_become_null_and_true_zeros_stay(tmp_path):
    text = (
        "Measure:volume,Left-Thalamus-Proper,Left-Thalamus,5th-Ventricle,lhSurfaceHoles,IntraCranialVol\n"
        "a,7000.0,0.0,0.0,0,0\nb,0.0,8000.0,1.5,3,1500000\n"
    )
    folding = "lh.aparc.foldind,cuneus,insula\na,0,0\nb,4,5\n"
    area = "lh.aparc.area,cuneus,insula\na,0,200\nb,400,500\n"
    table = load(*(write(tmp_path / str(n), t) for n, t in enumerate([text, folding, area])))
    first = table.frame.loc["a"]
    assert table.frame["Left-Thalamus"].tolist() == [7000, 8000]
    assert set(first.index[first.isna()]) == {"eTIV", "lh_cuneus_area", "lh_cuneus_foldind"}
    assert table.features["lhSurfaceHoles"].role == "quality"
    coded = measures(0, list("abcd")).assign(lh_insula_area=[-1, 0, 800, 900])
    assert load(coded).frame["lh_insula_area"].isna().tolist() == [True, True, False, False]
    centred = pd.DataFrame({"id": list("abc"), "lh_cuneus_area": [-1.0, 0, 1]})
    assert load(centred).frame["lh_cuneus_area"].tolist() == [-1, 0, 1]


def test_a_stats2table_that_was_opened_and_rearranged():
    frame = measures(0, ["1", "2"])
    rearranged = frame.rename_axis("lh.aparc.thickness").reset_index().iloc[:, ::-1]
    assert_same(load(rearranged).frame, frame)


def test_what_only_the_first_cell_says(tmp_path):
    means = load(write(tmp_path / "a", "Measure:mean,Left-Hippocampus\na,77.5\n"))
    assert list(means.features) == ["Left-Hippocampus_mean"]
    own = load(write(tmp_path / "b", "rh.Yeo7.area,rh_Net_1_area,MMSE\na,900,28\n"))
    assert own.features["rh_Net_1_area"].atlas == "Yeo7"
    assert own.features["MMSE"].role == "covariate"
    with pytest.raises(InputError, match="--etiv"):
        load(write(tmp_path / "c", "Measure:volume,Left-Hippocampus,eTIV\na,0.27,100.0\n"))


def test_atlases_are_not_mixed_in_silence(tmp_path):
    dk, dkt, destrieux = (
        write(tmp_path / atlas, f"lh.{atlas}.area,lh_{region}_area\n{subject},900\n")
        for atlas, region, subject in [
            ("aparc", "cuneus", "a"),
            ("aparc.DKTatlas", "cuneus", "b"),
            ("aparc.a2009s", "G&S_subcentral", "a"),
        ]
    )
    with pytest.raises(InputError, match="share names but not borders"):
        load(dk, dkt)
    with pytest.raises(InputError, match=r"hold the atlas aparc, not aparc\.DKTatlas"):
        load(dk, atlas="dkt")
    with pytest.raises(InputError, match="not destriux"):
        load(measures(0, ["a"]), atlas="destriux")
    assert "2 cortical atlases" in finding(load(dk, destrieux).findings, "atlas")
    assert list(load(dk, destrieux, atlas="a2009s").features) == ["lh_G_and_S_subcentral_area"]


@pytest.mark.parametrize("content", [b"PAR1 cut", b"PK\x03\x04 cut", b"", b"\x89PNG\r\n\0\0\0\x81"])
def test_files_that_are_no_tables(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match="file"):
        load(tmp_path / "file")


def test_ideas_as_released_equals_the_benchmark_table(shared):
    table = load(f"{shared}/data/ideas/tables/*.txt")
    cortical = [name for name, feature in table.features.items() if feature.atlas == "aparc"]
    assert table.frame[cortical].shape == (542, 204)
    assert table.frame[cortical].isna().to_numpy().sum() == 6
    expected = pd.read_csv(shared / "data/ideas/tle133.csv", dtype={"participant_id": str})
    np.testing.assert_array_equal(
        table.frame.loc[expected["participant_id"], cortical], expected[cortical]
    )
    assert not any("Holes" in name for name in table.named("region", "other"))


def test_a_feature_has_one_name_in_every_real_format(shared):
    data = shared / "data"
    raw = {
        name for a in ("dk", "a2009s") for name in load(data / "single_subjects", atlas=a).features
    }
    abide = assemble(data / "abide_tables", participants=next(data.glob("abide_tables/*.csv")))
    assert abide.participants["DX_GROUP"].value_counts().to_dict() == {"2": 530, "1": 505}
    assert (abide.age, abide.sex, abide.site) == ("AGE_AT_SCAN", "SEX", "SITE_ID")
    enigma = load(data / "enigma/example")
    for table, count in ((abide.table, 3 * 2 * (34 + 74) + 45), (enigma, 2 * 68 + 16)):
        assert len(table.named("region", "other")) == count
        assert set(table.named("region", "summary")) <= raw
