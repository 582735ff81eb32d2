import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from cortexlearn.targets.classes import metrics


@given(st.integers(0, 999), st.sampled_from([2, 4]))
def test_metrics_equal_scikit_learns(seed, classes):
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.integers(0, classes, 30))
    scores = random.normal(size=(len(y), classes)).round(1)
    predicted = scores.argmax(axis=1)
    np.testing.assert_array_equal(metrics.midranks(scores.T), rankdata(scores.T, axis=1))
    assert metrics.balanced_accuracy(y, predicted) == pytest.approx(
        balanced_accuracy_score(y, predicted)
    )
    areas = [roc_auc_score(y == k, scores[:, k]) for k in range(classes)]
    found = metrics.auc(y, scores[:, 1] if classes == 2 else scores, classes)
    assert found == pytest.approx(areas[1] if classes == 2 else np.mean(areas))


def test_auc_is_averaged_over_folds_and_pooled_only_when_one_lacks_a_class():
    y, scores, repeat = np.array([0, 1, 0, 1]), np.array([0.0, 1, 10, 11]), np.zeros(4, dtype=int)
    assert metrics.study_score("auc", y, y, scores, repeat, np.array([0, 0, 1, 1])) == 1
    assert metrics.study_score("auc", y, y, scores, repeat, np.arange(4)) == 0.75
