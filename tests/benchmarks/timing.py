"""What the speed benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORTEX = str(Path(sys.executable).with_name("cortex"))


def timed(function, rounds=1):
    """The median seconds of a call."""
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def timed_command(*words, **environment):
    """Seconds, and the peak megabytes of the command's processes. Shared pages count once."""
    import psutil

    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*map(str, words)], env=os.environ | environment, **quiet)
    while True:
        try:
            status = process.wait(timeout=0.5)
            break
        except psutil.TimeoutExpired:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            except psutil.NoSuchProcess:
                continue
    if status:
        raise SystemExit(f"exit {status}: {' '.join(map(str, words))}")
    return time.perf_counter() - start, peak / 1e6


def simulated_table(rows, columns, seed=0):
    """Correlated features, as regional measures are, with a moderate effect in ten of them."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % 12 < 5)
    X = random.standard_normal((rows, columns))
    X += random.standard_normal((rows, 8)) @ random.normal(0.15, 0.25, (8, columns))
    X[:, random.choice(columns, 10, replace=False)] += 0.6 * y[:, None]
    table = pd.DataFrame(X, columns=[f"f{j:05}" for j in range(columns)])
    table.insert(0, "subject", [f"s{i:06}" for i in range(rows)])
    table.insert(1, "group", np.where(y, "patient", "control"))
    return table


def arrays(table):
    return table.iloc[:, 2:].to_numpy(), (table["group"] == "patient").to_numpy().astype(int)
