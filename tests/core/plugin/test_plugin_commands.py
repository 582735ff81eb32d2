"""`cortex plugins`, and a lab's plugins on their way through a study."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from cortexlearn import InputError
from cortexlearn.cli.app import app
from cortexlearn.scaffold import Kind, write_package
from cortexlearn.testing import simulated_frames
from plugin_sites import FISHER, cortex, install

CLASSES = """
from dataclasses import dataclass
import numpy as np
from cortexlearn import Classifier, Preprocessor, hookimpl

@dataclass
class Centre:
    gain: float = 1.0
    def fit(self, X, y):
        self.mean_ = X.mean(0)
        return self
    def transform(self, X):
        return (X - self.mean_) * self.gain

class Nearest:
    def __init__(self, sign=1):
        self.sign = sign
    def fit(self, X, y):
        self.means_ = np.array([X[y == c].mean(0) for c in np.unique(y)])
        return self
    def decision_function(self, X):
        return -self.sign * ((X[:, None] - self.means_) ** 2).sum(-1)
    def predict(self, X):
        return self.decision_function(X).argmax(1)

@hookimpl
def cortex_preprocessors():
    return [Preprocessor("centre", Centre)]

@hookimpl
def cortex_classifiers():
    return [Classifier("nearest", Nearest, grid={"sign": [-1, 1]})]
"""
STUDY = """
[data]
sources = ["features.csv"]
participants = "participants.csv"
[preprocess.centre]
gain = 2
[selectors.fisher]
[classifiers.nearest]
[validation]
outer = { folds = 3, repeats = 1 }
sizes = [4]
"""


@pytest.fixture
def site(tmp_path):
    install(tmp_path / "site", "mylab", FISHER)
    install(tmp_path / "site", "broken", "import no_such_library")
    return tmp_path / "site"


def invoke(*arguments):
    return CliRunner().invoke(app, ["plugins", *map(str, arguments)])


def test_a_plugin_beside_a_broken_one_is_listed_and_passes(site):
    listed = json.loads(cortex("plugins", "--json", site=site).stdout)
    fisher = {"kind": "selector", "name": "fisher", "distribution": "mylab", "version": "1.2"}
    assert fisher | {"summary": "Fisher score"} in listed["components"]
    assert [failure["distribution"] for failure in listed["failures"]] == ["broken"]
    assert "no_such_library" in cortex("plugins", site=site).stdout
    assert cortex("plugins", "check", "fisher", site=site).returncode == 0
    assert "no_such_library" in cortex("plugins", "show", "broken", site=site).stderr


def test_installed_and_file_plugins_run_on_workers_and_predict(site, tmp_path):
    features, participants, _ = simulated_frames()
    features.filter(regex="subject|_thickness$").to_csv(tmp_path / "features.csv", index=False)
    participants.to_csv(tmp_path / "participants.csv", index=False)
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "lab.py").write_text(CLASSES)
    for command in (
        "run study.toml --out out --jobs 2 --no-report --plugin lab.py",
        "predict out features.csv --out new.csv --plugin lab.py",
    ):
        done = cortex(*command.split(), site=site, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "out/summary.csv")["auc"].item() > 0.85
    assert (pd.read_csv(tmp_path / "new.csv")["predicted"] == participants["group"]).mean() > 0.8
    components = json.loads((tmp_path / "out/run.json").read_text())["components"]
    origins = {c["name"]: (c["distribution"], c["version"]) for c in components}
    assert origins["fisher"] == ("mylab", "1.2")
    assert origins["nearest"][0] == "lab"


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["plugins", "--json"]])
def test_start_up_imports_no_numerical_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cortexlearn", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "pandas", "sklearn", "numba", "matplotlib"})


def test_show_gives_options_grid_and_origin():
    shown = invoke("show", "svm").stdout
    assert all(part in shown for part in ("cortexlearn:svm", "class_weight", "[0.001, 0.01"))
    assert "Did you mean 'svm-rfe'" in str(invoke("show", "svmrfe").exception)


def test_check_of_a_file_names_the_rule_and_the_mend(tmp_path):
    file = tmp_path / "lab.py"
    file.write_text(FISHER)
    assert invoke("--plugin", file, "check").stdout.startswith("ok      selector lab:fisher")
    assert "From lab" in invoke("show", "fisher", "--plugin", file).stdout
    file.write_text(FISHER.replace("return (a.mean", "return -(a.mean"))
    checked = invoke("check", "--plugin", file)
    assert checked.exit_code == 1
    assert "planted-feature failed" in checked.stdout
    assert "Higher must be better" in checked.stdout


@pytest.mark.parametrize("kind", Kind)
def test_a_new_package_passes_its_own_tests(tmp_path, kind):
    assert invoke("new", tmp_path / "My-Lab", "--kind", kind).exit_code == 0
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path / "My-Lab", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "2 passed" in done.stdout


@pytest.mark.parametrize("name", ["mine", "2fast", "a b", "class", "json", "ttest"])
def test_new_writes_nothing_under_a_name_that_is_taken_or_unusable(tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("my notes")
    with pytest.raises(InputError):
        write_package(tmp_path / name, Kind.SELECTOR)
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "README.md"]
    assert (tmp_path / "mine/README.md").read_text() == "my notes"


def test_the_shell_completes_commands(monkeypatch):
    words = {
        "_CORTEX_COMPLETE": "complete_bash",
        "COMP_WORDS": "cortex plugins ch",
        "COMP_CWORD": "2",
    }
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    assert cortex().stdout.split() == ["check"]
