"""New interpreters, as a notebook gets, against forks: the time and memory of one study on each.

Allow five minutes for the full run. `--quick` only checks that the script works.
"""

import sys
import threading
from pathlib import Path

from timing import simulated_table, timed_command

CASES = {"small": (100, 200, 200), "medium": (1000, 400, 100), "large": (40_000, 400, 0)}


def run(kind, rows, columns, permutations):
    from cortexlearn import run_study

    if kind == "spawn":  # a process with another thread is never forked
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    study = {
        "selectors": {"ttest": {}},
        "classifiers": {"lda": {}},
        "validation": {"outer": {"folds": 5, "repeats": 4}, "permutations": int(permutations)},
    }
    run_study(study, features=simulated_table(int(rows), int(columns)))


def main(cases):
    script = (sys.executable, Path(__file__).resolve())
    timed_command(*script, "fork", 60, 20, 0)  # compiles
    for name, case in cases.items():
        (seconds, memory), (longer, larger) = (
            timed_command(*script, kind, *case) for kind in ("fork", "spawn")
        )
        print(
            f"{name:7} forks {seconds:5.1f} s {memory:5.0f} MB; new interpreters "
            f"{longer / seconds:.2f} x the time, {larger / memory:.2f} x the memory",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) > 2:
        run(*sys.argv[1:])
    else:
        main({"quick": (100, 20, 5)} if "--quick" in sys.argv else CASES)
