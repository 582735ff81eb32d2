import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from cortexlearn import Subsets
from cortexlearn_plugins.kernels import svm_dual, svm_paths, svm_tall
from cortexlearn_plugins.kernels.svm_kernels import LINEAR, Kernel
from cortexlearn_plugins.kernels.svm_primal import solve_primal
from cortexlearn_plugins.kernels.svm_problems import pair_problems
from problems import QUIRKS, forms, make_problem, problems, sklearn_scores, some_subsets, swept

weightings = st.sampled_from(["balanced", "none"])
COSTS = [10.0, 0.01, 1.0]


def reference(weighting, **params):
    return SVC(tol=1e-9, class_weight=None if weighting == "none" else weighting, **params)


def with_labels(X, signs):
    return np.column_stack([X, np.ones(len(X))]) * signs[:, None]


def intercept_of(duals):
    return svm_dual.intercept(duals.residual[0], duals.y[0], duals.cap[0], duals.beta[0])


def hinge_objective(X, y, caps, weights):
    margins = (2 * y - 1) * (X @ weights[:-1] + weights[-1])
    return weights[:-1] @ weights[:-1] / 2 + caps @ np.maximum(0, 1 - margins)


@given(
    problems(classes=[2]), forms, st.sampled_from(["linear", "rbf", "poly"]), weightings, st.data()
)
def test_sweep_equals_converged_libsvm(problem, form, kernel, weighting, data):
    gamma = data.draw(st.sampled_from(["scale", "auto", 0.05]))
    subsets = some_subsets(problem[0].shape[1], form)
    settings = [{"kernel": kernel, "C": C, "gamma": gamma} for C in COSTS]
    full = [setting | {"class_weight": weighting} for setting in settings]
    scores = swept("svm", problem, subsets, full).scores
    for row, columns in zip(scores, subsets, strict=True):
        for found, setting in zip(row, settings, strict=True):
            model = reference(weighting, **setting)
            expected = sklearn_scores(model, problem, columns)
            alphas = np.abs(model.dual_coef_[0])
            caps = setting["C"] * model.class_weight_[problem[1][model.support_]]
            if not ((alphas > 1e-7 * caps) & (alphas < caps * (1 - 1e-7))).any():
                found = found + (expected - found).mean()  # any intercept in a range is optimal
            # libsvm keeps its kernel in single precision.
            np.testing.assert_allclose(found, expected, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("spread", [1.0, 1.5])
def test_gammas_share_a_fit_only_where_they_are_equal(spread):
    X, y, X_test = make_problem(0)
    problem = (spread * (X - X.mean(axis=0)) / X.std(axis=0), y, X_test)
    settings = [{"C": C, "gamma": gamma} for C in (10.0, 1.0) for gamma in ("scale", "auto", 0.25)]
    subsets = Subsets.prefixes([4, 12])
    scores = swept("svm", problem, subsets, settings).scores
    assert np.array_equal(scores[:, 0], scores[:, 1]) == (spread == 1)
    for row, columns in zip(scores, subsets, strict=True):
        expected = [sklearn_scores(reference("balanced", **s), problem, columns) for s in settings]
        np.testing.assert_allclose(row, expected, atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_several_classes_vote_as_in_libsvm(kernel):
    problem = make_problem(3, rows=60, classes=4)
    subsets = Subsets.prefixes([3, 4, 12])
    scores = swept("svm", problem, subsets, [{"kernel": kernel}]).scores[:, 0]
    for found, columns in zip(scores, subsets, strict=True):
        expected = sklearn_scores(reference("balanced", kernel=kernel), problem, columns)
        np.testing.assert_allclose(found, expected, atol=1e-3)


@given(problems(QUIRKS, classes=[2]), st.sampled_from([1e-3, 1.0, 100.0]), weightings)
def test_dual_meets_the_optimality_conditions_or_says_so(problem, C, weighting):
    X, y, _ = problem
    X = X - X.mean(axis=0)
    (signs,), (caps,) = pair_problems(y, weighting)
    K, caps = X @ X.T, C * caps
    duals = svm_dual.start(signs[None], caps[None], 0)
    if not svm_paths.solve_one(K, duals):
        assert K.max() * C > 1e7  # only where rounding leaves no way to tell
        return
    beta, bias = duals.beta[0], intercept_of(duals)
    alpha, margins = beta * signs, signs * (K @ beta + bias)
    assert abs(beta.sum()) < 1e-9 * C
    assert (alpha >= 0).all() and (alpha <= caps).all()
    assert (margins[alpha < caps * (1 - 1e-9)] > 1 - 1e-4).all()
    assert (margins[alpha > 1e-9 * alpha.max()] < 1 + 1e-4).all()


@given(problems(QUIRKS, classes=[2]), st.sampled_from([1e-3, 1.0, 100.0]), weightings)
def test_linear_fit_has_no_duality_gap_at_any_scale(problem, C, weighting):
    X, y, X_test = problem
    setting = {"kernel": "linear", "C": C, "class_weight": weighting}
    answer = swept("svm", problem, Subsets.prefixes([X.shape[1]]), [setting], explain=True)
    (weights,) = answer.weights
    np.testing.assert_allclose(answer.scores[0, 0], X_test @ weights[:-1] + weights[-1], atol=1e-4)
    (signs,), (caps,) = pair_problems(y, weighting)
    centred, alpha, primal = X - X.mean(axis=0), np.zeros(len(y)), np.zeros(X.shape[1] + 1)
    assert solve_primal(with_labels(centred, signs), C * caps, primal, alpha)
    assert abs(alpha @ signs) < 1e-5 * alpha.sum()
    lower_bound = alpha.sum() - primal[:-1] @ primal[:-1] / 2
    for rows, found in [(X, weights), (centred, primal)]:
        objective = hinge_objective(rows, y, C * caps, found)
        assert objective == pytest.approx(lower_bound, rel=1e-4, abs=1e-5 * C)


@pytest.mark.parametrize("classes", [2, 3])
def test_many_rows_need_no_gram_matrix_for_the_same_answer(classes, monkeypatch):
    monkeypatch.setattr(svm_paths, "sweep", None)
    problem = make_problem(0, rows=1100, columns=10, classes=classes)
    subsets = Subsets.prefixes([2, 10])
    settings = [{"kernel": "linear", "C": C} for C in (0.01, 1.0)]
    scores = swept("svm", problem, subsets, settings).scores
    for row, columns in zip(scores, subsets, strict=True):
        for found, setting in zip(row, settings, strict=True):
            expected = sklearn_scores(reference("balanced", **setting), problem, columns)
            np.testing.assert_allclose(found, expected, atol=1e-3)


def test_sigmoid_finds_libsvms_local_optimum_nearly_always():
    settings = [{"kernel": "sigmoid", "C": C, "gamma": g} for C in COSTS for g in ("scale", 0.001)]
    subsets, same = Subsets.prefixes([1, 3, 12]), []
    for seed in range(6):
        problem = make_problem(seed, rows=50)
        scores = swept("svm", problem, subsets, settings).scores
        for row, columns in zip(scores, subsets, strict=True):
            for found, setting in zip(row, settings, strict=True):
                expected = sklearn_scores(reference("balanced", **setting), problem, columns)
                same.append(np.ptp(found - expected) < 1e-3)
    assert np.mean(same) > 0.97  # rounding can send the two down different paths


@given(problems(classes=[2], columns=[70]), weightings)
def test_the_dual_alone_answers_every_prefix_of_a_scaled_table(problem, weighting):
    X, y, X_test = problem
    signs, caps = pair_problems(y, weighting)
    costs = np.array([0.001, 0.01, 0.1, 1, 10])
    columns, subsets = np.vstack([X, X_test]).T.copy(), Subsets.prefixes(range(1, 71))
    warm = (signs.repeat(5, 0), caps * costs[:, None], costs > 0.001)
    linear = Kernel(LINEAR, np.empty(0))
    scores, _ = svm_paths.sweep(columns, subsets, *warm, linear)
    assert np.isfinite(scores).all()


def test_the_primal_converges_on_unscaled_columns_from_a_smaller_cost():
    for seed in range(150):
        rows, columns = np.random.default_rng(seed).integers([12, 1], [120, 30])
        X, y, _ = make_problem(seed, rows, columns, quirk="unscaled")
        signs, caps = pair_problems(y, "balanced" if seed % 2 else "none")
        signed = with_labels(X - X.mean(axis=0), signs[0])
        weights, alpha = np.zeros(columns + 1), np.zeros(rows)
        assert solve_primal(signed, caps[0], weights, alpha)
        assert solve_primal(signed, 100 * caps[0], weights, 100 * alpha)


def test_rows_near_the_margin_give_the_whole_duals_answer(monkeypatch):
    monkeypatch.setattr(svm_tall, "solve_primal", None)
    X, y, _ = make_problem(0, rows=2000, columns=30)
    signs, caps = pair_problems(y, "balanced")
    duals, weights = svm_dual.start(signs, caps, 0), np.zeros(31)
    assert svm_paths.solve_one(X @ X.T, duals)
    assert svm_tall.TallProblem(X, signs[0], caps[0] > 0).solve(caps[0], weights, np.zeros(2000))
    np.testing.assert_allclose(weights, [*(duals.beta[0] @ X), intercept_of(duals)], atol=1e-7)


@given(
    st.integers(0, 10_000),
    st.sampled_from([1, 3, 25]),
    st.sampled_from(QUIRKS),
    st.booleans(),
    weightings,
)
def test_tall_fits_have_no_duality_gap(seed, columns, quirk, noise, weighting):
    X, y, _ = make_problem(seed, 1500, columns, quirk=quirk)
    # Unweighted noise is best answered by the larger class alone, with all of it on the margin.
    y = (np.random.default_rng(seed).random(1500) < 0.3).astype(int) if noise else y
    X, ((signs,), (caps,)) = X - X.mean(axis=0), pair_problems(y, weighting)
    problem = svm_tall.TallProblem(X, signs, caps > 0)
    weights, alpha = np.zeros(columns + 1), np.zeros(1500)
    for C in (1e-3, 1.0, 100.0):
        assert problem.solve(C * caps, weights, alpha)
        assert abs(alpha @ signs) < 1e-5 * alpha.sum()
        assert (alpha >= 0).all() and (alpha <= C * caps).all()
        size = (alpha @ np.abs(X)).max()
        np.testing.assert_allclose(weights[:-1], alpha * signs @ X, atol=1e-5 * size)
        lower_bound = alpha.sum() - weights[:-1] @ weights[:-1] / 2
        assert hinge_objective(X, y, C * caps, weights) == pytest.approx(lower_bound, rel=1e-5)
