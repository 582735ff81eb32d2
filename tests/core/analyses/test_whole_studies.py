"""Statistics and covariate steps, as the engine runs them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from benchmarks import bench_confounds as bench
from benchmarks.bench_libraries import STUDY
from cortexlearn import InputError


def test_a_plain_study_imports_no_slow_library():
    code = f"{STUDY}\nimport sys\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded and not {"sklearn", "scipy.stats", "statsmodels"} & set(loaded)


def test_a_label_that_acts_through_age_is_at_chance_once_age_is_removed():
    scores = pd.DataFrame(map(bench.age_alone, range(4))).mean()
    assert scores["as it stands"] > 0.7 and scores["age alone"] > 0.75
    assert scores["age removed"] == pytest.approx(0.5, abs=0.05)


def test_repeat_scans_do_not_raise_the_score():
    scores = pd.DataFrame(map(bench.repeat_scans, range(4))).mean()
    assert scores["found by likeness"] < 0.6 and scores["with person"] < 0.6


def test_a_real_effect_beats_every_permutation():
    group = np.tile(["a", "b"], 20)
    X = np.random.default_rng(0).normal(size=(40, 3)) + 2 * (group == "a")[:, None]
    validation = {**bench.QUICK["validation"], "permutations": 9}
    summary = bench.run_simulated(X, {"group": group}, validation=validation).summary
    assert summary[["p_value", "p_corrected"]].to_numpy().tolist() == [[0.1, 0.1]]


def test_the_label_cannot_be_kept_by_combat():
    people = {"group": np.tile(["a", "b"], 20), "site": np.repeat(["x", "y"], 20)}
    X = np.random.default_rng(0).normal(size=(40, 3))
    with pytest.raises(InputError, match="is the label"):
        bench.run_simulated(X, people, preprocess={"combat": {"site": "site", "keep": "group"}})


def test_the_hippocampus_of_the_resected_side_leads_the_subcortical_table(shared):
    found = bench.against_enigma(shared)
    assert found["leader"].tolist() == ["Left-Hippocampus", "Right-Hippocampus"]
    assert (found.filter(like="r ", axis=1) > 0.5).all().all()


def test_combat_hides_abides_sites_from_a_linear_model(shared):
    X, people = bench.abide(shared)
    site = people["SITE_ID"].to_numpy(str)
    before, after = bench.site_scores(X, site, LogisticRegression(C=0.1, tol=1e-2))
    assert before > 0.6 and after < 0.1
