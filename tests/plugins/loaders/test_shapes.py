"""Tables that are not a plain header over one row a subject."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from cortexlearn import InputError, Records, read_sheet
from datafiles import finding, load, write

PARTS = pd.MultiIndex.from_product(
    [["thickness", "area"], ["lh", "rh"], ["cuneus", "insula"]], names=["metric", "hemi", "roi"]
)
VALUES = np.random.default_rng(0).uniform(2, 3, (6, 8)).round(3) * np.repeat([1, 1000], 4)
NESTED = pd.DataFrame(VALUES.round(3), pd.Index([f"s{n}" for n in range(6)], name="subject"), PARTS)
WIDE = NESTED.set_axis([f"{side}_{region}_{measure}" for measure, side, region in PARTS], axis=1)
LONG = NESTED.melt(ignore_index=False).reset_index()
HEADER, *ROWS = WIDE.to_csv().splitlines()


def assert_wide(table, expected=WIDE):
    found = table.frame[table.named("region")]
    assert (list(found.index), list(found)) == (list(expected.index), sorted(expected))
    np.testing.assert_allclose(found, expected[list(found)])


def lines(path, *rows):
    return write(path / "t.csv", "\n".join(rows) + "\n")


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.rename(columns={"value": "Score"}),
        LONG.sample(frac=1, random_state=0).assign(atlas="aparc", group="patient"),
        LONG.set_axis(["subject", "a", "b", "c", "Value"], axis=1).replace({"lh": "L", "rh": "R"}),
        LONG.set_index(["subject", *PARTS.names])["value"].unstack("metric").reset_index(),
        LONG.set_index(["subject", *PARTS.names])["value"].unstack("roi").reset_index(),
        WIDE.melt(ignore_index=False).reset_index().iloc[:, [1, 0, 2]],
    ],
)
def test_long_tables(tmp_path, frame):
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert_wide(load(frame))
    assert_wide(load(tmp_path / "t.csv"))


def test_a_site_named_like_a_summary_beside_ids_under_any_name(tmp_path):
    rows = [f"{site},{row}" for site, row in zip(["A", "Total"] * 3, ROWS, strict=True)]
    assert_wide(load(lines(tmp_path, "site," + HEADER.replace("subject", "Code"), *rows)))


def test_a_long_table_keeps_visits_covariates_and_units_apart():
    visits = pd.concat([LONG.assign(visit="1", age=60), LONG.assign(visit="2", age=62)])
    is_area = visits["metric"] == "area"
    visits = visits.assign(
        unit=np.where(is_area, "cm2", "mm"), value=visits["value"] / np.where(is_area, 100, 1)
    )
    row = load(visits).frame.loc["s3_ses-2"]
    assert (row["age"], row["person"]) == (62, "s3")
    np.testing.assert_allclose(row[list(WIDE)].astype(float), WIDE.loc["s3"])


def test_a_long_table_with_two_values_for_a_cell_is_refused():
    with pytest.raises(InputError, match="row 1 and row 49: two rows give different values"):
        load(pd.concat([LONG, LONG[:1].assign(value=2.0)]))
    both = pd.concat(
        [LONG.assign(atlas="DKT"), LONG.assign(atlas="aparc", value=LONG["value"] + 1)]
    )
    with pytest.raises(InputError, match="--atlas"):
        load(both)
    assert_wide(load(both, atlas="dkt"))


@pytest.mark.parametrize(
    "header",
    [
        ["ID,Left thickness,,Right thickness,,Left area,,Right area,", ",cuneus,insula" * 4],
        [",Thickness (mm),,,,Surface area,,,", "id" + ",L cuneus,L insula,R cuneus,R insula" * 2],
        [
            "Our study",
            "id" + ",lh_cuneus,lh_insula,rh_cuneus,rh_insula" * 2,
            ",thickness" * 4 + ",area" * 4,
        ],
        [HEADER, "text" + ",mm" * 4 + ",(mm²)" * 4],
        [HEADER, "The id" + "".join(f",Measure number {n}" for n in range(8))],
        [HEADER, ",furlongs" * 8],
        [HEADER, "The NDAR id," + HEADER.split(",")[1] + ",x1" * 7],
        [f"#{HEADER}"],
        ["#exported today", f"# {HEADER}"],
    ],
)
def test_headers(tmp_path, header):
    table = load(lines(tmp_path, *header, *ROWS))
    assert_wide(table)
    assert not table.exclusions


@pytest.mark.parametrize("method", ["to_csv", "to_excel"])
def test_the_three_header_rows_that_pandas_writes(tmp_path, method):
    getattr(NESTED, method)(tmp_path / "t.xlsx")
    assert_wide(load(tmp_path / "t.xlsx"))


def test_headings_at_the_wrong_end_are_refused(tmp_path):
    with pytest.raises(InputError, match="no heading above"):
        load(lines(tmp_path, ",,Left,,Right", "id" + ",cuneus,insula" * 2, "a,2.1,2.2,2.3,2.4"))


def test_a_row_of_means_is_found_wherever_the_ids_are(tmp_path):
    frame = pd.concat([WIDE, WIDE.agg(["mean"])]).rename_axis("subject").reset_index()
    assert_wide(load(lines(tmp_path, frame.iloc[:, ::-1].to_csv(index=False))))


def test_a_row_of_units_converts(tmp_path):
    path = lines(tmp_path, "id,Lhippo,eTIV,age", ",cm3,ml,years", "a,4.1,1500,60", "b,3.9,1400,61")
    assert load(path).frame.loc["a"].tolist() == [4100, 60, 1.5e6]


@pytest.mark.parametrize("first", ["s0,failed,failed", "pilot,not done,not done", "AB,20 to 24,x"])
def test_a_first_subject_with_text_is_no_part_of_the_header(tmp_path, first):
    sheet = read_sheet(lines(tmp_path, "id,age,score", first, "CD,30,1", "EF,40,2"))
    assert len(Records.from_sheet(sheet).positions) == 3


def test_a_header_that_lacks_a_name_is_refused_unless_r_wrote_it(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .* the header has one name fewer"):
        load(lines(tmp_path, HEADER.rpartition(",")[0], *ROWS))
    assert_wide(load(lines(tmp_path, HEADER, *(f"{2 * n},{row}" for n, row in enumerate(ROWS)))))


def test_rows_that_are_no_subjects_are_listed(tmp_path):
    summaries = WIDE.agg(["mean", "std", "max"]).round(2).rename({"std": "SD"}).to_csv(header=False)
    rows = [*ROWS[:3], "#s9,moved", *ROWS[3:], *summaries.splitlines(), "See the notes"]
    table = load(lines(tmp_path, HEADER, *rows))
    assert_wide(table)
    assert {exclusion.subject: exclusion.reason for exclusion in table.exclusions} == {
        "#s9": "a comment",
        "See the notes": "a note under the table",
        **dict.fromkeys(["mean", "SD", "max"], "a row of summary statistics"),
    }


@pytest.mark.parametrize("last", ["SD", "Max", "SE", "SUM", "mean_01", "SD-04"])
def test_ids_that_look_like_summaries_are_subjects(tmp_path, last):
    renamed = WIDE.rename({"s5": last})
    assert_wide(load(lines(tmp_path, renamed.to_csv())), renamed.sort_index())


@pytest.mark.parametrize("group", ["SD", "Total", "average"])
def test_a_group_that_looks_like_a_summary_is_kept(tmp_path, group):
    assert_wide(load(lines(tmp_path, f"site,{HEADER}", *(f"{group},{row}" for row in ROWS))))


def test_a_dash_beside_a_plus_is_a_value(tmp_path):
    path = lines(tmp_path, "id,amyloid,note", "a,+,-", "b,-,x y")
    assert load(path).frame.fillna("").to_numpy().tolist() == [["+", ""], ["-", "x y"]]


def workbook(path, sheets, hidden=()):
    with pd.ExcelWriter(path / "book.xlsx") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name)
            book.sheets[name].sheet_state = "hidden" if name in hidden else "visible"
    return path / "book.xlsx"


@pytest.mark.parametrize(
    "sheets",
    [
        {"lh": WIDE.filter(like="lh_"), "rh": WIDE.filter(like="rh_")},
        {
            f"{s} {m}": NESTED[m][side]
            for m in ("thickness", "area")
            for s, side in [("Left", "lh"), ("R", "rh")]
        },
        {"patients": WIDE[:5], "controls": WIDE[5:]},
        {"first run": pd.concat([WIDE + 1, WIDE.rename("x{}".format)]), "final": WIDE},
    ],
)
def test_the_visible_sheets_of_a_workbook_are_merged(tmp_path, sheets):
    notes = pd.DataFrame({"meaning": ["Mean of the parcel"] * 8}, WIDE.columns)
    table = load(workbook(tmp_path, {"codebook": notes, **sheets}, hidden=["first run"]))
    assert_wide(table)
    assert "codebook" in finding(table.findings, "sources")


def test_sheets_that_disagree_are_named(tmp_path):
    with pytest.raises(InputError, match=r"the sheet 'old', but .* the sheet 'new'"):
        load(workbook(tmp_path, {"old": WIDE, "new": WIDE + 1}))


def test_one_table_is_read_from_sheets_with_one_header(tmp_path):
    sheets = {"patients": WIDE[:3], "controls": WIDE[3:], "old": WIDE.T}
    records = Records.from_sheet(read_sheet(workbook(tmp_path, sheets, hidden=["old"])))
    assert records.text(0) == list(WIDE.index)
    with pytest.raises(InputError, match="several tables: patients, controls, old"):
        read_sheet(workbook(tmp_path, sheets))


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta 114", "dta 118"])
def test_stata_and_spss_files_under_any_name(tmp_path, kind):
    frame = WIDE.reset_index().assign(group=[1, 2] * 3, age=[60, 61, 999, 63, 64, 65])
    labels, path = {"group": {1: "patient", 2: "control"}}, tmp_path / "data.csv"
    if kind.endswith("sav"):
        options = {"missing_ranges": {"age": [999]}, "compress": kind == "zsav"}
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, **options)
    else:
        frame = frame.replace({"age": {999: np.nan}})
        frame.to_stata(path, write_index=False, value_labels=labels, version=int(kind[4:]))
    table = load(path)
    assert_wide(table)
    assert table.frame["group"].tolist() == ["patient", "control"] * 3
    assert table.frame["age"].isna().tolist() == [False, False, True, False, False, False]
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="file is damaged"):
        load(path)


def test_a_table_under_the_name_of_a_stats_file(tmp_path):
    for side in ("lh", "rh"):
        part = WIDE.filter(regex=f"{side}_.*thickness").rename_axis(f"{side}.aparc.thickness")
        write(tmp_path / "stats" / f"{side}.aparc.stats", part.to_csv(sep="\t"))
    for source in (tmp_path / "stats", f"{tmp_path}/stats/*.stats"):
        assert_wide(load(source), WIDE.filter(like="thickness"))


def test_enigmas_fused_head_sizes_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"line 2 .* eTIV and sTIV"):
        load(lines(tmp_path, "SubjID,Lthal,ICV", "a,7000,1589176.7351821541501.399000"))


def test_folders_that_hold_only_subfields(tmp_path):
    for n in (1, 2):
        write(tmp_path / f"s1/year{n}/mri/lh.hippoSfVolumes-T1.v22.txt", f"CA1-body 12{n}.5\n")
    table = load(tmp_path)
    assert table.named("region") == ["Left-CA1-body"]
    assert table.frame["Left-CA1-body"].to_dict() == {"s1_year1": 121.5, "s1_year2": 122.5}
