"""What earlier releases stored still opens. Everything in tests/stored is simulated.

`format-1` and `format-2` hold a model of that format. `0.1.0` holds what that release wrote: a
feature table, the results of a default and a linear study, and their predictions of new subjects.
"""

from pathlib import Path

import pandas as pd
import pytest

import cortexlearn
from cortexlearn.report import write_report

STORED = Path(__file__).with_name("stored")
RELEASED = STORED / "0.1.0"
SUBJECTS = {
    STORED / "format-1": STORED / "format-1/features.parquet",
    STORED / "format-2": STORED / "format-2/features.parquet",
    RELEASED / "default": RELEASED / "new-subjects.csv",
    RELEASED / "linear": RELEASED / "new-subjects.csv",
}
each_folder = pytest.mark.parametrize("folder", SUBJECTS, ids=lambda folder: folder.name)


@each_folder
def test_results_open_whole(folder, tmp_path):
    results = cortexlearn.load_results(folder)
    for name in ("predictions", "folds", "curves"):
        stored = pd.read_parquet(folder / f"{name}.parquet")
        pd.testing.assert_frame_equal(getattr(results, name)[list(stored)], stored)
    scores = ["n", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc"]
    expected = pd.read_csv(folder / "summary.csv")[scores]
    for summary in (results.summary, cortexlearn.Results(results.record).summary):
        pd.testing.assert_frame_equal(summary[scores], expected, check_dtype=False)
    assert "insula" in write_report(results, tmp_path).read_text("utf-8")


@each_folder
def test_models_predict_as_they_did(folder):
    found = cortexlearn.predict(folder, SUBJECTS[folder]).subjects
    expected = pd.read_csv(f"{folder}-predicted.csv")
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-8)


def test_feature_table_opens_whole():
    stored = pd.read_parquet(RELEASED / "features.parquet")
    found = cortexlearn.load_features(RELEASED / "features.parquet")
    pd.testing.assert_frame_equal(found, stored, check_dtype=False)
