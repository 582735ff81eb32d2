"""Every finished feature, through the command and through Python, on a small and a large cohort.

The cohorts are simulated FreeSurfer folders. Each row adds one feature to a plain study, and its
last column is the large cohort's time in Python as a multiple of the small one's.
"""

import sys
import tempfile
from pathlib import Path

from timing import CORTEX, timed, timed_command

import cortexlearn
from cortexlearn.api.preparation import prepare
from cortexlearn.api.run import redraw
from cortexlearn.simulate import write_cohort

SUBJECTS = (120, 1200)
DATA = '[data]\nsources = ["features.parquet"]\nparticipants = "participants.csv"\n'
FOLDS = "[validation]\nouter = { folds = 5, repeats = 1 }\n"
SVM = '[classifiers.svm]\nkernel = "linear"\nC = [0.01, 0.1, 1]\n'
PLAIN = f"[selectors.ttest]\n{SVM}{FOLDS}"
STEPS = '[preprocess.combat]\nsite = "site"\n[preprocess.confounds]\ncolumns = ["age", "eTIV"]\n'
ANATOMY = "[preprocess.headsize]\n[preprocess.globalmean]\n[preprocess.deviation]\n"
LDA = "[classifiers.lda]\n"
STUDIES = {
    "plain": PLAIN,
    "recommended": FOLDS,
    **{name: f"[selectors.{name}]\n{SVM}{FOLDS}" for name in ("scdrm", "svm-rfe", "ert")},
    **{
        f"{name} search": f'[selectors.ttest]\npool = {pool}\nsearch = "{name}"\n{LDA}{FOLDS}'
        for name, pool in (("forward", 20), ("floating", 20), ("exhaustive", 6))
    },
    **{
        name: f"[selectors.ttest]\n[classifiers.{name}]\n{FOLDS}"
        for name in ("lr", "lda", "knn", "cart", "nb", "svm", "rf")
    },
    "combat, confounds": f"{STEPS}[preprocess.zscore]\n{PLAIN}",
    "anatomical steps": ANATOMY + PLAIN,
    "audit": f"{PLAIN}audit = true\n",
    "learning curve": f"{PLAIN}learning_curve = true\n",
    "5 permutations": f"{PLAIN}permutations = 5\n",
}


def study_times(folder, name):
    (study := folder / "study.toml").write_text(DATA + STUDIES[name])
    command = timed_command(CORTEX, "run", study, "--no-report", "--out", folder / name)[0]
    return command, timed(lambda: cortexlearn.run_study(study).summary)


def command_times(folder, name):
    subjects, results = folder / "subjects", folder / "recommended"
    words, call = {
        "import": (
            [subjects, "--out", folder / "features.parquet"],
            lambda: cortexlearn.load_features(subjects),
        ),
        "check": ([folder / "study.toml"], lambda: prepare(folder / "study.toml")),
        "predict": (
            [results, subjects, "--out", folder / "predicted.csv"],
            lambda: cortexlearn.predict(results, subjects),
        ),
        "report": ([results], lambda: redraw(results)),
    }[name]
    return timed_command(CORTEX, name, *words)[0], timed(call)


def main():
    rest = sys.argv[1:] or [*STUDIES, "check", "predict", "report"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(count)) for count in SUBJECTS]
        for folder, count in zip(folders, SUBJECTS, strict=True):
            groups = {"patient": count // 2, "control": count // 2}
            write_cohort(folder, seed=count, groups=groups, effect=0.6)
        print(f"{'seconds':20}", *(f"{count:>6}: command, Python" for count in SUBJECTS))
        for name in dict.fromkeys(["import", "recommended", *rest]):
            measure = study_times if name in STUDIES else command_times
            small, large = (measure(folder, name) for folder in folders)
            cells = (f"{seconds:11.2f}" for seconds in small + large)
            print(f"{name:20}", *cells, f"{large[1] / small[1]:7.0f}x", flush=True)


if __name__ == "__main__":
    main()
