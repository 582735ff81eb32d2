"""How a study's steps join the recommended ones, find their reference, or are refused."""

import numpy as np
import pytest

from benchmarks.bench_nulls import QUICK, run
from cortexlearn import InputError, Preprocessor, run_study
from cortexlearn.study.defaults import sections_in_effect
from cortexlearn.study.settings import parse_study
from cortexlearn.testing import simulated_frames
from studies import make_study, make_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # these groups are meant to differ


@pytest.mark.parametrize(
    ("own", "more", "steps"),
    [
        ({"combat": {}}, {}, "combat asymmetry magnitude robust"),
        (
            {"combat": {}, "clip": {"use": "robust"}, "x": {}},
            {},
            "combat asymmetry magnitude clip x",
        ),
        ({"asymmetry": {}, "combat": {}}, {}, "asymmetry combat magnitude robust"),
        ({"combat": {}}, {"recommended_steps": False}, "combat"),
        ({"combat": {}}, {"classifiers": {"nb": {}}}, "combat"),
        ({}, {}, ""),
    ],
)
def test_a_studys_steps_join_the_recommended_ones(own, more, steps):
    study = parse_study({"data": {}, "preprocess": own, **more})
    assert list(sections_in_effect(study, "classifiers").preprocess) == steps.split()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"headsize": {}}, "no 'eTIV'"),
        ({"asymmetry": {}}, "lack"),
        ({"combat": {"site": "site"}}, "lack"),
    ],
)
def test_a_step_that_changes_nothing_is_refused(step, cause):
    with pytest.raises(InputError, match=f"can change nothing.*{cause}"):
        run_study(make_study(preprocess=step), features=make_table().assign(site="one"))


@pytest.mark.parametrize(
    "step", [{"deviation": {}}, {"confounds": {"columns": "age", "reference": "control"}}]
)
def test_a_younger_reference_makes_no_signal_out_of_noise(step):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    areas = [
        run(
            rng.normal(size=(80, 100)),
            y,
            {"age": rng.normal(30 + 20 * y, 6)},
            preprocess=step,
            classifiers={"lr": {"penalty": "l2", "C": 1.0}},
        ).headline["auc"][0]
        for _ in range(5)
    ]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_a_reference_outside_the_contrast_reaches_only_the_steps_that_name_it():
    seen = {}

    class Spy:
        def __init__(self, reference: str = ""):
            self.required_groups = [reference] if reference else []

        def fit(self, X, y, groups):
            seen.setdefault(bool(self.required_groups), set()).add(np.sum(groups == "control"))
            return self

        def transform(self, X):
            return X

    steps = {"named": {"use": "spy", "reference": "control"}, "spy": {}}
    results = run_study(
        make_study(preprocess=steps, contrasts={"side": ["left", "right"]}),
        features=make_table(rows=60, groups=("control", "left", "right")),
        plugins=[Preprocessor("spy", Spy)],
        jobs=1,
    )
    assert seen == {True: {20}, False: {0}} and results.headline["n"].item() == 40


def test_an_asymmetry_is_credited_to_the_side_that_differs():
    features, people, _ = simulated_frames(effect=0)
    column = "lh_insula_thickness"
    features[column] -= 3 * features[column].std() * (people["group"] == "patient")
    results = run_study({"validation": QUICK}, features=features, participants=people, jobs=1)
    table = results.importance.query("selector == 'auto'").set_index("feature")
    assert table["left_share"]["insula_thickness_asymmetry"] > 0.9
    regions = results.tables["importance_by_region"].query(
        "selector == 'auto' and region == 'insula'"
    )
    sums = regions.set_index("hemisphere")["abs_pattern"]
    assert set(sums.index) == {"lh", "rh"} and sums["lh"] > 2 * sums["rh"]
