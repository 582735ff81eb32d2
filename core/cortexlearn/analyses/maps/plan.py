"""Checks the `[maps]` of a study against its dataset, and lays out each one's families of tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from cortexlearn._utils.errors import InputError, located
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.analyses.maps.design import Cohort, Question, make_design
from cortexlearn.analyses.maps.families import Family, RegionFamily
from cortexlearn.analyses.maps.region_fits import RegionFits
from cortexlearn.analyses.maps.vertices import VertexFamily
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.blocks import EVERYTHING, REGIONS
from cortexlearn.dataset.columns import find_column, person_codes
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.feature_sets import select_features
from cortexlearn.dataset.surfaces.block import SurfaceBlock, surface_blocks
from cortexlearn.dataset.surfaces.surface import PREFIX, is_extensive
from cortexlearn.record.run import ColumnRoles
from cortexlearn.study.maps import MapSettings
from cortexlearn.study.settings import Study
from cortexlearn.targets.classes.contrast import Contrast


def plan_families(
    study: Study, dataset: Dataset, contrasts: Mapping[str, Contrast]
) -> Iterator[Family]:
    """For each map, a family for each of its surfaces and one for all its regional features."""
    roles = ColumnRoles(
        **{role: getattr(dataset, role) for role in ("label", "age", "sex", "site", "side")},
        scanners=list(dataset.scanner_columns),
    )
    cohort = Cohort(
        dataset.participants, dataset.table.frame, roles, person_codes(dataset), study.seed
    )
    for name, settings in study.maps.items():
        place = f"[maps.{name}]"
        with located(place):
            question = _question(name, settings, dataset, cohort, contrasts)
            blocks, features = _features(settings, study, dataset)
        named = settings.covariates and [
            find_column(dataset, typed, place) for typed in settings.covariates
        ]
        for block in blocks:
            defaults = cohort.default_covariates(head_size=is_extensive(block.surface.measure))
            design = make_design(cohort, question, defaults if named is None else named)
            yield VertexFamily(name, settings, question, design, (), block)
        if features:
            fits = RegionFits.of(cohort, question, features, named)
            yield RegionFamily(
                name, settings, question, fits.design, [f.name for f in features], fits
            )


def _question(
    name: str,
    settings: MapSettings,
    dataset: Dataset,
    cohort: Cohort,
    contrasts: Mapping[str, Contrast],
) -> Question:
    typed, slope = settings.interaction or (settings.contrast, settings.slope)
    if slope is not None:
        slope = find_column(dataset, slope, f"[maps.{name}]")
        if cohort.column(slope).dtype.kind != "f" or cohort.column(slope).nunique() < 2:
            mend = "Name a numeric column, or compare its values with `contrast`."
            raise InputError(f"'{slope}' has no slope, as it is not numbers that vary", mend)
        if typed is None:
            return Question(slope=slope)
    if typed is None:
        typed = next(iter(contrasts)) if len(contrasts) == 1 else match_name(name, contrasts)
    if typed is None:
        mend = f"Add `slope`, `interaction`, or `contrast` with one of: {listing(contrasts, 20)}."
        raise InputError("the map does not say what to test", mend)
    if (found := match_name(typed, contrasts)) is None:
        raise InputError(f"there is no contrast '{typed}'", suggest(typed, contrasts))
    contrast = contrasts[found]
    codes = np.arange(len(contrast.classes))[::-1]
    return Question(dict(zip(contrast.classes, contrast.y == codes[:, None], strict=True)), slope)


def _features(
    settings: MapSettings, study: Study, dataset: Dataset
) -> tuple[list[SurfaceBlock], list[Feature]]:
    """The surfaces and the regional features that a map names, directly or through feature sets."""
    blocks = surface_blocks(dataset)
    entries = []
    for entry in settings.features or [PREFIX + name for name in blocks]:
        members = study.stacks.get(entry, [entry])
        sets = (study.feature_sets.get(member, [member]) for member in members)
        entries += [inner for listed in sets if isinstance(listed, list) for inner in listed]
    if not settings.features and (dataset.table.named("region", "other") or not blocks):
        entries.append(EVERYTHING)
    chosen = [block for block in blocks.values() if any(map(block.select, entries))]
    if not (rest := [entry for entry in entries if not any(b.select(entry) for b in chosen)]):
        return chosen, []
    selected = select_features("map", rest, dataset)
    if set(selected.blocks) != {REGIONS}:
        mend = "Name surfaces or measures in `features`, and such columns in `covariates`."
        raise InputError("a participants' column cannot be mapped", mend)
    return chosen, list(selected.features)
