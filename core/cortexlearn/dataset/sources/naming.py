"""Describes the columns of one table, with the help of its headings, titles and values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.names import column_name, fold, plain
from cortexlearn.anatomy.atlases import DK, DKT, REGIONS, SUBREGIONS, infer_atlas
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.grammar import Parts, decode, parse_title
from cortexlearn.anatomy.spellings import (
    OTHER_MODALITIES,
    VERSION,
    describe_column,
    feature_of,
    name_parts,
)
from cortexlearn.anatomy.vocabulary import (
    DKT_WORDS,
    MIDLINE,
    OTHER_VISIT_WORDS,
    PARCELS,
    SIDES,
    STRUCTURES,
    TOTALS,
)
from cortexlearn.dataset.sources.units import human_range

FAMILY = 3
"""The fewest columns that make a family, such as `pc1` to `pc3`."""

_DIGIT = re.compile(r"\d")
_SEPARATOR = re.compile(r"[-_. ]+")
_MEASURE_OF_UNIT = {"mm": "thickness", "mm^2": "area", "mm^3": "volume"}
_SMALLEST_EXTENT = 20  # areas and volumes lie above this, and all other measures below


@dataclass
class Column:
    """A column as it was written, and what it is taken for.

    `titles` are its headings and the names of its sheet and file, the nearest first.
    `scale` converts its values to the unit of its `feature`.
    """

    name: str
    titles: tuple[str, ...]
    cells: Array
    values: Floats
    bad: Bools
    feature: Feature
    scale: float = 1.0

    def demote(self) -> None:
        """Take the column for something other than a brain measure."""
        self.feature, self.scale = Feature(column_name(self.name), "covariate"), 1.0


def is_rating(values: Floats) -> bool:
    """Whether the values are flags or scores, which are small and come in halves at the finest."""
    known = values[np.isfinite(values)]
    return bool(known.size) and not (known % 0.5).any() and bool(np.abs(known).max() <= 100)


def describe_columns(columns: list[Column], atlas: str | None, covariates: Collection[str]) -> None:
    """Set each column's `feature` and `scale`. The `covariates` never become features."""
    reserved = set(map(plain, covariates))
    parsed, unknown = [], []
    for column in columns:
        column.feature = describe_column(column.name)
        if parts := _parts_in_context(column):
            parsed.append((column, parts))
        elif column.feature.role in ("other", "covariate"):
            if column.feature.role == "other" and not (reserved and plain(column.name) in reserved):
                unknown.append(column)
            column.demote()
    _add_measures_and_units(parsed)
    _scale_oasis(columns)
    _demote_look_alikes(parsed)
    _demote_lone_parcels(columns)
    _find_own_measures(unknown)
    _keep_further_measures_optional(columns)
    titles = {title for column in columns for title in column.titles}
    said = [*(parts for _, parts in parsed), *map(parse_title, titles)]
    _set_atlases(columns, DKT if any(DKT_WORDS & parts.words for parts in said) else atlas)


def _parts_in_context(column: Column) -> Parts | None:
    """The parts of a column's name, with the side or region of its titles if it lacks one."""
    parts = name_parts(column.name)
    if not parts and column.titles and fold(column.name) in SIDES:
        parts = name_parts(f"{column.titles[0]} {column.name}")
    if parts and (parts.side or parts.region in MIDLINE or parts.region in TOTALS):
        return parts if feature_of(parts) else None
    side = next(filter(None, (parse_title(title).side for title in column.titles)), None)
    if side and not decode(column.name):
        parts = name_parts(f"{side} {column.name}") or parts
    return parts if parts and feature_of(parts) else None


def _add_measures_and_units(parsed: list[tuple[Column, Parts]]) -> None:
    """Complete each name from its titles. Columns under the same titles are judged together."""
    groups = defaultdict(list)
    for column, parts in parsed:
        kind = column.titles, parts.region in STRUCTURES, bool(parts.measures)
        groups[kind].append((column, parts))
    for (titles, structures, complete), members in groups.items():
        said = [parse_title(title) for title in titles]
        named = () if complete else _titled_measure(said, [c for c, _ in members], structures)
        for column, parts in members:
            unit = next(filter(None, (each.unit for each in (parts, *said))), None)
            measures = parts.measures or named
            if not measures and (unit or "ctx" in parts.words):  # `ctx` is a segmentation's
                measures = (_MEASURE_OF_UNIT[unit[0]] if unit else "volume",)
            feature = feature_of(replace(parts, measures=measures)) or feature_of(parts)
            column.feature = feature or column.feature
            if unit and unit[0] == column.feature.unit:
                column.scale = unit[1]


