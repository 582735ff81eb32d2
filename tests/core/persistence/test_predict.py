import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC

from cortexlearn import Classifier, Feature, InputError, Preprocessor, predict
from cortexlearn.persistence.models.encoding import decode, encode
from cortexlearn.persistence.models.files import read_models
from cortexlearn.persistence.models.model import Model
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.simulate import write_cohort
from studies import make_study, make_table, run


def test_new_subjects_are_predicted_validated_and_explained(trained):
    out, features, participants, planted = trained
    found = predict(out, features, participants=participants, explain=1)
    (row,) = found.validation.to_dict("records")
    assert row["n"] == 120 and 0.85 < row["auc_low"] < row["auc"] and row["brier"] < 0.12
    by_truth = found.subjects.groupby("truth")["probability"].mean()
    assert by_truth["control"] < 0.25 and by_truth["patient"] > 0.75
    regions = "|".join(name.split("-")[-1].removeprefix("lh_") for name in planted)
    assert found.subjects["drivers"].str.contains(regions).mean() > 0.9
    assert not found.subjects["in_training"].any() and found.subjects["far_outside"].mean() < 0.03


def test_a_copy_of_the_models_agrees_whatever_the_column_order_or_company(trained, tmp_path):
    out, features, *_ = trained
    expected = predict(out, features).subjects.iloc[[7]]
    features.iloc[[7], ::-1].to_csv(tmp_path / "one.csv", index=False)
    shutil.copytree(out / "models", tmp_path / "models")
    predict(tmp_path / "models", tmp_path / "one.csv").write(tmp_path / "p.csv")
    found = pd.read_csv(tmp_path / "p.csv")
    assert list(found)[:4] == ["subject", "contrast", "predicted", "probability"]
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-12)


def test_training_subjects_and_strange_ones_are_flagged_and_kept_from_validation(trained, tmp_path):
    out, features, *_ = trained
    write_cohort(tmp_path)
    again = predict(out, tmp_path / "subjects", participants=tmp_path / "participants.csv")
    assert again.subjects["in_training"].all() and again.validation.empty
    strange = features.copy()
    strange.loc[0, strange.filter(like="_thickness").columns] *= 10
    strange.loc[1, strange.filter(regex="^[lr]h_").columns] = np.nan
    found = predict(out, strange).subjects
    assert found["far_outside"][0]
    assert found["predicted"].isna().tolist()[:3] == [True, True, False]


def test_absent_features_and_another_atlas_are_refused_by_name(trained):
    out, features, *_ = trained
    with pytest.raises(InputError, match="lack: lh_insula_area"):
        predict(out, features.drop(columns="lh_insula_area"))
    dkt = features.drop(columns=features.filter(regex="bankssts|frontalpole|temporalpole").columns)
    with pytest.raises(InputError, match=r"DKT|dkt|bankssts"):
        predict(out, dkt)


def test_predictions_never_replace_another_kind_of_file(trained, tmp_path):
    found = predict(trained[0], trained[1])
    (tmp_path / "scans.csv").write_text("subject,age\n")
    with pytest.raises(InputError, match="no record of writing scans"):
        found.write(tmp_path / "scans.csv")
    assert found.write(tmp_path / "p.csv") == found.write(tmp_path / "p.csv")


def test_a_linear_model_equals_scikit_learns_and_holds_no_subjects(tmp_path):
    table, new = make_table(), make_table(1)
    run(
        table,
        make_study(selectors={"none": {}}, classifiers={"svm": {"kernel": "linear", "C": 1}}),
        tmp_path,
    )
    (path,) = (tmp_path / "models").iterdir()
    model = json.loads(path.read_text())
    assert model["format_version"] == 3 and not path.name.endswith(".private.json")
    scaler = StandardScaler().fit(X := table.filter(like="f0").to_numpy())
    svc = SVC(kernel="linear", tol=1e-9).fit(scaler.transform(X), table["group"])
    np.testing.assert_allclose(
        read_models(tmp_path, [Model], load_catalogue())[path].members[0].weights[0],
        [*svc.coef_[0], *svc.intercept_],
        atol=1e-4,
    )
    expected = svc.predict(scaler.transform(new.filter(like="f0").to_numpy()))
    assert predict(tmp_path, new).subjects["predicted"].tolist() == expected.tolist()
    path.write_text(json.dumps(model | {"format_version": 4}))
    with pytest.raises(InputError, match="Upgrade cortexlearn"):
        predict(tmp_path, new)
    path.write_text(json.dumps({"format_version": 1}))
    with pytest.raises(InputError, match="damaged"):
        predict(tmp_path, new)


@pytest.mark.parametrize("rows", [2, 200])
def test_arrays_come_back_exactly(rows):
    values = np.random.default_rng(0).normal(size=(30, rows)).T
    values[0, :2] = np.nan, np.inf
    text = json.dumps(encode({"X": values}))
    np.testing.assert_array_equal(decode(json.loads(text))["X"], values, strict=True)
    assert rows == 2 or len(text) < 11 * values.size


def test_covariates_are_needed_by_name_and_matched_in_spelling(tmp_path):
    table, new = (make_table(s).assign(age=np.arange(48.0), sex=["M", "F"] * 24) for s in (0, 1))
    run(table, make_study(preprocess={"confounds": {"columns": ["age", "sex"]}}), tmp_path)
    with pytest.raises(InputError, match="needs the covariates age"):
        predict(tmp_path, new.drop(columns="age"))
    respelt = new.assign(sex=["male", "female"] * 24).rename(
        columns={"age": "AGE", "sex": "Gender"}
    )
    pd.testing.assert_frame_equal(
        predict(tmp_path, respelt).subjects, predict(tmp_path, new).subjects
    )
    with pytest.raises(InputError, match="training had F, M"):
        predict(tmp_path, new.assign(sex=[1, 2] * 24))


def test_plugins_with_any_state_work_and_are_named_when_missing(tmp_path):
    groups = ("a", "b", "c")
    plugins = [Preprocessor("splines", SplineTransformer), Classifier("svc", SVC)]
    study = make_study(
        preprocess={"splines": {}}, classifiers={"svc": {}}, contrasts={"all": [*groups]}
    )
    run(make_table(rows=90, effect=3, groups=groups), study, tmp_path, plugins=plugins)
    new = make_table(1, effect=3, groups=groups)
    found = predict(tmp_path, new, plugins=plugins).subjects
    assert (found["predicted"] == new["group"]).mean() > 0.8
    np.testing.assert_allclose(found.filter(like="probability").sum(axis=1), 1)
    with pytest.raises(InputError, match="needs the classifier 'svc' from the package local"):
        predict(tmp_path, new, plugins=plugins[:1])
    changed = Classifier("svc", lambda **options: SVC(**options | {"C": 0.01}))
    with pytest.raises(InputError, match="no longer gives"):
        predict(tmp_path, new, plugins=[plugins[0], changed])


plain_values = st.recursive(
    st.none()
    | st.floats()
    | st.text()
    | st.just(Feature("a", "region", "lh"))
    | arrays("f8", (2, 3)),
    lambda inner: (
        st.lists(inner) | st.tuples(inner) | st.dictionaries(st.sampled_from(["dict", "a"]), inner)
    ),
    max_leaves=5,
)


@given(plain_values)
def test_state_survives_json(value):
    assert repr(decode(json.loads(json.dumps(encode(value))))) == repr(value)
