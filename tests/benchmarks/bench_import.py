"""How long reading takes, against a released cortex, a bare read and `freesurfer-stats`.

    python tests/benchmarks/bench_import.py [--released PATH/bin/cortex] [--subjects 1000 10000]

It reads the public cohorts if they are beside the checkout, then simulated subjects. With
`--released`, it also times `cortex import` of both installs in turn. `--subjects 100` is a quick
run; most of a full one goes into writing 10,000 subjects, which takes a few minutes.
The peer is timed if it is installed: `pip install freesurfer-stats "pandas<3"`.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

from timing import CORTEX, SHARED, simulated_table

from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.simulate import write_cohort


def best_ms(work, files, repeats=3):
    """Milliseconds a file, in the quickest of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times) / files


def load(folder):
    return read_sources(folder, catalogue=load_catalogue())


def measure(folder):
    files = sorted(folder.glob("*/stats/*.stats"))
    ours = best_ms(lambda: load(folder), len(files))
    bare = best_ms(lambda: sum(len(file.read_bytes().split()) for file in files), len(files))
    tracemalloc.start()
    load(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{len(files):>6} files: {ours:.3f} ms a file, {ours / bare:.1f} times a bare read and "
        f"split; at most {peak / 1e6:.0f} MB allocated, {peak / 1e3 / len(files):.1f} kB a file"
    )
    return ours


def compare_with_peer(folder, ours):
    try:
        from freesurfer_stats import CorticalParcellationStats
    except ImportError:
        print("freesurfer-stats is not installed, so it was not timed")
        return
    warnings.simplefilter("ignore", FutureWarning)  # it gives one for each file
    files = sorted(folder.glob("*/stats/?h.aparc.stats"))[:200]  # it does not read aseg.stats
    try:
        theirs = best_ms(lambda: [CorticalParcellationStats.read(f) for f in files], len(files))
    except ValueError:
        print("freesurfer-stats needs pandas 2, so it was not timed")
        return
    print(
        f"freesurfer-stats: {theirs:.2f} ms a file, so cortex is {theirs / ours:.0f} times as fast"
    )


def compare_with_release(released, what, *sources, rounds=5):
    if not released:
        return
    seconds = {CORTEX: [], released: []}
    for cortex in [*seconds] * rounds:
        with tempfile.TemporaryDirectory() as out:
            command = [cortex, "import", *sources, "--out", f"{out}/features.parquet"]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds[cortex].append(time.perf_counter() - start)
    ours, theirs = map(min, seconds.values())
    print(f"cortex import of {what}: {ours:.2f} s, {ours / theirs:.2f} of the release's time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--released", help="the `cortex` command of a released install")
    options = parser.parse_args()
    sizes, released = options.subjects, options.released
    if (real := SHARED / "data/abide_stats/subjects").is_dir():
        print("ABIDE, FreeSurfer 7.3.2")
        compare_with_peer(real, measure(real))
        compare_with_release(released, "ABIDE's subjects", real)
        compare_with_release(released, "ABIDE's tables", *SHARED.glob("data/abide_tables/*.tsv"))
        compare_with_release(released, "the tables of IDEAS", SHARED / "data/ideas/tables")
    print("Simulated")
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        table, subjects = Path(scratch, "table.csv"), Path(scratch, "subjects")
        simulated_table(sizes[0], 2000).round(4).to_csv(table, index=False)
        compare_with_release(released, f"a table of {sizes[0]} by 2,000", table)
        for size in sizes:
            write_cohort(Path(scratch), groups={"patient": size // 2, "control": size - size // 2})
            times.append(measure(subjects))
            compare_with_release(released, f"{size} subjects", subjects)
            shutil.rmtree(subjects)
    print(
        f"time a file at {sizes[-1]} subjects is {times[-1] / times[0]:.2f} of that at {sizes[0]}"
    )


if __name__ == "__main__":
    main()
