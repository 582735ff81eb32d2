"""What the study commands print."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.prediction.tables import scored_alone
from cortexlearn.cli.cohort_display import print_cohort
from cortexlearn.cli.tables import print_table
from cortexlearn.record.cells import AUTO, LEAKY, LEAKY_SHUFFLED, NESTED, PIPELINE
from cortexlearn.statistics.verdicts import Verdict
from cortexlearn.targets.classes.contrast import Contrast
from cortexlearn.targets.continuous.target import ContinuousTarget

if TYPE_CHECKING:
    from cortexlearn.api.preparation import Prepared
    from cortexlearn.results import Results
    from cortexlearn.targets.base import Target

Row = Mapping[str, Any]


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
    dash = " to " if row[f"{metric}_low"] < 0 else "-"
    return f"{row[metric]:.3f} ({row[f'{metric}_low']:.2f}{dash}{row[f'{metric}_high']:.2f})"


def print_results(results: Results) -> None:
    """For each target, the headline's verdict and scores, and then every pipeline."""
    run, folds = results.record.run, results.folds
    for contrast, about in run.contrasts.items():
        print(f"\n{contrast}: {_groups(about.classes, about.counts)}")
        rows = _print_headline(results, Contrast, contrast)
        auto = folds[(folds["contrast"] == contrast) & (folds["selector"] == AUTO)]
        chosen = list(zip(*(auto[f"chosen_{key}"] for key in PIPELINE), strict=True))
        print_table(_pipeline_rows(rows, chosen))
    if run.contrasts and run.study.validation.audit:
        print(
            "\nLeaky and Shuffled are optimistic, and not results: the balanced accuracy when\n"
            "features are chosen on all subjects, and the same on shuffled labels."
        )
    for name, target in run.targets.items():
        print(f"\n{name}: {target.column} of {counted(target.count, 'scan')}")
        print_table(
            {
                "Features": row["feature_set"],
                "Selector": row["selector"],
                "Regressor": row["regressor"],
                "Verdict": _verdict(row),
                "Adjusted r (95%)": with_interval(row, "adjusted_r"),
                "Mean absolute error": f"{row['mae']:.3f}",
                "R2": f"{row['r2']:.3f}",
            }
            for row in _print_headline(results, ContinuousTarget, name)
            if not row["optimistic"]
        )


def _verdict(row: Row) -> str:
    return str(row["verdict"]).replace("_", " ")


def _print_headline(results: Results, kind: type[Target], name: str) -> list[Row]:
    """Also gives the target's rows of the summary, the headline first."""
    cells = kind.summary(results.record).to_dict("records")
    rows = sorted((r for r in cells if r[kind.keys[0]] == name), key=lambda r: not r["headline"])
    row = rows[0]

    def scores(adjusted: bool) -> str:
        shown = [
            f"{heading} {with_interval(row, metric)}"
            for metric, heading in kind.leading_metrics.items()
            if metric.startswith("adjusted_") == adjusted
        ]
        p = row["adjusted_p_value" if adjusted else "p_value"]
        return ", ".join(shown if math.isnan(p) else [*shown, f"p = {p:.2g}"])

    how = "auto, chosen inside each outer fold" if row["selector"] == AUTO else "nested"
    print(f"Headline ({how}): {_verdict(row).upper()}: {Verdict(row['verdict']).meaning}")
    if row["adjusted_for"]:
        print(f"  Adjusted for {row['adjusted_for']}: {scores(True)}")
    print(f"  {'Plain' if row['adjusted_for'] else 'Nothing to adjust for'}: {scores(False)}")
    alone = [
        f"{own['measure']} {kind.leading_metrics[own['metric']]} {with_interval(own, 'score')}"
        for own in scored_alone(results.record)
        if own["contrast"] == name
    ]
    print(f"  Alone: {', '.join(alone)}\n" if alone else "")
    return rows


def _pipeline_rows(rows: list[Row], chosen: list[tuple[str, ...]]) -> Iterable[dict[str, str]]:
    cells = {(*(row[key] for key in PIPELINE), row["protocol"]): row for row in rows}
    audited = any(row["protocol"] == LEAKY for row in rows)
    for row in (row for row in rows if row["protocol"] == NESTED):
        pipeline = tuple(row[key] for key in PIPELINE)
        shown = dict(zip(("Features", "Selector", "Classifier"), pipeline, strict=True))
        shown |= {
            "Verdict": _verdict(row),
            "Adjusted AUC (95%)": with_interval(row, "adjusted_auc"),
            "AUC": f"{row['auc']:.3f}",
            "Bal. accuracy": f"{row['balanced_accuracy']:.3f}",
        }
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
