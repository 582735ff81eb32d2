"""Time and weigh the report of a finished study, against the limits set for the epilepsy design.

cortex run ../shared/studies/epilepsy.toml --out results --no-report
python tests/benchmarks/bench_report.py results
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from cortexlearn import load_results
from cortexlearn.report import write_report

MOST_SECONDS, MOST_MEGABYTES = 15, 10


def main(folder):
    start = time.perf_counter()
    results = load_results(folder)
    tables = len(results.tables)
    loaded = time.perf_counter()
    with TemporaryDirectory() as out:
        page = write_report(results, Path(out))
        end = time.perf_counter()
        megabytes = page.stat().st_size / 1e6
        figures = len(list(Path(out, "figures").glob("*.svg")))
    print(f"loading and {tables} tables: {loaded - start:.1f} s")
    print(f"drawing {figures} figures: {end - loaded:.1f} s, importing matplotlib included")
    print(f"whole: {end - start:.1f} s, {(end - start) / MOST_SECONDS:.2f} of {MOST_SECONDS} s")
    print(f"page: {megabytes:.1f} MB, {megabytes / MOST_MEGABYTES:.2f} of {MOST_MEGABYTES} MB")


if __name__ == "__main__":
    main(sys.argv[1])
