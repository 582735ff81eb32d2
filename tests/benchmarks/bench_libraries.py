"""What libraries would add to a small study, in place of the few lines that cortex has of its own.

    python tests/benchmarks/bench_libraries.py

It takes under a minute. Each figure is the least CPU time of three fresh processes. A library's is
that of its import and of the study's calls, after all that the study loads anyway.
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
for seed in range(6):
    list(StratifiedKFold(shuffle=True, random_state=seed).split(X, y))
""",
    "propensities and Platt scaling (scikit-learn)": """
from sklearn.linear_model import LogisticRegression
for _ in range(10):
    LogisticRegression(solver="newton-cholesky").fit(X, y).predict_proba(X)
""",
    "Platt scaling (scipy.optimize)": "import scipy.optimize",
}
STUDY = """
import time, tempfile, numpy as np, pandas as pd, cortexlearn
start, rng = 0, np.random.default_rng(0)
table = pd.DataFrame(rng.normal(size=(100, 200))).add_prefix("x").assign(subject=range(100))
people = table[["subject"]].assign(
    group=["control", "patient"] * 50, age=rng.uniform(20, 60, 100), sex=rng.choice([*"FM"], 100)
)
study = {
    "selectors": {"ttest": {}},
    "classifiers": {"svm": {"kernel": "linear"}},
    "validation": {"outer": {"folds": 5, "repeats": 1}},
}
with tempfile.TemporaryDirectory() as out:
    cortexlearn.run_study(study, out, features=table, participants=people, jobs=1, report=False)
"""


def seconds(code):
    command = [sys.executable, "-c", f"{code}\nprint(time.process_time() - start)"]
    return min(float(subprocess.check_output(command)) for _ in range(3))


if __name__ == "__main__":
    whole = seconds(STUDY)
    print(f"A t-test and an SVM on 100 subjects, without a report: {whole:.2f} CPU seconds")
    for name, code in LIBRARIES.items():
        cost = seconds(SET_UP + code)
        print(f"{name}: {cost:.2f}, or {cost / whole:.0%} of that")
