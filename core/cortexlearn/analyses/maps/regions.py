"""The tables that every study of groups gets: each feature's means and its differences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.frames import Columns, build_frame
from cortexlearn.analyses.maps.design import Cohort, Question, person_means
from cortexlearn.analyses.maps.region_fits import RegionFits
from cortexlearn.anatomy.columns import anatomy
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.dataset import FEWEST_SHOWN
from cortexlearn.record.categories import class_members, labels
from cortexlearn.record.record import Record
from cortexlearn.statistics.significance import false_discovery_rate


def region_tables(record: Record) -> dict[str, pd.DataFrame]:
    """The groups' means and differences, by the name of the table."""
    # Every regional feature, whether or not a model used it, and any other that one did.
    run, used = record.run, set().union(*record.run.feature_sets.values())
    features = [
        f for f in record.features.features.values() if f.role == "region" or f.name in used
    ]
    if run.columns.label is None or not features:
        return {}
    cohort = Cohort(
        record.participants, record.features.frame, run.columns, record.person_codes, run.study.seed
    )
    deep = [f for f in features if f.measure == "subcortical"]
    rest = [f for f in features if f.measure != "subcortical"]
    return {
        "group_means": build_frame(_means(record, cohort, features)),
        "group_differences": build_frame(_differences(record, cohort, rest)),
        "subcortical_differences": build_frame(_differences(record, cohort, deep)),
    }


def describe_features(features: Sequence[Feature]) -> dict[str, Array]:
    """The columns of a table that say what each feature is."""
    return {**anatomy(features), "unit": np.array([f.unit for f in features], dtype=object)}


def per_person(X: Floats, person: Ints, rows: Bools) -> Floats:
    """A row for each person among `rows`: the mean of their scans."""
    return person_means(X[rows], np.unique(person[rows], return_inverse=True)[1])


def _moments(X: Floats) -> tuple[Ints, Floats, Floats]:
    """Each column's number of known values, their mean and their SD."""
    n = np.count_nonzero(~np.isnan(X), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(X, axis=0) / n
        return n, mean, np.sqrt(np.nansum((X - mean) ** 2, axis=0) / np.maximum(n - 1, 0))


def _means(record: Record, cohort: Cohort, features: Sequence[Feature]) -> Iterator[Columns]:
    group, names = pd.factorize(labels(record), sort=True)
    X, features = cohort.regional(features, np.flatnonzero(group >= 0))
    about = describe_features(features)
    for code, name in enumerate(names):
        n, mean, sd = _moments(per_person(X, cohort.person, group == code))
        mean, sd = np.where(n >= FEWEST_SHOWN, [mean, sd], np.nan)  # they would be people's own
        if n.max(initial=0) >= FEWEST_SHOWN:
            yield {"group": name, **about, "n": n, "mean": mean, "sd": sd}


def _differences(record: Record, cohort: Cohort, features: Sequence[Feature]) -> Iterator[Columns]:
    for contrast in record.run.contrasts if features else ():
        for a, b in combinations(class_members(record, contrast).items(), 2):
            found = _compare(cohort, Question(dict([a, b])), features)
            order = np.argsort(-np.abs(found["t"]), kind="stable")
            columns = {name: values[order] for name, values in found.items()}
            yield {"contrast": contrast, "class_a": a[0], "class_b": b[0], **columns}


def _compare(cohort: Cohort, question: Question, features: Sequence[Feature]) -> dict[str, Array]:
    fits = RegionFits.of(cohort, question, features, None)
    found, plain = fits.estimates(), RegionFits.of(cohort, question, features, ()).estimates()
    (n_a, mean_a, _), (n_b, mean_b, _) = (_moments(fits.Y[fits.design.group == c]) for c in (0, 1))
    return {
        **describe_features(fits.features),
        "n_a": n_a,
        "n_b": n_b,
        "mean_a": np.where(n_a >= FEWEST_SHOWN, mean_a, np.nan),
        "mean_b": np.where(n_b >= FEWEST_SHOWN, mean_b, np.nan),
        **{f"difference{end}": found.pop(f"effect{end}") for end in ("", "_low", "_high")},
        **found,
        "p_fdr": false_discovery_rate(found["p_value"]),
        "t_unadjusted": plain["t"],
        "p_unadjusted": plain["p_value"],
        "adjusted_for": fits.adjusted_for(),
    }
