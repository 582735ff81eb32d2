"""How long the light commands take, as a share of importing scikit-learn's SVM in the same run."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 11
CORTEX = str(Path(sys.executable).with_name("cortex"))
YARDSTICK = "import sklearn.svm"
COMMANDS = {
    YARDSTICK: [sys.executable, "-c", YARDSTICK],
    "cortex --help": [CORTEX, "--help"],
    "cortex plugins": [CORTEX, "plugins"],
    "cortex plugins --json": [CORTEX, "plugins", "--json"],
}


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    # Commands take turns, so that a change in the machine's load falls on all alike.
    rounds = [{name: seconds(command) for name, command in COMMANDS.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in COMMANDS}
    for name, median in medians.items():
        print(f"{name:24}{median:6.3f} s{median / medians[YARDSTICK]:7.2f} of the import")


if __name__ == "__main__":
    main()
