"""The whole `cortex run bench-tle.toml --no-report` against the scikit-learn reference script."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile

from timing import CORTEX, SHARED, timed_command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", default="99", help="of the reference; fewer are scaled up")
    reference = [
        *(sys.executable, SHARED / "reference" / "nested_svm_rfe.py"),
        *(SHARED / "data" / "ideas" / "tle133.csv", "left_tle", "control"),
        *("--folds", parser.parse_args().folds),
    ]
    baseline = json.loads(subprocess.check_output(reference))["seconds_all_folds"]
    with tempfile.TemporaryDirectory() as scratch:
        words = [CORTEX, "run", SHARED / "studies" / "bench-tle.toml", "--no-report", "--out"]
        cache = {"NUMBA_CACHE_DIR": f"{scratch}/compiled"}
        (cold, _), *warm = [timed_command(*words, f"{scratch}/{n}", **cache) for n in range(8)]
    seconds = statistics.median(seconds for seconds, _ in warm)
    print(f"reference             {baseline:7.1f} s")
    print(f"cortex, first run     {cold:7.1f} s  {baseline / cold:4.0f}x")
    print(f"cortex, median of 7   {seconds:7.2f} s  {baseline / seconds:4.0f}x")
    print(f"cortex, peak memory   {max(peak for _, peak in warm):7.0f} MB")


if __name__ == "__main__":
    main()
