import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from cortexlearn.analyses.description.demographics import demographics
from cortexlearn.analyses.description.subject_flow import subject_flow
from cortexlearn.statistics.group_tests import compare_counts, compare_numbers
from made_records import make_record, with_participants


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


@pytest.mark.filterwarnings("error")
def test_the_table_describes_people_and_skips_identifiers():
    record = with_participants(
        make_record(),
        SUB_ID=np.arange(60.0),
        notes=[f"note {number}" for number in range(60)],
        onset=[*range(24), *[np.nan] * 36],
        handed=[1.0, 2.0] * 30,
        empty=np.nan,
    )
    table = demographics(record).set_index("column")
    people = record.participants
    assert list(table.index.unique()) == ["age", "sex", "onset", "handed"]
    expected = people.groupby("group")["age"].agg(["mean", "std", "median"]).to_numpy()
    assert table.loc["age", ["mean", "sd", "median"]].to_numpy() == pytest.approx(expected)
    counts = pd.crosstab(people["sex"], people["group"]).to_numpy().ravel()
    assert table.loc["sex", "count"].tolist() == counts.tolist()
    assert table.loc["handed", "level"].tolist() == ["1", "1", "2", "2"]
    assert table.loc["onset", "n"].tolist() == [24, 0]


def test_a_person_counts_once():
    pd.testing.assert_frame_equal(demographics(make_record(scans=2)), demographics(make_record()))


def test_subject_flow():
    flow = subject_flow(make_record())
    assert flow["stage"].tolist() == ["found", "excluded", "cohort", "analysed", "analysed"]
    assert flow["n"].tolist() == [61, 1, 60, 24, 36]
