import numpy as np
import pytest

from cortexlearn.analyses.prediction.importance import nogueira
from cortexlearn.results import Results
from made_records import CORTICAL, SVM, make_record


def with_selections(record, change):
    return Results(record.extended({"selections": change(record.frames["selections"])}))


def test_columns_are_means_over_folds():
    record = make_record()
    table = Results(record).importance.set_index("feature")
    means = (
        record.frames["selections"]
        .fillna(0)
        .groupby("feature")
        .mean(numeric_only=True)
        .loc[table.index]
    )
    for ours, theirs in {"frequency": "selected", "mean_rank": "rank"}.items():
        assert table[ours].to_numpy() == pytest.approx(means[theirs])
    for name in ("pattern", "importance"):
        assert table[name].to_numpy() == pytest.approx(means[name])
    assert table["rank"].tolist() == list(range(1, 9))
    assert table.iloc[0][["hemisphere", "region", "measure"]].tolist() == ["lh", "cuneus", "area"]


def test_no_fold_rules_the_weights():
    def weights(factor):
        def change(frame):
            first = (frame["repeat"] == 0) & (frame["fold"] == 0)
            unit = np.sign(frame["weight"])
            return frame.assign(weight=unit * np.where(first, factor, 1))

        return with_selections(make_record(), change).importance["weight"].to_numpy()

    assert weights(1000) == pytest.approx(weights(1))


@pytest.mark.parametrize("count", [1, 8])
def test_the_ranking_decides_where_frequency_cannot(count):
    results = with_selections(
        make_record(repeats=10), lambda frame: frame.assign(selected=frame["rank"] <= count)
    )
    assert results.importance["feature"].tolist() == CORTICAL


def test_a_model_without_weights_has_none():
    table = with_selections(
        make_record(), lambda frame: frame.assign(selected=True, importance=np.nan, weight=np.nan)
    ).importance
    assert table[["weight", "importance"]].isna().all().all()


def test_features_that_no_fold_listed_come_last():
    table = with_selections(make_record(), lambda f: f[f["feature"] != CORTICAL[1]]).importance
    assert table.iloc[-1][["feature", "frequency", "rank"]].tolist() == [CORTICAL[1], 0, 8]


def test_auto_has_the_features_of_every_set_and_leaky_cells_have_none():
    record = make_record(cells=[SVM, ("auto", "auto", "auto", "nested"), (*SVM[:3], "leaky")])
    record.run.feature_sets["deep"] = ["Left-Hippocampus"]
    assert Results(record).importance["classifier"].value_counts().to_dict() == {
        "auto": 9,
        "svm": 8,
    }


def test_stability_is_one_for_agreement_and_zero_by_chance():
    rng = np.random.default_rng(0)
    assert nogueira(np.array([5.0, 5, 0, 0]), 5) == 1
    assert nogueira(np.array([1.0, 1, 1, 1]), 2) == -1
    assert nogueira((rng.random((20, 2000)) < 0.3).sum(axis=0), 20) == pytest.approx(0, abs=0.01)
    assert np.isnan(nogueira(np.array([5.0, 5]), 5))


def test_stability_of_equal_counts_is_kunchevas_index():
    record = make_record()
    used = (
        record.frames["selections"]
        .query("selected")
        .groupby(["repeat", "fold"])["feature"]
        .agg(set)
    )
    overlap = np.mean([len(a & b) for i, a in enumerate(used) for b in used.iloc[:i]])
    kuncheva = (overlap - 2 * 2 / 8) / (2 - 2 * 2 / 8)
    assert Results(record).tables["stability"]["stability"].item() == pytest.approx(kuncheva)


@pytest.mark.parametrize("by", [["region", "hemisphere"], ["measure"], ["hemisphere"]])
def test_sums_by_anatomy(by):
    results = Results(make_record())
    found = results.tables[f"importance_by_{by[0]}"].set_index(by).sort_index()
    expected = results.importance.groupby(by)[["importance", "weight"]].sum()
    assert found[["importance", "weight"]].to_numpy() == pytest.approx(expected.to_numpy())
    assert found["importance"].sum() == pytest.approx(100)


def test_mean_and_sd_over_classifiers():
    results = Results(make_record(cells=[SVM, ("all", "ttest", "lda", "nested")]))
    rows = results.tables["importance_by_classifier"].query("feature == @CORTICAL[1]")
    assert len(rows) == 2
    assert rows["importance_mean"].tolist() == pytest.approx([rows["importance"].mean()] * 2)
    assert rows["importance_sd"].tolist() == pytest.approx([rows["importance"].std()] * 2)
