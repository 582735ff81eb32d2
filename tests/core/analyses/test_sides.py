"""`side` and `mirror`, on simulated brains that are strongly asymmetric when healthy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn import REGIONS, InputError, Selector, describe_column
from cortexlearn.dataset.sides import HemispherePairs, HemisphereScale, assign_sides
from studies import run

NAMES = [f"{side}_{region}_thickness" for side in ("lh", "rh") for region in REGIONS["aparc"][:12]]
FOLDS = {"validation": {"outer": {"folds": 4, "repeats": 1}, "inner": 3}}
MIRROR = {"data": {"mirror": [["left", "right"]]}, "contrasts": {"left": ["left", "control"]}}


def brains(sizes, effect, seed=0):
    """Groups left and right have a thinner first region on their side."""
    random = np.random.default_rng(seed)
    group = np.repeat(["left", "right", "control"], sizes)
    X = random.normal(size=(len(group), 24)) * np.repeat([0.1, 0.15], 12) + np.repeat(
        [2.8, 2.4], 12
    )
    X[:, 0] -= 0.1 * effect * (group == "left")
    X[:, 12] -= 0.15 * effect * (group == "right")
    ids = [f"s{row:03}" for row in range(len(group))]
    side = pd.Series(group).where(group != "control")
    people = pd.DataFrame({"subject": ids, "group": group, "onset_side": side})
    return pd.DataFrame(X, columns=NAMES).assign(subject=ids), people


def with_side(features, people):
    study = FOLDS | {"data": {"side": "onset_side"}}
    return run(
        features,
        study | {"contrasts": {"ill": [["left", "right"], "control"]}},
        participants=people,
    )


@given(st.integers(0, 1000))
def test_mirroring_keeps_each_hemispheres_scale_and_undoes_itself(seed):
    X = brains((0, 0, 30), 0, seed)[0][NAMES].to_numpy()
    scale = HemisphereScale.fit(X, HemispherePairs.of([describe_column(name) for name in NAMES]))
    mirrored = scale.mirrored(X)
    np.testing.assert_allclose([mirrored.mean(0), mirrored.std(0)], [X.mean(0), X.std(0)])
    np.testing.assert_allclose(scale.mirrored(mirrored), X)
    assert np.corrcoef(mirrored[:, 0], X[:, 12])[0, 1] == pytest.approx(1)


def test_people_with_no_side_are_flipped_in_the_same_proportion():
    sides = pd.Series(["rh"] * 16 + ["lh"] * 4 + [None] * 60)
    person = np.r_[np.arange(20), 20 + np.arange(60) // 2]
    right = assign_sides(sides, person, np.arange(80), 0)
    assert right[:16].all() and not right[16:20].any() and right[20:].sum() == 48
    assert (right[20::2] == right[21::2]).all()


def test_side_finds_the_ipsilateral_region():
    results = with_side(*brains((30, 30, 60), 2.5))
    assert results.headline["auc"][0] > 0.88
    top = results.importance.query("selector == 'auto' and rank == 1").iloc[0]
    assert (top["feature"], top["hemisphere"]) == ("ipsi_bankssts_thickness", "ipsi")


def test_healthy_people_with_made_up_sides_score_chance():
    areas = [with_side(*brains((4, 36, 40), 0, seed)).headline["auc"][0] for seed in range(12)]
    assert abs(np.mean(areas) - 0.5) < 0.06


def test_mirror_lets_right_patients_teach_about_left_ones():
    def area(study, seed):
        features, people = brains((12, 80, 60), 1.2, seed)
        return run(features, FOLDS | study, participants=people).headline["auc"][0]

    gains = [area(MIRROR, seed) - area(MIRROR | {"data": {}}, seed) for seed in range(6)]
    assert np.mean(gains) > 0.04


def test_mirror_scores_chance_on_noise_and_under_permutation():
    areas = []
    for seed in range(12):
        features, people = brains((20, 40, 40), 0, seed)
        areas.append(run(features, FOLDS | MIRROR, participants=people).headline["auc"][0])
    features, people = brains((20, 40, 40), 3)
    study = MIRROR | {"validation": FOLDS["validation"] | {"permutations": 12}}
    permuted = run(features, study, participants=people).record.frames["permutations"]["auc"]
    assert abs(np.mean(areas) - 0.5) < 0.07 and abs(permuted.mean() - 0.5) < 0.07


def test_a_held_out_person_is_never_borrowed():
    features, people = brains((12, 12, 12), 0)
    people["family"] = np.tile(np.arange(1, 13), 3)  # each has a member in every group
    features["tag_1"] = people["family"] - 1 + np.random.default_rng(0).random(36) / 2
    seen = []

    def spy(X, y, feature_names):
        seen.append(np.bincount(X[:, feature_names.index("tag_1")].astype(int), minlength=12))
        return np.zeros(X.shape[1])

    study = MIRROR | FOLDS | {"preprocess": {}, "selectors": {"spy": {}}, "classifiers": {"nb": {}}}
    study |= {"feature_sets": {"all": ["thickness", "tag_1"]}}
    study["data"] = MIRROR["data"] | {"person": "family"}
    run(features, study, participants=people, plugins=[Selector("spy", spy)])
    # A family in training gives its left patient, its right one mirrored, and its control twice.
    assert len(seen) == 16 and all(set(counts) == {0, 4} for counts in seen)


def test_side_needs_both_hemispheres():
    features, people = brains((20, 20, 20), 0)
    with pytest.raises(InputError, match="same regions in both hemispheres"):
        with_side(features.filter(regex="^lh|subject"), people)
