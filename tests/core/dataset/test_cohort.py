from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import Feature, InputError
from cortexlearn._utils.names import match_name
from cortexlearn.dataset.checks.features import check_cohort
from cortexlearn.dataset.ids import id_key, match_ids, tie
from datafiles import assemble, finding, load, write

IDS = ["sub-01", "sub-02", "sub-03", "sub-04"]
PEOPLE = "participant_id,group,age\nsub-01,pat,30\nsub-02,con,41.5\nsub-03,pat,n/a\nsub-04,con,25\n"
FSGD = """GroupDescriptorFile 1
Title a study
CLASS pat plus blue
Class con
# Input sub-09 pat 1
Variables age
Input sub-01 pat 30
input sub-02 con 41.5
Input sub-03 pat -9999
Input sub-04 con 25
"""


def scans(ids=IDS, **columns):
    return pd.DataFrame({"subject": ids, "f": np.linspace(0.5, 9, len(ids)), **columns})


@pytest.fixture
def with_people(tmp_path):
    def build(text, sources=None, **settings):
        path = write(tmp_path / "people", text)
        return assemble(scans() if sources is None else sources, participants=path, **settings)

    return build


@pytest.mark.parametrize(
    "text",
    [
        PEOPLE,
        FSGD,
        "\ufeff" + PEOPLE.replace(",", "\t").replace("\n", "\r\n"),
        "Our cohort\n\n" + PEOPLE.replace(",", ";").replace(".", ","),
        "# qdec\nSUBJECTS_DIR /data\n"
        + PEOPLE.replace("participant_id", "fsid").replace(",", "  "),
        PEOPLE.replace("sub-0", ""),
        PEOPLE.replace(",n/a", ""),
        PEOPLE.replace("participant_id", "Proband"),
        PEOPLE.replace("sub-03,pat", "SUB-3, Pat ").replace("02,con", "02,con.")
        + "sub-04,con,25\n",
        PEOPLE + "gone,pat,about 40\ngone,con,3\n,,7\n",
    ],
)
def test_participants_in_every_form(with_people, text):
    cohort = with_people(text)
    assert list(cohort.participants.index) == list(cohort.table.frame.index) == IDS
    labels = cohort.participants[cohort.label].tolist()
    assert labels[:2] == labels[2:]
    assert [label.lower() for label in labels[:2]] == ["pat", "con"]
    np.testing.assert_array_equal(cohort.participants[cohort.age], [30, 41.5, np.nan, 25])


def test_numeric_ids_and_labels_in_a_workbook_become_text(tmp_path):
    pd.DataFrame({"ID": [1, 2, 3, 4], "Dx": [1, 2, 1, None], "SITE_ID": 5}).to_excel(
        tmp_path / "p.xlsx"
    )
    cohort = assemble(scans(), participants=tmp_path / "p.xlsx", label="dx ")
    assert cohort.participants["Dx"].tolist() == ["1", "2", "1"]
    assert cohort.participants[cohort.site].tolist() == ["5"] * 3
    assert [(e.subject, e.reason) for e in cohort.exclusions] == [("sub-04", "no value of 'Dx'")]
    assert "sub-01 = 1" in finding(cohort.findings, "ids")


def test_rows_that_are_no_participant_are_listed(with_people):
    text = PEOPLE.replace("sub-04,con", "#sub-04,con").replace(",", " ") + "n/a pat 3\n"
    reasons = [exclusion.reason for exclusion in with_people(text).exclusions]
    assert reasons == ["a comment", "no row among the participants", "no scan"]


def test_a_header_of_words_that_starts_like_a_comment(with_people):
    rows = (f"T1/{scan}.nii.gz,{group}\n" for scan, group in zip(IDS, "abab", strict=True))
    assert with_people("#File,group\n" + "".join(rows)).participants["group"].tolist() == [*"abab"]


def test_a_repeated_row_is_listed(with_people):
    [repeat] = with_people(PEOPLE + "sub-04,con,25\n").exclusions
    assert (repeat.subject, repeat.reason) == ("(line 6)", "a second row for one participant")


def test_files_that_code_a_column_differently():
    def stacked(name, **settings):
        first = pd.DataFrame({"subject": IDS[:2], "group": "pat", name: [0, 1]})
        second = pd.DataFrame({"subject": IDS[2:], "group": "con", name: [1, 2]})
        return assemble(scans(), participants=[first, second], **settings)

    with pytest.raises(InputError, match="0 and 1 in table 1, 1 and 2 in table 2"):
        stacked("sex")
    mapped = stacked("sex", columns={"sex": {"from": "sex", "map": {"M": [1], "F": [0, 2]}}})
    assert mapped.participants["sex"].tolist() == list("FMMF")
    assert "differently" in finding(stacked("smoker").column_findings["smoker"], "participants")


def test_record_numbers_are_no_site():
    ids = [f"s{n}" for n in range(12)]
    cohort = assemble(scans(ids, group=list("ab") * 6, hospital_number=[f"H{i}" for i in ids]))
    assert (cohort.site, cohort.scanner_columns) == (None, ())


def test_unmatched_ids_are_listed_for_both_sides(with_people):
    cohort = with_people(PEOPLE.replace("sub-04", "pitt_0044"), scans([*IDS[:3], "pit_0044"]))
    assert {exclusion.subject for exclusion in cohort.exclusions} == {"pit_0044", "pitt_0044"}
    assert "pit_0044 (near pitt_0044)" in finding(cohort.findings, "ids")
    assert not any("0044" in found.message for found in cohort.findings)


