"""Time and memory of the whole command at ten times the subjects, features or permutations."""

import tempfile
from pathlib import Path

from timing import CORTEX, simulated_table, timed_command

USUAL = {"subjects": 100, "features": 200, "permutations": 50}
METHODS = {
    "recommended": "",
    "ttest, svm": '[selectors.ttest]\n[classifiers.svm]\nkernel = "linear"\nC = [0.01, 0.1, 1]\n',
}
STUDY = """
[data]
sources = ["table.parquet"]
{methods}
[validation]
outer = {{ folds = 5, repeats = 2 }}
permutations = {permutations}
"""


def measure(methods, subjects, features, permutations):
    with tempfile.TemporaryDirectory() as scratch:
        simulated_table(subjects, features, seed=2).to_parquet(Path(scratch, "table.parquet"))
        study = Path(scratch, "study.toml")
        study.write_text(STUDY.format(methods=methods, permutations=permutations))
        return timed_command(CORTEX, "run", study, "--no-report", "--out", Path(scratch, "out"))


def main():
    for name, methods in METHODS.items():
        measure(methods, **USUAL | {"permutations": 0})  # compiles
        seconds, memory = measure(methods, **USUAL)
        print(f"{name:14} {seconds:6.1f} s {memory:6.0f} MB")
        for what, count in USUAL.items():
            longer, larger = measure(methods, **USUAL | {what: 10 * count})
            print(f"  {what:12} {longer / seconds:6.1f} x {larger / memory:6.1f} x", flush=True)


if __name__ == "__main__":
    main()
