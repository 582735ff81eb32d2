"""Time `cortex report` against a released install, on results that the release made.

    python tests/benchmarks/bench_report.py RELEASED/bin/cortex [--quick]

The full run fits epilepsy.toml and ideas-default.toml first, and takes about four minutes on two
cores. `--quick` draws only the second, once.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import CORTEX, SHARED, timed

MOST_MEGABYTES = 5


def cortex(program, *words):
    subprocess.run([program, *map(str, words)], check=True, capture_output=True)


def draw(program, folder):
    """The wall and CPU seconds of one drawing."""
    before = sum(os.times()[2:4])
    return timed(lambda: cortex(program, "report", folder)), sum(os.times()[2:4]) - before


def compare(released, study, scratch, rounds):
    folders = {released: scratch / "released", CORTEX: scratch / "now"}
    cortex(released, "run", study, "--out", folders[released], "--no-report")
    shutil.copytree(*folders.values())
    cortex(CORTEX, "report", folders[CORTEX])  # this also brings the tables up to date, once
    turns = [[draw(*pair) for pair in folders.items()] for _ in range(rounds)]
    print(study.name)
    walls = []
    for folder, own in zip(folders.values(), zip(*turns, strict=True), strict=True):
        wall, cpu = map(median, zip(*own, strict=True))
        megabytes = (folder / "report.html").stat().st_size / 1e6
        print(f"  {folder.name:9} {wall:5.1f} s, {cpu:5.1f} CPU s, {megabytes:.1f} MB")
        walls.append(wall)
    print(f"  {walls[1] / walls[0]:.2f} of the release's time; the limit is {MOST_MEGABYTES} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("released", help="the `cortex` program of the release")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--shared", type=Path, default=SHARED, help="the folder with studies/")
    options = parser.parse_args()
    for name in ["ideas-default"] if options.quick else ["epilepsy", "ideas-default"]:
        with TemporaryDirectory() as scratch:
            study = options.shared / "studies" / f"{name}.toml"
            compare(options.released, study, Path(scratch), 1 if options.quick else 3)
