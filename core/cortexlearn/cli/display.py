"""What the study commands print."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cortexlearn._utils.phrases import counted
from cortexlearn.cli.cohort_display import print_cohort
from cortexlearn.cli.tables import print_table
from cortexlearn.dataset.findings import Finding
from cortexlearn.record.cells import AUTO, LEAKY, LEAKY_SHUFFLED, NESTED, PIPELINE

if TYPE_CHECKING:
    from cortexlearn.api.preparation import Prepared
    from cortexlearn.results import Results

Row = Mapping[str, Any]


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print(f"{finding.level.capitalize()}: {finding}", file=sys.stderr)


def print_plan(prepared: Prepared, jobs: int) -> None:
    """What each analysis will do, what the checks found, and how long the run may take."""
    print_cohort(prepared.dataset)
    for analysis in prepared.analyses:
        for line in analysis.outline():
            print(line)
    for finding in prepared.dataset.findings:
        print(f"{finding.level.capitalize()}: {finding}")
    seconds = sum(
        analysis.seconds(task) for analysis in prepared.analyses for task in analysis.tasks()
    )
    print(f"Estimated time: roughly {duration(1 + seconds / jobs)} on {counted(jobs, 'core')}")


def duration(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, length = next((pair for pair in units if seconds >= 2 * pair[1]), units[-1])
    return counted(round(float(f"{seconds / length:.2g}")), unit)


def _groups(classes: Sequence[str], counts: Sequence[int]) -> str:
    return " against ".join(f"{name} ({n})" for name, n in zip(classes, counts, strict=True))


def with_interval(row: Row, metric: str) -> str:
    return f"{row[metric]:.3f} ({row[f'{metric}_low']:.2f}-{row[f'{metric}_high']:.2f})"


def print_results(results: Results) -> None:
    """For each contrast, the headline and then every pipeline."""
    summary, folds = results.summary.to_dict("records"), results.folds
    for contrast, about in results.run["contrasts"].items():
        rows = [row for row in summary if row["contrast"] == contrast]
        headline = next(row for row in rows if row["headline"])
        how = "auto, chosen inside each outer fold" if headline["selector"] == AUTO else "nested"
        test = "" if math.isnan(headline["p_value"]) else f", p = {headline['p_value']:.2g}"
        print(f"\n{contrast}: {_groups(about['classes'], about['counts'])}")
        print(
            f"Headline ({how}): balanced accuracy {with_interval(headline, 'balanced_accuracy')}, "
            f"AUC {with_interval(headline, 'auc')}{test}\n"
        )
        auto = folds[(folds["contrast"] == contrast) & (folds["selector"] == AUTO)]
        chosen = list(zip(*(auto[f"chosen_{key}"] for key in PIPELINE), strict=True))
        print_table(_pipeline_rows(rows, chosen))
    if results.run["study"]["validation"]["audit"]:
        print(
            "\nLeaky and Shuffled are optimistic, and not results: the balanced accuracy when\n"
            "features are chosen on all subjects, and the same on shuffled labels."
        )
    _print_regression(results)


def _print_regression(results: Results) -> None:
    for target, about in results.record.run.targets.items():
        cells = results.regression[results.regression["target"] == target]
        print(f"\n{target}: {about.column} of {counted(about.count, 'scan')}")
        print_table(
            {
                "Features": row["feature_set"],
                "Selector": row["selector"],
                "Regressor": row["regressor"] + (" (headline)" if row["headline"] else ""),
                "Mean absolute error (95%)": with_interval(row, "mae"),
                "r": with_interval(row, "r"),
                "R2": f"{row['r2']:.3f}",
            }
            for row in cells.sort_values("headline", ascending=False, kind="stable").to_dict(
                "records"
            )
            if not row["optimistic"]
        )


def _pipeline_rows(rows: list[Row], chosen: list[tuple[str, ...]]) -> Iterable[dict[str, str]]:
    cells = {(*(row[key] for key in PIPELINE), row["protocol"]): row for row in rows}
    audited = any(row["protocol"] == LEAKY for row in rows)
    nested = [row for row in rows if row["protocol"] == NESTED]
    for row in sorted(nested, key=lambda row: not row["headline"]):
        pipeline = tuple(row[key] for key in PIPELINE)
        shown = dict(zip(("Features", "Selector", "Classifier"), pipeline, strict=True))
        shown["Bal. accuracy (95%)"] = with_interval(row, "balanced_accuracy")
        for heading, metric in {
            "Sens.": "sensitivity",
            "Spec.": "specificity",
            "AUC": "auc",
        }.items():
            shown[heading] = f"{row[metric]:.3f}"
        if chosen:
            shown["Chosen"] = "" if row["headline"] else f"{chosen.count(pipeline)}/{len(chosen)}"
        for heading, protocol in (("Leaky", LEAKY), ("Shuffled", LEAKY_SHUFFLED)) * audited:
            leaky = cells.get((*pipeline, protocol))
            shown[heading] = f"{leaky['balanced_accuracy']:.3f}" if leaky else ""
        yield shown


def print_demo_features(results: Results, planted: Sequence[str]) -> None:
    importance = results.importance
    top = importance[importance["selector"] == AUTO].nsmallest(len(planted), "rank")["feature"]
    print(
        f"\nTop features:   {', '.join(sorted(top))}\nPlanted effects: {', '.join(sorted(planted))}"
    )
