"""What earlier releases stored still opens. Everything in tests/stored is simulated.

`format-1` and `format-2` hold a model of that format. `0.1.0` holds what that release wrote: a
feature table, the results of a default and a linear study, and their predictions of new subjects.
"""

import json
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


@pytest.mark.parametrize(
    ("path", "cut"),
    [
        (["medians"], slice(-1)),
        (["weights", 0], slice(1)),
        (["features"], slice(1)),
        (["states"], slice(1)),
        (["calibration", "offsets"], slice(1)),
        (["features_out", "tuple"], slice(2)),
        (["familiarity", "dict", "low", "array"], slice(3)),
    ],
)
def test_an_older_model_with_a_short_array_is_refused(tmp_path, path, cut):
    (source,) = (RELEASED / "linear/models").iterdir()
    part = model = json.loads(source.read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = part[path[-1]][cut]
    (tmp_path / source.name).write_text(json.dumps(model))
    with pytest.raises(cortexlearn.InputError, match=f"{source.name}: the file is damaged"):
        cortexlearn.predict(tmp_path, RELEASED / "new-subjects.csv")


def test_an_older_model_makes_the_checks_that_it_can():
    new = pd.read_csv(RELEASED / "new-subjects.csv")
    new.loc[0, new.filter(like="_area").columns] /= 100
    found = cortexlearn.predict(RELEASED / "default", new, prevalence=0.1)
    assert found.subjects["status"].tolist()[:2] == ["spoilt measures: wrong units", "ok"]
    assert any("too old" in finding.message for finding in found.findings)
    for options in ({"controls": "control"}, {"prevalence": 0.1}):
        with pytest.raises(cortexlearn.InputError, match="too old"):
            cortexlearn.predict(RELEASED / "linear", new, **options)


def test_feature_table_opens_whole():
    stored = pd.read_parquet(RELEASED / "features.parquet")
    found = cortexlearn.load_features(RELEASED / "features.parquet")
    pd.testing.assert_frame_equal(found, stored, check_dtype=False)