@given(*[st.sets(st.from_regex(r"(sub-)?0{0,2}[123]", fullmatch=True))] * 2)
def test_loose_matches_are_one_to_one(wanted, offered):
    for subject, partner in match_ids(wanted, offered).items():
        rivals = [other for other in [*wanted, *offered] if id_key(other) == id_key(subject)]
        assert subject == partner or sorted(rivals) == sorted([subject, partner])


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (PEOPLE.replace("sub-", "x"), {}, "no id in the column 'participant_id' matches"),
        (PEOPLE + "sub-01,con,30\n", {}, "line 2 and line 6: the id 'sub-01' is repeated"),
        (PEOPLE.replace("25", "2S"), {}, r"line 5 \(subject sub-04\), column 'age'"),
        (PEOPLE, {"label": "grup"}, "Did you mean 'group'"),
        (PEOPLE, {"id": "participant"}, "Did you mean 'participant_id'"),
        (PEOPLE, {"person": "family"}, "`person` names 'family'"),
        (PEOPLE.replace("group", "arm"), {}, "Name it with `label`.*arm"),
        (PEOPLE.replace("age", "group"), {}, "two columns are named 'group'"),
        (FSGD.replace("pat 30", "pat"), {}, "line 7: the Input line has 2 values"),
        (FSGD.replace("pat 30", "pta 30"), {}, "no Class line declares 'pta'"),
    ],
)
def test_faults(with_people, text, settings, message):
    with pytest.raises(InputError, match=f"people.*{message}"):
        with_people(text, **settings)


def test_text_among_numbers_is_refused_only_when_the_column_is_used(with_people):
    cohort = with_people(PEOPLE.replace("age", "IQ").replace("25", "refused"))
    assert cohort.column("GROUP") == "group"
    with pytest.raises(InputError, match="'refused' is not a number"):
        cohort.column("iq")


def test_the_label_is_never_a_feature():
    stored = load(scans(arm=[1, 2, 1, 2]))
    stored = replace(stored, features={name: Feature(name) for name in stored.features})
    for source in (scans(arm=[1, 2, 1, 2]), stored):
        cohort = assemble(source, label="arm")
        assert "arm" not in cohort.table.named("region", "other")
        assert cohort.participants["arm"].tolist() == ["1", "2", "1", "2"]


def test_a_group_called_none_is_a_group():
    cohort = assemble(scans(group=["none", "aura", "None", "aura"], sex=["M", "male", "F", "m"]))
    assert cohort.participants["group"].nunique() == cohort.participants["sex"].nunique() == 2
    assert len(cohort.participants) == 4


def test_people_are_tied_by_columns_and_by_ids(with_people):
    def people(cohort):
        return pd.factorize(cohort.participants[cohort.person])[0].tolist()

    visits = ["sub-01_ses-1", "sub-01_ses-2", "sub-02_ses-1", "sub-03_ses-1"]
    assert people(with_people(PEOPLE, scans(visits))) == [0, 0, 1, 2]
    family = scans(visits, group=list("abab"), family=[None, "x", "x", None])
    assert people(assemble(family, person="family")) == [0, 0, 0, 1]
    text = "scan,subject,group\nsub-01,p,a\nsub-02,p,a\nsub-03,q,b\nsub-04,r,b\n"
    assert people(with_people(text, id="scan", person="subject")) == [0, 0, 1, 2]
    assert people(with_people(text.replace("scan,subject", "fsid,fsid-base"))) == [0, 0, 1, 2]
    assert assemble(scans(group=list("abab"))).person is None
    assert len(set(tie(["7", "8"], [None, "7"]))) == 2


def test_participants_with_a_row_a_session(with_people):
    text = "participant_id,session,group\nsub-01,1,a\nsub-01,2,b\nsub-02,1,a\n"
    cohort = with_people(text, scans(["sub-01_ses-1", "sub-01_ses-2", "sub-02_ses-1"]))
    assert cohort.participants["group"].tolist() == ["a", "b", "a"]


def test_match_name():
    assert match_name(" left tle", ["Left TLE", "control"]) == "Left TLE"
    assert match_name("1.0", ["1", "10"]) == "1"
    assert match_name("a", ["A", "a"]) == "a"
    assert match_name("MRI+", ["MRI-"]) is None


def test_a_study_that_needs_no_label_keeps_those_who_lack_one():
    assert assemble(scans(age=[1, 2, 3, 4]), needs_label=False).label is None
    cohort = assemble(scans(group=["a", None, "b", "a"]), needs_label=False)
    assert cohort.participants[cohort.label].isna().tolist() == [False, True, False, False]


def test_with_no_sources_the_scans_are_the_participants(with_people, tmp_path):
    cohort = with_people(PEOPLE, (), exclude="sub-04")
    assert cohort.table.frame.shape == (3, 0)
    assert list(cohort.participants.index) == IDS[:3]
    assert cohort.paths == (tmp_path / "people",)
    assert check_cohort(cohort, []) == ()


def test_sides():
    table = scans(group=list("abab"), focus=["L", "right", "Bilateral", None])
    cohort = assemble(table, side="focus")
    assert cohort.participants[cohort.side].fillna("").tolist() == ["lh", "rh", "", ""]
    with pytest.raises(InputError, match="holds '1', '2', which is not left or right"):
        assemble(table.assign(focus=[1, 2, 1, 2]), side="focus")


def test_a_label_that_is_also_the_sex_may_be_coded_as_numbers():
    people = pd.DataFrame({"subject": IDS, "SEX": [1, 2, 1, 2]})
    cohort = assemble(scans(), participants=people, label="SEX")
    assert cohort.participants["SEX"].tolist() == ["1", "2", "1", "2"]


def test_a_stated_person_numbered_0_is_tied_like_any_other():
    people = pd.DataFrame({"subject": IDS, "group": list("abab"), "family": [0, 0, 1, 1]})
    cohort = assemble(scans(), participants=people, person="family")
    assert cohort.participants[cohort.person].nunique() == 2
