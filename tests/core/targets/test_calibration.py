import numpy as np
from sklearn.calibration import _sigmoid_calibration

from cortexlearn.targets.classes.calibration import fit_platt, per_class, probabilities, standardise

random = np.random.default_rng(0)
Y = (random.random(200) < 0.3).astype(int)
SCORES = 40 * (Y + random.normal(size=200))


def test_two_classes_equal_platt_scaling():
    slope, offset = _sigmoid_calibration(SCORES, Y)
    found = probabilities(fit_platt(SCORES, Y), SCORES)[:, 1]
    np.testing.assert_allclose(found, 1 / (1 + np.exp(slope * SCORES + offset)), atol=1e-4)


def test_scores_with_no_skill_give_the_prevalence_and_never_turn_round():
    found = probabilities(fit_platt(-SCORES, Y), np.array([-50.0, 50]))[:, 1]
    np.testing.assert_allclose(found, Y.mean(), atol=0.01)
    assert found[0] < found[1]


def test_three_classes_recover_their_true_probabilities():
    logits = random.normal(size=(5000, 3))
    truth = np.exp(2 * logits + [0, 1, -1])
    truth /= truth.sum(axis=1, keepdims=True)
    y = (random.random((5000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    np.testing.assert_allclose(probabilities(fit_platt(logits, y), logits), truth, atol=0.05)


def test_standard_scores_do_not_depend_on_a_models_offset_or_scale():
    plain, moved = per_class(SCORES), per_class(SCORES / 1000 - 1)
    np.testing.assert_allclose(
        standardise(plain, Y, plain), standardise(moved, Y, moved), atol=1e-9
    )
