import dataclasses

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from benchmarks.bench_coverage import false_differences
from cortexlearn.record.cells import Key
from cortexlearn.results import Results
from cortexlearn.targets.classes.comparisons import compare_cells, fold_scores
from cortexlearn.targets.classes.intervals import estimates
from made_records import SVM, make_record, only_cell

LDA, AUTO = ("all", "ttest", "lda", "nested"), ("auto", "auto", "auto", "nested")


def compared(a, b, metric="balanced_accuracy"):
    return compare_cells({Key("c", *SVM): a, Key("c", *LDA): b}, metric)


def test_fold_scores_of_even_folds_equal_scikit_learn():
    record = make_record()
    held, folds = (
        only_cell(record),
        [f for _, f in record.frames["predictions"].groupby(["repeat", "fold"])],
    )
    expected = {
        "accuracy": [sk.accuracy_score(f.truth, f.predicted) for f in folds],
        "balanced_accuracy": [sk.balanced_accuracy_score(f.truth, f.predicted) for f in folds],
        "auc": [sk.roc_auc_score(f.truth == "a", f.standard_score) for f in folds],
    }
    for metric, scores in expected.items():
        assert fold_scores(held, metric) == pytest.approx(scores)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "auc"])
@pytest.mark.parametrize(("sizes", "folds"), [((13, 22), 4), ((13, 22), None), ((9, 7, 11), None)])
def test_fold_scores_average_to_the_summary(metric, sizes, folds):
    held = only_cell(make_record(sizes, folds=folds))
    assert fold_scores(held, metric).mean() == pytest.approx(estimates(held)[metric])


def test_one_repeat_gives_nadeau_and_bengios_test():
    a, b = (only_cell(make_record(repeats=1, skill=skill, seed=skill)) for skill in (2, 1))
    plain = stats.ttest_rel(*(fold_scores(held, "balanced_accuracy") for held in (a, b)))
    t = plain.statistic * np.sqrt((1 / 4) / (1 / 4 + 1 / 3))
    found = compared(a, b)
    assert found["t"] == pytest.approx(abs(t))
    assert found["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 3))


@pytest.mark.parametrize("folds", [4, None])
def test_a_real_difference_is_found_and_equal_predictions_do_not_differ(folds):
    good, poor = (only_cell(make_record((60, 60), folds=folds, skill=skill)) for skill in (4, 0))
    found = compared(poor, good)
    assert found["classifier_a"] == "lda" and found["p_value"] < 0.01
    assert 0 < found["difference_low"] < found["difference"] < found["difference_high"]
    assert compared(good, dataclasses.replace(good))["p_value"] == 1


@pytest.mark.parametrize("repeats", [None, 1, 4])
def test_equally_good_pipelines_seldom_differ(repeats):
    rates = false_differences(0.6, repeats, 100, np.random.default_rng(0))
    assert max(rates.values()) <= 0.1


def test_only_nested_cells_are_compared_and_counted_as_choices():
    tables = Results(make_record(cells=[SVM, LDA, AUTO, (*SVM[:3], "leaky")])).tables
    assert len(tables["comparisons"]) == 3
    assert (tables["comparisons"]["p_corrected"] >= tables["comparisons"]["p_value"]).all()
    choices = tables["choices"][["classifier", "folds", "share"]]
    assert choices.to_numpy().tolist() == [["svm", 8, 1], ["lda", 0, 0]]
