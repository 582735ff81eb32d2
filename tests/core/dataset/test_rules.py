"""Several participants files, `where`, `[columns]` and `[groups]`."""

import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import InputError
from cortexlearn.dataset.cohort.assembly import attach_participants, load_dataset
from cortexlearn.dataset.cohort.settings import CohortSettings
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.study.settings import parse_study
from datafiles import assemble, finding, load, write

SCANS = pd.DataFrame({"subject": list("1234567"), "lh_cuneus_area": np.linspace(900, 2000, 7)})
PATIENTS = """ID,Sex,AGE_AT_SCAN,Side,Op,ILAE,qc
1,M,17,L,T Lx,1,pass
2,F,30,R,T Lx,2,pass
3,F,45,L,T Lesx,1,
4,M,65,L,F Lx,6,fail
9,M,50,L,F Lx,1,pass
"""
CONTROLS = "subject,sex,age\n5,male,18\n6,female,40\n7,female,999\n"
FILES = ["patients.csv", "controls.csv"]
GROUPS = {
    "left": {"Side": "left", "op": ["T Lx", "T Lesx"]},
    "control": {"participants_file": "controls.csv"},
}
OUTCOME = {"outcome": {"from": "ILAE", "map": {"free": [1], "recurrent": [2, 3]}}}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path(FILES[0]), PATIENTS)
    write(Path(FILES[1]), CONTROLS)


def cohort_of(participants=FILES, needs_label=False, **settings):
    return assemble(SCANS, needs_label, participants=participants, **settings)


def column(cohort, name):
    return cohort.participants[name].dropna().to_dict()


def test_files_are_stacked_and_joined():
    write(Path("scores.csv"), "id,sex,MMSE\n01,male,29\n05,M,30\n09,M,28\n")
    cohort = cohort_of([*FILES, "scores.csv"], needs_label=True, groups=GROUPS, side="Side")
    assert column(cohort, cohort.label) == dict.fromkeys("13", "left") | dict.fromkeys(
        "567", "control"
    )
    assert column(cohort, cohort.age) == {"1": 17, "3": 45, "5": 18, "6": 40}
    assert column(cohort, "MMSE") == {"1": 29, "5": 30}
    assert cohort.participants[cohort.sex].nunique() == 2
    assert cohort.origins == {"group": ("Side", "Op", "participants_file")}
    assert [e.subject for e in cohort.exclusions] == ["9", "2", "4"]


def test_files_that_disagree_are_refused_where_it_matters():
    write(Path("more.csv"), "id,qc,sex\n1,fail,M\n2,pass,M\n")
    with pytest.raises(InputError, match=r"subject 2.*F in patients\.csv, but M in more\.csv"):
        cohort_of([*FILES, "more.csv"])
    cohort = cohort_of([*FILES, "more.csv"], exclude="2")
    with pytest.raises(InputError, match="disagree"):
        cohort.column("qc")


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"age": {"min": 18, "max": 45}}, "2356"),
        ({"qc": {"not": "FAIL"}}, "123567"),
        ({"sex": "Female", "ILAE": [1, 2.0]}, "23"),
        ({"participants_file": {"not": "./controls"}}, "1234"),
        ({"lh_cuneus_area": {"max": 1100}}, "12"),
        ({"Op": ["T Lx", "T Lesx"], "outcome": "free"}, "13"),
    ],
)
def test_where(where, kept):
    cohort = cohort_of(where=where, columns=OUTCOME if "outcome" in where else {})
    assert "".join(cohort.participants.index) == kept
    assert sorted([*kept, *(e.subject for e in cohort.exclusions)]) == list("12345679")
    assert all(any(name in e.reason for name in where) for e in cohort.exclusions[1:])


@given(st.lists(st.integers(20, 60), min_size=7, max_size=7), st.integers(20, 60))
def test_where_agrees_with_pandas(ages, least):
    table = SCANS.assign(age=[*ages[:-1], 60])
    cohort = assemble(table, False, where={"age": {"min": least}})
    assert list(cohort.participants.index) == list(table.query(f"age >= {least}")["subject"])


def test_derived_columns():
    columns = {
        "band": {"from": "age", "bins": [18, 40, 65]},
        "old": {"from": "band", "map": {"1": "40-65", "0": "18 to 40", "missing": "under 18"}},
    }
    cohort = cohort_of(columns=columns)
    assert list(column(cohort, "band").values()) == [
        "under 18", "18 to 40", "40 to 65", "40 to 65", "18 to 40", "40 to 65"
    ]  # fmt: skip
    assert column(cohort, "old") == {"2": 0, "3": 1, "4": 1, "5": 0, "6": 1}
    assert cohort.origins["old"] == ("band", cohort.age)


