"""Each fault in a study file is refused before any fit, with its file, place, cause and mend."""

import pytest

from cortexlearn import InputError
from cortexlearn.api.preparation import prepare
from studies import make_study, make_table, write_study

FAULTS = [
    ({"validaton": {}}, "'validaton' is not a key here. Did you mean 'validation'?"),
    ({"validation": {"seed": 3}}, "[validation]: 'seed' is not a key here. Move it to the first"),
    ({"validation": {"outer": {"fold": 3}}}, "Did you mean 'folds'?"),
    ({"validation": {"outer": "leave-one-out"}}, 'Write "loo"'),
    ({"validation": {"outer": {"folds": 30}}}, "has 24 subjects, too few for 30 folds"),
    ({"validation": {"inner": 20}}, "too few for 20 inner folds"),
    ({"validation": {"outer": {"leave_out": "group"}}}, "has 0 subjects in the training rows"),
    ({"validation": {"outer": {"leave_out": "scanner"}}}, "there is no column 'scanner'"),
    ({"validation": {"metric": "f1"}}, "'metric' cannot be 'f1'. It should be 'balanced_accuracy'"),
    ({"validation": {"permutations": 10**7}}, "less than or equal to 100000"),
    ({"selectors": ["ttest"]}, "Write it as a section, [selectors.NAME]"),
    ({"selectors": {"svm_rfe": {}}}, "[selectors.svm_rfe]: there is no selector named"),
    ({"selectors": {"ttest": {"pol": 3}}}, "Did you mean 'pool'?"),
    ({"selectors": {"ttest": {"search": "up"}}}, "It should be 'prefix'"),
    ({"selectors": {"none": {"pool": 3}}}, "does not rank"),
    ({"selectors": {"scdrm": {"penalty": 2}}}, "'penalty' of the selector 'scdrm' cannot be 2"),
    ({"selectors": {"ert": {"search": "exhaustive"}}}, "has 1,048,575 subsets"),
    ({"classifiers": {"svm": {"c": 1}}}, "Did you mean 'C'?"),
    ({"classifiers": {"svm": {"C": [1, -1]}}}, "cannot be -1. It should be greater than 0"),
    ({"classifiers": {"svm": {"C": []}}}, "the list for 'C' is empty"),
    ({"classifiers": {"lda": {"solver": "svd", "shrinkage": "auto"}}}, "no model with these"),
    ({"contrasts": {"a": ["patients", "control"]}}, "[contrasts] a: no subject is in the group"),
    ({"contrasts": {"a": [["patient", "control"], "control"]}}, "'control' is named twice"),
    ({"contrasts": {"a": ["patient"]}}, "at least 2 items"),
    ({"feature_sets": {"a": ["thickness"]}}, "the data have no measure 'thickness'"),
    ({"feature_sets": {"a": ["g*"]}}, "'g*' matches no measure or column"),
    ({"feature_sets": {"a": ["group"]}}, "'group' cannot predict"),
    ({"preprocess": {"confounds": {"columns": ["group"]}}}, "the covariate 'group' is the label"),
    ({"preprocess": {"confounds": {"columns": ["dx"]}}}, "the label under other names"),
    ({"preprocess": {"confounds": {}}}, "needs the option 'columns'"),
    ({"report": {"breakdowns": ["mri"]}}, "[report] breakdowns: there is no column 'mri'"),
]


@pytest.mark.parametrize(("change", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named(tmp_path, change, message):
    table = make_table(columns=20)
    table["dx"] = table["group"].str[0]
    change = {"data": {"sources": ["table.csv"], "label": "group"}} | change
    path = write_study(tmp_path, table, make_study() | change)
    with pytest.raises(InputError) as caught:
        prepare(path)
    assert str(caught.value).startswith(str(path)) and message in str(caught.value)
    assert caught.value.mend


def test_broken_toml_gives_its_line(tmp_path):
    (path := tmp_path / "study.toml").write_text("[data]\nlabel = group\n")
    with pytest.raises(InputError, match=r"not valid TOML.*line 2"):
        prepare(path)


def test_a_study_as_people_type_it(tmp_path):
    study = make_study({"outer": "LOO"}, contrasts={"a": ["Patient ", "CONTROL"]})
    path = write_study(tmp_path, make_table(), study | {"feature_sets": {"two": "F0[01]"}})
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (plan,) = prepare(path).analyses[0].plans.values()
    assert plan.target.classes == ["patient", "control"]
    assert len(plan.design.splits) == 48
    assert [feature.name for feature in plan.problems["two"].feature_set.features] == ["f00", "f01"]


def test_grids_leave_out_what_does_not_exist_or_makes_no_difference():
    classifiers = {"lda": {}, "svm": {"C": [1, 2]}, "ridge": {"use": "lr", "penalty": "l2"}}
    prepared = prepare(make_study(classifiers=classifiers), data={"sources": make_table()})
    (plan,) = prepared.analyses[0].plans.values()
    assert [len(classifier.grid) for classifier in plan.methods.estimators] == [5, 20, 4]
