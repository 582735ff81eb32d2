import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from cortexlearn import run_study
from cortexlearn.analyses.description.demographics import demographics, missing_values, table_one
from cortexlearn.analyses.description.subject_flow import subject_flow
from cortexlearn.api.run import redraw
from cortexlearn.record.categories import breakdown_levels
from cortexlearn.simulate import simulated_frames
from cortexlearn.statistics.group_tests import compare_counts, compare_numbers
from made_records import make_record, with_participants, with_run


def test_tests_of_numbers_equal_scipy_and_statsmodels():
    rng = np.random.default_rng(0)
    even = [rng.normal(k / 3, 1 + k, 20 + 5 * k) for k in range(3)]
    skewed = [np.exp(sample).round() for sample in even]
    cases = [
        ("Welch t", even[:2], stats.ttest_ind(*even[:2], equal_var=False)),
        ("Welch ANOVA", even, anova_oneway(even, use_var="unequal")),
        ("Mann-Whitney U", skewed[1:], stats.mannwhitneyu(*skewed[1:], use_continuity=False)),
        ("Kruskal-Wallis", skewed, stats.kruskal(*skewed)),
    ]
    for name, samples, expected in cases:
        found = compare_numbers(samples)
        assert found.test == name
        assert found[1:] == pytest.approx((expected.statistic, expected.pvalue))


@given(st.lists(st.integers(1, 14), min_size=4, max_size=4))
def test_tests_of_two_by_two_counts_equal_scipy(counts):
    table = np.reshape(counts, (2, 2))
    pearson = stats.chi2_contingency(table, correction=False)
    expected = pearson if pearson.expected_freq.min() >= 5 else stats.fisher_exact(table)
    assert compare_counts(table).p_value == pytest.approx(expected.pvalue)


def test_a_sparse_table_is_tested_by_monte_carlo():
    table = np.array([[5, 1, 2, 0], [1, 4, 1, 2], [2, 2, 3, 1]])
    random = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=1)
    tables, expected = random.rvs(20000), random.mean()
    statistics = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
    found = compare_counts(table)
    assert found.test == "chi-square, Monte Carlo"
    assert found.p_value == pytest.approx(np.mean(statistics >= found.statistic - 1e-9), abs=0.015)


def test_nothing_to_compare_gives_no_test():
    assert compare_counts(np.array([[3, 0], [4, 0]])).test is None
    assert compare_numbers([np.ones(3), np.ones(4)]).test is None
    assert compare_numbers([np.arange(3.0), np.empty(0)]).test is None


def asking(record, **report):
    return with_run(record, study={"data": {"sources": "simulated"}, "report": report})


@pytest.mark.filterwarnings("error")
def test_the_table_describes_the_roles_and_the_columns_asked_for():
    record = with_participants(
        asking(make_record(), describe=["notes", "onset", "handed", "empty"]),
        income=np.arange(60.0),
        onset=[*range(25), *[np.nan] * 35],
        handed=[1.0, 2.0] * 29 + [3.0] * 2,
        notes=[f"note {number}" for number in range(60)],
        empty=np.nan,
    )
    table = demographics(record).set_index("column")
    people = record.participants
    assert list(table.index.unique()) == ["age", "sex", "notes", "onset", "handed"]
    expected = people.groupby("group")["age"].agg(["mean", "std", "median"]).to_numpy()
    assert table.loc["age", ["mean", "sd", "median"]].to_numpy() == pytest.approx(expected)
    counts = pd.crosstab(people["sex"], people["group"]).to_numpy().ravel()
    assert table.loc["sex", "count"].tolist() == counts.tolist()
    assert table.loc["handed", "level"].tolist() == ["1", "1", "2", "2"]
    assert set(table.loc["notes", "level"]) == {"(other)"}
    assert table.loc["onset", "n"].tolist() == [24, 1]
    assert table.loc["onset", "mean"].isna().tolist() == [False, True]


@given(st.lists(st.sampled_from([*"aaabbcde", None]), min_size=30, max_size=30), st.integers(1, 60))
def test_no_level_has_fewer_than_five_people(levels, scans):
    record = make_record(sizes=(12, 18), scans=2, repeats=1)
    record = with_participants(asking(record, breakdowns="x"), x=np.repeat(np.array(levels), 2))
    rows = np.arange(60) < scans
    shown = {level: m for column, level, m in breakdown_levels(record, rows) if column == "x"}
    people = record.participants[rows].groupby("x")["person"].nunique()
    assert shown.keys() - {"(other)", "(missing)"} == set(people.index[people >= 5])
    assert all(record.participants["person"][m & rows].nunique() >= 5 for m in shown.values())
    assert (demographics(record).groupby(["column", "level"])["count"].sum() >= 5).all()


