"""The first screen: does anything beat chance, by how much, and what should make one wary."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from cortexlearn._utils import numbers
from cortexlearn._utils.numbers import METRICS, series
from cortexlearn._utils.phrases import counted
from cortexlearn.report.reading import Contrast, Study, records

LEADING = 3


@dataclass(frozen=True)
class Answer:
    """One contrast in a few words. `gauge` is chance, low, score and high, each from 0 to 1."""

    name: str
    groups: str
    beats_chance: bool
    metric: str
    score: str
    interval: str
    chance: str
    gauge: tuple[float, ...]
    test: str
    leading: list[str]
    remarks: list[str]


def groups(contrast: Contrast) -> str:
    """Such as "patient (n = 41) against control (n = 58)"."""
    coded = all(name.isdigit() for name in contrast.counts)
    column = f"{contrast.study.run['columns']['label']} " if coded else ""
    sizes = [f"{column}{name} (n = {count:,})" for name, count in contrast.counts.items()]
    return " against ".join(sizes) if len(sizes) == 2 else series(sizes)


def verdict(study: Study) -> str:
    """The whole study in a sentence."""
    total, beating = len(study.contrasts), sum(c.beats_chance for c in study.contrasts)
    if not beating:
        return "Nothing beats chance in this study"
    if total == 1:
        return "The groups can be told apart better than chance"
    if beating == total:
        return f"{'Both' if total == 2 else f'All {total}'} contrasts beat chance"
    return f"{beating} of {total} contrasts beat{'s' * (beating == 1)} chance"


def answer(contrast: Contrast) -> Answer:
    """What the first screen says of a contrast. Regions are named only if it beats chance."""
    row, metric = contrast.headline, contrast.metric
    used = contrast.importance[contrast.importance["frequency"] > 0]
    leading = used["feature"].head(LEADING if contrast.beats_chance else 0)
    return Answer(
        name=contrast.name,
        groups=groups(contrast),
        beats_chance=contrast.beats_chance,
        metric=METRICS[metric],
        score=numbers.score(metric, row[metric]),
        interval=numbers.interval(row, metric),
        chance=numbers.score(metric, contrast.chance),
        gauge=(contrast.chance, row[f"{metric}_low"], row[metric], row[f"{metric}_high"]),
        test=_test(contrast),
        leading=[contrast.study.label(name) for name in leading],
        remarks=_remarks(contrast),
    )


def _test(contrast: Contrast) -> str:
    p, count = contrast.headline["p_value"], contrast.study.validation["permutations"]
    if pd.isna(p):
        return "No permutation test was run."
    too_few = "" if contrast.tested else ", too few to decide; judged by the interval"
    stated = f"= {numbers.p_value(p)}".replace("= <", "< ")
    return f"Permutation p {stated} ({counted(count, 'permutation')}{too_few})."


def _remarks(contrast: Contrast) -> list[str]:
    metric, remarks = contrast.metric, []
    for row in records(contrast.table("covariates_only")):
        score, bounds = numbers.score(metric, row[metric]), numbers.interval(row, metric)
        reach = row[metric] >= contrast.headline[f"{metric}_low"] and contrast.beats_chance
        warning = ", so they may account for the result" if reach else ""
        remarks.append(f"Covariates alone ({row['covariates']}) score {score} ({bounds}){warning}.")
    if failed := sum(row["failed_fits"] for row in contrast.pipelines):
        remarks.append(
            f"In its nested pipelines, {counted(failed, 'fit')} failed or did not converge."
        )
    return remarks


def checks(study: Study) -> list[tuple[str, str]]:
    """The level and message of each finding, warnings first. Its subjects are never shown."""
    found = [(finding["level"], finding["message"]) for finding in study.run["findings"]]
    return sorted(dict.fromkeys(found), key=lambda finding: finding[0] != "warning")
