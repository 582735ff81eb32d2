import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from cortexlearn.analyses.maps.regions import region_tables
from made_records import CORTICAL, make_record, with_participants, with_roles


def without_head_size(record):
    del record.features.frame["eTIV"]
    return record


def test_differences_equal_statsmodels_with_missing_values():
    record = without_head_size(make_record())
    record.features.frame.iloc[[3, 30, 31], 1] = np.nan
    record.participants.loc["sub-00007", "age"] = np.nan
    record.participants.loc["sub-00040", "sex"] = None
    table = region_tables(record)["group_differences"].set_index("feature")
    for name in CORTICAL[:3]:
        data = record.participants.assign(y=record.features.frame[name])
        data["a"] = (data["group"] == "a") * 1
        fit, row = smf.ols("y ~ a + age + sex", data).fit(), table.loc[name]
        expected = [fit.params["a"], *fit.conf_int().loc["a"], fit.tvalues["a"], fit.pvalues["a"]]
        columns = ["difference", "difference_low", "difference_high", "t", "p_value"]
        assert row[columns].tolist() == pytest.approx(expected)
        assert (row["n_a"] + row["n_b"], row["df"]) == (fit.nobs, fit.df_resid)
        assert row["effect_size"] == pytest.approx(fit.params["a"] / fit.scale**0.5, rel=0.02)
        plain = stats.ttest_ind(data.y[data.a == 1], data.y[data.a == 0], nan_policy="omit")
        assert row[["t_unadjusted", "p_unadjusted"]].tolist() == pytest.approx(list(plain))
    assert table["p_fdr"].to_numpy() == pytest.approx(stats.false_discovery_control(table.p_value))
    assert table.index[0] == CORTICAL[0] and table["adjusted_for"].iloc[0] == "age, sex"


def test_without_covariates_the_effect_size_is_hedges_g():
    from statsmodels.stats.meta_analysis import effectsize_smd

    record = make_record()
    record = with_roles(without_head_size(record), age=None, sex=None)
    (row,) = region_tables(record)["subcortical_differences"].to_dict("records")
    a, b = np.split(record.features.frame["Left-Hippocampus"].to_numpy(), [24])
    g, variance = effectsize_smd(a.mean(), a.std(ddof=1), 24, b.mean(), b.std(ddof=1), 36)
    assert row["effect_size"] == pytest.approx(g)
    assert row["effect_size_high"] == pytest.approx(g + 1.96 * variance**0.5, abs=2e-3)


def test_repeat_scans_add_no_significance():
    once, thrice = (region_tables(make_record(scans=scans)) for scans in (1, 3))
    for name, table in once.items():
        pd.testing.assert_frame_equal(thrice[name], table)


def test_means_equal_pandas_and_three_classes_give_three_pairs():
    record = make_record((10, 12, 14))
    tables = region_tables(record)
    groups = record.features.frame[CORTICAL[0]].groupby(record.participants["group"])
    found = tables["group_means"].query("feature == @CORTICAL[0]")[["n", "mean", "sd"]]
    assert found.to_numpy() == pytest.approx(groups.agg(["size", "mean", "std"]).to_numpy())
    pairs = tables["subcortical_differences"]
    assert (pairs["class_a"] + pairs["class_b"]).tolist() == ["ab", "ac", "bc"]


@pytest.mark.parametrize("size", ["eTIV", "sTIV"])
def test_site_and_head_size_are_adjusted_for(size):
    record = without_head_size(make_record())
    record = with_roles(with_participants(record, site=list("xyz") * 20), site="site")
    head = np.random.default_rng(0).normal(1.5e6, 1e5, 60)
    record.features.frame[size] = head
    data = record.participants.assign(a=(record.participants["group"] == "a") * 1, head=head / 1e6)
    tables = region_tables(record)
    for table, name, more in [
        ("group", "lh_insula_thickness", ""),
        ("subcortical", "Left-Hippocampus", "+head"),
    ]:
        row = tables[f"{table}_differences"].set_index("feature").loc[name]
        data["y"] = record.features.frame[name]
        assert row["t"] == pytest.approx(
            smf.ols(f"y~a+age+sex+site{more}", data).fit().tvalues["a"]
        )
        assert row["adjusted_for"] == "age, sex, site" + f", {size}" * bool(more)


@pytest.mark.parametrize("role", ["sex", "site"])
def test_no_difference_is_claimed_where_a_covariate_is_the_group(role):
    record = with_participants(make_record(), **{role: ["F"] * 24 + ["M"] * 36})
    table = region_tables(with_roles(record, **{role: role}))["group_differences"]
    assert table[["difference", "t", "p_value", "p_fdr"]].isna().all(axis=None)
    assert table["t_unadjusted"].notna().all()


@pytest.mark.parametrize("sex", [["F"] * 60, ["F", "M"] * 12 + [None] * 36, [None] * 60])
def test_a_covariate_that_cannot_be_adjusted_for_is_left_out(sex):
    table = region_tables(with_participants(without_head_size(make_record()), sex=sex))[
        "group_differences"
    ]
    assert set(table["adjusted_for"]) == {"age"} and table["p_value"].notna().all()


@pytest.mark.filterwarnings("error")
def test_a_constant_or_absent_feature_is_not_tested():
    record = make_record()
    record.features.frame.iloc[:, 1:4] = [0.1, 0.0, np.nan]
    record.features.frame.iloc[:24, 4] = np.nan
    table = region_tables(record)["group_differences"]
    assert set(table["feature"][table["p_value"].isna()]) == set(CORTICAL[1:5])
    assert table["p_fdr"][:4].notna().all()
