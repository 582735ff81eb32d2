"""Decides which columns of no known anatomy are features, once all sources are merged."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from cortexlearn._utils.names import plain
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.grammar import decode
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.sources.naming import FAMILY, is_rating
from cortexlearn.dataset.sources.table import FeatureTable

_NUMBER = re.compile(r"\d+")
_COLUMNS_SAMPLED = 20


def choose_features(table: FeatureTable, covariates: Collection[str]) -> FeatureTable:
    """Keep numbers of unknown meaning out of the features, since they could give the label away.

    Where the sources hold no brain measures, evident families such as `pc1` to `pc50` are features.
    """
    features, reserved = dict(table.features), set(map(plain, covariates))
    numeric = {name for name, dtype in table.frame.dtypes.items() if dtype.kind == "f"}
    unknown = [
        name
        for name in table.named("covariate")
        if (name in numeric or name in table.faults)
        and describe_column(name).role != "covariate"
        and not (reserved and plain(name) in reserved)
    ]
    # A loader, or an earlier release, may have left columns undescribed.
    undescribed = [name for name in table.named("other") if features[name] == Feature(name)]
    unplaced = [name for name in undescribed if describe_column(name).region is None]
    if table.has_anatomy or len(unplaced) < len(undescribed):
        features |= {name: Feature(name, "covariate") for name in unplaced}
        unknown += unplaced
    else:
        features |= {
            name: replace(features[name], role="region") for name in table.named("optional")
        }
        features |= {name: Feature(name) for name in _families(table, unknown)}
    table = replace(table, features=features)
    for name in table.named("other"):
        if name in table.faults:
            raise table.faults[name]
    if left_out := [name for name in unknown if features[name].role == "covariate"]:
        count = counted(len(left_out), "numeric column")
        message = (
            f"Features only if [feature_sets] names them: {count} of no known anatomy, which "
            "could give the label away."
        )
        table = table.noting(Finding("columns", message, detail=listing(left_out)))
    if optional := sorted({str(features[name].measure) for name in table.named("optional")}):
        message = f"Features only if [feature_sets] names them: {listing(optional)}."
        table = table.noting(Finding("measures", message, "note"))
    return table


def _families(table: FeatureTable, names: list[str]) -> list[str]:
    """The columns whose names differ only in their numbers, unless they are a scale's items."""
    families = defaultdict(list)
    for name in names:
        if decode(name) is None:  # a cohort's codes differ in their numbers whatever they mean
            families[_NUMBER.sub("#", name.casefold())].append(name)
    found = []
    for members in families.values():
        if len(members) >= FAMILY:
            sample = table.frame[members[:_COLUMNS_SAMPLED]].select_dtypes("number")
            found += [] if is_rating(sample.to_numpy(float)) else members
    return found
