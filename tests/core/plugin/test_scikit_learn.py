"""scikit-learn's objects as components, and cortex's selectors as scikit-learn's transformers."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_classif, mutual_info_classif
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from cortexlearn import Classifier, Preprocessor, SelectFeatures, Selector, predict, run_study
from cortexlearn.testing import assert_conforms, simulated_frames

FEATURES, PARTICIPANTS, PLANTED = simulated_frames(groups={"patient": 24, "control": 24}, effect=3)
FEATURES = FEATURES.filter(regex="subject|lh_.*al_thickness$")
COMPONENTS = [
    Preprocessor("scale", StandardScaler),
    Preprocessor("varying", VarianceThreshold),
    Preprocessor("pca", PCA),
    Selector("f", f_classif),
    Selector("information", mutual_info_classif),
    Classifier("gb", GradientBoostingClassifier, grid={"n_estimators": [5, 10]}),
    Classifier("bayes", GaussianNB),
    Classifier("piped", lambda: make_pipeline(StandardScaler(), ExtraTreesClassifier(5))),
    Classifier("bag", lambda base=None: BaggingClassifier(base, 3), grid={"base": [SVC()]}),
]


def run(components, out=None, jobs=1):
    study = {"validation": {"outer": {"folds": 2, "repeats": 1}, "inner": 2, "sizes": [3]}}
    for component in components:
        section = "preprocess" if component.kind == "preprocessor" else f"{component.kind}s"
        study.setdefault(section, {})[component.name] = {}
    data = {"features": FEATURES, "participants": PARTICIPANTS}
    return run_study(study, out, **data, plugins=components, jobs=jobs, report=False)


def test_one_line_components_give_the_same_results_on_workers():
    alone, on_workers = (run(COMPONENTS, jobs=jobs) for jobs in (1, 2))
    assert on_workers.predictions.equals(alone.predictions)
    assert alone.headline["auc"].item() > 0.8


@pytest.mark.parametrize("classifier", COMPONENTS[5:], ids=lambda component: component.name)
def test_one_line_components_resume_and_predict(classifier, tmp_path):
    components = [*COMPONENTS[:4], classifier]
    assert run(components, tmp_path).predictions.equals(run(components, tmp_path).predictions)
    predicted = predict(tmp_path, FEATURES, plugins=components).subjects["predicted"]
    assert (predicted == PARTICIPANTS["group"]).mean() > 0.85


@pytest.mark.parametrize("component", [COMPONENTS[i] for i in (2, 3, 7)], ids=lambda c: c.name)
def test_one_line_components_conform(component):
    assert_conforms(component)


@parametrize_with_checks([SelectFeatures("ttest", 2), SelectFeatures("ert", 2)])
def test_the_transformer_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_the_transformer_agrees_with_select_k_best_and_keeps_names():
    X, y = FEATURES.set_index("subject"), PARTICIPANTS["group"]
    ours = SelectFeatures("ttest", 3).set_output(transform="pandas").fit(X, y)
    theirs = SelectKBest(k=3).fit(X, y)
    assert list(ours.transform(X)) == list(theirs.get_feature_names_out())
    assert set(ours.transform(X)) <= set(PLANTED)
    assert ours.scores_**2 == pytest.approx(theirs.scores_)
    assert ours.ranking_[np.argmax(theirs.scores_)] == 1


def test_the_transformer_honours_options_and_selectors_that_do_not_rank():
    X, y = FEATURES.set_index("subject"), PARTICIPANTS["group"]
    strict = SelectFeatures("ttest", 10, options={"p_threshold": 1e-6}).fit(X, y)
    assert strict.get_support().sum() == 3
    assert SelectFeatures("none", 1).fit(X, y).get_support().all()
