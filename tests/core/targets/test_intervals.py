import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from benchmarks.bench_coverage import METRICS, Design, coverage
from cortexlearn.targets.classes.intervals import estimates, mean_of, wilson
from cortexlearn.targets.classes.metrics import study_score
from made_records import make_record, only_cell
from studies import make_study, make_table, run


def width(found, name):
    return found[f"{name}_high"] - found[f"{name}_low"]


@given(st.integers(1, 300), st.floats(0, 1))
def test_wilson_equals_scipy(n, share):
    hits = round(share * n)
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert wilson(hits / n, n)[1:] == pytest.approx(tuple(expected), abs=1e-9)


def test_mean_of_two_shares_follows_newcombes_interval_of_a_difference():
    from statsmodels.stats.proportion import confint_proportions_2indep

    low, high = confint_proportions_2indep(18, 20, 15, 50, method="newcomb")
    found = mean_of([wilson(18 / 20, 20), wilson(35 / 50, 50)])
    assert found[1:] == pytest.approx(((1 + low) / 2, (1 + high) / 2))


@pytest.mark.parametrize("sizes", [(24, 36), (12, 20, 16)])
@pytest.mark.parametrize("folds", [4, None])
def test_metrics_equal_scikit_learn_and_the_engine(sizes, folds):
    record = make_record(sizes, folds=folds)
    frame, held = record.frames["predictions"], only_cell(record)
    found, targets = estimates(held), ["a"] if len(sizes) == 2 else ["a", "b", "c"]
    truth, called = frame["truth"], frame["predicted"]
    areas = [
        sk.roc_auc_score(part["truth"] == name, part[f"standard_score{suffix}"])
        for _, part in frame.groupby(["repeat", "fold"] if folds else ["repeat"])
        for name, suffix in zip(targets, ["", "_2", "_3"], strict=False)
    ]
    expected = [
        sk.accuracy_score(truth, called),
        sk.balanced_accuracy_score(truth, called),
        np.mean([sk.recall_score(truth == name, called == name) for name in targets]),
        np.mean([sk.recall_score(truth != name, called != name) for name in targets]),
        np.mean(areas),
    ]
    assert found["n"] == sum(sizes)
    assert [found[name] for name in METRICS] == pytest.approx(expected)
    scores = held.scores[:, 1] if len(sizes) == 2 else held.scores
    for name in ("accuracy", "balanced_accuracy", "auc"):
        engine = study_score(name, held.y, held.predicted, scores, held.repeat, held.fold)
        assert found[name] == pytest.approx(engine, abs=1e-12)


@given(
    st.lists(st.integers(2, 15), min_size=2, max_size=4),
    st.sampled_from([-50, -1, 0, 1, 50]),
    st.sampled_from([2, None]),
)
def test_intervals_hold_the_estimate_and_never_collapse(sizes, skill, folds):
    found = estimates(only_cell(make_record(sizes, folds=folds, skill=skill)))
    for name in METRICS:
        assert 0 <= found[f"{name}_low"] <= found[name] <= found[f"{name}_high"] <= 1
        assert width(found, name) > 0.01


def test_repeats_count_as_nadeau_and_bengio_say_and_further_scans_not_at_all():
    once = only_cell(make_record(repeats=1))
    tenfold = once.take(np.tile(np.arange(60), 10))
    tenfold = dataclasses.replace(tenfold, repeat=np.repeat(np.arange(10), 60))
    rescanned = only_cell(make_record(repeats=1, scans=3))
    assert estimates(tenfold) == pytest.approx(estimates(once, 4 * (1 / 40 + 1 / 3)))
    assert estimates(once) == pytest.approx(estimates(once, 4 * (1 / 4 + 1 / 3)))
    for name in METRICS:
        expected = width(estimates(once), name)
        assert width(estimates(rescanned), name) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("repeats", [None, 1, 3])
@pytest.mark.parametrize("design", [Design(30, 30, 0), Design(20, 40, 0.8)])
def test_intervals_cover_the_true_score(design, repeats):
    found = coverage(design, repeats, 150, np.random.default_rng(1))
    assert min(found[name] for name in METRICS) >= 0.9
    assert found["width"] < 0.45


def test_many_equal_classes_give_balanced_accuracy_the_interval_of_accuracy():
    table = make_table(rows=96, effect=0.1, groups=tuple("abcdefghijkl"))
    study = make_study(contrasts={"all": list("abcdefghijkl")}, classifiers={"nb": {}})
    (row,) = run(table, study).summary.to_dict("records")
    assert row["balanced_accuracy_low"] == pytest.approx(row["accuracy_low"])
    assert row["balanced_accuracy_low"] < 1 / 12
