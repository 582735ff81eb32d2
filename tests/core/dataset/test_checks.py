import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cortexlearn import InputError
from cortexlearn.dataset.checks.features import check_cohort
from cortexlearn.simulate import simulated_frames
from datafiles import assemble, finding


@pytest.fixture
def frame():
    features, participants, _ = simulated_frames(groups={"patient": 30, "control": 30})
    return participants.merge(features)


def check(sources, **settings):
    cohort = assemble(sources, **settings)
    groups = cohort.participants[cohort.label].unique()
    return cohort.findings + check_cohort(cohort, cohort.table.named("region", "other"), groups)


def plain_table(values):
    table = pd.DataFrame(values).add_prefix("f")
    return table.assign(subject=[f"s{n}" for n in table.index], group=table.index % 2)


def copied(frame, rows):
    return frame.iloc[rows].assign(subject=lambda copy: copy["subject"] + "b")


@pytest.mark.parametrize(
    "change",
    [
        lambda v: v,
        lambda v: v.round(2),
        lambda v: v.round(1),
        lambda v: v.astype("float32").astype(float),
        lambda v: v.map(lambda x: float(f"{x:.3g}")),
        lambda v: v.assign(lh_cuneus_area=np.nan, lh_insula_area=1234.0),
    ],
)
@pytest.mark.parametrize("rows", [[4], slice(None)])
def test_the_same_scan_twice_is_refused(frame, change, rows):
    copy = copied(frame, rows)
    copy = pd.concat([copy.iloc[:, :5], change(copy.iloc[:, 5:])], axis=1)
    with pytest.raises(InputError, match="sub-005 = sub-005b"):
        check(pd.concat([frame, copy]))


def test_only_a_stated_person_excuses_a_copy(frame):
    frame = frame.copy().assign(person=frame["subject"])
    doubled = pd.concat([frame, copied(frame, slice(None))])
    assert not finding(check(doubled, person="person"), "repeats")
    with pytest.raises(InputError, match="60 pairs"):
        check(doubled)


@pytest.mark.parametrize("rows", [2500, 12_000])
def test_copies_and_repeats_are_found_in_a_cohort_too_large_to_compare_in_full(rows):
    random = np.random.default_rng(0)
    table = plain_table(random.normal(size=(rows, 60)).round(3))
    with pytest.raises(InputError, match="in 1 pair: s1234 = s1234b"):
        check(pd.concat([table, copied(table, [1234]).round(1)]))
    again = copied(table, slice(50))
    again.iloc[:, :60] += random.normal(0, 0.3, (50, 60))
    assert "50 pairs" in finding(check(pd.concat([table, again])), "repeats")


def test_a_repeat_scan_is_reported(frame):
    again = copied(frame, [7])
    spread = frame.iloc[:, 5:].std()
    noise = 0.4 * spread * np.random.default_rng(0).normal(size=len(spread))
    again = pd.concat([again.iloc[:, :5], (again.iloc[:, 5:] + noise).abs()], axis=1)
    assert not finding(check(frame), "repeats")
    assert "sub-008 = sub-008b" in finding(check(pd.concat([frame, again])), "repeats")


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([8, 40, 400]),
    columns=st.sampled_from([1, 3, 12, 80]),
    kind=st.sampled_from(["planted", "binary", "counts", "sparse", "one factor", "coarse"]),
)
def test_honest_tables_are_never_refused(seed, rows, columns, kind):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(rows, columns))
    values = {
        "planted": noise + 10 * (np.arange(rows) % 2)[:, None],
        "binary": noise > 0,
        "counts": rng.poisson(3, noise.shape),
        "sparse": noise * (rng.random(noise.shape) < 0.05),
        "one factor": np.round(3 * rng.normal(size=(rows, 1)) + 0.1 * noise),
        "coarse": noise.round(1),
    }[kind]
    assert not finding(check(plain_table(values.astype(float))), "missing")


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_feature_that_is_the_label_is_refused(frame, noise):
    jitter = noise * np.random.default_rng(0).normal(size=len(frame))
    frame["lh_cuneus_area"] = 1000 + (frame["group"] == "patient") + jitter
    with pytest.raises(InputError, match=r"'lh_cuneus_area' is 'group' in disguise.*sub-0"):
        check(frame)
    assert check_cohort(assemble(frame), ["lh_insula_area"], ["patient", "control"]) == ()


def test_a_feature_that_one_group_lacks_is_refused(frame):
    frame.loc[frame["group"] == "control", "lh_cuneus_area"] = np.nan
    with pytest.raises(InputError, match="whether it is missing"):
        check(frame)


def test_what_is_reported(frame):
    assert {found.check for found in check(frame)} == {"constant"}
    patients = frame["group"] == "patient"
    frame.loc[0, "lh_cuneus_area"] = np.nan
    frame.loc[1, "lh_cuneus_foldind"] = 99903
    frame.loc[2, "SurfaceHoles"] = 400
    frame.loc[patients, ["age", "SurfaceHoles", "lh_insula_thickness"]] += [25, 15, 2]
    frame.loc[patients, ["sex", "site"]] = ["F", "east"]
    findings = check(frame.copy().assign(freesurfer_version=np.where(patients, "6.0.0", "7.4.1")))
    for name, parts in {
        "missing": ["lh_cuneus_area (1)", "sub-001"],
        "outliers": ["sub-002 has lh_cuneus_foldind = 99903"],
        "surfaces": ["sub-003"],
        "versions": ["6.0.0 (30 scans)"],
        "separation": ["lh_insula_thickness"],
        "balance": ["in age", "in sex", "in site", "in scan quality", "in FreeSurfer version"],
    }.items():
        assert all(part in finding(findings, name) for part in parts), name
    assert not any("sub-" in found.message for found in findings)


def test_differences_between_the_groups_have_scipys_p_values(frame):
    patient = frame["group"] == "patient"
    frame = frame.assign(age=frame["age"] + 20 * patient, sex=frame["sex"].mask(patient, "F"))
    ages = stats.ttest_ind(frame["age"][patient], frame["age"][~patient], equal_var=False)
    sexes = stats.chi2_contingency(pd.crosstab(frame["sex"], patient), correction=False)
    told = finding(check(frame), "balance")
    assert f"p = {ages.pvalue:.2g}" in told and f"sex (p = {sexes.pvalue:.2g}" in told


@pytest.mark.parametrize("study", ["abide-raw", "abide-sites", "ideas-default"])
def test_real_cohorts_pass(shared, study, monkeypatch):
    monkeypatch.chdir(shared / "studies")
    data = tomllib.loads((shared / f"studies/{study}.toml").read_text())["data"]
    assert finding(check(**data), "outliers")
