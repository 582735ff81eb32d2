"""What the stored z-scores say of the norms, and of each group."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Bools
from cortexlearn._utils.frames import build_frame
from cortexlearn.analyses.norms.norms import EXTREME, Norms
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.record.categories import as_category
from cortexlearn.record.record import Record, once_per_record

EVERYONE = "everyone"
_MOST_BANDS = 6


@once_per_record
def stored_norms(record: Record) -> Norms | None:
    """The norms of a run, if it fitted any."""
    frame = record.frame("norms")
    return Norms.model_validate_json(frame["json"].iloc[0]) if len(frame) else None


@once_per_record
def z_scores(record: Record) -> pd.DataFrame:
    """The deviations, with the index of the participants."""
    return record.frame("deviations").set_index("subject")


def groups_of(record: Record) -> dict[str, Bools]:
    """The scans with z-scores of each group that is large enough to be shown."""
    scored = z_scores(record).notna().any(axis=1).to_numpy()
    if (label := record.run.columns.label) is None:
        return {EVERYONE: scored}
    codes, levels = as_category(record.participants[label], record.person_codes, scored)
    return {level: codes == code for code, level in enumerate(levels)}


def in_reference(record: Record, norms: Norms) -> Bools:
    """Which scans are of the reference group."""
    if not norms.reference:
        return np.ones(len(record.participants), bool)
    return np.asarray(record.participants[record.run.columns.label].isin(norms.reference))


def _shown(record: Record, rows: Bools) -> pd.DataFrame:
    """These scans' z-scores, for the features that enough of their people have."""
    z = z_scores(record)[rows]
    return z.loc[:, z.notna().groupby(record.person_codes[rows]).any().sum() >= FEWEST_SHOWN]


def extreme_shares(record: Record) -> pd.DataFrame:
    """For each group and feature: the mean z-score, and the shares that are extreme."""
    groups = groups_of(record) if stored_norms(record) else {}
    return build_frame(
        {
            "group": group,
            "feature": z.columns.to_numpy(object),
            "n": (count := z.count().to_numpy()),
            "mean_z": z.mean().to_numpy(),
            "below": (z < -EXTREME).sum().to_numpy() / count,
            "above": (z > EXTREME).sum().to_numpy() / count,
        }
        for group, z in ((group, _shown(record, rows)) for group, rows in groups.items())
    )


def age_bands(record: Record, feature: str) -> dict[str, pd.DataFrame]:
    """Each group's mean `age` and `z` in a few bands of age, or in one if the norms have no age."""
    norms, z = stored_norms(record), z_scores(record)[feature]
    by_age = bool(norms and norms.centiles.design.ages)
    scans = pd.DataFrame(
        {"age": record.participants[record.run.columns.age] if by_age else 0, "z": z}
    )
    found = {}
    for group, rows in groups_of(record).items():
        people = (
            scans[rows].dropna(subset="z").groupby(record.person_codes[rows & z.notna()]).mean()
        )
        if len(people := people.dropna().sort_values("age", kind="stable")) >= FEWEST_SHOWN:
            count = np.clip(len(people) // (4 * FEWEST_SHOWN), 1, _MOST_BANDS if by_age else 1)
            found[group] = people.groupby(np.arange(len(people)) * count // len(people)).mean()
    return found


def calibration(record: Record) -> pd.DataFrame:
    """For each feature: how near the reference's held-out z-scores are to a standard normal."""
    if (norms := stored_norms(record)) is None:
        return pd.DataFrame()
    rows, roles = in_reference(record, norms), record.run.columns
    z, people, terms = _shown(record, rows), record.participants[rows], norms.centiles.design.terms
    columns = {"n": z.count(), "mean": z.mean(), "sd": z.std(), "skew": z.skew()}
    columns["extreme"] = (z.abs() > EXTREME).sum() / z.count()
    if "age" in terms:
        with np.errstate(invalid="ignore", divide="ignore"):
            columns["age_r"] = z.corrwith(people[roles.age])
    if "site" in terms:  # the share of the variance that lies between sites, less that of chance
        sites = z.groupby(people[roles.site])
        freedom = sites.count().sum() - (sites.count() > 0).sum()
        columns["site_r2"] = 1 - ((z - sites.transform("mean")) ** 2).sum() / freedom / z.var()
    return pd.DataFrame(columns).rename_axis("feature").reset_index()
