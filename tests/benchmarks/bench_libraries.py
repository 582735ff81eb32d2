"""What each library costs a short study. cortex keeps a copy of its own only from a fifth up.

    python tests/benchmarks/bench_libraries.py [STUDY]

It takes about a minute. Each figure is the least CPU time of three fresh processes. A library's is
that of its import and of the calls of a default study, after all that such a study loads anyway.
"""

import subprocess
import sys

SET_UP = """
import time, numpy as np, scipy.linalg, scipy.special, cortexlearn.api.run
rng = np.random.default_rng(0)
X, y, p = rng.normal(size=(100, 8)), np.arange(100) % 2, rng.random(200)
start = time.process_time()
"""
LIBRARIES = {
    "group tests, ranks and FDR (scipy.stats)": """
from scipy import stats
stats.ttest_ind(X[:50, 0], X[50:, 0]), stats.rankdata(p), stats.false_discovery_control(p)
""",
    "Holm (statsmodels)": """
from statsmodels.stats.multitest import multipletests
multipletests(p, method="holm")
""",
    "stratified folds (scikit-learn)": """
from sklearn.model_selection import StratifiedKFold
for seed in range(60):
    list(StratifiedKFold(shuffle=True, random_state=seed).split(X, y))
""",
    "propensities and Platt scaling (scikit-learn, not used)": """
from sklearn.linear_model import LogisticRegression
for _ in range(450):
    LogisticRegression(solver="newton-cholesky").fit(X, y).predict_proba(X)
""",
}
STUDY = """
import time, sys, tempfile, cortexlearn
from cortexlearn.testing import simulated_frames
start = 0
features, participants, _ = (None,) * 3 if sys.argv[1:] else simulated_frames()
with tempfile.TemporaryDirectory() as out:
    study = sys.argv[1] if sys.argv[1:] else None
    cortexlearn.run_study(
        study, out, features=features, participants=participants, jobs=1, report=False
    )
"""


def seconds(code, *arguments):
    command = [sys.executable, "-Wignore", "-c", f"{code}\nprint(time.process_time() - start)"]
    return min(float(subprocess.check_output([*command, *arguments])) for _ in range(3))


if __name__ == "__main__":
    whole = seconds(STUDY, *sys.argv[1:])
    print(f"The study, without its report: {whole:.2f} CPU seconds")
    for name, code in LIBRARIES.items():
        cost = seconds(SET_UP + code)
        print(f"{name}: {cost:.2f}, or {cost / whole:.0%} of that")
