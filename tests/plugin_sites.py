"""Plugins laid out as an installer leaves them, and the command run beside them."""

import os
import subprocess
import sys

FISHER = """\
from cortexlearn import Selector, hookimpl

def fisher(X, y):  # training rows only; y is 0..c-1; one score a feature, higher is better
    a, b = X[y == 0], X[y == 1]
    return (a.mean(0) - b.mean(0)) ** 2 / (a.var(0) + b.var(0) + 1e-12)

@hookimpl
def cortex_selectors():
    return [Selector("fisher", fisher, summary="Fisher score")]
"""


def install(site, name, source, version="1.2"):
    """A distribution of one module, in a folder that can go on the path."""
    info = site / f"{name}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[cortexlearn.v1]\n{name} = {name}\n")
    (site / f"{name}.py").write_text(source)


def cortex(*arguments, site=None, cwd=None):
    """Run the command in a new process, with the distributions in `site` installed."""
    environment = os.environ | ({"PYTHONPATH": str(site)} if site else {})
    command = [sys.executable, "-m", "cortexlearn", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd)
