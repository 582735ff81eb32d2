"""Installs into empty environments outside the checkout, as a user would make them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
from zipfile import ZipFile

import pandas as pd
import pytest
from packaging.requirements import Requirement

from cortexlearn.scaffold import Kind
from cortexlearn.testing import simulated_frames
from manual import ROOT, blocks

pytestmark = pytest.mark.slow


def shell(script, folder):
    """Run a script that sees nothing of the environment that the tests run in."""
    hidden = ("PYTHON", "PYTEST", "VIRTUAL_ENV", "NUMBA")
    environment = {name: text for name, text in os.environ.items() if not name.startswith(hidden)}
    environment["PATH"] = f"{sys.base_prefix}/bin:{os.defpath}"
    command = ["bash", "-exc", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements):
    """Gives a function that runs scripts in the new environment."""
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)

    def inside(script):
        return shell(f". env/bin/activate\n{script}", folder)

    inside(f"pip install --quiet --no-compile {shlex.join(map(str, requirements))}")
    return inside


def assert_demo_ran(out):
    assert pd.read_csv(out / "summary.csv").query("headline")["auc"].item() > 0.85
    assert "<svg" in (out / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def test_archives_hold_the_packages_and_no_strays(built):
    with ZipFile(built["wheel"]) as wheel, tarfile.open(built["sdist"]) as sdist:
        names = wheel.namelist()
        strays = [n for n in names + sdist.getnames() if n.endswith((".nbi", ".pyc", ".parquet"))]
    assert [name for name in strays if "/tests/stored/" not in name] == []  # simulated
    for package in ("cortexlearn", "cortexlearn_plugins", "cortexlearn_registry"):
        assert f"{package}/py.typed" in names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


@pytest.mark.parametrize(("machine", "takes_newer"), [("x86_64", False), ("arm64", True)])
def test_only_an_intel_mac_keeps_to_the_last_numba_with_wheels_for_it(machine, takes_newer):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    numba = [r for r in map(Requirement, listed) if r.name == "numba"]
    allowed = [r.specifier for r in numba if not r.marker or r.marker.evaluate(mac)]
    assert all("0.62.1" in versions for versions in allowed)
    assert all("0.63.0" in versions for versions in allowed) == takes_newer


@pytest.mark.parametrize("form", ["sdist", "git"])
def test_an_install_runs_the_demo(form, built, tmp_path):
    if form == "git" and not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git repository")
    inside = install(tmp_path, built.get(form, f"git+{ROOT.as_uri()}"))
    assert inside("cortex --version").startswith("cortex 0.")
    inside("cortex demo")
    assert_demo_ran(tmp_path / "cortex-demo")


def test_a_read_only_wheel_runs_the_demo_with_a_read_only_home(built, tmp_path):
    inside = install(tmp_path, built["wheel"])
    # Permissions bind root only once it has given up the right to override them.
    bound = "setpriv --bounding-set -dac_override " if os.geteuid() == 0 else ""
    script = "if touch env/probe; then exit 1; fi; unset ${!XDG_@}; HOME=$PWD/env cortex demo"
    try:
        inside(f"chmod -R a-w env\n{bound}bash -c {shlex.quote(script)}")
    finally:
        inside("chmod -R u+w env")
    assert_demo_ran(tmp_path / "cortex-demo")
    assert not list((tmp_path / "env").rglob("*.nbi"))


def test_example_and_scaffolded_packages_install_pass_and_run(built, tmp_path):
    examples = shutil.copytree(ROOT / "docs/examples", tmp_path / "examples")
    inside = install(tmp_path, built["wheel"], "pytest", *examples.iterdir())
    for kind in Kind:
        inside(f"cortex plugins new my-{kind} --kind {kind}")
    inside("pip install --quiet ./my-*\npytest examples")
    assert json.loads(inside("cortex plugins --json"))["failures"] == []
    for kind in Kind:
        inside(f"cortex plugins check my-{kind}")
    features, participants, _ = simulated_frames()
    fields = {"subject": "eid", "Left-Hippocampus": "26562-2.0", "Right-Caudate": "26590-2.0"}
    features[list(fields)].rename(columns=fields).to_csv(tmp_path / "ukb.csv", index=False)
    participants.to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'data = { sources = "ukb.csv", participants = "people.csv" }\n'
        "validation = { outer = { folds = 3, repeats = 1 } }\n"
        "[preprocess.my-preprocessor]\n[selectors.mrmr]\n[selectors.my-selector]\n"
        "[classifiers.lightgbm]\n[classifiers.my-classifier]\n"
    )
    inside("cortex run study.toml --out out --jobs 2")
    assert (pd.read_csv(tmp_path / "out/summary.csv")["auc"] > 0.7).all()
    used = json.loads((tmp_path / "out/run.json").read_text())["components"]
    assert {c["distribution"] for c in used} >= {path.name for path in examples.iterdir()}


def test_the_plugin_tutorial_works_word_for_word(tmp_path):
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    tutorial = page.partition("\n## Tutorial")[2].partition("\n## ")[0]
    script = [
        f"cat > {block.title} <<'END'\n{block.text}END" if block.title else block.text
        for block in blocks(tutorial)
    ]
    shell("\n".join(script).replace("/path/to/cortex", shlex.quote(str(ROOT))), tmp_path)
    for name in ("fisher", "mylab"):
        summary = pd.read_csv(tmp_path / f"{name}-results/summary.csv")
        assert summary["selector"].item() == name
        assert summary["auc"].item() > 0.85
