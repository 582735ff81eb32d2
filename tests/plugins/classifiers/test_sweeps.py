"""The sweeps of lr, lda, nb and knn against scikit-learn's plain fits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from cortexlearn import Subsets
from cortexlearn_plugins.common.weighting import row_weights
from problems import QUIRKS, forms, make_problem, problems, sklearn_scores, some_subsets, swept

weightings = st.sampled_from(["balanced", "none"])


def priors(problem, weighting):
    classes = problem[1].max() + 1
    return np.full(classes, 1 / classes) if weighting == "balanced" else None


def compare(name, problem, form, settings, estimator, tolerance=1e-6):
    """Check every fit that the sweep answers, and say which it did."""
    subsets = some_subsets(problem[0].shape[1], form)
    scores = swept(name, problem, subsets, settings).scores
    answered = np.isfinite(scores).reshape(*scores.shape[:2], -1).all(axis=-1)
    for subset, setting in np.argwhere(answered):
        expected = sklearn_scores(estimator(settings[setting]), problem, subsets[subset])
        scale = max(1, np.abs(expected).max())
        np.testing.assert_allclose(scores[subset, setting], expected, atol=tolerance * scale)
    return answered


@given(problems(QUIRKS, columns=(2, 7, 70)), forms, weightings)
def test_naive_bayes(problem, form, weighting):
    settings = [{"var_smoothing": floor, "class_weight": weighting} for floor in (1e-9, 0.1)]

    def estimator(setting):
        return GaussianNB(var_smoothing=setting["var_smoothing"], priors=priors(problem, weighting))

    assert compare("nb", problem, form, settings, estimator).all()


@given(problems(QUIRKS, columns=(2, 7, 70)), forms, st.sampled_from(["uniform", "distance"]))
def test_neighbours(problem, form, weights):
    settings = [{"n_neighbors": k, "weights": weights} for k in (1, 2, 5, 16)]
    compare("knn", problem, form, settings, lambda setting: KNeighborsClassifier(**setting))


def test_neighbours_leave_only_ties_to_scikit_learn():
    settings = [{"n_neighbors": k} for k in (2, 5)]

    def answered(quirk):
        problem = make_problem(0, quirk=quirk)
        return compare("knn", problem, "prefixes", settings, lambda s: KNeighborsClassifier(**s))

    assert answered("plain").all()
    assert not answered("rounded")[0].any()


@pytest.mark.filterwarnings("ignore")
@given(problems(["plain", "rounded", "constant column"], columns=(2, 7, 30, 70)), forms, weightings)
def test_discriminant(problem, form, weighting):
    pairs = [("svd", "none"), ("lsqr", "auto"), ("eigen", "auto"), ("lsqr", 0.3), ("lsqr", "none")]
    settings = [{"solver": a, "shrinkage": b, "class_weight": weighting} for a, b in pairs]

    def estimator(setting):
        shrinkage = None if setting["shrinkage"] == "none" else setting["shrinkage"]
        return LinearDiscriminantAnalysis(setting["solver"], shrinkage, priors(problem, weighting))

    assert compare("lda", problem, form, settings, estimator, 1e-5)[:, :4].all()


@pytest.mark.filterwarnings("ignore")
def test_discriminant_leaves_only_a_copied_column_to_scikit_learn():
    X, _, X_test = problem = make_problem(0)
    X[:, -1], X_test[:, -1] = X[:, 0], X_test[:, 0]
    reference = LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    assert compare("lda", problem, "forward", [{}], lambda _: reference).tolist() == [[1], [0]]
    assert compare("lda", problem, "prefixes", [{}], lambda _: reference)[:-1].all()


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")  # the reference, at the limit of doubles
@given(problems(), forms, weightings)
def test_ridge_logistic(problem, form, weighting):
    settings = [{"C": C, "class_weight": weighting} for C in (10.0, 0.01)]

    def estimator(setting):
        weight = None if weighting == "none" else weighting
        model = LogisticRegression(
            C=setting["C"], class_weight=weight, solver="newton-cg", tol=1e-10
        )
        return OneVsRestClassifier(model)

    assert compare("lr", problem, form, settings, estimator, 1e-4).all()


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize("form", ["prefixes", "forward"])
def test_ridge_logistic_on_many_rows_needs_no_hessian_for_each_fit(quirk, form, monkeypatch):
    monkeypatch.setattr("cortexlearn_plugins.classifiers.logistic.fit_path", None)
    problem = make_problem(0, rows=1200, columns=30, classes=2 + (quirk == "plain"), quirk=quirk)

    def estimator(setting):
        common = {"solver": "newton-cholesky", "tol": 1e-12, "class_weight": "balanced"}
        return OneVsRestClassifier(LogisticRegression(**setting, **common))

    assert compare("lr", problem, form, [{"C": 10.0}, {"C": 0.001}], estimator, 1e-5).all()


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
def test_ridge_logistic_on_many_rows_is_exact_where_single_precision_is_not():
    X, y, X_test = make_problem(0, rows=1200, columns=4)
    for rows in (X, X_test):  # what tells the classes apart is in the sixth digit of two columns
        rows[:, 2] *= 1e6
        rows[:, :2] += rows[:, 2:3]
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-12, class_weight="balanced")
    turn = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2].T  # leaves a ridge unchanged
    expected = reference.fit(X @ turn, y).decision_function(X_test @ turn)
    found = swept("lr", (X, y, X_test), Subsets.prefixes([4]), [{}]).scores[0, 0]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("share", [1.0, 0.5])
def test_sparse_logistic(share):
    settings = [{"penalty": "elasticnet", "l1_ratio": share, "C": C} for C in (0.3, 3.0)]

    def estimator(setting):
        common = {"solver": "saga", "tol": 1e-9, "max_iter": 100_000, "class_weight": "balanced"}
        return LogisticRegression(C=setting["C"], l1_ratio=share, random_state=0, **common)

    assert compare("lr", make_problem(1, columns=50), "prefixes", settings, estimator, 1e-4).all()


@given(problems(QUIRKS, classes=[2]), st.sampled_from([0, 0.5, 1]), st.sampled_from([0.01, 1, 100]))
def test_logistic_meets_the_optimality_conditions_at_any_scale(problem, share, C):
    X, y, _ = problem
    setting = {"penalty": "elasticnet", "l1_ratio": share, "C": C}
    answer = swept("lr", problem, Subsets.prefixes([X.shape[1]]), [setting], explain=True)
    assert np.isfinite(answer.scores).all()
    slopes, offset = answer.weights[0, :-1], answer.weights[0, -1]
    errors = C * row_weights(y, "balanced") * (expit(X @ slopes + offset) - y)
    centred = X - X.mean(axis=0)
    gradient = errors @ centred + (1 - share) * slopes
    excess = np.where(slopes, np.abs(gradient + share * np.sign(slopes)), np.abs(gradient) - share)
    assert abs(errors.sum()) < 1e-5 * np.abs(errors).sum() + 1e-12
    assert (excess < 1e-5 * (np.abs(errors) @ np.abs(centred)) + 1e-6).all()
