"""What earlier releases stored still opens. tests/stored holds a simulated study in each format.

format-2 differs from format-1 in the model alone.
"""

from pathlib import Path

import pandas as pd
import pytest

import cortexlearn
from cortexlearn.report import write_report

FOLDERS = sorted(path for path in Path(__file__).with_name("stored").iterdir() if path.is_dir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_results_features_and_models_open_whole(folder, tmp_path):
    results = cortexlearn.load_results(folder)
    again = cortexlearn.Results(results.record).summary
    assert len(results.predictions) == 24 and again["auc"][0] == results.summary["auc"][0]
    assert "insula" in write_report(results, tmp_path).read_text("utf-8")
    found = cortexlearn.predict(folder, folder / "features.parquet").subjects
    expected = pd.read_csv(f"{folder}-predicted.csv")
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-8)
