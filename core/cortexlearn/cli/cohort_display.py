"""Prints who is in a study, for `cortex check`."""

from __future__ import annotations

from collections import Counter

import pandas as pd

from cortexlearn._utils.names import controls_last
from cortexlearn._utils.numbers import number
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.cli.tables import print_table
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.io.sheet import as_text

_MOST_SITES = 30


def print_cohort(cohort: Dataset) -> None:
    """Print each group's size, age, sex and sites, and how many each rule left out."""
    people, groups = cohort.participants, {"all": cohort.participants}
    if cohort.label:
        labels = people[cohort.label].fillna("(no group)")
        groups = {group: people[labels == group] for group in controls_last(labels)}
    print_table(_row(cohort, group, members) for group, members in groups.items())
    for reason, count in Counter(exclusion.reason for exclusion in cohort.exclusions).items():
        print(f"Left out, {reason}: {counted(count, 'row')}")
    print()


def _row(cohort: Dataset, group: str, members: pd.DataFrame) -> dict[str, str]:
    row = {"Group": group, "Scans": str(len(members))}
    if cohort.person:
        row["People or families"] = str(members[cohort.person].nunique())
    if cohort.age:
        ages = members[cohort.age]
        missing = f", {ages.isna().sum()} missing" if ages.hasnans else ""
        mean, least, most = map(number, (ages.mean(), ages.min(), ages.max()))
        row["Mean age (range)"] = f"{mean} ({least} to {most}){missing}"
    for heading, column in {"Sex": cohort.sex, "Side": cohort.side, "Site": cohort.site}.items():
        if column:
            counts = Counter(members[column].map(as_text, na_action="ignore").fillna("missing"))
            row[heading] = listing((f"{k}: {n}" for k, n in sorted(counts.items())), _MOST_SITES)
    return row
