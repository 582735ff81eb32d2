import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from cortexlearn import InputError
from cortexlearn.results import Results
from cortexlearn.targets.classes.external import validate_predictions
from made_records import make_record, with_participants


@pytest.mark.parametrize("sizes", [(24, 36), (12, 20, 16)])
def test_confusion_and_predictive_values_equal_scikit_learn(sizes):
    results = Results(make_record(sizes))
    frame, values = results.predictions, results.tables["predictive_values"].iloc[0]
    counts = results.tables["confusion"].pivot(index="truth", columns="predicted", values="count")
    assert counts.to_numpy() == pytest.approx(sk.confusion_matrix(frame.truth, frame.predicted) / 2)
    actual, called = frame.truth == "a", frame.predicted == "a"
    assert values["ppv"] == pytest.approx(sk.precision_score(actual, called))
    assert values["npv"] == pytest.approx(sk.precision_score(~actual, ~called))
    assert values["brier"] == pytest.approx(sk.brier_score_loss(actual, frame.probability))
    assert values["brier_low"] < values["brier"] < values["brier_high"]


def test_calibration_equals_scikit_learn():
    results = Results(make_record((40, 60), repeats=1))
    frame, table = results.predictions, results.tables["calibration"]
    observed, given = calibration_curve(frame.truth == "a", frame.probability, strategy="quantile")
    assert table["observed"].to_numpy() == pytest.approx(observed)
    assert table["probability"].to_numpy() == pytest.approx(given)
    error = results.tables["predictive_values"]["calibration_error"].item()
    assert error == pytest.approx(np.abs(observed - given).mean())


@pytest.mark.parametrize("folds", [4, None])
@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize("decimals", [0, 9])
def test_the_area_under_the_roc_points_is_the_summarys(folds, size, decimals):
    record = make_record((size, size + 7), folds=folds)
    record.frames["predictions"]["standard_score"] = record.frames["predictions"][
        "standard_score"
    ].round(decimals)
    results = Results(record)
    false, true = results.tables["roc"][["false_positive_rate", "true_positive_rate"]].T.to_numpy()
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1)
    tolerance = 1e-5 if size == 30 else 3e-3
    assert sk.auc(false, true) == pytest.approx(results.summary["auc"].item(), abs=tolerance)


def test_breakdowns_score_each_level_and_name_nobody():
    record = make_record()
    mri = ["normal"] * 10 + ["lesion"] * 14 + [None] * 36
    record = with_participants(record, mri=mri)
    record.run.study.report.breakdowns[:] = ["mri", "age", "person"]
    table = Results(record).tables["breakdowns"].set_index(["column", "level"])
    frame = record.frames["predictions"].join(record.participants, on="subject")
    for column, level in [("sex", "F"), ("sex", "M"), ("mri", "normal")]:
        part = frame[frame[column] == level]
        assert table.loc[(column, level), "accuracy"] == (part.truth == part.predicted).mean()
    normal = table.loc[("mri", "normal")]
    assert normal["n"] == normal["n_positive"] == 10
    assert normal["sensitivity"] == normal["accuracy"]
    assert normal[["specificity", "balanced_accuracy", "auc", "auc_high"]].isna().all()
    assert table.loc[("mri", "(missing)"), "n"] == 36
    assert table.loc["age", "n"].tolist() == [20, 20, 20]
    assert table.loc["person"].index.tolist() == ["(other)"]


def test_external_validation_has_plain_binomial_intervals():
    frame = make_record(repeats=1).frames["predictions"][
        ["subject", "truth", "predicted", "probability"]
    ]
    found = validate_predictions(frame, ["a", "b"]).metrics.iloc[0]
    wilson = stats.binomtest((frame.truth == frame.predicted).sum(), 60).proportion_ci(
        0.95, "wilson"
    )
    assert (found["accuracy_low"], found["accuracy_high"]) == pytest.approx(tuple(wilson))
    assert found["auc"] == pytest.approx(sk.roc_auc_score(frame.truth == "a", frame.probability))
    assert found["brier"] == pytest.approx(
        sk.brier_score_loss(frame.truth == "a", frame.probability)
    )
    twice = pd.concat([frame, frame.assign(subject=frame.subject + "b")])
    again = validate_predictions(twice.assign(person=twice.subject.str[:9]), ["a", "b"]).metrics
    assert again["accuracy_low"].item() == pytest.approx(found["accuracy_low"])


def test_external_validation_of_one_class_or_of_unknown_labels():
    frame = make_record(repeats=1).frames["predictions"]
    found = validate_predictions(frame[frame.truth == "a"], ["a", "b"]).metrics.iloc[0]
    assert found["sensitivity"] == found["accuracy"] and np.isnan(found["auc"])
    with pytest.raises(InputError, match="no class b"):
        validate_predictions(frame, ["a", "c"])
