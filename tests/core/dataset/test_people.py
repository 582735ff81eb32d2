"""Ages, spellings, scanners and ties: what is read from the participants without being asked."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import InputError
from cortexlearn._utils.names import evident
from cortexlearn.dataset.checks.features import check_cohort
from cortexlearn.dataset.cohort.ranges import assign_bins, common_bins, read_range, read_ranges
from cortexlearn.dataset.ids import colliding_ids, id_key, people_of
from datafiles import assemble, finding, write

NAN, INF = np.nan, np.inf


def scans(n, ids=None, **columns):
    ids = ids or [f"s{row:02}" for row in range(n)]
    return pd.DataFrame({"subject": ids, "lh_cuneus_area": np.linspace(900, 2000, n), **columns})


def cohort_of(ids=None, **columns):
    n = len(ids or next(iter(columns.values())))
    return assemble(scans(n, ids, **columns), needs_label=False)


def stacked(patients, controls, **settings):
    """A cohort from two sheets with these columns."""
    sheets = [pd.DataFrame(patients).assign(group="pat"), pd.DataFrame(controls).assign(group="hc")]
    table = scans(sum(map(len, sheets)))
    sheets[0]["id"], sheets[1]["ID"] = np.split(table["subject"].to_numpy(), [len(sheets[0])])
    return assemble(table, participants=sheets, **settings)


def ties(cohort):
    return pd.factorize(cohort.participants[cohort.person])[0].tolist() if cohort.person else None


@pytest.mark.parametrize(
    ("texts", "ends"),
    [
        ("20 to 24|20-24|20 – 24 years|[20, 24]|20_to_24|Age 20-24y", (20, 24)),
        ("Over 55|>55|55+|≥ 55|55 and over|55 years or older|more than 55", (55, INF)),
        ("Less than 20|<20|under 20|<= 20 yrs|20 or younger", (-INF, 20)),
        ("34|034Y|34 years|34,0", (34, 34)),
        ("30s|30-39", (30, 39)),
        ("young|24-20|2020-01-03|T1|2S", None),
    ],
)
def test_ranges_as_they_are_written(texts, ends):
    assert {read_range(text) for text in texts.split("|")} == {ends}


@pytest.mark.parametrize(
    ("given_ages", "ages"),
    [
        ([58, 999, -1, 41, 0, 99], [58, NAN, NAN, 41, NAN, NAN]),
        ([0, 1, 2], [0, 1, 2]),
        ([99, 85, 888], [99, 85, NAN]),
        (["65", "20-25", "22", "89+", "44", "61"], [65, 22.5, 22, 89, 44, 61]),
        (["22-25", "26-30", "36+", "26-30"], [23.5, 28, 37.75, 28]),
        ([108, 125, 126, 127, 128, 131], [108, 125, 126, 127, 128, 131]),
    ],
)
def test_ages(given_ages, ages):
    cohort = cohort_of(age_bl=given_ages)
    np.testing.assert_array_equal(cohort.participants[cohort.age], ages)


def test_ages_in_months_and_in_words():
    cohort = cohort_of(interview_age=[108, 126])
    assert cohort.participants[cohort.age].tolist() == [9, 10.5]
    assert cohort_of(age_group=["young", "old"]).age is None


def test_bins_that_two_sheets_spell_differently_become_the_same():
    patients = ["15 to 20", "20 to 24", "55 to 59", "55 to 59", "60 to 64"] * 2
    controls = ["Less than 20", "20-24", "Over 55", "Over 55", "Over 55"] * 2
    exact = [17, 24.5, 55, 58, 70] * 2
    for other in (patients, exact):
        cohort = stacked(
            {"Age": other, "onset_age": other, "score": other},
            {"age_at_scan": controls, "Onset Age": controls, "score": controls},
        )
        for name in ("Age", "onset_age", "score"):
            values = cohort.participants[name].tolist()
            assert values[:10] == values[10:] and len(set(values)) == 3
    assert cohort.participants[cohort.age].tolist()[:3] == [17, 22, 58]


@given(st.lists(st.integers(5, 90), min_size=4), *[st.integers(2, 12)] * 2, st.integers(0, 5))
def test_any_two_schemes_of_bins_end_in_one(ages, width, other_width, shift):
    def binned(width, shift):
        lows = [(age - shift) // width * width + shift for age in ages]
        return [f"{low} to {low + width - 1}" for low in lows]

    texts = binned(width, 0) + binned(other_width, shift)
    bins = common_bins(texts, [np.ones(len(texts), bool)])
    assigned = assign_bins(read_ranges(texts), bins)
    values = np.array([bins[assigned[text]] for text in texts])
    assert np.abs(values - 2 * ages).max() <= max(width, other_width)


def test_categories_that_two_sheets_spell_differently_become_the_same():
    cohort = stacked(
        {"Sex": ["M", "F"], "aura": [1, 0], "hand": ["R", "L"], "op": ["T Lx", "unknown"]},
        {"gender": ["male", "Female"], "aura": ["Yes", "no"], "hand": ["right", "left"]}
        | {"op": ["t-lx", None]},
    )
    values = cohort.participants[[cohort.sex, "aura", "hand", "op"]].fillna("").to_numpy()
    assert (values[:2] == values[2:]).all() and (values[0] != values[1]).all()
    assert "'aura'" not in finding(cohort.findings, "spelling")
    assert "'aura'" in finding(check_cohort(cohort, ["aura"]), "spelling")
    assert cohort_of(group=["N", "F"]).participants["group"].nunique() == 2
    assert cohort_of(gene=["AA", "Aa", "aa"]).participants["gene"].nunique() == 3


def test_codings_that_cannot_be_reconciled_are_refused():
    with pytest.raises(InputError, match="some sexes in words and others as the codes 1, 2"):
        stacked({"sex": ["M", "F"]}, {"sex": [1, 2]})
    cohort = stacked({"hand": [1, 2, 3] * 2, "onset": 7}, {"hand": ["R", "L"] * 3})
    for column, cause in (("hand=R", "only other values"), ("onset", "missing for all of 'hc'")):
        with pytest.raises(InputError, match=f"gives the label away.*{cause}"):
            check_cohort(cohort, [column], ["pat", "hc"])


@pytest.mark.parametrize(
    ("kind", "yes", "no"),
    [
        ("age", "age_bl AgeAtBaseline Binned_Age_at_Scan p21003_i2", "age_at_onset brain_age_gap"),
        ("sex", "sex_at_birth Gender", "sex_partner"),
        (
            "site",
            "hospital scanner_model MagneticFieldStrength FLDSTRENG dataset "
            "ManufacturersModelName site_id_l mri_vendor",
            "lesion_site hospital_stay model",
        ),
        ("family", "Family_ID rel_family_id FamID twin_pair", "family_history"),
    ],
)
def test_evident_names(kind, yes, no):
    assert set(evident(kind, [*yes.split(), *no.split()])) == set(yes.split())


def test_scanners_under_other_names():
    cohort = cohort_of(
        group=list("aabb") * 2,
        field_strength=[1.5, 3] * 4,
        hospital=list("xxxxyyyy"),
        cohort=["PD", "PD", "HC", "HC"] * 2,
        study_id=list("12345678"),
        batch=[1, 1, 1, 2] * 2,
    )
    assert cohort.scanner_columns == (cohort.site, "field_strength", "batch")
    assert cohort.participants["field_strength"].tolist()[:2] == ["1.5", "3"]


@pytest.mark.parametrize(
    "visits",
    [
        "_MR1 _MR2",
        "-v1 -V2",
        "_bl _m12",
        "_pre _post",
        "_1 _2",
        "v1 v2",
        "_0m _12m",
        "_20190103 _20210228",
    ],
)
def test_ids_that_end_in_a_visit_are_tied_and_find_their_persons_row(visits):
    ids = sorted(f"P{n}{visit}" for n in range(4) for visit in visits.split())
    people = pd.DataFrame({"id": [f"P{n}" for n in range(4)], "group": list("abab")})
    assert ties(assemble(scans(8, ids), participants=people)) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("form", ["site{}_V{}", "S{}_{}", "{}{}"])
def test_ids_that_number_people_are_not_tied(form):
    ids = [form.format(site, n) for site in range(3) for n in range(12)]
    ids += [f"HC_{sex}{n}" for sex in "MF" for n in range(6)] * (form == "{}{}")
    assert len(set(people_of(ids).values())) == len(ids)


def test_families_and_visits_tie_together():
    cohort = cohort_of(Family_ID=[7, 7, 8, 9, *[0] * 5], PTID=list("abccdefgh"))
    assert ties(cohort) == [0, 0, 1, 1, 2, 3, 4, 5, 6]
    assert ties(cohort_of(family=[0, 0, 1, 1, 2, 2])) == [0, 0, 1, 1, 2, 2]
    assert ties(assemble(scans(4, family=[0, 0, 0, 1]), False, person="family")) == [0, 0, 0, 1]
    assert ties(cohort_of(family=["yes", "no"] * 3)) is None


def test_likely_repeat_scans_are_tied():
    random = np.random.default_rng(0)
    values = random.normal(size=(40, 60))
    values[2] = values[0] + random.normal(0, 0.3, 60)
    values[[1, 3]] = values[[0, 2]] + random.normal(0, 0.1, (2, 60))
    table = pd.DataFrame(values).add_prefix("component_")
    cohort = assemble(table.assign(subject=[f"s{n:02}" for n in range(40)]), needs_label=False)
    assert ties(cohort) == [0, 0, 0, *range(37)]
    assert cohort.participants["person_as_listed"].is_unique


@pytest.mark.parametrize(
    "path", ["T1/S01.nii", "d\\sub-S01_T1w.nii.gz", "/data/S01/mri/orig/001.mgz", "S01/T1.nii"]
)
def test_ids_as_image_paths(path):
    assert id_key(path) == id_key("S01")
    assert id_key("T1/001.nii") == "1"
    assert not colliding_ids(["s1/ses-1/fs", "s2/ses-1/fs"])


def test_ids_that_collide_are_refused():
    table = scans(3, ["s01", "s02", "sub-s01"], group=list("aba"), who=list("xyx"))
    with pytest.raises(InputError, match="'s01' and 'sub-s01'"):
        assemble(table)
    assert ties(assemble(table, person="who")) == [0, 1, 0]
    rows = pd.DataFrame({"id": ["s01", "s02", "S1"], "group": list("abb")})
    with pytest.raises(InputError, match="'S1', 's01' could each mean the same scan"):
        assemble(table[:2], participants=rows)


def test_a_persons_events_fill_each_others_gaps(tmp_path):
    export = write(
        tmp_path / "export.csv",
        "record_id,redcap_event_name,group,age,done\n"
        "s00,intake,a,40,1\ns00,mri,,41,2\ns01,intake,b,50,1\ns01,mri,,,2\n",
    )
    with pytest.raises(InputError, match=r"different values of 'age'.*redcap_event_name"):
        assemble(scans(2), participants=export)
    cohort = assemble(scans(2), participants=export, where={"redcap_event_name": "mri"})
    assert cohort.participants[["group", "age"]].to_numpy().tolist() == [["a", 41], ["b", 50]]
    assert not cohort.exclusions
