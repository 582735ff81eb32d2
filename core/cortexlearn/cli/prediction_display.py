"""What `cortex predict` prints."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from cortexlearn._utils.phrases import counted, listing
from cortexlearn.api.prediction import Prediction
from cortexlearn.cli.display import with_interval
from cortexlearn.cli.tables import print_table


def print_prediction(prediction: Prediction, written: Sequence[Path]) -> None:
    table = prediction.subjects
    flags = {
        "far outside the training data": table["far_outside"],
        "in the training data, so not an external test": table["in_training"],
        "with too few measures to predict": table["predicted"].isna(),
    }
    for meaning, flagged in flags.items():
        if len(subjects := table["subject"][flagged].unique()):
            message = f"{counted(len(subjects), 'subject')} {meaning}: {listing(subjects)}"
            print(f"Warning: {message}", file=sys.stderr)
    if len(prediction.validation):
        print(
            "External validation, on labelled subjects that were not in training (95% intervals):"
        )
        print_table(
            {
                "Contrast": row["contrast"],
                "n": str(row["n"]),
                "Balanced accuracy": with_interval(row, "balanced_accuracy"),
                "AUC": with_interval(row, "auc"),
                "Brier score": with_interval(row, "brier"),
            }
            for row in prediction.validation.to_dict("records")
        )
    print(f"Wrote {listing(written)}. For research only: cortex is not a medical device.")
