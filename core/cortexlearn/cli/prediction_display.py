"""What `cortex predict` prints."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from cortexlearn._utils.phrases import counted, listing
from cortexlearn.api.prediction import Prediction
from cortexlearn.cli.display import with_interval
from cortexlearn.cli.findings import print_findings
from cortexlearn.cli.tables import print_table
from cortexlearn.persistence.models.status import Status

_SHOWN = {
    "adjusted_auc": "Adjusted AUC",
    "adjusted_balanced_accuracy": "Adjusted balanced accuracy",
    "adjusted_r": "Adjusted r",
    "auc": "Plain AUC",
    "brier": "Brier score",
    "mae": "Mean absolute error",
}


def print_prediction(prediction: Prediction, written: Sequence[Path]) -> None:
    """The notes, how many scans each model answered for, and any external validation."""
    print_findings(finding for finding in prediction.findings if finding.level == "note")
    for name, rows in prediction.subjects.groupby("contrast", sort=False):
        answered, rule = (rows["status"] == Status.OK).sum(), ""
        if len(thresholds := rows.filter(like="threshold").dropna(axis=1, how="all").columns) == 1:
            threshold = rows[thresholds[0]].max()
            rule = f" `predicted` changes class at a probability of {threshold:.2g}."
        print(f"{name}: answered for {answered:,} of {counted(len(rows), 'scan')}.{rule}")
    if len(validation := prediction.validation):
        print("External validation, on subjects that were not in training (95% intervals):")
        metrics = [metric for metric in _SHOWN if metric in validation]
        print_table(
            {
                "Model": row["contrast"],
                "n": str(row["n"]),
                "Verdict": row["verdict"],
                **{_SHOWN[m]: with_interval(row, m) if row[m] == row[m] else "" for m in metrics},
            }
            for row in validation.to_dict("records")
        )
    print(f"Wrote {listing(written)}. For research only: cortex is not a medical device.")