def test_bins_of_ranges_do_not_bring_their_spelling_back():
    table = SCANS.assign(age=["60 to 64"] * 3 + ["Over 55"] * 3 + ["20 to 24"])
    cohort = assemble(table, False, columns={"band": {"from": "age", "bins": [60]}})
    assert cohort.participants["band"].tolist() == ["60 and over"] * 6 + ["under 60"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": OUTCOME}, r"\[columns\] outcome: `map` does not cover '6' in 'ILAE'"),
        ({"where": {"Op": ["T Lx", "T Lexs"]}}, "value 'T Lexs' in 'Op'. Did you mean 'T Lesx'"),
        ({"where": {"qc": {"not": "failed"}}}, "Did you mean 'fail'"),
        ({"where": {"age": {"min": 70}}}, "is at least 70. It runs from 17 to 65"),
        ({"where": {"Op": {"min": 1}}}, "'T Lx' is neither a number nor a range"),
        ({"where": {"sied": "L"}}, "no column 'sied'. Did you mean 'Side'"),
        ({"groups": {"c": {"participants_file": "control.csv"}}}, "Did you mean 'controls.csv'"),
        ({"groups": {"a": {"Side": "R", "Op": "F Lx"}}}, r"\[groups\] a: nobody .* meets all"),
        (
            {"groups": GROUPS | {"men": {"sex": "M"}}},
            r"both 'left' and 'men' hold for 2 scans, such as 1 \(Side = L",
        ),
        ({"groups": GROUPS, "label": "Op"}, "both define the groups"),
    ],
)
def test_faults(settings, message):
    with pytest.raises(InputError, match=message):
        cohort_of(**settings)


def test_a_value_that_nobody_has_and_that_is_no_slip_is_a_warning():
    assert "'5' in 'ILAE'" in finding(cohort_of(where={"ILAE": [1, 5]}).findings, "conditions")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("where = { age = { mni = 3 } }", "'mni' is not a key here"),
        ("where = { age = { min = '3' } }", "are numbers"),
        ("where = { age = { min = 9, max = 3 } }", "no greater"),
        ("where = { age = [] }", "Give a value"),
        ("[columns]\nb = { form = 'age', bins = [1] }", "Did you mean 'from'"),
        ("[columns]\nb = { from = 'age', bins = [2, 1] }", "rising order"),
        ("[columns]\nb = { from = 'age' }", "either `map` or `bins`"),
    ],
)
def test_rules_that_are_miswritten(text, message):
    with pytest.raises(InputError, match=message):
        parse_study(tomllib.loads(f"[data]\nsources = 'x'\n{text}"))


def test_settings_survive_json():
    data = {"sources": "x", "where": {"age": {"min": 1, "not": [True, 2.5]}}}
    settings = CohortSettings(data=data, columns=OUTCOME, groups=GROUPS)
    assert CohortSettings.model_validate(settings.model_dump(mode="json")) == settings


def test_new_people_get_the_studys_rules_where_they_have_the_columns():
    new = pd.DataFrame(
        {
            "id": list("123"),
            "Side": ["L", "R", None],
            "Op": "T Lx",
            "Age": ["61", "22", "Over 60"],
            "diagnosis": [None, None, "Control"],
        }
    )
    data = {"participants": new, "age": "Binned", "site": "SITE_ID", "where": {"Side": "L"}}
    settings = CohortSettings(data=data, columns=OUTCOME, groups=GROUPS)
    bins = {"Binned": {"20 to 24": 22.0, "Over 55": 57.0}}
    cohort = attach_participants(load(SCANS), settings, base=Path(), bins=bins)
    assert (len(cohort.participants), cohort.site) == (7, None)
    assert column(cohort, cohort.label) == {"1": "left", "3": "control"}
    assert column(cohort, cohort.age) == {"1": 57, "2": 22, "3": 57}


def shared_cohort(shared, study, needs_label=True):
    written = tomllib.loads((shared / f"studies/{study}.toml").read_text())
    settings = CohortSettings(
        **{k: v for k, v in written.items() if k in CohortSettings.model_fields}
    )
    base, catalogue = shared / "studies", load_catalogue()
    return load_dataset(settings, base=base, catalogue=catalogue, needs_label=needs_label)


def test_the_released_ideas_sheets(shared):
    cohort = shared_cohort(shared, "ideas-released")
    people = cohort.participants
    assert Counter(people[cohort.label]) == {"left_tle": 196, "right_tle": 157, "control": 100}
    assert len(cohort.exclusions) == 89 + 1  # one patient has two rows
    assert people.groupby(cohort.label)[cohort.age].agg(frozenset).nunique() == 1
    outcome = shared_cohort(shared, "ideas-outcome")
    assert set(outcome.participants[outcome.side]) == {"lh", "rh"}
    assert outcome.participants["Binned_Onset_Age"].between(0, 45).all()


def test_each_of_abides_rows_is_counted(shared):
    cohort = shared_cohort(shared, "abide-age", needs_label=False)
    assert len(cohort.participants) == 1035
    assert Counter(e.subject for e in cohort.exclusions) == {"no_filename": 77}
