"""Which columns each feature set holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import MEASURES, Feature
from cortexlearn.dataset.dataset import Dataset

EVERYTHING = "all"


def plan_feature_sets(
    written: Mapping[str, Sequence[str]], cohort: Dataset, covariates: Collection[str]
) -> dict[str, list[str]]:
    """Each set's columns, in the table's order. A covariate of a step is in none."""
    table = cohort.table
    numeric = dict(zip(table.frame.columns, table.frame.dtypes, strict=True))
    barred = {cohort.label, cohort.person}
    usable = {
        name: feature
        for name, feature in table.features.items()
        if feature.role != "quality" and name not in barred and numeric[name].kind == "f"
    }
    sets = {}
    for name, entries in (written or {EVERYTHING: [EVERYTHING]}).items():
        place = f"[feature_sets] {name}"
        if name == "auto":
            raise InputError("the name 'auto' is reserved", "Rename the set.", place=place)
        chosen = {column for entry in entries for column in _expand(entry, usable, cohort, place)}
        sets[name] = sorted(chosen - set(covariates))
        if not sets[name]:
            cause = "every column of the set is used as a covariate"
            raise InputError(cause, "Add features to it.", place=place)
    return sets


def _expand(entry: str, usable: Mapping[str, Feature], cohort: Dataset, place: str) -> list[str]:
    """A measure, `all`, a column's name, or a glob. Only the last two reach totals like eTIV."""
    ordinary = {name: f for name, f in usable.items() if f.role in ("region", "other")}
    word = entry.strip().casefold()
    if word == EVERYTHING:
        found = list(ordinary)
    else:
        found = [name for name, feature in ordinary.items() if feature.measure == word]
    if not found and (exact := match_name(entry, usable)):
        found = [exact]
    for names in (ordinary, usable if word != "*" else ()):
        found = found or [name for name in names if fnmatchcase(name.casefold(), word)]
    if found:
        return found
    measures = sorted({feature.measure for feature in ordinary.values() if feature.measure})
    if word == EVERYTHING:
        cause, mend = "the sources hold no features", "Check `sources`."
    elif match_name(entry, [*cohort.table.features, *cohort.participants]):
        cause = f"'{entry}' cannot be a feature"
        mend = "Features are numbers in the sources, other than the label and scan quality."
    elif word in MEASURES:
        cause = f"the data have no measure '{entry}'"
        mend = f"Remove it. They have: {listing(measures, 20) or 'no known measure'}."
    else:
        cause, mend = (
            f"'{entry}' matches no measure or column",
            suggest(entry, [*measures, *usable]),
        )
    raise InputError(cause, mend, place=place)
