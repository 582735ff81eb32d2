"""Values by feature, shown on the brain where it can be drawn and as bars where it cannot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import capitalised, measure_name, measure_order, region_name
from cortexlearn.plotting import rows
from cortexlearn.plotting.atlas.geometry import Geometry, Place, geometry_for, places
from cortexlearn.plotting.brain import Layer, Scale, brain_map
from cortexlearn.report.blocks import Picture
from cortexlearn.report.reading import Study

BARS = 20
NO_ANATOMY, SUBCORTICAL, CORTEX = "other features", "subcortical", "cortex"


def maps(
    study: Study,
    values: pd.DataFrame,
    scale: Scale,
    *,
    name: str,
    title: str,
    caption: str,
    summed: bool = False,
) -> Iterator[Picture]:
    """A picture for each atlas among `values`, whose columns are `feature`, `layer` and `value`.

    Where `summed`, a region adds up its features and an asymmetry gives half to each hemisphere.
    """
    values = values.assign(about=[study.feature(feature) for feature in values["feature"]])
    parts = dict(list(values.groupby(values["about"].map(_part).to_numpy())))
    drawn = {
        part: (geometry, _layers(table, geometry, summed))
        for part, table in parts.items()
        if (geometry := geometry_for(list(table["about"]), study.own_atlas))
    }
    painted = [v for _, layers in drawn.values() for layer in layers for v in layer.values.values()]
    scale = replace(scale, at_least=np.nanmax(np.abs([0, *painted])))
    for part in sorted(parts, key=lambda part: (part != CORTEX, part == NO_ANATOMY)):
        if part in drawn:
            figure, remark = brain_map(*drawn[part], scale), _unseen(drawn[part][0], parts[part])
        else:
            figure, remark = rows.bars(_largest(parts[part]), scale.label), _why_bars(part)
        which = "" if part == CORTEX or part in name.lower() else part
        heading = f"{title}, {which}" if which else title
        yield Picture(f"{name} {which}", heading, f"{caption} {remark}".strip(), figure)


def by_measure(study: Study, table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The table with `column` as its `value` and the measure as its `layer`, in their order."""
    about = [study.feature(name) for name in table["feature"]]
    layers = [capitalised(measure_name(feature)) for feature in about]
    order = np.argsort([measure_order(feature) for feature in about], kind="stable")
    return table.assign(layer=layers, value=table[column]).iloc[order]


def _where(feature: Feature) -> str:
    """The feature's region, or its own name if it has none."""
    if not feature.region:
        return feature.name
    both = " (both sides)" if len(places(feature)) > 1 else ""
    return region_name(feature.hemisphere, feature.region) + both


def _part(feature: Feature) -> str:
    if not feature.region:
        return NO_ANATOMY
    if feature.measure == "subcortical":
        return SUBCORTICAL
    return CORTEX if feature.atlas in ("aparc", None) else f"atlas {feature.atlas}"


def _layers(table: pd.DataFrame, geometry: Geometry, summed: bool) -> list[Layer]:
    layers: dict[str, dict[Place, float]] = {title: {} for title in table["layer"]}
    for title, feature, value in zip(table["layer"], table["about"], table["value"], strict=True):
        spots, painting = places(feature), layers[title]
        for place in filter(geometry.names.__contains__, spots):
            painting[place] = painting.get(place, 0) + value / len(spots) if summed else value
    return [Layer(title, painting) for title, painting in layers.items()]


def _unseen(geometry: Geometry, table: pd.DataFrame) -> str:
    hidden = {_where(f) for f in table["about"] if geometry.names.keys().isdisjoint(places(f))}
    remark = f"These views leave out {counted(len(hidden), 'region')}; the tables have them."
    return remark if hidden else ""


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    """Regions down and layers across, for the regions with the largest values."""
    wide = table.groupby([table["about"].map(_where), "layer"], sort=False)["value"].sum().unstack()
    wide = wide.loc[wide.abs().max(axis=1).nlargest(BARS).index]
    return wide if wide.shape[1] > 1 else wide.set_axis([""], axis=1)


def _why_bars(part: str) -> str:
    cause = {
        NO_ANATOMY: "these features have no known place in the brain",
        SUBCORTICAL: "the sections show none of these structures",
    }.get(
        part,
        "there are no outlines for this atlas; name its annotation and surface files under"
        " [report] in the study file for brain maps",
    )
    return f"The largest values are shown as bars, because {cause}."
