"""Every finished feature, through the command and through Python, on a small and a large cohort.

The cohorts are simulated FreeSurfer folders. Each row adds one feature to a plain study, and its
last column is the large cohort's time in Python as a multiple of the small one's.
"""

import sys
import tempfile
from pathlib import Path

from timing import CORTEX, timed, timed_command

import cortexlearn
from cortexlearn.simulate import write_cohort

SUBJECTS = (120, 1200)
DATA = '[data]\nsources = ["features.parquet"]\nparticipants = "participants.csv"\n'
FOLDS = "[validation]\nouter = { folds = 5, repeats = 1 }\n"
SVM = '[classifiers.svm]\nkernel = "linear"\nC = [0.01, 0.1, 1]\n'
PLAIN = f"[selectors.ttest]\n{SVM}{FOLDS}"
STEPS = '[preprocess.combat]\nsite = "site"\n[preprocess.confounds]\ncolumns = ["age", "eTIV"]\n'
FORWARD = 'pool = 20\nsearch = "forward"\n'
STUDIES = {
    "plain": PLAIN,
    "recommended": FOLDS,
    **{name: f"[selectors.{name}]\n{SVM}{FOLDS}" for name in ("scdrm", "svm-rfe", "ert")},
    "forward search": f"[selectors.ttest]\n{FORWARD}[classifiers.lda]\n{FOLDS}",
    **{
        name: f"[selectors.ttest]\n[classifiers.{name}]\n{FOLDS}"
        for name in ("lr", "lda", "knn", "cart", "nb", "svm", "rf")
    },
    "combat, confounds": f"{STEPS}[preprocess.zscore]\n{PLAIN}",
    "audit": f"{PLAIN}audit = true\n",
    "learning curve": f"{PLAIN}learning_curve = true\n",
    **{f"{n} permutations": f"{PLAIN}permutations = {n}\n" for n in (2, 20)},
}


def study_times(folder, name):
    (study := folder / "study.toml").write_text(DATA + STUDIES[name])
    command = timed_command(CORTEX, "run", study, "--no-report", "--out", folder / name)[0]
    return command, timed(lambda: cortexlearn.run_study(study).summary)


def other_times(folder):
    subjects, results, study = folder / "subjects", folder / "recommended", folder / "study.toml"
    commands = {
        "import": ["import", subjects, "--out", folder / "features.parquet"],
        "check": ["check", study],
        "predict": ["predict", results, subjects, "--out", folder / "predicted.csv"],
        "report": ["report", results],
    }
    calls = {
        "import": lambda: cortexlearn.load_features(subjects),
        "predict": lambda: cortexlearn.predict(results, subjects),
    }
    return {
        name: (timed_command(CORTEX, *words)[0], timed(calls[name]) if name in calls else None)
        for name, words in commands.items()
    }


def main():
    names, times = dict.fromkeys(sys.argv[1:] or STUDIES), []
    for count in SUBJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_cohort(
                folder,
                seed=count,
                groups={"patient": count // 2, "control": count // 2},
                effect=0.6,
            )
            timed_command(
                CORTEX, "import", folder / "subjects", "--out", folder / "features.parquet"
            )
            studies = {name: study_times(folder, name) for name in {"recommended": 0} | names}
            times.append(studies | other_times(folder))
    print(f"{'seconds':20}", *(f"{count:>6}: command, Python" for count in SUBJECTS))
    for name in times[0]:
        small, large = (measured[name] for measured in times)
        cells = (f"{'':11}" if seconds is None else f"{seconds:11.2f}" for seconds in small + large)
        print(f"{name:20}", *cells, f"{large[1] / small[1]:7.0f}x" if small[1] else "")


if __name__ == "__main__":
    main()
