import json
import re
import sys

import pandas as pd
import pytest

from cortexlearn import InputError, load_results
from cortexlearn.simulate.frames import PLANTED
from studies import assert_same_results, cortex, make_study, make_table, run, write_study

KEYS = ["contrast", "feature_set", "selector", "classifier", "protocol"]


def test_the_demo_finds_the_planted_features_and_writes_every_file(tmp_path):
    done = cortex("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Headline (auto" in done.stdout and "optimistic" in done.stdout
    assert "Fitting:" in done.stderr and "\x1b" not in done.stdout + done.stderr
    importance = pd.read_parquet(tmp_path / "importance.parquet")
    assert set(importance.query("selector == 'auto' and rank <= 5")["feature"]) == set(PLANTED)
    assert {*KEYS, "feature", "rank", "frequency", "weight"} <= set(importance)
    held_out = {"repeat", "fold", "subject", "truth", "predicted", "score", "n_features"}
    assert {*KEYS, *held_out} <= set(pd.read_parquet(tmp_path / "predictions.parquet"))
    metrics = ["accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc"]
    bounds = {name + end for name in metrics for end in ("", "_low", "_high")}
    assert {*KEYS, *bounds, "n", "p_value"} <= set(pd.read_csv(tmp_path / "summary.csv"))
    assert all(any((tmp_path / name).iterdir()) for name in ("figures", "tables", "models"))
    page = (tmp_path / "report.html").read_bytes()
    (tmp_path / "report.html").unlink()
    assert cortex("report", tmp_path).returncode == 0
    assert (tmp_path / "report.html").read_bytes() == page
    assert b"recursive elimination with a linear support vector machine" in page
    assert b"peaks in the left superior temporal" in page and b"source: simulated" in page
    run(make_table(), make_study(), tmp_path, overwrite=True)
    assert not [*tmp_path.glob("figures/*"), *tmp_path.glob("**/report*")]


def test_check_prints_the_plan_and_fits_nothing(tmp_path):
    (tmp_path / "lab.py").write_text(
        "from cortexlearn import Selector, hookimpl\n"
        "@hookimpl\n"
        "def cortex_selectors(): return [Selector('broken', lambda X, y: 1 // 0)]\n"
    )
    study = write_study(tmp_path, make_table(), make_study(selectors={"broken": {}}))
    done = cortex("check", study, "--plugin", tmp_path / "lab.py")
    assert done.returncode == 0, done.stderr
    for line in ("patient (24) against control (24)", "all (10 features)", "about 120", "second"):
        assert line in done.stdout
    done = cortex("run", study, "--out", tmp_path / "out", "--plugin", tmp_path / "lab.py")
    assert done.returncode == 1 and "selector 'broken'" in done.stderr
    assert "Traceback" not in done.stderr


def test_bad_input_exits_2_with_one_message_and_leaves_nothing(tmp_path):
    study = write_study(tmp_path, make_table(), make_study(selectors={"t-test": {}}))
    done = cortex("run", study, "--out", tmp_path / "out")
    assert done.returncode == 2 and not done.stdout and not (tmp_path / "out").exists()
    assert re.fullmatch(r"Error: .*study.toml, \[selectors.t-test\]: .*'ttest'\?\n", done.stderr)


def test_a_fast_study_loads_no_heavy_library_that_it_does_not_use(tmp_path):
    import subprocess

    study = write_study(tmp_path, make_table(), make_study(selectors={"svm-rfe": {}}))
    words = ["-X", "importtime", "-m", "cortexlearn", "run", study, "--no-report", "--out", "out"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, cwd=tmp_path)
    loaded = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    assert "numba" in loaded and not loaded & {"sklearn", "scipy.stats", "matplotlib", "nibabel"}


def test_stored_results_open_whole_and_a_later_format_is_refused(tmp_path):
    study = make_study({"audit": True, "permutations": 2}, contrasts={"=1": ["patient", "control"]})
    results, stored = run(make_table(), study, tmp_path), load_results(tmp_path)
    assert_same_results(results, stored)
    assert stored.run == results.run
    pd.testing.assert_frame_equal(stored.summary, results.summary, check_dtype=False)
    (tmp_path / "folds.parquet").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"folds\.parquet.*damaged"):
        load_results(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        load_results(tmp_path)
