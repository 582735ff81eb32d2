"""How long reading a SUBJECTS_DIR takes, against a bare read and against `freesurfer-stats`.

    python tests/benchmarks/bench_import.py [--subjects 1000 10000]

It reads the ABIDE subjects if they are beside the checkout, then simulated ones.
The peer is timed if it is installed: `pip install freesurfer-stats "pandas<3"`.
"""

import argparse
import shutil
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs="+", default=[1000, 10000])
    sizes = parser.parse_args().subjects
    real = Path(__file__).resolve().parents[3] / "shared/data/abide_stats/subjects"
    if real.is_dir():
        print("ABIDE, FreeSurfer 7.3.2")
        compare_with_peer(real, measure(real))
    print("Simulated")
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes:
            write_cohort(Path(scratch), groups={"patient": size // 2, "control": size - size // 2})
            times.append(measure(Path(scratch, "subjects")))
            shutil.rmtree(Path(scratch, "subjects"))
    print(
        f"time a file at {sizes[-1]} subjects is {times[-1] / times[0]:.2f} of that at {sizes[0]}"
    )


if __name__ == "__main__":
    main()
