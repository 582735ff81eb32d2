"""One small nested study against julearn, each timed in process after its imports.

5 x 5 folds, a t-test filter and a linear SVM, 20 settings, 99 x 204. The argument is the Python of
an environment that has julearn, which needs older libraries than cortex does.
"""

import subprocess
import sys
import time

from timing import simulated_table, timed

SIZES, COSTS = [5, 10, 20, 50], [0.001, 0.01, 0.1, 1.0, 10.0]
TABLE = simulated_table(99, 204)


def julearn_seconds(jobs):
    from julearn import run_cross_validation
    from julearn.pipeline import PipelineCreator
    from sklearn.model_selection import StratifiedKFold

    pipeline = PipelineCreator(problem_type="classification")
    pipeline.add("zscore").add("select_k", k=SIZES)
    pipeline.add("svm", kernel="linear", C=COSTS, class_weight="balanced")
    folds, names = StratifiedKFold(5, shuffle=True, random_state=0), list(TABLE)[2:]
    start = time.perf_counter()
    scores = run_cross_validation(
        X=names,
        y="group",
        data=TABLE,
        X_types={"continuous": names},
        model=pipeline,
        cv=folds,
        scoring="balanced_accuracy",
        search_params={"kind": "grid", "cv": folds, "scoring": "balanced_accuracy", "n_jobs": jobs},
    )
    print(time.perf_counter() - start, scores["test_score"].mean())


def main(peer_python):
    from cortexlearn import run_study

    def cortex(permutations):
        validation = {"outer": {"repeats": 1}, "sizes": SIZES, "permutations": permutations}
        study = {
            "selectors": {"ttest": {}},
            "classifiers": {"svm": {"kernel": "linear", "C": COSTS}},
            "validation": validation,
        }
        return run_study(study, features=TABLE).summary["balanced_accuracy"][0]

    runs = [subprocess.check_output([peer_python, __file__, "--jobs", jobs]) for jobs in "12"]
    peer, score = min(tuple(map(float, output.split()[-2:])) for output in runs)
    print(f"julearn, best of 1 and 2 jobs {peer:7.2f} s   balanced accuracy {score:.3f}")
    score, once, permuted = cortex(0), timed(lambda: cortex(0), 21), timed(lambda: cortex(1000))
    print(f"cortex                        {once:7.3f} s   {score:.3f}   {peer / once:.0f}x")
    print(f"cortex, 1,000 permutations    {permuted:7.1f} s   {permuted / peer:.1f} julearn runs")


if __name__ == "__main__":
    julearn_seconds(int(sys.argv[2])) if sys.argv[1] == "--jobs" else main(sys.argv[1])
