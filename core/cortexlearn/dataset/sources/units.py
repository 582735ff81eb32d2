"""The human range of each measure: absent values, and values that are in another unit."""

from __future__ import annotations

from collections import Counter

import numpy as np

from cortexlearn._utils.arrays import Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import unit_name
from cortexlearn.anatomy.vocabulary import PARCELS, TOTALS
from cortexlearn.dataset.sources.merge import Named
from cortexlearn.dataset.sources.table import FeatureTable

_LARGE_STRUCTURES = frozenset(
    {"Lateral-Ventricle", "Thalamus", "Caudate", "Putamen", "Pallidum", "Hippocampus", "Amygdala"}
    | {"Accumbens-area", "Brain-Stem", "Cerebellum-Cortex", "Cerebellum-White-Matter", "VentralDC"}
)
# These are far wider than the range of any cohort, so that only another unit falls outside.
_RANGES = {"mm": (0.5, 8.0), "mm^2": (20.0, 2e5), "mm^3": (50.0, 5e5)}
_FEWEST_COMPARED = 5
_OTHER_UNIT = 20  # sources whose values differ by this factor are in different units


def human_range(feature: Feature) -> tuple[float, float] | None:
    """The values that a measure can take in its unit, where that is known."""
    if feature.name in TOTALS:
        return (2e3, 4e6) if feature.unit else None
    if (
        feature.measure == "thickness"
        or feature.name.endswith(("Whole_hippocampus", "Whole_amygdala", "Whole_thalamus"))
        or (feature.measure == "subcortical" and feature.region in _LARGE_STRUCTURES)
        or (feature.measure in ("area", "volume") and feature.region in PARCELS)
    ):
        return _RANGES.get(feature.unit or "")
    return None


def cannot_be_zero(feature: Feature) -> bool:
    """Whether a zero in this column can only be a tool's mark for an absent value."""
    if feature.measure == "subcortical":
        return feature.region in _LARGE_STRUCTURES
    if feature.role == "summary":
        return feature.unit is not None
    return feature.role == "region" and feature.measure not in ("foldind", "curvind")


def without_absent(columns: Floats) -> Floats:
    """Null the zeros, and codes such as -1, in rows of measures that are positive by nature."""
    negative, positive = columns[columns < 0], columns[columns > 0]
    rare = negative.size < 0.1 * columns.size
    if not (negative % 1).any() and (
        rare or (len(np.unique(negative)) <= 2 and ((positive % 1).any() or (positive > 100).any()))
    ):
        return np.where(columns > 0, columns, np.nan)
    # The table was centred or adjusted, and where a column crosses zero that is a value like any.
    return np.where((columns == 0) & ~(columns < 0).any(axis=1, keepdims=True), np.nan, columns)


def check_ranges(table: FeatureTable) -> None:
    """Refuse measures of which over a tenth lie outside the human range.

    Measures with negative values were centred, and have no range. Stored tables and subjects'
    folders are in FreeSurfer's units already.
    """
    if table.stored or table.folders:
        return
    numbers = table.frame.select_dtypes("number")
    features, columns = [table.features[name] for name in numbers], numbers.to_numpy(float).T
    for feature, values in zip(features, columns, strict=True):
        if feature.name in ("eTIV", "sTIV") and set(values[np.isfinite(values)]) == {100}:
            raise InputError(
                f"{feature.name} is 100 throughout, so the values are percentages of it under the "
                "names of measures in millimetres",
                f"Write the table without --{feature.name.lower()}; [preprocess.confounds] can "
                "adjust for head size.",
            )
    ranges = {j: bounds for j, feature in enumerate(features) if (bounds := human_range(feature))}
    if not ranges:
        return
    values, (low, high) = columns[list(ranges)], np.array(list(ranges.values())).T[..., None]
    values = without_absent(values)
    outside, known = (values < low) | (values > high), np.isfinite(values).sum(axis=1)
    counts = outside.sum(axis=1)
    faulty = (counts > np.maximum(known / 10, 1)) | ((counts == known) & (known > 0))
    centred = {features[j].unit for j in np.array(list(ranges))[(values < 0).any(axis=1)]}
    found = [(features[j], row) for row, j in enumerate(ranges) if faulty[row]]
    if found := [(feature, row) for feature, row in found if feature.unit not in centred]:
        (first, row), names = found[0], listing((feature.name for feature, _ in found), 4)
        raise InputError(
            f"the values of {names} are far outside the human range, so the unit or the measure is "
            f"another: {first.name} has {np.median(values[row, outside[row]]):g}, and should lie "
            f"between {low[row, 0]:,g} and {high[row, 0]:,.0f} {unit_name(str(first.unit))}",
            "Give the values as they were measured, in one unit. If that is not FreeSurfer's, "
            "add it (such as `cm3`) to the columns' names or the file's, or under the header.",
        )


def check_same_units(tables: Named) -> None:
    """Refuse sources that hold the same measures on different scales."""
    first: dict[str, tuple[str, float, float]] = {}
    for source, table in tables if len(tables) > 1 else ():
        if len(table.frame) < _FEWEST_COMPARED:
            continue
        numbers = table.frame[table.named("region", "other", "optional")].select_dtypes("number")
        shared: Counter[str | None] = Counter()
        differing: dict[str | None, list[tuple[str, str]]] = {}
        for name, mean, sd in zip(numbers, numbers.mean(), numbers.std(), strict=True):
            other, *moments = first.setdefault(name, (source, mean, sd))
            measure = table.features[name].measure
            shared[measure] += other != source
            if _scales_differ((mean, sd), (moments[0], moments[1])):
                differing.setdefault(measure, []).append((name, other))
        for measure, found in differing.items():
            if 2 * len(found) > shared[measure]:
                raise InputError(
                    f"{listing((name for name, _ in found), 4)} are in different units in "
                    f"{found[0][1]} and in {source}, or were standardised in only one",
                    "Give the values of all sources in the same unit.",
                )


def _scales_differ(*moments: tuple[float, float]) -> bool:
    """Whether two columns' means and SDs differ in size, or only one was centred."""
    small, large = sorted(float(np.hypot(*pair)) for pair in moments)
    centred = any(abs(mean) < sd for mean, sd in moments)
    raw = any(mean > 4 * sd > 0 for mean, sd in moments)
    return 0 < _OTHER_UNIT * small < large or (centred and raw and min(moments)[0] < small / 2)