def _titled_measure(said: list[Parts], columns: list[Column], structures: bool) -> tuple[str, ...]:
    """The measure of the nearest title that names one. The values choose among several."""
    named = next((parts.measures for parts in said if parts.measures), ())
    if len(named) == 1 and not structures:
        return named
    values = np.concatenate([column.values[:100] for column in columns[:100]])
    is_extent = 2 * np.sum(values > _SMALLEST_EXTENT) > np.isfinite(values).sum()
    fitting = tuple(m for m in named if (m in ("area", "volume")) == is_extent)
    fitting = tuple(m for m in fitting if m in OTHER_MODALITIES) if structures else fitting
    return fitting if len(fitting) == 1 else ()


def _demote_look_alikes(parsed: list[tuple[Column, Parts]]) -> None:
    """Demote ratings of a region, abbreviations such as `left_VA`, and copies from other visits."""
    nuclei = {parts.region for c, parts in parsed if c.feature.measure == "thalamic_nuclei"}
    current = {c.feature.name for c, parts in parsed if not OTHER_VISIT_WORDS & parts.words}
    for column, parts in parsed:
        feature = column.feature
        renamed = feature.name != column.name or not feature.hemisphere
        sized = parts.region in PARCELS or (feature.region and human_range(feature))
        in_doubt = feature.role == "other" or (sized and renamed and not parts.measures)
        rated = len(column.values) > 4 and is_rating(column.values) and column.scale == 1
        worded = column.bad.any() and not _DIGIT.search("".join(map(str, column.cells)))
        if (
            (in_doubt and (rated or worded))
            or (len(str(parts.region)) == 2 and len(nuclei) < FAMILY)
            or (OTHER_VISIT_WORDS & parts.words and feature.name in current)
        ):
            column.demote()


def _demote_lone_parcels(columns: list[Column]) -> None:
    """Demote one or two names like `LH_pulse_area`, which only have the pattern of a parcel's."""
    lone = [
        column
        for column in columns
        if column.feature.role == "region"
        and not name_parts(column.name)
        and column.feature.region not in (*PARCELS, *STRUCTURES)
    ]
    if len(lone) < FAMILY and len({column.feature.hemisphere for column in lone}) == 1:
        for column in lone:
            column.demote()


def _find_own_measures(unknown: list[Column]) -> None:
    """Find a lab's own measures, each a word beside several regions, as in `lh_insula_ODI`."""
    found = [
        (column, feature)
        for column in unknown
        if (feature := _own_measure(column.name))
        and not column.bad.any()
        and not is_rating(column.values)
    ]
    counts = Counter(feature.measure for _, feature in found)
    for column, feature in found:
        if counts[feature.measure] >= FAMILY:
            column.feature = feature


def _own_measure(name: str) -> Feature | None:
    cells = _SEPARATOR.split(name)
    if len(cells) < 2:
        return None
    for word, rest in ((cells[-1], cells[:-1]), (cells[0], cells[1:])):
        parts = name_parts("_".join(rest)) if word[:1].isalpha() else None
        if parts and (known := feature_of(parts)) and known.region:
            measure = "_".join([*parts.measures, word.casefold()])
            return replace(known, name=name, role="optional", measure=measure, unit=None)
    return None


def _keep_further_measures_optional(columns: list[Column]) -> None:
    """In a table made of whole subjects' folders, as `load_features` gives, keep their roles."""
    names = {column.feature.name for column in columns}
    for column in columns if {VERSION, "Left-Hippocampus"} <= names else ():
        feature = column.feature
        if feature.region and feature.measure in (*SUBREGIONS, "contrast", "gyrification"):
            column.feature = replace(feature, role="optional")


def _set_atlases(columns: list[Column], asked: str | None) -> None:
    """Tell Desikan-Killiany from DKT, and give a lab's own parcels the atlas `asked` for."""
    cortical = [c for c in columns if c.feature.region and c.feature.unit != "mm^3"]
    cortical += [c for c in columns if c.feature.region and c.feature.measure == "volume"]
    shared = {str(column.feature.region) for column in cortical if column.feature.atlas == DK}
    is_own = asked not in REGIONS and any(column.feature.atlas is None for column in cortical)
    own = asked if is_own else None
    atlases = {DK: own or infer_atlas(shared, asked), None: own}
    for column in cortical:
        atlas = atlases.get(column.feature.atlas, column.feature.atlas)
        if atlas != column.feature.atlas:
            column.feature = replace(column.feature, atlas=atlas)


def _scale_oasis(columns: list[Column]) -> None:
    """Scale eTIV from cm³ where OASIS's columns nWBV or ASF stand beside it."""
    if any(fold(column.name) in ("nwbv", "asf") for column in columns):
        for column in columns:
            if column.feature.name == "eTIV" and not (column.values > 3000).any():
                column.scale = 1000.0