def test_table_one_has_every_group_and_their_total():
    record = make_record(sizes=(10, 12, 14))
    people, table = record.participants, table_one(record).set_index("column")
    assert table.loc["(people)", "n"].tolist() == [10, 12, 14, 36]
    ages = people.groupby("group")["age"]
    by_group = table.loc["age"].set_index("group")
    assert by_group["mean"].to_dict() == pytest.approx(
        {**ages.mean(), "(all)": people["age"].mean()}
    )
    expected = anova_oneway([sample for _, sample in ages], use_var="unequal")
    assert by_group["p_value"].tolist() == pytest.approx([expected.pvalue] * 4)


def test_members_of_a_family_count_apart():
    record = with_participants(make_record(scans=2), person_as_listed=np.arange(120))
    assert table_one(record)["n"].tolist()[:3] == [48, 72, 120]


def test_missing_values_by_group():
    record = with_participants(make_record(), age=[np.nan] * 6 + [30] * 54)
    record.features.frame.iloc[[0, 30, 31], 0] = np.nan
    table = missing_values(record).pivot(index="column", columns="group", values="missing")
    assert table.T.to_dict("list") == {
        "age": [6, 0], "sex": [0, 0], "(any feature)": [1, 2], "lh_cuneus_area": [1, 2]
    }  # fmt: skip


def test_a_person_counts_once():
    pd.testing.assert_frame_equal(demographics(make_record(scans=2)), demographics(make_record()))


def test_the_subject_flow_counts_everyone_once():
    reasons = [("gone", "no scan"), ("gone", "no scan"), ("sub-00069", "in no contrast")]
    record = with_run(
        with_participants(make_record(sizes=(24, 46)), group=[*"a" * 24, *"b" * 45, "c"]),
        exclusions=[{"subject": subject, "reason": reason} for subject, reason in reasons],
    )
    flow = subject_flow(record)
    assert flow["stage"].tolist() == ["found", *["excluded"] * 2, "cohort", *["analysed"] * 2]
    assert flow["n"].tolist() == [72, 2, 1, 69, 24, 45]


@pytest.mark.parametrize("one_table", [False, True])
def test_no_file_of_a_run_holds_a_column_that_the_study_does_not_name(tmp_path, one_table):
    features, people, _ = simulated_frames(groups={"patient": 12, "control": 12})
    features = features.filter(regex="subject|insula|cuneus")
    people = people.assign(
        hiv=["MARKED yes", "marked  YES", "MARKED no"] * 8,
        remark=[f"MARKED {n}" for n in range(24)],
        record_number=987654321.0 + np.arange(24),
        hospital_number=[f"MARKED {n}" for n in range(24)],
        source=["MARKED prison", "MARKED clinic"] * 12,
        cohort=["RARE 1", "RARE 2"] * 12,
        hand=["left", "right"] * 11 + ["RARE"] * 2,
    )
    people.loc[0, "group"] = "LONE"
    study = {
        "contrasts": {"ill": ["patient", "control"]},
        "classifiers": {"lda": {}},
        "validation": {"outer": {"folds": 2, "repeats": 1}, "inner": 2},
        "report": {"breakdowns": ["hand"]},
    }
    tables = {"features": features, "participants": people}
    tables = {"features": features.merge(people)} if one_table else tables
    run_study(study, out=tmp_path, jobs=1, report=not one_table, **tables)
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        is_table = path.suffix == ".parquet"
        text = pd.read_parquet(path).to_csv() if is_table else path.read_text("latin-1")
        assert not re.search(r"MARKED|marked  YES|9876543|987,654", text), path
        assert "RARE" not in text or is_table, path
    assert "LONE" not in (tmp_path / "tables/group_means.csv").read_text()
    assert "left" in (tmp_path / "tables/breakdowns.csv").read_text()


@pytest.mark.filterwarnings("ignore:cortex cannot tell")
def test_an_older_folder_is_drawn_again_without_its_unnamed_columns(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored/0.1.0/default", tmp_path / "old")
    people = pd.read_parquet(folder / "participants.parquet")
    people.assign(hiv="MARKED").to_parquet(folder / "participants.parquet")
    for path in [redraw(folder), *(folder / "tables").iterdir()]:
        assert "MARKED" not in path.read_text("utf-8"), path
