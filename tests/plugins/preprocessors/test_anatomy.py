import dataclasses

import numpy as np
import pytest

from cortexlearn import Feature
from cortexlearn_plugins.preprocessors.anatomy import Asymmetry, GlobalMean, HeadSize
from cortexlearn_plugins.preprocessors.magnitude import Magnitude
from made_records import FEATURES

rng = np.random.default_rng(0)
SIZE = rng.normal(1.5e6, 1.5e5, 50)
X = rng.uniform(2, 3, (50, len(FEATURES))) * SIZE[:, None] / 1e6
AREA, THICKNESS, HIPPOCAMPUS = [0, 2, 4, 6], [1, 3, 5, 7], 8


def head_size(method, sizes=SIZE):
    step = HeadSize(method).fit(X, features=FEATURES, covariates={"eTIV": SIZE})
    return step.transform(X, {"eTIV": sizes})


def test_head_size_is_regressed_out_of_areas_and_volumes_only():
    out = head_size("residual")
    for column in (*AREA, HIPPOCAMPUS):
        slope = np.polyfit(SIZE, X[:, column], 1)[0]
        assert out[:, column] == pytest.approx(X[:, column] - slope * (SIZE - SIZE.mean()))
    assert (out[:, THICKNESS] == X[:, THICKNESS]).all()


def test_head_size_in_proportion_follows_each_measures_dimension():
    ratio = head_size("ratio", np.full(50, 8 * SIZE.mean())) / X
    assert ratio[0, [0, 1, HIPPOCAMPUS]] == pytest.approx([1 / 4, 1, 1 / 8])


@pytest.mark.parametrize("method", ["residual", "ratio"])
def test_an_unknown_head_size_counts_as_the_mean(method):
    assert (head_size(method, np.tile([np.nan, 0], 25)) == X).all()
    step = HeadSize(method).fit(X, features=FEATURES, covariates={})
    assert (step.transform(X, {}) == X).all()


def test_global_mean_divides_within_each_measure():
    out = GlobalMean().fit(X, features=FEATURES).transform(X)
    for kin in (AREA, THICKNESS):
        expected = X[:, kin] / X[:, kin].mean(axis=1, keepdims=True) * X[:, kin].mean()
        assert out[:, kin] == pytest.approx(expected)
    assert (out[:, 8:] == X[:, 8:]).all()


def test_asymmetry_adds_an_index_with_its_anatomy():
    step = Asymmetry().fit(X, features=FEATURES)
    out, left, right = step.transform(X), X[:, :4], X[:, 4:8]
    assert (out[:, :10] == X).all()
    assert out[:, 10:] == pytest.approx(2 * (left - right) / (left + right))
    assert step.features_out_[10] == Feature(
        "cuneus_area_asymmetry", "region", None, "cuneus", "aparc", "area", derived="asymmetry"
    )


def test_replacing_keeps_what_has_no_twin():
    step = Asymmetry(replace=True).fit(X, features=FEATURES)
    assert [feature.name for feature in step.features_out_[:2]] == ["Left-Hippocampus", "eTIV"]
    assert step.transform(X).shape == (50, 6)
    assert (
        Asymmetry(replace=True).fit(X[:, :4], features=FEATURES[:4]).features_out_ == FEATURES[:4]
    )


def test_two_atlases_are_paired_apart_under_different_names():
    other = [dataclasses.replace(f, name=f"{f.name}_dkt", atlas="dkt") for f in FEATURES[:8]]
    step = Asymmetry().fit(np.hstack([X, X[:, :8]]), features=FEATURES + other)
    assert len({feature.name for feature in step.features_out_}) == 18 + 8


def test_centred_features_are_subtracted_and_never_divided():
    Z = X - X.mean(axis=0)
    asymmetry = Asymmetry().fit(Z, features=FEATURES).transform(Z)[:, 10:]
    assert asymmetry == pytest.approx(Z[:, :4] - Z[:, 4:8])
    relative = GlobalMean().fit(Z, features=FEATURES).transform(Z)[:, AREA]
    assert relative == pytest.approx(Z[:, AREA] - Z[:, AREA].mean(axis=1, keepdims=True))


def test_magnitude_adds_each_asymmetrys_distance_from_its_training_median():
    asymmetry = Asymmetry().fit(X, features=FEATURES)
    made, features = asymmetry.transform(X), asymmetry.features_out_
    step = Magnitude().fit(made[:30], features=features)
    indices, added = made[:, len(FEATURES) :], step.transform(made)[:, len(features) :]
    assert added == pytest.approx(np.abs(indices - np.median(indices[:30], axis=0)))
    assert {f.derived for f in step.features_out_[len(features) :]} == {"absolute asymmetry"}
    assert Magnitude().fit(X, features=FEATURES).transform(X).shape == X.shape
